"""Turning matrices, dictionaries, graphs and dimod models into one checked list of terms."""

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hwanneal.support.checks import finite_number, real_array

MOST_VARIABLES = 20_000_000
MOST_TERMS = 250_000_000


class Terms(NamedTuple):
    """`offset + sum(linear[i] v[i]) + sum(weights[k] v[first[k]] v[second[k]])`, with int32 indices."""

    labels: Sequence[Hashable]
    linear: np.ndarray
    first: np.ndarray
    second: np.ndarray
    weights: np.ndarray
    offset: float = 0.0

    def where(self, kept: np.ndarray) -> "Terms":
        if kept.all():
            return self
        return self._replace(first=self.first[kept], second=self.second[kept], weights=self.weights[kept])

    def off_diagonal(self) -> "Terms":
        return self.where(self.first != self.second)

    def fold_diagonal(self) -> "Terms":
        """With each term of a variable and itself made linear."""
        diagonal = self.first == self.second
        linear = self.linear + np.bincount(self.first[diagonal], self.weights[diagonal], len(self.labels))
        return self.where(~diagonal)._replace(linear=linear)

    def first_mirrored(self) -> int | None:
        """The first term (i, j), off the diagonal, for which there is a term (j, i) too."""
        if not ((self.first < self.second).any() and (self.first > self.second).any()):
            return None
        first, second = self.first.astype(np.int64), self.second.astype(np.int64)
        mirrored = np.isin(first << 32 | second, second << 32 | first, kind="sort") & (first != second)
        return int(mirrored.argmax()) if mirrored.any() else None

    def is_symmetric(self) -> bool:
        """Whether each term (i, j) has its own twin (j, i), of the same weight but for rounding."""
        upper, lower = self.where(self.first < self.second), self.where(self.first > self.second)
        if len(upper.weights) != len(lower.weights):
            return False
        above = np.argsort(upper.first.astype(np.int64) << 32 | upper.second, kind="stable")
        below = np.argsort(lower.second.astype(np.int64) << 32 | lower.first, kind="stable")
        return (
            np.array_equal(upper.first[above], lower.second[below])
            and np.array_equal(upper.second[above], lower.first[below])
            and np.allclose(upper.weights[above], lower.weights[below], rtol=1e-12, atol=0)
        )


def check_size(variables: int, terms: int) -> None:
    if variables > MOST_VARIABLES or terms > MOST_TERMS:
        raise ValueError(
            f"a problem may have {MOST_VARIABLES:,} variables and {MOST_TERMS:,} terms; got {variables:,} and {terms:,}"
        )


def pair_terms(labels: Sequence[Hashable], first: Any, second: Any, weights: Any, name: str = "weights") -> Terms:
    check_size(len(labels), len(first))
    weights = real_array(name, weights)
    if weights.ndim != 1:
        raise ValueError(f"each weight of {name} must be one number; got shape {weights.shape[1:]}")
    first, second = np.ascontiguousarray(first, np.int32), np.ascontiguousarray(second, np.int32)
    return Terms(labels, np.zeros(len(labels)), first, second, weights.copy())  # the caller may go on to change its own


