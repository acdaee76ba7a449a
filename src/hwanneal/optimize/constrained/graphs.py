"""The graphs that coloring, partition and independent sets take, and pictures of them."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from hwanneal.optimize.terms import Terms, edges_of, is_graph, labelled_terms
from hwanneal.support.checks import real_array

MOST_NODES, MOST_EDGES = 5_000_000, 50_000_000
_MOST_DRAWN = 50_000  # edges


class Graph(NamedTuple):
    """`edges` holds each once, with its weight; `positions` are for plots."""

    labels: Sequence[Hashable]
    edges: Any
    loops: np.ndarray
    positions: np.ndarray | None

    @property
    def adjacency(self) -> Any:
        return (self.edges + self.edges.T).tocsr()

    @property
    def size(self) -> str:
        return f"{len(self.labels):,} nodes, {self.edges.nnz:,} edges"

    def edge_name(self, index: int) -> str:
        return f"{self.labels[self.edges.row[index]]} - {self.labels[self.edges.col[index]]}"

    def per_node(self, name: str, values: Any) -> np.ndarray:
        if isinstance(values, Mapping):
            for label in (label for label in self.labels if label not in values):
                raise ValueError(f"{name} has no entry for the node {label!r}")
            values = [values[label] for label in self.labels]
        array = real_array(name, values).copy()
        if array.shape != (len(self.labels), *(2,) * (name == "positions")):
            raise ValueError(
                f"{name} must have an entry for each of {len(self.labels):,} nodes; got shape {array.shape}"
            )
        return array

    def classes(self, values: np.ndarray, count: int) -> list[list[Hashable]]:
        members: list[list[Hashable]] = [[] for _ in range(count)]
        for label, value in zip(self.labels, values.tolist(), strict=True):
            members[value].append(label)
        return members


def as_graph(source: Any, positions: Any = None, is_weighted: bool = False) -> Graph:
    """From what `MaxCut` takes, a list of pairs, or a dictionary of each node's neighbors."""
    if isinstance(source, Mapping) and not all(np.isscalar(value) for value in source.values()):
        pairs = dict.fromkeys((node, other) for node, others in source.items() for other in others)
        terms = labelled_terms("the graph", source, ((*pair, 0.5 if pair[::-1] in pairs else 1.0) for pair in pairs))
    elif isinstance(source, list | set) and all(isinstance(pair, tuple) and len(pair) == 2 for pair in source):
        terms = edges_of(dict.fromkeys(source, 1.0))
    else:
        terms = source if isinstance(source, Terms) else edges_of(source)
    count, apart = len(terms.labels), terms.off_diagonal()
    if count > MOST_NODES or len(apart.weights) > MOST_EDGES:
        raise ValueError(
            f"a graph may have {MOST_NODES:,} nodes and {MOST_EDGES:,} edges; got {count:,} and {len(apart.weights):,}"
        )
    ends = np.minimum(apart.first, apart.second), np.maximum(apart.first, apart.second)
    edges = scipy.sparse.csr_array(
        (apart.weights if is_weighted else np.ones(len(ends[0])), ends), (count, count)
    ).tocoo()
    edges.data = edges.data if is_weighted else np.ones(edges.nnz)
    graph = Graph(terms.labels, edges, terms.first[terms.first == terms.second], None)
    if positions is None and is_graph(source) and count and all("pos" in data for _, data in source.nodes(data=True)):
        positions = [np.resize(place, 2) for _, place in source.nodes(data="pos")]
    return graph if positions is None else graph._replace(positions=graph.per_node("positions", positions))


def plane_of(distances: np.ndarray) -> np.ndarray:
    """Points in a plane, from each one's distances to some landmarks among them."""
    squares = distances**2
    centered = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    vectors, sizes, _ = np.linalg.svd(centered, full_matrices=False)
    return np.pad(vectors[:, :2] * np.sqrt(sizes[:2]), [(0, 0), (0, max(2 - len(sizes), 0))])


def draw_graph(axes: Any, graph: Graph, values: np.ndarray, is_marked: np.ndarray, title: str) -> None:
    """Nodes in the color of their value, and the marked edges in black."""
    from matplotlib.collections import LineCollection
    from scipy.sparse.csgraph import shortest_path

    count, places = len(graph.labels), graph.positions
    axes.set_title(title)
    if not count:
        return
    if places is None:
        landmarks = np.unique(np.linspace(0, count - 1, 30).astype(int))
        hops = shortest_path(abs(graph.adjacency), unweighted=True, indices=landmarks).T
        places = plane_of(np.where(np.isinf(hops), hops[np.isfinite(hops)].max() + 1, hops))
        places += np.random.default_rng(0).normal(0, 0.3 * places.std() / count**0.5, places.shape)
    for chosen, color, width in ((~is_marked, "0.8", 0.4), (is_marked, "black", 0.9)):
        lines = np.stack([places[ends[chosen][:_MOST_DRAWN]] for ends in (graph.edges.row, graph.edges.col)], axis=1)
        axes.add_collection(
            LineCollection(list(lines), colors=color, linewidths=width, zorder=1 + 2 * (color == "black"))
        )
    palette = "tab10" if values.max() < 10 else "tab20" if values.max() < 20 else "turbo"
    last = {"tab10": 9, "tab20": 19}.get(palette, values.max())
    axes.scatter(
        *places.T, np.clip(8000 / count, 1, 150), values, cmap=palette, vmin=0, vmax=last, linewidths=0, zorder=2
    )
    for label, place in zip(graph.labels if count <= 30 else (), places, strict=False):
        axes.annotate(str(label), place, (0, 7), textcoords="offset points", ha="center", fontsize=8, parse_math=False)
