"""Coloring a graph or a map, so that neighbors differ."""

from typing import Any

import numpy as np

from hwanneal.engine.groups.annealing import Annealing, Knobs
from hwanneal.model.couplings import sparse_rows
from hwanneal.model.groups import group_network
from hwanneal.optimize.constrained.base import Attempt, ConstrainedProblem
from hwanneal.optimize.constrained.graphs import as_graph, draw_graph
from hwanneal.optimize.constrained.recoloring import first_fit, large_clique, resolve_conflicts
from hwanneal.support.checks import whole_number

MOST_CELLS = 100_000_000  # nodes times colors


class Coloring(ConstrainedProblem):
    """The objective is the number of colors. Values are colors from 0, and the answer lists each color's nodes.

    Args:
        graph: what `MaxCut` takes, a list of pairs, or a dictionary of each node's neighbors.
        colors: stop at any coloring with at most this many. By default, look for the fewest.
        positions: of the nodes, for plots.

    >>> import hwanneal as hw
    >>> hw.solve(hw.Coloring({"Chile": ["Peru", "Bolivia"], "Peru": ["Bolivia", "Ecuador"]})).objective
    3.0
    """

    kind, neurons = "coloring", "one-of-k groups"

    def __init__(self, graph: Any, colors: int | None = None, *, positions: Any = None) -> None:
        self.graph = as_graph(graph, positions)
        self.labels, self.colors = self.graph.labels, None if colors is None else whole_number("colors", colors, 1)
        for node in self.graph.loops[:1]:
            raise ValueError(f"the node {self.labels[node]!r} is its own neighbor, so no coloring exists")
        self.most = (self.colors or len(self)) - 1
        self.rows = sparse_rows(self.graph.adjacency)
        self.greedy = first_fit(self.rows, np.full(len(self), -1))
        self.clique = large_clique(self.rows)
        self.bound = self.clique
        self.enough = self.colors
        widest = min(_count(self.greedy), self.colors or len(self))
        if len(self) * widest > MOST_CELLS:
            raise ValueError(f"{len(self):,} nodes with {widest:,} colors need more than {MOST_CELLS:,} neurons")
        self.sweep_work = 6 * (15 * len(self) * widest + self.graph.edges.nnz * (4 + widest)) + 100

    @property
    def size(self) -> str:
        return self.graph.size

    def evaluate(self, values: np.ndarray) -> float:
        return float(len(np.unique(values)))

    def shortfalls(self, values: np.ndarray) -> np.ndarray:
        return values[self.graph.edges.row] == values[self.graph.edges.col]

    def constraint_name(self, index: int) -> str:
        return f"{self.graph.edge_name(index)} share a color"

    def answer(self, values: np.ndarray) -> Any:
        return self.graph.classes(values, _count(values))

    def draw(self, axes: Any, values: np.ndarray) -> None:
        draw_graph(axes, self.graph, values, self.shortfalls(values), f"{self.evaluate(values):g} colors")

    def _anneal_with(self, colors: int, attempt: Attempt) -> np.ndarray:
        if colors <= 1:
            return np.zeros(len(self), np.int64)
        network, critical = (
            group_network(np.full(len(self), colors), alike=self.rows.matrix()),
            colors / (2 * (2 * self.graph.edges.nnz / len(self) + 1) ** 0.5),
        )
        annealing = Annealing(network, np.empty(0), Knobs(attempt.between(0.3, 4), 0.0), attempt.rng)
        for gains in attempt.gains(0.7 * critical, 2 * critical + 12, network.sweep_work):
            annealing.anneal(gains, 1.0)
        return annealing.outputs.reshape(-1, colors).argmax(axis=1)

    def anneal(self, attempt: Attempt) -> np.ndarray:
        """Without a given number: one color fewer each time, and then as few as a clique allows, which suits graphs
        that are built around a coloring. Nodes in conflict take the first free color."""
        if self.colors is not None and self.colors < _count(self.greedy):
            return _renumbered(self._anneal_with(self.colors, attempt))
        best = self.greedy
        while _count(best) > max(self.clique, self.colors or 0) and not attempt.watch.is_over():
            fewer = _count(best) - 1
            tried = (
                first_fit(self.rows, self._anneal_with(colors, attempt))
                for colors in sorted({fewer, self.clique})[::-1]
            )
            if (better := next((found for found in map(_renumbered, tried) if _count(found) <= fewer), None)) is None:
                break
            best = better
        return best

    def polish(self, values: np.ndarray, attempt: Attempt) -> np.ndarray:
        work = attempt.sweeps * self.sweep_work / 2 + 1e5
        if self.colors is not None:
            return _renumbered(
                resolve_conflicts(
                    self.rows, values, min(self.colors, _count(values) + _count(self.greedy)), work, attempt
                )
            )
        best = _renumbered(first_fit(self.rows, values))
        while (fewer := _count(best) - 1) >= max(self.clique, 1):
            tried = resolve_conflicts(
                self.rows,
                np.where(best < fewer, best, attempt.rng.integers(fewer, size=len(best))),
                fewer,
                work,
                attempt,
            )
            if self.shortfalls(tried).any():
                break
            best = _renumbered(tried)
        return best


def _count(colors: np.ndarray) -> int:
    return int(colors.max(initial=-1)) + 1


def _renumbered(colors: np.ndarray) -> np.ndarray:
    """From the most used color to the least, without gaps."""
    return np.argsort(np.argsort(-np.bincount(colors), kind="stable"))[colors]
