"""Giving each item a place of its own."""

import functools
from typing import Any

import numpy as np

from hwanneal.engine.groups.permutations import Kronecker, PermutationAnnealing, kronecker
from hwanneal.optimize.constrained.base import Attempt, ConstrainedProblem, repeats
from hwanneal.optimize.constrained.swaps import swap_search
from hwanneal.support.checks import one_of, real_array

MOST_ITEMS, MOST_QUADRATIC_ITEMS = 5000, 1000


def checked_square(name: str, source: Any, most: int) -> np.ndarray:
    matrix = real_array(name, source)
    if matrix.ndim != 2 or not 1 <= len(matrix) == matrix.shape[1] <= most:
        raise ValueError(f"{name} must be a square matrix of 1 to {most:,} rows; got shape {matrix.shape}")
    return matrix.copy()


def anneal_permutation(network: Kronecker, attempt: Attempt, self_feedback: float, last: float) -> np.ndarray:
    size = len(network.costs)
    annealing = PermutationAnnealing(network, self_feedback, attempt.between(0.02, 1), attempt.rng)
    any(map(annealing.anneal, attempt.gains(0.8, last, size**2 * (20 + size * len(network.inner) / 8))))
    return annealing.winners()


def _names(what: str, names: Any, count: int) -> Any:
    if names is not None and not len(set(names)) == len(names) == count:
        raise ValueError(f"the {what} need {count} different names; got {len(set(names))} among {len(names)}")
    return range(count) if names is None else list(names)


class Assignment(ConstrainedProblem):
    """Minimize `sum(costs[i, p[i]])`. An item's value is its place, from 0; there may be more places than items.

    `items` and `places` are their names in the `answer`. The polish is SciPy's exact method, so it ends optimal.

    >>> import hwanneal as hw
    >>> hw.solve(hw.Assignment([[4, 1, 3], [2, 0, 5], [3, 2, 2]])).values.tolist()
    [1, 0, 2]
    """

    kind, neurons = "assignment", "row-and-column groups"

    def __init__(self, costs: Any, *, sense: str = "min", items: Any = None, places: Any = None) -> None:
        self.costs, self.sense = real_array("costs", costs).copy(), one_of("sense", sense, ("min", "max"))
        if self.costs.ndim != 2 or not 1 <= len(self.costs) <= self.costs.shape[1] <= MOST_ITEMS:
            raise ValueError(
                f"costs must have a row for each item, and as many columns or more, up to {MOST_ITEMS:,}; got "
                f"shape {self.costs.shape}"
            )
        self.labels, self.places = (
            _names("items", items, len(self.costs)),
            _names("places", places, self.costs.shape[1]),
        )
        self.most = self.costs.shape[1] - 1
        self.sweep_work = 10 * self.costs.shape[1] ** 2

    @property
    def size(self) -> str:
        return f"{len(self):,} items"

    def evaluate(self, values: np.ndarray) -> float:
        return float(self.costs[np.arange(len(values)), values].sum())

    def answer(self, values: np.ndarray) -> Any:
        return {item: self.places[place] for item, place in zip(self.labels, values.tolist(), strict=True)}

    def shortfalls(self, values: np.ndarray) -> np.ndarray:
        return np.maximum(np.bincount(values) - 1, 0)

    def constraint_name(self, index: int) -> str:
        return f"place {self.places[index]} holds one item at most"

    def draw(self, axes: Any, values: np.ndarray) -> None:
        axes.imshow(self.costs, "Blues", aspect="auto")
        axes.plot(values, np.arange(len(values)), "o", color="black", markersize=np.clip(150 / len(values), 1, 8))
        axes.set(title="costs, and the chosen places", xlabel="place", ylabel="item")

    @functools.cached_property
    def network(self) -> Kronecker:
        costs = self.costs if self.sense == "min" else -self.costs
        return kronecker([], np.pad(costs, [(0, costs.shape[1] - len(costs)), (0, 0)]))

    def anneal(self, attempt: Attempt) -> np.ndarray:
        return anneal_permutation(self.network, attempt, attempt.between(0.003, 0.1), 100 * (self.most + 1))[
            : len(self)
        ]

    def polish(self, values: np.ndarray, attempt: Attempt) -> np.ndarray:
        from scipy.optimize import linear_sum_assignment

        values = linear_sum_assignment(self.costs, self.sense == "max")[1]
        self.bound = self.evaluate(values)
        return values


class QuadraticAssignment(Assignment):
    """Minimize `sum(flows[i, j] * distances[p[i], p[j]])`, and with `costs`, also `sum(costs[i, p[i]])`."""

    kind = "quadratic assignment"

    def __init__(self, flows: Any, distances: Any, costs: Any = None) -> None:
        self.flows = checked_square("flows", flows, MOST_QUADRATIC_ITEMS)
        self.distances = checked_square("distances", distances, MOST_QUADRATIC_ITEMS)
        super().__init__(np.zeros_like(self.flows) if costs is None else costs)
        if not self.flows.shape == self.distances.shape == self.costs.shape:
            raise ValueError(
                f"flows, distances and costs must be of one size; got {self.flows.shape}, {self.distances.shape} "
                f"and {self.costs.shape}"
            )
        self.sweep_work = len(self) ** 2 * (100 + len(self) / 2)

    def evaluate(self, values: np.ndarray) -> float:
        return super().evaluate(values) + float((self.flows * self.distances[values][:, values]).sum())

    def draw(self, axes: Any, values: np.ndarray) -> None:
        from hwanneal.optimize.constrained.graphs import as_graph, draw_graph, plane_of

        flows, distances = self.flows, self.distances
        if np.count_nonzero(flows) > np.count_nonzero(distances):  # QAPLIB's files give the two in either order
            flows, distances, values = distances, flows, np.argsort(values)
        graph = as_graph(np.triu(abs(flows + flows.T), 1), plane_of(distances + distances.T)[values], is_weighted=True)
        is_heavy = np.argsort(np.argsort(-graph.edges.data)) < len(self)
        draw_graph(axes, graph, 0 * values, is_heavy, "items at their places, with the heaviest flows")

    @functools.cached_property
    def network(self) -> Kronecker:
        return kronecker([(self.flows, self.distances)], self.costs)

    def anneal(self, attempt: Attempt) -> np.ndarray:
        return anneal_permutation(self.network, attempt, attempt.between(0.1, 0.8), 300)

    def polish(self, values: np.ndarray, attempt: Attempt) -> np.ndarray:
        start = np.argsort(np.argsort(values, kind="stable")) if repeats(values).any() else values
        return swap_search(self.flows, self.distances, self.costs, start, 20 * attempt.sweeps + len(self), attempt)
