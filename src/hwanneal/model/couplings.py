"""Couplings: the weights between cells, stored sparsely or densely.

A kernel walks any coupling the same way, and is compiled for the kind that it gets:

    start, stop = row_span(coupling, cell)
    for entry in range(start, stop):
        source, weight = source_of(coupling, start, entry), coupling.weights[entry]
"""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.support.checks import real_array
from hwanneal.support.compiling import kernel, specialized

# From this share of nonzero weights on, a matrix is the smaller and the faster form.
DENSE_SHARE = 0.25
SMALLEST_DENSE = 64
MOST_CELLS = 200_000_000


class Sparse(NamedTuple):
    """Compressed rows. No row names a source twice."""

    cells: int
    starts: np.ndarray
    sources: np.ndarray
    weights: np.ndarray

    def matrix(self) -> Any:
        import scipy.sparse

        return scipy.sparse.csr_array(
            (self.weights, self.sources.view(np.int32), self.starts.view(np.int32)), (self.cells,) * 2
        )

    def __matmul__(self, outputs: np.ndarray) -> np.ndarray:
        return self.matrix() @ outputs


class Dense(NamedTuple):
    """A square matrix, flattened row by row."""

    cells: int
    weights: np.ndarray

    def matrix(self) -> Any:
        return self.weights.reshape(self.cells, self.cells)

    def __matmul__(self, outputs: np.ndarray) -> np.ndarray:
        return self.matrix() @ outputs


Coupling = Sparse | Dense


def as_coupling(name: str, source: Any) -> Coupling:
    """A checked copy of a NumPy or SciPy matrix, in the form that suits its share of nonzero weights."""
    import scipy.sparse

    if isinstance(source, Sparse | Dense):
        return source
    matrix = source if scipy.sparse.issparse(source) else real_array(name, source)
    if matrix.ndim != 2 or not 0 < matrix.shape[0] == matrix.shape[1] <= MOST_CELLS:
        raise ValueError(f"{name} must be a square matrix of 1 to {MOST_CELLS:,} cells; got shape {matrix.shape}")
    cells = matrix.shape[0]
    if not scipy.sparse.issparse(source) and np.count_nonzero(matrix) > DENSE_SHARE * cells**2:
        return Dense(cells, matrix.flatten())
    return sparse_rows(matrix, name)


def sparse_rows(matrix: Any, name: str = "weights") -> Sparse:
    """A copy of any matrix, square or not; or an empty one of a given shape. Each row's sources are in order."""
    import scipy.sparse

    rows = scipy.sparse.csr_array(matrix, copy=True)
    rows.sum_duplicates()
    weights = real_array(name, rows.data)
    return Sparse(rows.shape[0], rows.indptr.astype(np.uint32), rows.indices.astype(np.uint32), weights)


def row_span(coupling: Any, cell: Any) -> tuple[Any, Any]:
    """The first entry of a cell's row, and the one after its last. For kernels only."""
    raise NotImplementedError


def source_of(coupling: Any, start: Any, entry: Any) -> Any:
    """The cell whose output an entry weighs, in the row that begins at `start`. For kernels only."""
    raise NotImplementedError


# Unsigned indices spare each array access Numba's test for a negative one.
@specialized(row_span)
def _row_span(coupling: Any, cell: Any) -> Any:
    if coupling.instance_class is Dense:
        return lambda coupling, cell: (np.uint64(cell * coupling.cells), np.uint64((cell + 1) * coupling.cells))
    return lambda coupling, cell: (np.uint64(coupling.starts[cell]), np.uint64(coupling.starts[cell + 1]))


@specialized(source_of)
def _source_of(coupling: Any, start: Any, entry: Any) -> Any:
    if coupling.instance_class is Dense:
        return lambda coupling, start, entry: entry - start
    return lambda coupling, start, entry: np.uint64(coupling.sources[entry])


def symmetric_coupling(
    cells: int, first: np.ndarray, second: np.ndarray, weights: np.ndarray, factor: float
) -> Coupling:
    """Join each pair of cells both ways with `factor` times its weight.

    Repeated pairs add up, and a cell paired with itself is passed over. Indices are int32 and in range.
    """
    if cells >= SMALLEST_DENSE and 2 * len(weights) >= DENSE_SHARE * cells**2:
        matrix = np.zeros((cells, cells))
        _fill_matrix(first, second, weights, factor, matrix)
        return Dense(cells, matrix.ravel())
    room = Sparse(
        cells, np.zeros(cells + 1, np.uint32), np.empty(2 * len(weights), np.uint32), np.empty(2 * len(weights))
    )
    used = _fill_rows(first, second, weights, factor, room, np.empty(cells, np.int64))
    return Sparse(cells, room.starts, room.sources[:used], room.weights[:used])


@kernel
def _fill_matrix(first: np.ndarray, second: np.ndarray, weights: np.ndarray, factor: float, matrix: np.ndarray) -> None:
    for pair in range(len(weights)):
        matrix[np.uint32(first[pair]), np.uint32(second[pair])] += weights[pair]
    # Mirror in small squares, so that the strided side stays in the cache.
    cells, side = len(matrix), 16
    for top in range(0, cells, side):
        for left in range(top, cells, side):
            for row in range(np.uint64(top), np.uint64(min(top + side, cells))):
                for column in range(row if left == top else np.uint64(left), np.uint64(min(left + side, cells))):
                    total = factor * (matrix[row, column] + matrix[column, row])
                    matrix[row, column] = matrix[column, row] = total
    for cell in range(cells):
        matrix[cell, cell] = 0


@kernel
def _fill_rows(
    first: np.ndarray, second: np.ndarray, weights: np.ndarray, factor: float, rows: Sparse, slots: np.ndarray
) -> int:
    starts, sources, entries = rows.starts, rows.sources, rows.weights
    for pair in range(len(weights)):
        if first[pair] != second[pair] and weights[pair] != 0:
            starts[np.uint32(first[pair] + 1)] += 1
            starts[np.uint32(second[pair] + 1)] += 1
    for cell in range(rows.cells):
        slots[cell] = starts[cell]
        starts[cell + 1] += starts[cell]
    for pair in range(len(weights)):
        if first[pair] != second[pair] and weights[pair] != 0:
            one, other = np.uint32(first[pair]), np.uint32(second[pair])
            here, there = np.uint64(slots[one]), np.uint64(slots[other])
            sources[here], sources[there] = other, one
            entries[here] = entries[there] = factor * weights[pair]
            slots[one] += 1
            slots[other] += 1
    # Add up repeats in place; `slots` now says where each source was last written.
    for cell in range(rows.cells):
        slots[cell] = -1
    used = 0
    for cell in range(rows.cells):
        start, stop = row_span(rows, cell)
        starts[cell] = begun = used
        for entry in range(start, stop):
            source = sources[entry]
            if slots[source] >= begun:
                entries[slots[source]] += entries[entry]
            else:
                slots[source] = used
                sources[np.uint64(used)], entries[np.uint64(used)] = source, entries[entry]
                used += 1
    starts[rows.cells] = used
    return used
