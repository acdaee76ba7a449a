"""A network whose cells stand on a grid and share their weights, described without an entry for any one cell."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

CELLS = CHUA_YANG, FULL_SIGNAL_RANGE, DISCRETE_TIME = "chua-yang", "full-signal-range", "discrete-time"
NOTHING, OUTPUT, INPUT, STATE = range(4)
TO, SOURCE, SHIFT, READS, MINUS, FIRST_RAMP, LAST_RAMP = 0, 1, 2, 5, 6, 7, 8  # the columns of `Links.taps`
_STEEPEST = 1e20


class Term(NamedTuple):
    """Weights on a cell's neighbors: `sum(weight * curve(a neighbor's signal - the cell's own signal))`.

    Attributes:
        weights: as [to layer, from layer, row's parity, column's parity, depth, height, width], centered on the cell.
        points: rows of (x, y) on a piecewise-linear curve; None for a linear term.
    """

    weights: np.ndarray
    points: np.ndarray | None = None
    reads: int = OUTPUT
    minus: int = NOTHING

    @property
    def total(self) -> float:
        """The most that the term can change when each signal changes by 1. A jump counts as a slope of 10."""
        slope = 1.0
        if self.points is not None:
            runs, rises = np.diff(self.points, axis=0).T
            slope = np.where(runs > 0, abs(rises) / np.where(runs > 0, runs, 1), 10 * abs(rises)).max()
        return float(abs(self.weights).sum(axis=(1, 4, 5, 6)).max() * slope * (2 if self.minus else 1))


class Links(NamedTuple):
    """Terms as kernels take them: one tap for each weight.

    Attributes:
        spans: for each layer, where its stacked, single and curved taps begin, and where they end. Stacked taps come in
            threes, one below another, so that they can share what they read.
        weights: as [tap, row's parity, column], over 32 columns, so that a line may start on either parity.
        ramps: rows of (start, 1 / width, rise). A curve is the sum of its ramps.
    """

    taps: np.ndarray
    spans: np.ndarray
    weights: np.ndarray
    ramps: np.ndarray
    reach: tuple[int, int, int]
    is_staggered: bool


def links_of(terms: Sequence[Term], layers: int) -> Links:
    is_staggered = any((term.weights != term.weights[:, :, :1, :1]).any() for term in terms)
    taps, weights, ramps = [np.empty((0, 10), np.int64)], [np.empty((0, 2, 2))], np.empty((0, 3))
    for term in terms:
        first, ramps = len(ramps), np.vstack([ramps, _ramps(term.points)])
        columns = term.weights.transpose(0, 1, 4, 6, 5, 2, 3)  # with rows running fastest
        columns = np.pad(columns, [(0, -size % 3 * (axis == 4)) for axis, size in enumerate(columns.shape)])
        is_used = columns.any(axis=(5, 6))
        is_stacked = (is_used.reshape(*is_used.shape[:-1], -1, 3).sum(axis=-1) > 1).repeat(3, -1)
        is_stacked &= term.points is None and not is_staggered
        places = np.argwhere(is_used | is_stacked)
        weights.append(columns[tuple(places.T)])
        kinds = np.where(is_stacked[tuple(places.T)], 0, 1 if term.points is None else 2)
        shifts = places[:, [2, 4, 3]] - np.array(term.weights.shape[4:]) // 2
        shared = np.tile([term.reads, term.minus, first, len(ramps)], (len(places), 1))
        taps.append(np.column_stack([places[:, :2], shifts, shared, 3 * places[:, TO] + kinds]))
    rows, values = np.vstack(taps), np.concatenate(weights)
    order = np.argsort(rows[:, -1], kind="stable")
    depth, height, width = abs(rows[values.any(axis=(1, 2)), SHIFT : SHIFT + 3]).max(axis=0, initial=0).tolist()
    return Links(
        np.ascontiguousarray(rows[order, :-1]),
        np.searchsorted(rows[order, -1], 3 * np.arange(layers)[:, None] + np.arange(4)),
        np.ascontiguousarray(np.tile(values[order], 16), np.float32),
        ramps.astype(np.float32),
        (depth, height, width),
        is_staggered,
    )


def _ramps(points: np.ndarray | None) -> np.ndarray:
    if points is None:
        return np.empty((0, 3))
    runs, rises = np.diff(points, axis=0).T
    rising = np.column_stack([points[:-1, 0], 1 / np.maximum(runs, 1 / _STEEPEST), rises])
    return np.vstack([[-_STEEPEST, 1, points[0, 1]], rising[rises != 0]])


@dataclass(frozen=True, eq=False)
class Lattice:
    """Layers of cells `tau x' = -x + feedback(y) + delayed(y before) + control(u) + bias`, with `y = f(g x)`.

    Attributes:
        feedback: the linear term, then any curved ones; `control` likewise. Control reads the input as its output.
        rule: the boundary's, and `outside` the outputs and inputs beyond a fixed one.
    """

    feedback: tuple[Term, ...]
    control: tuple[Term, ...]
    delayed: Term | None
    delay: float
    rule: int
    outside: float
    time_constants: np.ndarray
    cell: str
    is_smooth: bool

    @property
    def layers(self) -> int:
        return len(self.time_constants)

    @functools.cached_property
    def feedback_links(self) -> Links:
        return links_of(self.feedback, self.layers)

    @functools.cached_property
    def control_links(self) -> Links:
        return links_of(self.control, self.layers)

    @functools.cached_property
    def delayed_links(self) -> Links:
        return links_of([self.delayed] if self.delayed else [], self.layers)

    @functools.cached_property
    def reads_inputs(self) -> bool:
        """Whether the feedback needs the inputs themselves, and not only the current that they drive."""
        return any(INPUT in (term.reads, term.minus) for term in self.feedback)

    @property
    def is_plain(self) -> bool:
        """One layer of continuous piecewise-linear cells, with linear feedback that has no delay."""
        is_linear = len(self.feedback) == 1 and self.delayed is None
        return is_linear and self.layers == 1 and not self.is_smooth and self.cell != DISCRETE_TIME

    @functools.cached_property
    def self_weights(self) -> np.ndarray:
        weights = self.feedback[0].weights[:, :, 0, 0].reshape(self.layers, self.layers, -1)
        return np.diagonal(weights[..., weights.shape[-1] // 2])

    @functools.cached_property
    def other_weights(self) -> float:
        """A bound on the sum of all feedback weights into one cell, but for its own."""
        others = self.feedback[0].weights.copy()
        flat, layers = others.reshape(self.layers, self.layers, 4, -1), np.arange(self.layers)
        flat[layers, layers, :, flat.shape[-1] // 2] = 0
        return sum(term.total for term in (Term(others), *self.feedback[1:], self.delayed) if term is not None)
