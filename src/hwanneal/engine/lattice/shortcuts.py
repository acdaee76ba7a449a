"""Where a lattice comes to rest, in the two cases that need no steps. Both are exact."""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.engine.lattice.sheet import Sheet
from hwanneal.engine.lattice.tiling import Sides
from hwanneal.model.lattice import SHIFT
from hwanneal.model.neurons import ONE, piecewise_linear
from hwanneal.model.stencil import ZERO_FLUX, within
from hwanneal.support.compiling import inlined, kernel

_SAFE = np.float32(np.inf)


class Rest(NamedTuple):
    method: str
    outputs: np.ndarray
    is_stable: bool


def find_rest(sheet: Sheet, states: np.ndarray, drives: np.ndarray, gain: float) -> Rest | None:
    """`states` may be one value for all cells."""
    lattice = sheet.lattice
    if not lattice.is_plain or gain == 0:
        return None
    surplus = np.float32(lattice.self_weights[0] - 1 / gain)  # of the self-feedback over the leak
    if lattice.other_weights == 0:
        outputs = sheet.new_grid()
        balanced = _uncoupled(states[0], drives[0], np.float32(gain), surplus, outputs[0])
        if len(sheet.frozen):
            balanced = int(surplus > 0 and ((abs(outputs) < 1) & (sheet.frozen == 0)).any())
            np.copyto(outputs, states.clip(-1, 1), where=sheet.frozen > 0)
        return Rest("closed form", outputs, not balanced)
    return _one_way_wave(sheet, states, drives, gain, surplus)


@kernel
def _uncoupled(
    states: np.ndarray, drives: np.ndarray, gain: np.float32, surplus: np.float32, outputs: np.ndarray
) -> int:
    """Give the number of cells that are balanced on a knife's edge."""
    if surplus < 0:
        for cell in range(len(outputs)):
            outputs[cell] = piecewise_linear(drives[cell] / -surplus)
        return 0
    balanced, is_uniform = 0, len(states) == 1
    for cell in range(len(outputs)):
        # A cell's rate keeps its sign until the cell saturates.
        start = piecewise_linear(gain * (states[0] if is_uniform else states[cell]))
        rate = surplus * start + drives[cell]
        outputs[cell] = ONE if rate > 0 else -ONE if rate < 0 else start
        balanced += (rate == 0) & (abs(start) < ONE)
    return balanced if surplus > 0 else 0


def _one_way_wave(
    sheet: Sheet, states: np.ndarray, drives: np.ndarray, gain: float, surplus: np.float32
) -> Rest | None:
    """Saturated, bistable cells that excite one another, of which only one color is unsteady.

    Each cell that turns then only pushes others the same way, so the end does not depend on their order.
    """
    lattice, links = sheet.lattice, sheet.lattice.feedback_links
    if surplus < 0 or links.is_staggered or lattice.rule == ZERO_FLUX or links.weights.min() < 0:
        return None
    outputs = sheet.new_grid()
    if _unsaturated(states[0], np.float32(min(gain, 1) if len(sheet.frozen) else gain), outputs[0]):
        return None
    margins = sheet.weigh(links, outputs, drives)
    if len(sheet.frozen):
        np.copyto(margins, outputs * _SAFE, where=sheet.frozen > 0)
    falling, rising = _unsteady(outputs[0], margins[0], np.float32(1 / gain))
    if falling and rising:
        return None
    shifts, pushes = np.ascontiguousarray(links.taps[:, SHIFT : SHIFT + 3]), 2 * links.weights[:, 0, 0]
    flat = shifts @ np.array([sheet.sides[1] * sheet.sides[2], sheet.sides[2], 1])
    is_other = shifts.any(axis=1) & (pushes > 0)
    wave = _Wave(sheet.sides, links.reach, lattice.rule, shifts[is_other], flat[is_other], pushes[is_other])
    _spread(wave, ONE if falling else -ONE, outputs[0], margins[0], np.empty(sheet.cells + 1, np.uint32))
    return Rest("wave", outputs, True)


@kernel
def _unsaturated(states: np.ndarray, gain: np.float32, outputs: np.ndarray) -> int:
    count, is_uniform = 0, len(states) == 1
    for cell in range(len(outputs)):
        outputs[cell] = piecewise_linear(gain * (states[0] if is_uniform else states[cell]))
        count += abs(outputs[cell]) < ONE
    return count


@kernel
def _unsteady(outputs: np.ndarray, currents: np.ndarray, leak: np.float32) -> tuple[int, int]:
    """Turn each current into the margin by which it holds its cell, and count the black and white ones below zero."""
    black = white = 0
    for cell in range(len(outputs)):
        currents[cell] = outputs[cell] * currents[cell] - leak
        black += (currents[cell] < 0) & (outputs[cell] > 0)
        white += (currents[cell] < 0) & (outputs[cell] < 0)
    return black, white


class _Wave(NamedTuple):
    sides: Sides
    reach: Sides
    rule: int
    shifts: np.ndarray
    flat_shifts: np.ndarray
    pushes: np.ndarray


@inlined
def _reader(wave: _Wave, tap: int, depth: Any, row: Any, column: Any) -> int:
    """The cell that reads this one through a tap, or -1."""
    depth = within(depth - wave.shifts[tap, 0], wave.sides[0], wave.rule)
    row = within(row - wave.shifts[tap, 1], wave.sides[1], wave.rule)
    column = within(column - wave.shifts[tap, 2], wave.sides[2], wave.rule)
    return -1 if min(depth, row, column) < 0 else (depth * wave.sides[1] + row) * wave.sides[2] + column


@kernel
def _spread(wave: _Wave, color: np.float32, outputs: np.ndarray, margins: np.ndarray, stack: np.ndarray) -> None:
    for cell in range(len(outputs)):
        margins[cell] = margins[cell] if outputs[cell] == color else _SAFE
    (depths, height, width), (deep, down, across) = wave.sides, wave.reach
    for seed in range(len(outputs)):
        if margins[seed] >= 0:
            continue
        margins[seed], stack[0], waiting = _SAFE, seed, np.uint64(1)
        while waiting:
            waiting -= np.uint64(1)
            cell = stack[waiting]
            outputs[cell] = -color
            row, column = np.int64(cell // np.uint32(width)), np.int64(cell % np.uint32(width))
            depth, row = (row // height, row % height) if depths > 1 else (0, row)
            is_inner = (
                (deep <= depth < depths - deep) & (down <= row < height - down) & (across <= column < width - across)
            )
            for tap in range(len(wave.pushes)):
                reader = cell - wave.flat_shifts[tap] if is_inner else _reader(wave, tap, depth, row, column)
                if reader >= 0:
                    margin = margins[np.uint64(reader)] - wave.pushes[tap]
                    margins[np.uint64(reader)] = _SAFE if margin < 0 else margin
                    stack[waiting] = reader
                    waiting += np.uint64(margin < 0)
