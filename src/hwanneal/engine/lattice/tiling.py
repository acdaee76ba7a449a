"""Cutting a grid into tiles that fit the cache, each with a halo wide enough for several stages."""

import functools
import itertools
from typing import NamedTuple

import numpy as np

LINE = 16  # float32 lanes
ROWS = 4  # lines that share one walk over the taps
_TILES = {1: (1, 1, 16384), 2: (1, 128, 256), 3: (24, 24, 56)}

Sides = tuple[int, int, int]


class Tiling(NamedTuple):
    """A tile's cells are copied to planes of a work array, where it takes a whole round without its neighbors.

    Attributes:
        counts: of tiles along each axis, and `boxes` each tile's first corner and the one past its last.
        halo: cells copied around a tile. Along an axis with one tile, they are only the boundary's ghosts.
        room: a plane's shape, and `plane` its length with a guard against reads past its ends.
        hop: from one of the `ROWS` lines to the next: a row, or for a single row a quarter of it.
        stages: the most that one round may take.
    """

    sides: Sides
    counts: Sides
    reach: Sides
    halo: Sides
    room: Sides
    plane: int
    hop: int
    stages: int
    boxes: np.ndarray


def _round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


@functools.lru_cache(64)
def tiling_of(sides: Sides, reach: Sides, is_staggered: bool, least_stages: int, most_stages: int) -> Tiling:
    """`least_stages` make one step, and a round is a whole number of steps."""
    axes = 3 if sides[0] > 1 else 2 if sides[1] > 1 else 1
    deepest = {1: 96, 2: 12, 3: 3}[axes] // max(*reach, 1)
    stages = max(min(deepest, most_stages) // least_stages, 1) * least_stages
    # No tile is thinner than a halo, so that in one round a change reaches only its neighbors.
    counts = [
        max(min(round(side / usual), side // max(4 * stages * far, 1)), 1)
        for side, usual, far in zip(sides, _TILES[axes], reach, strict=True)
    ]
    if counts == [1, 1, 1]:
        stages = max(min(96, most_stages) // least_stages, 1) * least_stages
    halo = [far * (stages if count > 1 else 1) for far, count in zip(reach, counts, strict=True)]
    depth, height, width = (-(-side // count) + 2 * pad for side, count, pad in zip(sides, counts, halo, strict=True))
    is_one_row = height == 1 and not is_staggered
    width = _round_up(width, LINE * ROWS if is_one_row else LINE)
    height += 0 if is_one_row else ROWS - 1
    # An odd number of lines keeps the planes out of one another's cache sets.
    plane = _round_up(depth * height * width + 2 * reach[2], 2 * LINE) + LINE
    edges = [np.arange(count + 1) * side // count for side, count in zip(sides, counts, strict=True)]
    boxes = np.array(list(itertools.product(*map(itertools.pairwise, edges)))).transpose(0, 2, 1).reshape(-1, 6)
    return Tiling(
        sides,
        (counts[0], counts[1], counts[2]),
        reach,
        (halo[0], halo[1], halo[2]),
        (depth, height, width),
        plane,
        width // ROWS if is_one_row else width,
        stages,
        np.ascontiguousarray(boxes),
    )


def with_neighbors(tiling: Tiling, marked: np.ndarray) -> np.ndarray:
    """The marked tiles and all beside them, around the edges too."""
    grid = marked.reshape(tiling.counts)
    for axis, count in enumerate(tiling.counts):
        if count > 1 and tiling.reach[axis]:
            places = np.arange(count)
            grid = grid | grid.take(places - 1, axis) | grid.take(places + 1 - count, axis)
    return grid.reshape(-1)
