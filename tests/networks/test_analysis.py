"""Energy, spectrum and stable states: the thesis's values, quadrature and enumeration."""

import math

import naive
import numpy as np
import pytest
import scipy.integrate
import scipy.optimize
from hypothesis import given
from hypothesis import strategies as st
from samples import CROSS, FULL, two_cells

import hwanneal as hw

SMOOTH = ["sigmoid", hw.MultiLevel([-1, 0.5], [-1, 0, 1]), lambda z: math.atan(z)]


def grid(template, **options):
    return hw.Network(hw.stencil(template, (4, 4)), **options)


def test_table_2_1():
    table = [1] * 4 + [1.25, 0.75, 0.441, 1.559] * 2 + [0.691, 1.309, 0.191, 1.809]
    np.testing.assert_allclose(hw.eigenvalues(grid(CROSS)), sorted(table), atol=5e-4)


def test_table_4_1():
    table = [0.618, 1, -0.2361, -1, -1.618, 4.2361] * 2 + [0.382, 0.1459, 2.618, 6.8541]
    np.testing.assert_allclose(hw.eigenvalues(grid(FULL)), sorted(table), atol=5e-5)


def test_the_two_neuron_example():
    network = two_cells()
    assert [hw.landscape(network, gain) for gain in (0.39, 0.41, 0.66, 0.67)] == [
        "convex",
        *["indefinite"] * 2,
        "concave",
    ]
    assert (hw.critical_gain(network), hw.saturation_gain(network)) == pytest.approx((0.4, 0.5))
    assert hw.saturation_gain(network, exact=False) == pytest.approx(2 / 3)
    assert hw.saturation_gain(two_cells(neuron="sigmoid")) == pytest.approx(2.381 / 2, abs=1e-3)
    assert hw.stable_states(network).tolist()[0] == [1, -1]
    assert hw.energy(network, hw.stable_states(network)) == pytest.approx([-2.2, -0.8, -0.8])
    starts = np.stack(np.meshgrid(*[np.linspace(-1, 1, 41)] * 2), -1).reshape(-1, 2)
    plain, annealed = (
        (hw.simulate(network, starts, gain).output == [1, -1]).all(axis=1).mean() for gain in (1, hw.ramp(3))
    )
    assert (plain, annealed) == (pytest.approx(0.61, abs=0.04), 1)  # the share depends a little on the grid


def test_the_zero_input_minimum():
    best = hw.optimum(grid(CROSS))
    assert best.energy == -14
    assert hw.energy(grid(CROSS, neuron="sigmoid"), best.output) == pytest.approx(-10.910, abs=5e-4)


@pytest.mark.parametrize(
    ("template", "neuron", "strength", "rates"),
    [
        (CROSS, "piecewise-linear", 1, (1, 33, 73, 93)),
        (CROSS, "sigmoid", 1, (5, 28, 47, 56)),
        (CROSS, "piecewise-linear", 0, (1, 42, 100, 100)),
        (FULL, "piecewise-linear", 1, (49, 83, 89, 89)),
    ],
)
def test_how_often_annealing_finds_the_global_minimum(template, neuron, strength, rates):
    """The rates, in percent, come from 300 trials each with SciPy."""
    network, corners = grid(template, neuron=neuron), naive.all_states(16, -1)
    starts, inputs = np.random.default_rng(1).uniform(-1, 1, (2, 600, 16)) * np.array([1, strength])[:, None, None]
    weights = network.matrix @ np.eye(16)
    unbiased = naive.energies(weights, 0, corners)
    lowest = np.array([(unbiased - corners @ bias).min() for bias in inputs])
    for gain, rate in zip((1, hw.ramp(10), hw.ramp(100), hw.ramp(1000)), rates, strict=True):
        signs = np.sign(hw.simulate(network, starts, gain, input=inputs).output).reshape(-1, 16)
        share = (naive.energies(weights, inputs, signs) < lowest + 1e-9).mean()
        assert share == pytest.approx(rate / 100, abs=0.01 + 3.5 * math.sqrt(rate * (100 - rate) / 200) / 100)


@pytest.mark.parametrize("neuron", SMOOTH)
def test_a_neuron_s_energy_is_the_integral_of_its_inverse(neuron):
    network = hw.Network([[0]], neuron=neuron, conductance=3)

    def inverse(y):
        return scipy.optimize.brentq(lambda x: network.neuron.output(np.array([x]), 2.5)[0] - y, -50, 50)

    for output in (-0.9, 0.3):
        assert hw.energy(network, [output], 2.5) == pytest.approx(
            3 * scipy.integrate.quad(inverse, 0, output)[0], abs=1e-5
        )


