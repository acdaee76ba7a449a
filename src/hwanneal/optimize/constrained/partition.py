"""Cutting a graph into parts of equal weight, across as little edge weight as can be."""

import math
from typing import Any

import numpy as np
import scipy.sparse

from hwanneal.engine.groups.annealing import Annealing, Knobs, scales_of
from hwanneal.model.groups import Limits, group_network
from hwanneal.optimize.constrained.base import Attempt, ConstrainedProblem
from hwanneal.optimize.constrained.graphs import as_graph, draw_graph
from hwanneal.optimize.constrained.levels import Level, coarsened, refine_border
from hwanneal.support.checks import finite_number, whole_number

MOST_CELLS = 100_000_000  # nodes times parts
_LONGEST_RUN = 4000  # sweeps; more coarsenings do better than longer runs


class Partition(ConstrainedProblem):
    """Values are parts from 0, and the answer lists each part's nodes.

    Args:
        graph: as for `Coloring`; edges may have weights, of 0 or more.
        imbalance: the share by which the heaviest part may outweigh the lightest; a whole node's difference is always
            allowed where the nodes do not divide evenly.
        weights: of the nodes, 1 by default.

    >>> import hwanneal as hw
    >>> sorted(hw.solve(hw.Partition([(1, 2), (2, 3), (3, 4)])).answer)
    [[1, 2], [3, 4]]
    """

    kind, neurons = "partition", "one-of-k groups, from a coarse graph to the whole"

    def __init__(
        self, graph: Any, parts: int = 2, *, imbalance: float = 0.01, weights: Any = None, positions: Any = None
    ) -> None:
        self.graph = as_graph(graph, positions, is_weighted=True)
        self.labels = self.graph.labels
        self.parts = whole_number("parts", parts, 2, max(min(len(self), MOST_CELLS // max(len(self), 1)), 2))
        self.weights = np.ones(len(self)) if weights is None else self.graph.per_node("weights", weights)
        if (
            min(
                finite_number("imbalance", imbalance), self.weights.min(initial=0), self.graph.edges.data.min(initial=0)
            )
            < 0
        ):
            raise ValueError("imbalance and the weights of nodes and edges must be 0 or more")
        if np.count_nonzero(self.weights) < self.parts:
            raise ValueError(
                f"{self.parts} parts need as many nodes with a weight; got {np.count_nonzero(self.weights)}"
            )
        mean = self.weights.sum() / self.parts
        self.lightest, self.heaviest = mean * (2 / (2 + imbalance) - 1e-12), mean * (2 - 2 / (2 + imbalance) + 1e-12)
        if (self.weights == self.weights.round()).all():
            self.lightest = min(math.ceil(self.lightest), math.floor(mean))
            self.heaviest = max(math.floor(self.heaviest), math.ceil(mean))
        self.most, self.bound = self.parts - 1, 0.0
        self.whole = Level(self.graph.adjacency, self.weights, np.empty(0, np.int64))
        self.sweep_work = (20 * len(self) + self.graph.edges.nnz) * self.parts / 4 + 2e4

    @property
    def size(self) -> str:
        return f"{self.graph.size}, {self.parts} parts"

    def _is_cut(self, values: np.ndarray) -> np.ndarray:
        return values[self.graph.edges.row] != values[self.graph.edges.col]

    def evaluate(self, values: np.ndarray) -> float:
        return float(self.graph.edges.data[self._is_cut(values)].sum())

    def shortfalls(self, values: np.ndarray) -> np.ndarray:
        loads = np.bincount(values, self.weights, self.parts)
        return abs(loads - loads.clip(self.lightest, self.heaviest))

    def constraint_name(self, index: int) -> str:
        return f"part {index} weighs from {self.lightest:.9g} to {self.heaviest:.9g}"

    def answer(self, values: np.ndarray) -> Any:
        return self.graph.classes(values, self.parts)

    def draw(self, axes: Any, values: np.ndarray) -> None:
        draw_graph(axes, self.graph, values, self._is_cut(values), f"{self.parts} parts, cut {self.evaluate(values):g}")

    def anneal(self, attempt: Attempt) -> np.ndarray:
        """A mesh would take as many sweeps as it has nodes to find its shape, so a coarse copy is annealed first. Each
        finer one starts from the last one's outputs, near the gain at which those froze."""
        levels = coarsened(self.whole, 60 * self.parts, None, attempt.rng)
        outputs, noise, stiffness = None, attempt.between(0.3, 2), attempt.between(0.5, 4)
        for level in reversed(levels):
            nodes, each = len(level.weights), scipy.sparse.eye_array(self.parts)
            loads = scipy.sparse.kron(level.weights[None], each, format="csr")
            limits = Limits(loads, np.full(self.parts, self.lightest), np.full(self.parts, self.heaviest))
            network = group_network(np.full(nodes, self.parts), alike=-level.adjacency, limits=limits)
            degree, scales = level.adjacency.sum() / nodes or 1.0, scales_of(network)
            start = None if outputs is None else outputs[level.coarser].ravel()
            firmness = stiffness * scales.stiffness * degree / scales.energy * self.parts / nodes
            annealing = Annealing(network, firmness, Knobs(noise, 0.3), attempt.rng, start)
            sweeps = min(attempt.sweeps, _LONGEST_RUN)
            sweeps = sweeps + 30 if outputs is None else 4 + sweeps // 200
            first = (0.8 if outputs is None else 1.5) * self.parts / degree
            for gains in attempt.gains(
                first, (4 if level is not self.whole else 15) * self.parts / degree, network.sweep_work, sweeps
            ):
                annealing.anneal(gains, 1.0)
            outputs = annealing.outputs.reshape(nodes, self.parts)
        for _ in range(100):  # a balanced answer is worth a moment past the time limit
            if annealing.decide(np.array([30 * self.parts / degree]), 2.0):
                break
        return annealing.outputs.reshape(-1, self.parts).argmax(axis=1)

    def polish(self, values: np.ndarray, attempt: Attempt) -> np.ndarray:
        """Move the border on ever finer copies of the graph, whose nodes each lie in one part."""
        best, rank = values, self._rank(values)
        for _ in range(2 + attempt.sweeps // _LONGEST_RUN):
            levels, parts = coarsened(self.whole, 30 * self.parts, best, attempt.rng), best.copy()
            for level in levels[:-1]:
                parts = level.coarse_parts(parts)
            for level in reversed(levels):
                parts = parts[level.coarser] if len(level.coarser) else parts
                refine_border(
                    level,
                    parts,
                    self.parts,
                    (self.lightest, self.heaviest),
                    min(attempt.sweeps, _LONGEST_RUN) // 8 + 10,
                    attempt,
                )
            if self._rank(parts) <= rank:
                best, rank = parts, self._rank(parts)
            if attempt.watch.is_over():
                break
        return best

    def _rank(self, values: np.ndarray) -> tuple[float, float]:
        return self.shortfalls(values).sum(), self.evaluate(values)
