"""From an integer program's variables to a network's cells, and back."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from hwanneal.model.groups import GroupNetwork, Limits, group_network


class Layout(NamedTuple):
    """Cell k stands for variable `order[k]`, whose value is its `least` plus its `stride` times the output."""

    network: GroupNetwork
    order: np.ndarray
    least: np.ndarray
    strides: np.ndarray

    def values(self, outputs: np.ndarray) -> np.ndarray:
        values = np.tile(self.least, (*outputs.shape[:-1], 1))
        values[..., self.order] += self.strides[self.order] * outputs
        return values.astype(np.int64)

    def every_assignment(self, most: int) -> np.ndarray | None:
        """As rows of values; None if there are more than `most`."""
        starts, sizes = self.network.starts[:-1].astype(np.int64), np.diff(self.network.starts).astype(np.int64)
        counts = np.where(sizes > 1, sizes, self.network.tops[starts] + 1)
        if np.log(counts).sum() > np.log(max(most, 0.5)):
            return None
        picks = np.indices([int(count) for count in counts]).reshape(len(counts), -1)[self.network.units].T
        places = np.arange(len(self.order)) - starts[self.network.units]
        return self.values(np.where(sizes[self.network.units] > 1, picks == places, picks))

    def outputs(self, values: np.ndarray) -> np.ndarray:
        """Values that a cell or a group cannot take give way to ones that it can."""
        network = self.network
        outputs = ((values - self.least) / self.strides)[self.order].clip(0, network.tops)
        sizes = np.diff(network.starts)
        is_off = (sizes > 1) & (np.bincount(network.units, outputs, len(sizes)) != 1)
        outputs[is_off[network.units]] = 0
        outputs[network.starts[:-1][is_off]] = 1
        return outputs


def lay_out(
    costs: np.ndarray,
    quadratic: Any,
    limits: Limits,
    slack: np.ndarray,
    least: np.ndarray,
    most: np.ndarray,
    strides: np.ndarray,
) -> Layout:
    """A constraint on one variable becomes its bounds, and one that picks one of several becomes a group."""
    is_hard = (limits.price == 0) & (limits.steepness == 0)
    lower, upper = limits.lower - is_hard * slack, limits.upper + is_hard * slack
    least, tops = _tightened(limits.matrix, lower, upper, is_hard, least, most, strides)
    fixed = limits.matrix @ least
    matrix, lower, upper = scipy.sparse.csr_array(limits.matrix * (strides * (tops > 0))), lower - fixed, upper - fixed
    matrix.eliminate_zeros()
    groups, is_grouped, is_kept = [], np.zeros(len(costs), bool), np.diff(matrix.indptr) > 0
    for row in _choices(matrix, lower, upper, tops, is_hard):
        members = matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
        if not is_grouped[members].any():
            groups.append(members)
            is_grouped[members], is_kept[row] = True, False
    is_kept &= (matrix.minimum(0) @ tops < lower) | (matrix.maximum(0) @ tops > upper)
    singles = np.flatnonzero(~is_grouped & (tops > 0))
    order = np.concatenate([*groups, singles])
    network = group_network(
        np.array([*map(len, groups), *[1] * len(singles)], np.int64),
        (strides * (costs + quadratic @ least + quadratic.T @ least))[order],
        tops=tops[order],
        quadratic=scipy.sparse.csr_array(quadratic * strides * strides[:, None])[order][:, order],
        limits=Limits(matrix[is_kept][:, order], *(part[is_kept] for part in (lower, upper, *limits[3:]))),
    )
    return Layout(network, order, least, strides)


def _tightened(
    matrix: Any,
    lower: np.ndarray,
    upper: np.ndarray,
    is_hard: np.ndarray,
    least: np.ndarray,
    most: np.ndarray,
    strides: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each variable's least value, and its number of steps from there."""
    rows = np.flatnonzero(is_hard & (np.diff(matrix.indptr) == 1))
    columns, weights = matrix.indices[matrix.indptr[rows]], matrix.data[matrix.indptr[rows]]
    ends = (np.sort([lower[rows] / weights, upper[rows] / weights], axis=0) - least[columns]) / strides[columns]
    widest = (most - least) / strides
    first, last = np.zeros_like(least), widest.copy()
    np.maximum.at(first, columns, np.ceil(ends[0]))
    np.minimum.at(last, columns, np.floor(ends[1]))
    first = np.minimum(first, widest)
    return least + strides * first, np.maximum(last - first, 0)


def _choices(matrix: Any, lower: np.ndarray, upper: np.ndarray, tops: np.ndarray, is_hard: np.ndarray) -> np.ndarray:
    """The rows that say that just one of their variables is 1."""
    counts = np.diff(matrix.indptr)
    rows = np.repeat(np.arange(len(counts)), counts)
    weights = np.append(matrix.data, 1.0)[matrix.indptr[:-1]]
    is_odd = (matrix.data != weights[rows]) | (tops[matrix.indices] != 1)
    fewest, most = np.sort([lower / weights, upper / weights], axis=0)
    is_one = (np.ceil(fewest) == 1) & (np.floor(most) == 1)
    return np.flatnonzero(is_hard & is_one & (counts > 1) & (np.bincount(rows, is_odd, len(counts)) == 0))
