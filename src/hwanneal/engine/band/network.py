"""A banded network as kernels see it, and its cells' inputs."""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.engine.lanes import load_at, store_at
from hwanneal.engine.lanes.arithmetic import total_of
from hwanneal.support.compiling import inlined

LINE, TILE = 16, 64


class Band(NamedTuple):
    """The energy is `Re(x^H X x / 2 - x^H drives)`, for complex `x` whose two parts are the rows.

    Arrays of cells have a row every `stride` items. A row's cells lie from `first` to `stop`, with zeros around them.

    Attributes:
        weights: `X[i, i + k - reach]` as [kind, part, k], padded with zeros. The last `odd` cells are each of a kind of
            their own; all others are of kind 0, whose own weight is 1.
        spacing: between a cell's levels, which run from -1 to 1.
        live: 1 for a cell, and 0 around them.
    """

    rows: int
    stride: int
    first: int
    stop: int
    reach: int
    odd: int
    spacing: np.float32
    weights: np.ndarray
    drives: np.ndarray
    live: np.ndarray


@inlined
def kind_of(band: Band, cell: int) -> int:
    return max(cell - (band.stop - band.odd) + 1, 0)


@inlined
def four_lines(values: np.ndarray, at: int) -> Any:
    return (
        load_at(values, at),
        load_at(values, at + LINE),
        load_at(values, at + 2 * LINE),
        load_at(values, at + 3 * LINE),
    )


@inlined
def add_scaled(sums: Any, weight: Any, lines: Any) -> Any:
    return (
        sums[0] + weight * lines[0],
        sums[1] + weight * lines[1],
        sums[2] + weight * lines[2],
        sums[3] + weight * lines[3],
    )


@inlined
def store_four(values: np.ndarray, at: int, lines: Any) -> None:
    store_at(values, at, lines[0])
    store_at(values, at + LINE, lines[1])
    store_at(values, at + 2 * LINE, lines[2])
    store_at(values, at + 3 * LINE, lines[3])


@inlined
def subtract_filtered(
    real: np.ndarray,
    imaginary: np.ndarray,
    count: int,
    rows: int,
    source: np.ndarray,
    shift: int,
    stride: int,
    start: int,
    stop: int,
    base: np.ndarray,
    to: np.ndarray,
) -> None:
    """`to[i] = base[i] - sum(taps[k] * source[i + shift + k])`, over whole tiles. With one row, all is real."""
    for at in range(start, stop, TILE):
        upper = four_lines(base, at)
        if rows == 1:
            for tap in range(count):
                upper = add_scaled(upper, -real[np.uint64(tap)], four_lines(source, at + shift + tap))
        else:
            lower = four_lines(base, stride + at)
            for tap in range(count):
                straight, across = real[np.uint64(tap)], imaginary[np.uint64(tap)]
                above, below = four_lines(source, at + shift + tap), four_lines(source, stride + at + shift + tap)
                upper = add_scaled(add_scaled(upper, -straight, above), across, below)
                lower = add_scaled(add_scaled(lower, -straight, below), -across, above)
            store_four(to, stride + at, lower)
        store_four(to, at, upper)


@inlined
def find_fields(band: Band, outputs: np.ndarray, start: int, stop: int, fields: np.ndarray) -> None:
    """The energy's downward slope, over whole tiles."""
    real, imaginary, stride, reach = band.weights[0, 0], band.weights[0, 1], band.stride, band.reach
    subtract_filtered(
        real, imaginary, 2 * reach + 1, band.rows, outputs, -reach, stride, start, stop, band.drives, fields
    )
    for cell in range(max(start, band.stop - band.odd), min(stop, band.stop)):
        real, imaginary = band.weights[kind_of(band, cell), 0], band.weights[kind_of(band, cell), 1]
        for row in range(band.rows):
            own, other, sign = row * stride + cell - reach, (1 - row) * stride + cell - reach, np.float32(2 * row - 1)
            total = 0.0 * load_at(real, 0)
            for tap in range(0, 2 * reach + 1, LINE):
                total = total + load_at(real, tap) * load_at(outputs, own + tap)
                total = total + sign * load_at(imaginary, tap) * load_at(outputs, other + tap)
            fields[own + reach] = band.drives[own + reach] - total_of(total)
