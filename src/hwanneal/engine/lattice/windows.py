"""Copying a tile and its halo between the grid and a plane of the work array."""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.engine.lattice.tiling import Tiling
from hwanneal.model.stencil import FIXED, PERIODIC, within
from hwanneal.support.compiling import inlined


class Window(NamedTuple):
    """Along one axis: the grid's index at the plane's start, the plane's used length, and the tile's part of it.

    Attributes:
        first: where real cells begin in the plane, and `stop` where they end. Outside them lie ghosts.
    """

    origin: int
    length: int
    halo: int
    first: int
    stop: int
    reach: int
    side: int


Windows = tuple[Window, Window, Window]


@inlined
def _window(tiling: Tiling, rule: int, tile: int, axis: int) -> Window:
    halo, side = tiling.halo[axis], tiling.sides[axis]
    origin = tiling.boxes[tile, axis] - halo
    length = tiling.boxes[tile, 3 + axis] + halo - origin
    if rule == PERIODIC and tiling.counts[axis] > 1:
        return Window(origin, length, halo, 0, length, tiling.reach[axis], side)
    return Window(origin, length, halo, max(-origin, 0), min(side - origin, length), tiling.reach[axis], side)


@inlined
def windows_of(tiling: Tiling, rule: int, tile: int) -> Windows:
    return _window(tiling, rule, tile, 0), _window(tiling, rule, tile, 1), _window(tiling, rule, tile, 2)


@inlined
def needed(window: Window, stages_left: int) -> tuple[int, int]:
    """The real cells that the tile's own still depend on."""
    trim = max(window.halo - stages_left * window.reach, 0)
    return max(trim, window.first), min(window.length - trim, window.stop)


@inlined
def _copy(to: np.ndarray, at: int, source: np.ndarray, start: int, length: int) -> None:
    for place in range(length):
        to[np.uint64(at + place)] = source[np.uint64(start + place)]


@inlined
def _fill(to: np.ndarray, at: int, value: Any, length: int) -> None:
    for place in range(length):
        to[np.uint64(at + place)] = value


@inlined
def fetch(tiling: Tiling, windows: Windows, grid: np.ndarray, layer: int, work: np.ndarray, plane: int) -> None:
    """`grid` is [layer, cell]. It may have one layer for all, or one value for all cells."""
    deep, down, across = windows
    cells = grid[layer % len(grid)]
    for depth in range(deep.first, deep.stop):
        for row in range(down.first, down.stop):
            at = plane + (depth * tiling.room[1] + row) * tiling.room[2]
            if len(cells) == 1:
                _fill(work, at, cells[0], across.length)
                continue
            line = within(deep.origin + depth, deep.side, PERIODIC) * down.side
            line = (line + within(down.origin + row, down.side, PERIODIC)) * across.side
            column = across.first
            while column < across.stop:
                start = within(across.origin + column, across.side, PERIODIC)
                length = min(across.stop - column, across.side - start)
                _copy(work, at + column, cells, line + start, length)
                column += length


@inlined
def _haunt(
    window: Window, rule: int, outside: Any, work: np.ndarray, at: int, stride: int, runs: int, gap: int
) -> None:
    """Set the ghosts along one axis, whose cells lie `stride` apart, in each of `runs` runs that lie `gap` apart."""
    for ghost in range(2 * window.reach):
        place = window.first - 1 - ghost if ghost < window.reach else window.stop + ghost - window.reach
        if not 0 <= place < window.length:
            continue
        to = at + place * stride
        source = at + (within(window.origin + place, window.side, rule) - window.origin) * stride
        if stride == 1:
            for run in range(runs):
                work[np.uint64(to + run * gap)] = outside if rule == FIXED else work[np.uint64(source + run * gap)]
            continue
        for run in range(runs):
            if rule == FIXED:
                _fill(work, to + run * gap, outside, stride)
            else:
                _copy(work, to + run * gap, work, source + run * gap, stride)


@inlined
def set_ghosts(tiling: Tiling, windows: Windows, rule: int, outside: Any, work: np.ndarray, plane: int) -> None:
    row, sheet = tiling.room[2], tiling.room[1] * tiling.room[2]
    _haunt(windows[2], rule, outside, work, plane, 1, tiling.room[0] * tiling.room[1], row)
    _haunt(windows[1], rule, outside, work, plane, row, tiling.room[0], sheet)
    _haunt(windows[0], rule, outside, work, plane, sheet, 1, 0)


@inlined
def own_rows(windows: Windows) -> int:
    return (windows[0].length - 2 * windows[0].halo) * (windows[1].length - 2 * windows[1].halo)


@inlined
def own_row(tiling: Tiling, windows: Windows, number: int) -> tuple[int, int, int]:
    """Where one of the tile's own rows starts in a plane and in the grid, and its length."""
    deep, down, across = windows
    height = down.length - 2 * down.halo
    depth, row = deep.halo + number // height, down.halo + number % height
    return (
        (depth * tiling.room[1] + row) * tiling.room[2] + across.halo,
        ((deep.origin + depth) * down.side + down.origin + row) * across.side + across.origin + across.halo,
        across.length - 2 * across.halo,
    )


@inlined
def put_back(tiling: Tiling, windows: Windows, work: np.ndarray, plane: int, cells: np.ndarray) -> None:
    for number in range(own_rows(windows)):
        at, start, length = own_row(tiling, windows, number)
        _copy(cells, start, work, plane + at, length)
