"""Tours, colorings, partitions, assignments and independent sets, against enumeration and networkx."""

import csv
import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hwanneal as hw

SEEDS = st.integers(0, 10_000)


@given(SEEDS, st.integers(1, 8))
def test_small_tours(seed, count):
    points = np.random.default_rng(seed).integers(6, size=(count, 2))  # some coincide

    def length(order):
        return np.hypot(*(points[list(order)] - np.roll(points[list(order)], 1, axis=0)).T).sum()

    solution = hw.solve(hw.TravelingSalesman(points=points), seed=1, reads=3)
    assert sorted(solution.values) == list(range(count)) and solution.objective == pytest.approx(
        length(solution.values)
    )
    assert solution.objective == pytest.approx(
        min(length((0, *rest)) for rest in itertools.permutations(range(1, count)))
    )


def test_more_cities_than_the_network_takes():
    points = np.random.default_rng(0).permutation(np.argwhere(np.ones((20, 20))))
    solution = hw.solve(hw.TravelingSalesman(points=points), seed=1, reads=2, sweeps=200)
    assert solution.feasible and 400 <= solution.objective < 402 and solution.unpolished < 480


@given(SEEDS, st.integers(1, 6), st.booleans())
def test_small_quadratic_assignments(seed, count, is_symmetric):
    flows, distances, costs = np.random.default_rng(seed).integers(-5, 10, (3, count, count))
    distances = distances + distances.T * is_symmetric
    cost = {
        places: (flows * distances[np.ix_(places, places)]).sum() + costs[range(count), places].sum()
        for places in itertools.permutations(range(count))
    }
    solution = hw.solve(hw.QuadraticAssignment(flows, distances, costs), seed=1, reads=2)
    assert solution.objective == cost[tuple(solution.values)] == min(cost.values())


@given(SEEDS, st.sampled_from(["min", "max"]))
def test_linear_assignments(seed, sense):
    costs = np.random.default_rng(seed).random((4, 6))
    best = {"min": min, "max": max}[sense](
        costs[range(4), places].sum() for places in itertools.permutations(range(6), 4)
    )
    polished, alone = (hw.solve(hw.Assignment(costs, sense=sense), seed=1, polish=polish) for polish in (True, False))
    assert (polished.objective, polished.stopped_by) == (pytest.approx(best), "bound")
    assert alone.feasible and alone.objective == pytest.approx(best, abs=0.05)


@given(SEEDS, st.integers(0, 7))
def test_small_colorings(seed, count):
    graph = nx.gnp_random_graph(count, 0.6, seed)

    def is_proper(colors):
        return all(colors[one] != colors[other] for one, other in graph.edges)

    fewest = next(k for k in range(8) if any(map(is_proper, itertools.product(range(k), repeat=count))))
    solution = hw.solve(hw.Coloring(graph), seed=1, reads=2)
    assert is_proper(solution.values) and solution.objective == len(solution.answer) == fewest
    if count:
        assert is_proper(hw.solve(hw.Coloring(graph, fewest), seed=1).values)
    if fewest > 1:
        short = hw.solve(hw.Coloring(graph, fewest - 1), reads=1)
        assert (
            not short.feasible and short.values.max() < fewest - 1 and "share a color" in next(iter(short.violations))
        )


def test_the_network_alone_finds_a_hidden_coloring():
    graph = nx.random_partition_graph([60] * 4, 0, 0.15, seed=1)
    assert hw.solve(hw.Coloring(graph), polish=False, seed=1, reads=4, sweeps=500).objective == 4


@given(SEEDS, st.integers(3, 8), st.integers(2, 3))
def test_small_partitions(seed, count, parts):
    rng = np.random.default_rng(seed)
    weights = np.triu(rng.integers(5, size=(count, count)) * (rng.random((count, count)) < 0.5), 1)
    splits = np.array(
        [
            split
            for split in itertools.product(range(parts), repeat=count)
            if np.ptp(np.bincount(split, minlength=parts)) <= 1
        ]
    )
    least = ((splits[:, :, None] != splits[:, None, :]) * weights).sum(axis=(1, 2)).min()
    solution = hw.solve(hw.Partition(weights, parts), seed=1)
    assert solution.feasible and np.ptp([len(part) for part in solution.answer]) <= 1 and solution.objective == least


@pytest.mark.parametrize(("parts", "cut"), [(2, 40), (4, 100)])
def test_a_grid_is_cut_straight(parts, cut):
    graph = nx.grid_2d_graph(40, 60)
    solution = hw.solve(hw.Partition(graph, parts), seed=1)
    sizes = [len(part) for part in solution.answer]
    assert max(sizes) <= 1.01 * min(sizes)
    assert sum(nx.cut_size(graph, part) for part in solution.answer) / 2 == solution.objective <= 1.05 * cut


@pytest.mark.parametrize(
    "graph", [nx.empty_graph(501), nx.star_graph(700), nx.disjoint_union_all([nx.path_graph(90)] * 5)]
)
def test_awkward_graphs_are_balanced(graph):
    weights = np.random.default_rng(0).integers(1, 9, len(graph))
    loads = np.bincount(hw.solve(hw.Partition(graph, 3, weights=weights), seed=1, reads=2).values, weights)
    assert loads.max() <= 1.01 * loads.min()


@given(SEEDS)
def test_independent_sets(seed):
    graph, weights = nx.gnp_random_graph(16, 0.25, seed), np.random.default_rng(seed).integers(1, 9, 16)
    other = nx.complement(graph)
    nx.set_node_attributes(other, dict(enumerate(weights.tolist())), "weight")
    solution = hw.solve(hw.IndependentSet(graph, weights), seed=1, reads=3)
    assert not graph.subgraph(solution.answer).edges and solution.objective == nx.max_weight_clique(other)[1]


@pytest.mark.parametrize(
    "problem",
    [
        hw.TravelingSalesman([[0, 1, 2], [1, 0, 2], [2, 2, 0]]),
        hw.Coloring({"$a": ["b"], "c": []}),
        hw.Coloring(nx.complete_graph(3), 2),
        hw.Partition(nx.path_graph(4)),
        hw.Assignment([[1]]),
        hw.QuadraticAssignment(np.eye(3), np.ones((3, 3))),
        hw.IndependentSet(nx.random_geometric_graph(9, 0.5, seed=1)),
    ],
    ids=repr,
)
def test_each_can_be_drawn(problem, tmp_path):
    assert len(hw.solve(problem, reads=1).plot(tmp_path / "answer.png").axes) == 2


@pytest.mark.parametrize(
    ("name", "gap"),
    [
        *((f"tsp/{name}.tsp", 0) for name in ("att48", "bays29", "berlin52", "burma14", "gr24")),
        *((f"coloring/{name}.col", 0) for name in ("myciel5", "queen5_5", "le450_5a")),
        *((f"assignment/{name}.dat", 0.005) for name in ("had12", "nug12", "tai20a")),
    ],
)
def test_public_instances(name, gap, data):
    best = {row["file"]: float(row["best_known"]) for row in csv.DictReader((data / "best_known.csv").open())}[name]
    solution = hw.solve(hw.read(data / name), seed=1, target=best * (1 + gap))
    assert solution.feasible and best <= solution.objective <= best * (1 + gap)
