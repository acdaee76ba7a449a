"""The right-hand side of a network's equation, for one run or for a line of runs side by side.

Arrays are [row, lane], flattened. `wide` is None for one lane, and True for a line of them; `get` and `put` move a
row either way, so the arithmetic between them is written once.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.core import types

from hwanneal.engine.lanes import load, store
from hwanneal.model.couplings import row_span, source_of
from hwanneal.model.network import WALL
from hwanneal.model.neurons import Form, activate
from hwanneal.model.schedules import Phase, gain_in
from hwanneal.model.stencil import Stencil, stencil_product
from hwanneal.support.compiling import inlined, specialized

LANES = 8


class System(NamedTuple):
    """With inertia, the rows of a state are the cells' positions and then their speeds.

    Attributes:
        feedback: for a single run on a matrix, its transpose, with row k belonging to the cell `order[k]`.
        agility: one over each cell's capacitance; with inertia, one over that.
        friction: with inertia, the capacitances; otherwise empty.
        limit: of the states, or 0 for none.
    """

    feedback: Any
    order: np.ndarray
    form: Form
    conductance: np.ndarray
    agility: np.ndarray
    friction: np.ndarray
    limit: float


class Scratch(NamedTuple):
    """`sums` is the feedback from the outputs `counted`. `gains` has one value for each lane."""

    drive: np.ndarray
    outputs: np.ndarray
    counted: np.ndarray
    sums: np.ndarray
    gains: np.ndarray


def get(wide: Any, rows: np.ndarray, row: Any) -> Any:
    """For kernels only."""


def put(wide: Any, rows: np.ndarray, row: Any, value: Any) -> None:
    """For kernels only."""


def gather(wide: Any, feedback: Any, order: Any, scratch: Scratch) -> None:
    """Bring `scratch.sums` up to date with `scratch.outputs`. For kernels only."""


@specialized(get)
def _get(wide: Any, rows: Any, row: Any) -> Any:
    if wide == types.none:
        return lambda wide, rows, row: rows[np.uint64(row)]
    return lambda wide, rows, row: load(rows, row)


@specialized(put)
def _put(wide: Any, rows: Any, row: Any, value: Any) -> Any:
    def put_scalar(wide: Any, rows: Any, row: Any, value: Any) -> None:
        rows[np.uint64(row)] = value

    return put_scalar if wide == types.none else lambda wide, rows, row, value: store(rows, row, value)


def _gather_stencil(wide: Any, feedback: Any, order: Any, scratch: Scratch) -> None:
    stencil_product(feedback, scratch.outputs, len(scratch.gains), scratch.sums)


def _gather_rows(wide: Any, feedback: Any, order: Any, scratch: Scratch) -> None:
    zero = 0 * get(wide, scratch.gains, 0)
    for cell in range(feedback.cells):
        total = zero
        start, stop = row_span(feedback, cell)
        for entry in range(start, stop):
            total = total + feedback.weights[entry] * get(wide, scratch.outputs, source_of(feedback, start, entry))
        put(wide, scratch.sums, cell, total)


def _gather_changes(wide: Any, feedback: Any, order: Any, scratch: Scratch) -> None:
    """A saturated cell's output stands still, so only the columns of the others are added."""
    outputs, counted, sums, changed = scratch.outputs, scratch.counted, scratch.sums, 0
    for cell in range(feedback.cells):
        changed += outputs[cell] != counted[cell]
    if changed == feedback.cells:  # it costs nothing to start afresh, and tiny states then keep all their digits
        for cell in range(feedback.cells):
            counted[cell] = sums[cell] = 0
    for row in range(feedback.cells if changed else 0):
        cell = order[row]
        change = outputs[cell] - counted[cell]
        if change != 0:
            counted[cell] = outputs[cell]
            start, stop = row_span(feedback, row)
            for entry in range(start, stop):
                sums[source_of(feedback, start, entry)] += feedback.weights[entry] * change


@specialized(gather)
def _gather(wide: Any, feedback: Any, order: Any, scratch: Any) -> Any:
    if feedback.instance_class is Stencil:
        return _gather_stencil
    return _gather_changes if wide == types.none else _gather_rows


@inlined
def set_gains(wide: Any, phase: Phase, times: np.ndarray, share: float, steps: np.ndarray, gains: np.ndarray) -> None:
    """Each lane's gain, a `share` of its step after its time."""
    if len(phase.gains) == 2 and phase.power == 1:  # the usual case, at the speed of lanes
        time = get(wide, times, 0) + share * get(wide, steps, 0)
        put(wide, gains, 0, phase.gains[0] + (phase.gains[1] - phase.gains[0]) / phase.duration * time)
    else:
        for lane in range(len(gains)):
            gains[lane] = gain_in(phase, times[lane] + share * steps[lane])


@inlined
def derivative(wide: Any, system: System, scratch: Scratch, state: np.ndarray, rate: np.ndarray) -> None:
    cells, gain = len(system.conductance), get(wide, scratch.gains, 0)
    for cell in range(cells):
        put(wide, scratch.outputs, cell, gain * get(wide, state, cell))
    activate(system.form, scratch.outputs, scratch.gains)
    gather(wide, system.feedback, system.order, scratch)
    for cell in range(cells):
        current = get(wide, scratch.sums, cell) + get(wide, scratch.drive, cell)
        put(wide, rate, cell, (current - system.conductance[cell] * get(wide, state, cell)) * system.agility[cell])
    for cell in range(cells if system.limit else 0):
        pace, own = WALL * system.conductance[cell] * system.agility[cell], get(wide, state, cell)
        put(
            wide, rate, cell, min(max(get(wide, rate, cell), pace * (-system.limit - own)), pace * (system.limit - own))
        )
    for cell in range(len(system.friction)):
        speed = get(wide, state, cells + cell)
        put(wide, rate, cells + cell, get(wide, rate, cell) - (system.friction[cell] * system.agility[cell]) * speed)
        put(wide, rate, cell, speed)
