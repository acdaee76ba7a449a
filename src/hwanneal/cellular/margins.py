"""The most robust weights that give each neighborhood of some examples its right sign, by linear programming."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

_FIRST_ROWS, _SLACK = 400, 1e-6


def symmetries(radius: int, axes: int) -> Iterator[np.ndarray]:
    """Ways to tie a template's weights together, the fewest free ones first. Each is [place, free weight]."""
    offsets = np.array(list(itertools.product(range(-radius, radius + 1), repeat=axes)))
    sizes, seen = abs(offsets), set()
    rings, is_on_axis = sizes.max(axis=1, keepdims=True), (sizes > 0).sum(axis=1) <= 1
    everywhere = np.ones(len(offsets), bool)
    for classes, is_used in (
        (rings, is_on_axis),
        (rings, everywhere),
        (np.sort(sizes), everywhere),
        (sizes, everywhere),
        (offsets, is_on_axis),
        (offsets, everywhere),
    ):
        labels = np.unique(classes, axis=0, return_inverse=True)[1].ravel()
        ties = (labels[:, None] == np.unique(labels[is_used])) & is_used[:, None]
        if ties.tobytes() not in seen:
            seen.add(ties.tobytes())
            yield ties.astype(np.float32)


def neighborhoods(values: np.ndarray, radius: int, boundary: float | str) -> np.ndarray:
    """As [cell, place]."""
    padded = (
        np.pad(values, radius, "edge")
        if isinstance(boundary, str)
        else np.pad(values, radius, constant_values=boundary)
    )
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * radius + 1,) * values.ndim)
    return windows.reshape(values.size, -1)


def distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different rows, and how often each comes."""
    keys = rows @ np.random.default_rng(0).random(rows.shape[1])  # far quicker than sorting whole rows
    _, places, counts = np.unique(keys, return_index=True, return_counts=True)
    return rows[places], counts


class Guard(NamedTuple):
    """A row that must hold in every neighborhood: `row @ weights - against @ abs(weights) >= 1`."""

    row: np.ndarray
    against: np.ndarray


class Fit(NamedTuple):
    """`rows @ weights >= 1`, at the least `size`: the sum of all weights' sizes."""

    weights: np.ndarray
    size: float


def widest_margin(rows: np.ndarray, costs: np.ndarray, signed: int, guards: Sequence[Guard] = ()) -> Fit | None:
    """The last `signed` weights may be negative. Rows join the program only when they are violated."""
    from scipy.optimize import linprog

    both, prices = np.hstack([rows, -rows[:, -signed:]]), np.r_[costs, costs[-signed:]]
    both = np.vstack([both, *(np.r_[row - against, -(row + against)[-signed:]] for row, against in guards)])
    is_in = np.arange(len(both)) >= len(rows)
    is_in[:: -(-len(rows) // _FIRST_ROWS)] = True
    while (found := linprog(prices, -both[is_in], -np.ones(is_in.sum()))).success:
        shortfalls = np.where(is_in, 0, 1 - both @ found.x)
        if shortfalls.max() <= _SLACK:
            return Fit(_signed(found.x, signed), found.fun)
        worst = np.argsort(-shortfalls)[:_FIRST_ROWS]
        is_in[worst[shortfalls[worst] > _SLACK]] = True
    return None


def fewest_errors(rows: np.ndarray, counts: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Where no weights suit all rows: the least hinge loss, through its dual, which has a row for each weight."""
    from scipy.optimize import linprog

    limits = 0.01 * np.r_[costs, costs]
    found = linprog(-np.ones(len(rows)), np.vstack([rows.T, -rows.T]), limits, bounds=np.c_[0 * counts, counts])
    return _signed(-found.ineqlin.marginals, len(costs))


def _signed(parts: np.ndarray, signed: int) -> np.ndarray:
    weights = parts[:-signed].copy()
    weights[-signed:] -= parts[-signed:]
    return weights
