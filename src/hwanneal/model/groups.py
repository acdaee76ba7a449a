"""A network of multi-level neurons and of groups that share one unit of activity, under linear constraints."""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.model.couplings import Sparse, sparse_rows


class Limits(NamedTuple):
    """`lower <= matrix @ y <= upper`. Breaking a soft one costs `price * excess + steepness * excess**2`."""

    matrix: Any
    lower: np.ndarray
    upper: np.ndarray
    price: Any = 0.0
    steepness: Any = 0.0


class GroupNetwork(NamedTuple):
    """Its energy is `costs @ y + squares @ y**2 + y @ pairs @ y / 2`, and the same for `alike`.

    A *unit* of one cell is a neuron with the levels 0, 1, ... up to its top. A larger unit is a group, of which one
    cell is 1 and the others are 0.

    Attributes:
        starts: each unit's first cell, and `units` each cell's unit.
        pairs: symmetric weights between cells of different units.
        alike: symmetric weights between groups of one size, on each pair of cells in the same place.
        rows: the constraints' coefficients, and `columns` the same by cell.
    """

    starts: np.ndarray
    units: np.ndarray
    tops: np.ndarray
    costs: np.ndarray
    squares: np.ndarray
    pairs: Sparse
    alike: Sparse
    rows: Sparse
    columns: Sparse
    lower: np.ndarray
    upper: np.ndarray
    prices: np.ndarray
    steepness: np.ndarray

    @property
    def is_hard(self) -> np.ndarray:
        return (self.prices == 0) & (self.steepness == 0)

    @property
    def sweep_work(self) -> float:
        """About the nanoseconds that one update of all cells takes."""
        alike = len(self.alike.weights) * (2 + len(self.tops) / max(len(self.starts) - 1, 1) / 3)
        return 15 * len(self.tops) + len(self.pairs.weights) + alike + 8 * len(self.rows.weights) + 50


def group_network(
    sizes: np.ndarray,
    costs: Any = 0.0,
    *,
    tops: Any = 1.0,
    quadratic: Any = None,
    alike: Any = None,
    limits: Limits | None = None,
) -> GroupNetwork:
    """With `quadratic`, a SciPy matrix of any form, the energy gains `y @ quadratic @ y`."""
    import scipy.sparse

    units = np.repeat(np.arange(len(sizes)), sizes)
    cells = len(units)
    entries = scipy.sparse.coo_array((cells, cells) if quadratic is None else quadratic)
    is_apart = units[entries.row] != units[entries.col]
    apart = scipy.sparse.csr_array(
        (entries.data[is_apart], (entries.row[is_apart], entries.col[is_apart])), entries.shape
    )
    limits = limits or Limits(scipy.sparse.csr_array((0, cells)), np.empty(0), np.empty(0))
    return GroupNetwork(
        np.r_[0, np.cumsum(sizes)].astype(np.int64),
        units,
        np.zeros(cells) + tops,
        np.zeros(cells) + costs,
        entries.diagonal().astype(float),
        sparse_rows(apart + apart.T),
        sparse_rows((len(sizes),) * 2 if alike is None else alike),
        sparse_rows(limits.matrix),
        sparse_rows(limits.matrix.T),
        *(np.zeros(len(limits.lower)) + part for part in limits[1:]),
    )
