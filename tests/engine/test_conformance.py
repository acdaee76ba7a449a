"""Every kernel, in every arithmetic, against plain NumPy and the Boltzmann distribution."""

import naive
import numpy as np
import pytest
import scipy.sparse
from samples import network_of

from hwanneal.engine.dynamics import Analog, Boltzmann, MeanField, Metropolis, Stretch
from hwanneal.engine.replicas import new_replicas, unpack, wire
from hwanneal.engine.survey import survey

KINDS = ("sparse", "dense", "sparse cuda", "dense cuda")


def replicas_of(weights, bias, kind, narrow, scales, spread=0.5, low=-1.0):
    coupling, _, device = kind.partition(" ")
    if device and narrow:
        pytest.skip("the CUDA kernels have one arithmetic")
    network = network_of(weights, bias, coupling, low)
    return new_replicas(wire(network, survey(network), scales, narrow, device or "cpu"), seed=1, block=0, spread=spread)


def states_of(replicas):
    order = replicas.wiring.order
    states = np.empty((len(order), replicas.wiring.lanes))
    states[order] = replicas.states()
    return states


def stretch_of(settings, first=0, stop=None):
    return Stretch(np.array(settings, np.float32), 1.0, first, len(settings) if stop is None else stop, 1)


@pytest.mark.parametrize("size", [1, 5, 16, 37, 130])
@pytest.mark.parametrize("narrow", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_analog_cells_follow_their_equation(kind, narrow, size):
    weights, bias = naive.symmetric(size, 0.4, size), np.random.default_rng(0).normal(size=size)
    scales = np.linalg.norm(weights, axis=1) + 1
    settings = [(0.9, 0, 0.7, 0.9, 0.8), (0.6, 0, 1.1, 0.5, 1.3), (0.3, 0, 0.9, 0.7, 1.0)]
    settings = settings[:2] if narrow else settings  # each sweep amplifies the rounding before it
    replicas = replicas_of(weights, bias, kind, narrow, scales)
    order, start = replicas.wiring.order, states_of(replicas)
    expected = naive.analog_sweeps(weights / scales[:, None], bias / scales, order, start, settings)
    replicas.advance(Analog(), stretch_of(settings))
    errors = abs(states_of(replicas) - expected)
    if narrow:  # rounding decides whether a cell that grazes the wall keeps its speed
        assert np.quantile(errors, 0.9) < (0.03 if kind == "dense" else 0.005)
    else:
        assert errors.max() < 1e-4


@pytest.mark.parametrize("kind", KINDS)
def test_mean_field_follows_its_equation(kind):
    weights, bias = naive.symmetric(40, 0.3, 1), np.linspace(-30, 30, 40) ** 3 / 1000
    settings = [(4, 0, 0, 0, 0), (2, 0, 0, 0, 0)]
    replicas = replicas_of(weights, bias, kind, False, np.ones(40))
    expected = naive.mean_field_sweeps(weights, bias, replicas.wiring.order, states_of(replicas), settings)
    replicas.advance(MeanField(), stretch_of(settings))
    np.testing.assert_allclose(states_of(replicas), expected, atol=2e-5)


@pytest.mark.parametrize("low", [-1.0, 0.0])
@pytest.mark.parametrize("rule", [Metropolis(), Boltzmann()], ids=["metropolis", "boltzmann"])
@pytest.mark.parametrize("kind", KINDS)
def test_statistical_rules_sample_the_boltzmann_distribution(kind, rule, low):
    weights, bias = naive.symmetric(4, 1, 3), np.array([0.3, -0.2, 0.5, 0.1])
    looks, temperature = (8, 2.4) if "cuda" in kind else (2000, 1.2)  # the simulator is slow, and heat mixes sooner
    replicas = replicas_of(weights, bias, kind, False, np.full(4, (2 / (1 - low)) ** 2), spread=1e9, low=low)
    counts, knots = np.zeros(16), np.array([(temperature, 0, 0, 0, 0)] * 2, np.float32)
    for look in range(looks):
        replicas.advance(rule, Stretch(knots, 0.0, 6 * look, 6 * look + 6, 1))
        counts += np.bincount(unpack(replicas.signs(), np.arange(replicas.wiring.lanes)) @ [8, 4, 2, 1], minlength=16)
    expected = np.exp(-naive.energies(weights, bias, naive.all_states(4, low)) / temperature)
    expected *= counts.sum() / expected.sum()
    assert (abs(counts - expected) < 5 * np.sqrt(expected) + 1).all()


@pytest.mark.parametrize("narrow", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_run_does_not_depend_on_where_it_is_paused(kind, narrow):
    size = 9 if "cuda" in kind else 50
    weights = naive.symmetric(size, 0.3, 2)
    settings = np.linspace((1, 0.2, 1, 0.9, 1), (0.2, 0.1, 1, 0.9, 2), 20)
    whole, paused = (replicas_of(weights, np.zeros(size), kind, narrow, np.full(size, 5.0)) for _ in range(2))
    whole.advance(Analog(), stretch_of(settings))
    for first, stop in ((0, 1), (1, 13), (13, 20)):
        paused.advance(Analog(), stretch_of(settings, first, stop))
    # The dense CUDA kernel sums its inputs afresh at each launch, which rounds differently.
    assert np.quantile(abs(whole.states() - paused.states()), 0.99) <= (1e-3 if kind == "dense cuda" else 0)


@pytest.mark.parametrize("narrow", [False, True])
def test_noise_is_uniform_and_independent(narrow):
    size = 20_000
    network = network_of(scipy.sparse.csr_array((size, size)), np.zeros(size))
    noise = states_of(new_replicas(wire(network, survey(network), np.ones(size), narrow), 7, 0, spread=1.0))
    np.testing.assert_allclose(np.quantile(noise, [0.1, 0.5, 0.75]), [-0.8, 0, 0.5], atol=0.01)
    correlations = np.corrcoef(np.hstack([noise[1:], noise[:-1]]).T)
    assert abs(correlations - np.eye(len(correlations))).max() < 5 / np.sqrt(size)


def test_fixed_point_saturates_at_a_hub():
    weights = np.zeros((401, 401))
    weights[0, 1:] = weights[1:, 0] = 1
    replicas = replicas_of(weights, np.r_[0, np.full(400, 50.0)], "sparse", True, np.ones(401))
    replicas.advance(Analog(), stretch_of([(0.5, 0, 3.9, 0.9, 3.9)] * 3))
    assert (states_of(replicas) == 1).all()