@pytest.mark.parametrize("neuron", ["piecewise-linear", "threshold", *SMOOTH])
def test_energy_never_rises_at_a_fixed_gain_and_states_keep_their_bound(neuron):
    rng = np.random.default_rng(1)
    network = hw.Network(
        naive.symmetric(8, 1, 1), rng.normal(size=8), neuron=neuron, conductance=rng.uniform(0.5, 2, 8)
    )
    run = hw.simulate(network, rng.uniform(-1, 1, (10, 8)), 3, 10, record=40, tolerance=1e-8)
    assert np.diff(run.trajectory.energies).max() < 1e-5
    assert abs(run.trajectory.states).max() <= hw.state_bound(network)


def test_the_bound_on_states_is_the_thesis_s():
    assert hw.state_bound(grid(CROSS, bias=-0.5, control=hw.stencil([[1]], (4, 4)))) == 1 + 0.5 + 3 + 1


@given(st.integers(0, 999), st.booleans())
def test_a_small_state_decays_below_the_critical_gain_and_grows_above(seed, symmetric):
    rng = np.random.default_rng(seed)
    weights = (naive.symmetric(4, 1, seed) if symmetric else rng.normal(size=(4, 4))) + np.eye(4)
    capacitance, conductance = rng.uniform(0.5, 2, (2, 4))
    network = hw.Network(weights, capacitance=capacitance, conductance=conductance)
    critical = hw.critical_gain(network)
    assert hw.critical_gain(network, exact=False) <= critical * (1 + 1e-9)
    growth = [
        np.linalg.eigvals((gain * weights - np.diag(conductance)) / capacitance[:, None]).real.max()
        for gain in np.minimum([0.999 * critical, 1.001 * critical], 1e9)
    ]
    assert growth[0] < 0 < growth[1] or critical == math.inf


def test_gains_of_a_large_sparse_network():
    network = hw.Network(hw.stencil(CROSS, (150, 200)))
    assert hw.critical_gain(network) == pytest.approx(
        1 / (2 + (math.cos(math.pi / 151) + math.cos(math.pi / 201)) / 2), rel=5e-5
    )
    assert (hw.critical_gain(network, exact=False), hw.saturation_gain(network)) == pytest.approx((1 / 3, 0.5))
    assert [hw.landscape(network, gain) for gain in (0.3, 0.5, 1.1)] == ["convex", "indefinite", "concave"]


@pytest.mark.parametrize("neuron", ["piecewise-linear", "sigmoid"])
def test_the_equilibrium_s_path_is_where_a_run_settles(neuron):
    network, gains = two_cells(neuron=neuron), [0, 0.1, 0.2, 0.3]
    settled = [hw.simulate(network, gain=gain, duration=100).output for gain in gains]
    np.testing.assert_allclose(hw.equilibrium_path(network, gains), settled, atol=1e-5)


@given(st.integers(0, 999), st.sampled_from(["piecewise-linear", "sigmoid", "threshold"]), st.booleans())
def test_every_settled_run_ends_in_a_listed_state_and_none_below_the_optimum(seed, neuron, symmetric):
    rng = np.random.default_rng(seed)
    weights = naive.symmetric(4, 1, seed) + np.diag(rng.normal(size=4)) + (not symmetric) * rng.normal(0, 0.3, (4, 4))
    network = hw.Network(weights, rng.normal(0, 0.5, 4), neuron=neuron)
    states, run = hw.stable_states(network, 2), hw.simulate(network, rng.uniform(-2, 2, (40, 4)), 2)
    for output in run.output[run.settled]:
        assert abs(states - output).max(axis=1).min() < 0.03
    if len(states) and neuron == "piecewise-linear":
        assert hw.simulate(network, states @ weights.T + network.bias, 2, 0).settled.all()
    if symmetric:
        probes = (
            np.sign(rng.normal(size=(200, 4)))
            if neuron == "threshold"
            else rng.uniform(-1.5, 1.5, (200, 4)).clip(-1, 1)
        )
        assert hw.optimum(network, 2).energy <= min(hw.energy(network, probes, 2).min(), run.energy.min()) + 1e-6


def test_enumeration_refuses_a_large_network_at_once():
    for neuron in ("piecewise-linear", "sigmoid", "threshold"):
        with pytest.raises(ValueError, match="limit"):
            hw.stable_states(hw.Network(np.eye(40), neuron=neuron))
