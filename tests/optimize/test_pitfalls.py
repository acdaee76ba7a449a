"""What users of other Ising solvers have run into."""

import dimod
import naive
import networkx as nx
import numpy as np
import pytest
from samples import glass

import hwanneal as hw
from hwanneal.optimize.regimes import METHODS

sample = hw.HardwareAnnealingSampler().sample


def glass_model():
    return dimod.BQM({}, {(u, v): w for u, v, w in glass().edges(data="weight")}, 0, "SPIN")


@pytest.mark.parametrize("method", METHODS)
def test_one_field_and_no_couplings(method):
    assert sample(dimod.BQM({"a": 2}, {}, 0, "SPIN"), method=method).first.energy == -2


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scale", [2.0**-166, 2.0**166])
def test_defaults_do_not_depend_on_scale(method, scale):
    model = glass_model()
    plain = sample(model, num_reads=8, num_sweeps=50, seed=1, method=method)
    model.scale(scale)
    scaled = sample(model, num_reads=8, num_sweeps=50, seed=1, method=method)
    np.testing.assert_array_equal(scaled.record.sample, plain.record.sample)


def test_a_time_limit_is_kept_however_many_reads_are_asked_for(clock):
    samples = sample(glass_model(), num_reads=10**6, num_sweeps=100, time_limit=0.2, threads=1)
    assert 0 < len(samples) < 200 * 32


@pytest.mark.parametrize("method", METHODS)
def test_more_reads_never_give_a_worse_answer(method):
    model = glass_model()
    best = [
        sample(model, num_reads=reads, num_sweeps=20, seed=3, method=method).first.energy for reads in (1, 5, 33, 200)
    ]
    assert best == sorted(best, reverse=True)


@pytest.mark.parametrize("states", [[{"a": 3, "b": 1}], [{"a": 0.5, "b": 1}], [{"a": 1}], ([[0, -1]], "ab")])
def test_an_invalid_initial_state_is_refused(states):
    with pytest.raises(ValueError, match="initial_states"):
        sample(dimod.BQM({"b": 1, "a": 1}, {}, 0, "SPIN"), initial_states=states)


@pytest.mark.parametrize("budget", [{"num_sweeps": 3}, {"time_limit": 0.05}])
@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_energies_belong_to_their_samples(vartype, budget):
    model = dimod.generators.gnp_random_bqm([f"x{37 * i % 80}" for i in range(80)], 0.1, vartype, random_state=1)
    samples = sample(model, num_reads=70, threads=2, **budget)
    assert len(samples) == 70
    np.testing.assert_allclose(samples.record.energy, model.energies(samples), atol=1e-10)


def test_a_linear_term_in_a_batch_of_dense_reads():
    model = dimod.BQM(np.full(100, 500.0), np.triu(naive.symmetric(100, 1, 1)), 0, "SPIN")
    assert (sample(model, num_reads=40, num_sweeps=20).record.sample == -1).all()


@pytest.mark.parametrize("penalty", [3, 1e3, 1e6])
def test_a_cardinality_penalty_is_met_by_every_read(penalty):
    gains = np.random.default_rng(1).random(120)
    model = dimod.BQM(-gains, {}, 0, "BINARY")
    model.add_linear_equality_constraint([(item, 1) for item in range(120)], penalty, -30)
    assert (sample(model, num_reads=20, seed=1).record.sample.sum(axis=1) == 30).all()
    assert hw.solve(model, seed=1).values @ gains == pytest.approx(np.sort(gains)[-30:].sum())


@pytest.mark.parametrize("penalty", [10, 100])
def test_a_knapsack_with_slack_bits_fits(penalty):
    rng = np.random.default_rng(2)
    values, weights = rng.integers(10, 100, 40), rng.integers(5, 50, 40)
    model = dimod.BQM(-1.0 * values, {}, 0, "BINARY")
    model.add_linear_inequality_constraint(list(enumerate(weights.tolist())), penalty, "slack", ub=300)
    taken = hw.solve(model, seed=1).values[:40]
    assert taken @ weights <= 300
    assert taken @ values >= 0.9 * naive.knapsack_best(values, weights, 300)


def test_a_one_hot_coloring_is_proper():
    graph, model = nx.triangular_lattice_graph(8, 12), dimod.BQM("BINARY")
    for node in graph:
        model.add_linear_equality_constraint([((node, color), 1) for color in range(3)], 2, -1)
    model.add_quadratic_from({((u, color), (v, color)): 1 for u, v in graph.edges for color in range(3)})
    assert sample(model, seed=1).first.energy == 0


def test_an_independent_set_is_independent_and_largest():
    graph = nx.gnp_random_graph(60, 0.2, 1)
    solution = hw.solve(dimod.BQM(dict.fromkeys(graph, -1), dict.fromkeys(graph.edges, 2), 0, "BINARY"), seed=1)
    chosen = [node for node, value in solution.assignment.items() if value]
    assert not graph.subgraph(chosen).edges
    assert len(chosen) == nx.max_weight_clique(nx.complement(graph), None)[1]
