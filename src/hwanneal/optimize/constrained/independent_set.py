"""The heaviest set of nodes of which no two are neighbors."""

from typing import Any

import numpy as np
import scipy.sparse

from hwanneal.optimize.constrained.base import Attempt
from hwanneal.optimize.constrained.graphs import as_graph, draw_graph
from hwanneal.optimize.constrained.programs import IntegerProgram


class IndependentSet(IntegerProgram):
    """A node's value is 1 if it is chosen, and the answer lists those. Weights are 1 by default.

    >>> import hwanneal as hw
    >>> hw.solve(hw.IndependentSet([("a", "b"), ("b", "c")])).answer
    ['a', 'c']
    """

    kind = "independent set"

    def __init__(self, graph: Any, weights: Any = None, *, positions: Any = None) -> None:
        self.graph = as_graph(graph, positions)
        edges, nodes = self.graph.edges, len(self.graph.labels)
        ends = np.arange(edges.nnz).repeat(2), np.column_stack([edges.row, edges.col]).ravel()
        super().__init__(
            np.ones(nodes) if weights is None else self.graph.per_node("weights", weights),
            scipy.sparse.coo_array((np.ones(2 * edges.nnz), ends), (edges.nnz, nodes)),
            upper=1,
            bounds=(0, ~np.isin(np.arange(nodes), self.graph.loops)),
            sense="max",
            labels=self.graph.labels,
        )

    @property
    def size(self) -> str:
        return self.graph.size

    def constraint_name(self, index: int) -> str:
        return f"both of {self.graph.edge_name(index)} are chosen"

    def anneal(self, attempt: Attempt) -> np.ndarray:
        values, edges = super().anneal(attempt), self.graph.edges
        values[edges.col[values[edges.row] > 0]] = 0  # feasible, however short the time
        return values

    def answer(self, values: np.ndarray) -> Any:
        return self.graph.classes(values, 2)[1]

    def draw(self, axes: Any, values: np.ndarray) -> None:
        draw_graph(
            axes, self.graph, np.where(values, 3, 7), self.shortfalls(values) > 0, f"{values.sum():,} chosen nodes"
        )
