import dimod
import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import hwanneal as hw

LABELS = st.sampled_from([0, 1, 7, -2, "a", "b", (1, 2), frozenset({3}), None, 2.5])
PAIRS = st.dictionaries(st.tuples(LABELS, LABELS), st.integers(-9, 9), max_size=12)


@given(PAIRS, st.integers(-5, 5))
def test_a_qubo_over_any_labels_equals_dimod_s(pairs, offset):
    pairs = {pair: weight for pair, weight in pairs.items() if None not in pair}  # dimod reserves None
    model = dimod.BQM.from_qubo(pairs, offset)
    solution = hw.solve(hw.Qubo(pairs, offset), seed=1)
    assert solution.objective == model.energy(solution.assignment)
    assert solution.objective == (dimod.ExactSolver().sample(model).first.energy if pairs else offset)


@given(st.dictionaries(LABELS, st.integers(-9, 9)), PAIRS)
def test_an_ising_problem_keeps_fields_with_their_labels(fields, pairs):
    solution = hw.solve(hw.Ising(fields, pairs), seed=1)
    spin = solution.assignment
    expected = sum(h * spin[v] for v, h in fields.items()) + sum(j * spin[u] * spin[v] for (u, v), j in pairs.items())
    assert solution.objective == expected
    assert set(spin.values()) <= {-1, 1}


def test_a_vector_of_fields_goes_with_numbered_variables():
    problem = hw.Ising([1, 2, 3], {(2, 0): 5, (4, -1): 1})
    assert list(problem.labels) == [-1, 0, 1, 2, 4]
    assert problem.terms.linear.tolist() == [0, 1, 2, 3, 0]
    assert hw.Ising({1: 4}, np.array([[0, 1], [1, 2]])).objective([1, -1]) == -4 - 2 + 2


@pytest.mark.parametrize("convert", [np.array, np.ndarray.tolist, scipy.sparse.csr_array, scipy.sparse.lil_matrix])
@pytest.mark.parametrize("part", [np.array, np.triu, np.tril])
def test_an_adjacency_matrix_counts_each_edge_once(convert, part):
    graph = nx.petersen_graph()
    solution = hw.solve(hw.MaxCut(convert(part(nx.to_numpy_array(graph) + np.eye(10)))), seed=1)
    assert solution.objective == nx.cut_size(graph, np.flatnonzero(solution.values).tolist()) == 12


def test_a_multigraph_with_loops_and_isolated_nodes():
    graph = nx.MultiGraph([("a", "b"), ("b", "a"), ("a", "a"), ("b", "c", {"weight": -3})])
    graph.add_node("alone")
    solution = hw.solve(graph)
    side = solution.assignment
    assert (solution.objective, solution.sense, len(side)) == (2, "max", 4)
    assert side["a"] != side["b"] == side["c"]


def test_either_sense():
    assert hw.solve(hw.Qubo([[1, -3], [0, 2]], 10, sense="max")).objective == 12
    assert hw.solve(hw.MaxCut({(0, 1): -2, (1, 2): 1}, sense="min")).objective == -2


def test_a_problem_does_not_follow_later_changes_to_its_source():
    matrix = scipy.sparse.coo_array([[0.0, -1.0], [0.0, 0.0]])
    problem = hw.Qubo(matrix)
    matrix.data[:] = np.nan
    assert hw.solve(problem).objective == -1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hw.Qubo([[np.nan]]), "finite"),
        (lambda: hw.Qubo({(0, 1): np.inf}), "finite"),
        (lambda: hw.Qubo([[1e200]]), "at most 1e"),
        (lambda: hw.Qubo([[1]], offset=np.nan), "offset"),
        (lambda: hw.Qubo(np.ones((2, 3))), r"square.*\(2, 3\)"),
        (lambda: hw.Qubo([[1, 2], [3]]), "rectangular"),
        (lambda: hw.Qubo([[1j]]), "real"),
        (lambda: hw.Qubo({(0, 1): "2"}), "real"),
        (lambda: hw.Qubo({(0, 1): None}), "finite"),
        (lambda: hw.Qubo({0: 1}), "pairs"),
        (lambda: hw.Qubo([[1]], sense="best"), "min, max"),
        (lambda: hw.Qubo(scipy.sparse.coo_array((10**9, 10**9))), "20,000,000 variables"),
        (lambda: hw.Ising([1, 2, 3], np.zeros((2, 2))), "3 values.*2 rows"),
        (lambda: hw.Ising(np.zeros((2, 2))), "shape"),
        (lambda: hw.Ising([1, 2], {("a", "b"): 1}), "dictionary"),
        (lambda: hw.Ising({"a": 1}, np.zeros((2, 2))), "'a'"),
        (lambda: hw.MaxCut([[0, 1], [2, 0]]), "symmetric"),
        (lambda: hw.solve(dimod.BQM({"a": np.nan}, {}, 0, "SPIN")), "finite"),
        (lambda: hw.solve(np.eye(2)), "hw.Qubo"),
        (lambda: hw.solve("G22"), "hw.read"),
    ],
)
def test_bad_models_are_refused(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