def is_instance_of(value: Any, module: str, name: str) -> bool:
    """`isinstance` without the import: a module that is not loaded has made no objects."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_graph(value: Any) -> bool:
    return is_instance_of(value, "networkx", "Graph")


def labelled_terms(name: str, known: Iterable[Hashable], triples: Iterable[tuple[Any, Any, Any]]) -> Terms:
    """Terms over any hashable labels: the `known` ones first, then others as they appear."""
    index = {label: place for place, label in enumerate(known)}
    first, second, weights = [], [], []
    for one, other, weight in triples:
        first.append(index.setdefault(one, len(index)))
        second.append(index.setdefault(other, len(index)))
        weights.append(weight)
    return pair_terms(list(index), first, second, weights, name)


def terms_of(name: str, source: Any, known: Iterable[Hashable] = ()) -> Terms:
    """Each entry of a matrix or a dictionary, or each edge of a graph, as one term."""
    if is_graph(source):
        return labelled_terms(name, dict.fromkeys([*known, *source]), source.edges(data="weight", default=1.0))
    if isinstance(source, Mapping):
        for key in source:
            if not (isinstance(key, tuple) and len(key) == 2):
                raise ValueError(f"the keys of {name} must be pairs of variables; got {key!r}")
        terms = labelled_terms(name, known, ((*pair, weight) for pair, weight in source.items()))
        return _in_numeric_order(terms)
    is_sparse = "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(source)
    matrix: Any = source if is_sparse else real_array(name, source)
    if matrix.shape == (0,):
        matrix = matrix.reshape(0, 0)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"{name} must be a square matrix; got shape {matrix.shape}")
    if is_sparse:
        entries = matrix.tocoo()
        terms = pair_terms(range(matrix.shape[0]), entries.row, entries.col, entries.data, name)
        return terms.where(terms.weights != 0)
    present = matrix != 0
    places = np.broadcast_to(np.arange(len(matrix), dtype=np.int32), matrix.shape)
    return pair_terms(range(len(matrix)), places.T[present], places[present], matrix[present], name)


def _in_numeric_order(terms: Terms) -> Terms:
    """Sort labels that are all integers, so that `values[i]` belongs to variable i when they count from zero."""
    if not all(isinstance(label, int | np.integer) for label in terms.labels):
        return terms
    labels: list[Any] = list(terms.labels)
    places = np.empty(len(labels), np.int32)
    places[sorted(range(len(labels)), key=labels.__getitem__)] = np.arange(len(labels))
    return terms._replace(labels=sorted(labels), first=places[terms.first], second=places[terms.second])


def edges_of(graph: Any) -> Terms:
    """Each edge of a graph once, also where a matrix holds it on both sides of its diagonal."""
    terms = terms_of("the graph", graph)
    return terms if is_graph(graph) or isinstance(graph, Mapping) else edges_of_matrix(terms)


def edges_of_matrix(entries: Terms) -> Terms:
    if entries.is_symmetric():
        return entries.where(entries.first < entries.second)
    if (mirrored := entries.first_mirrored()) is not None:
        raise ValueError(
            "an adjacency matrix must be symmetric or hold each edge once; this one is not symmetric, yet joins "
            f"{entries.labels[entries.first[mirrored]]!r} and {entries.labels[entries.second[mirrored]]!r} both ways"
        )
    return entries


def with_fields(h: Any, J: Any) -> Terms:
    """The entries of `J`, with `h` as the linear terms."""
    by_label = h is None or isinstance(h, Mapping)
    fields = real_array("h", list((h or {}).values()) if by_label else h)
    if fields.ndim != 1:
        raise ValueError(f"h must hold one number for each variable; got shape {fields.shape}")
    names = list(h or {}) if by_label else range(len(fields))
    terms = terms_of("J", {} if J is None else J, names)
    if not by_label and isinstance(terms.labels, range) and len(fields) not in (0, len(terms.labels)):
        raise ValueError(f"h has {len(fields)} values, but J has {len(terms.labels)} rows")
    if not by_label and len(fields) and not all(isinstance(label, int | np.integer) for label in terms.labels):
        raise ValueError("h must be a dictionary when the variables of J are not numbered")
    index = {label: place for place, label in enumerate(terms.labels)} if by_label else None
    if index is not None and (unknown := [name for name in names if name not in index]):
        raise ValueError(f"h names {unknown[0]!r}, but the rows of J are 0 to {len(index) - 1}")
    if len(fields):
        start = 0 if index is not None else terms.labels.index(0)
        terms.linear[slice(start, start + len(fields)) if index is None else [index[name] for name in names]] = fields
    return terms


def terms_of_bqm(bqm: Any) -> Terms:
    """A dimod model's terms, in its own order of variables."""
    from dimod.variables import Variables

    check_size(bqm.num_variables, bqm.num_interactions)
    linear, (first, second, weights), offset = bqm.to_numpy_vectors(sort_labels=False)
    return Terms(
        Variables(bqm.variables),
        real_array("the model's linear biases", linear),
        np.asarray(first, np.int32),
        np.asarray(second, np.int32),
        real_array("the model's quadratic biases", weights),
        finite_number("the model's offset", float(offset)),
    )
