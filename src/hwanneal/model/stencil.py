"""A coupling that repeats one template over a grid of cells."""

import math
from typing import Any, NamedTuple

import numpy as np

from hwanneal.model.couplings import MOST_CELLS
from hwanneal.support.checks import finite_number, one_of, real_array, whole_number
from hwanneal.support.compiling import inlined, kernel

FIXED, ZERO_FLUX, PERIODIC = range(3)
_RULES = {"zero-flux": ZERO_FLUX, "periodic": PERIODIC}


class Stencil(NamedTuple):
    """Its product leaves out a fixed boundary's `outside` value, which `from_outside` gives.

    Attributes:
        sides: the grid's shape, padded to three axes; `axes` of them are its own.
        offsets: where each of `weights` reads, from the cell that it feeds.
    """

    cells: int
    axes: int
    sides: tuple[int, int, int]
    offsets: np.ndarray
    weights: np.ndarray
    rule: int
    outside: float

    def __matmul__(self, outputs: np.ndarray) -> np.ndarray:
        outputs = np.ascontiguousarray(outputs, float)
        sums = np.empty_like(outputs)
        _product(self, outputs.reshape(-1), outputs.size // self.cells, sums.reshape(-1))
        return sums

    def from_outside(self) -> np.ndarray | float:
        return self.outside and self.outside * (self.weights.sum() - self @ np.ones(self.cells))

    def matrix(self) -> Any:
        import scipy.sparse

        index = np.arange(self.cells, dtype=np.int32).reshape(self.sides)
        reach = abs(self.offsets).max(axis=0, initial=0)
        modes: tuple[Any, ...] = ({"constant_values": -1}, {"mode": "edge"}, {"mode": "wrap"})
        padded = np.pad(index, np.column_stack([reach, reach]), **modes[self.rule])
        sources = np.empty((*self.sides, len(self.weights)), np.int32)
        for tap, corner in enumerate(self.offsets + reach):
            sources[..., tap] = padded[tuple(map(slice, corner, corner + self.sides))]
        inside = sources.reshape(self.cells, -1) >= 0
        entries = np.broadcast_to(self.weights, inside.shape)[inside], sources.reshape(inside.shape)[inside]
        matrix = scipy.sparse.csr_array((*entries, np.r_[0, inside.sum(axis=1).cumsum()]), (self.cells, self.cells))
        matrix.sum_duplicates()
        return matrix


def boundary_rule(boundary: Any) -> tuple[int, float]:
    """The rule, and a fixed boundary's value."""
    if isinstance(boundary, str):
        return _RULES[one_of("boundary", boundary.lower().replace("_", "-"), _RULES)], 0.0
    return FIXED, finite_number("boundary", boundary)


def stencil(template: Any, shape: Any, boundary: float | str = 0.0) -> Stencil:
    """Weights for a grid of one to three axes. The template lies on a cell's neighbors as written, without a flip.

    Args:
        boundary: the value beyond the edge, or "zero-flux" or "periodic".

    >>> stencil([1, 0, 0], 3, "periodic") @ np.array([1, 2, 3])
    array([3., 1., 2.])
    """
    template = real_array("template", template)
    sides = [whole_number("shape", side, 1) for side in (shape if np.iterable(shape) else [shape])]
    if not 1 <= len(sides) <= 3 or math.prod(sides) > MOST_CELLS:
        raise ValueError(f"shape must have one to three axes and at most {MOST_CELLS:,} cells; got {shape}")
    if template.ndim != len(sides) or not all(side % 2 for side in template.shape):
        raise ValueError(f"template must have {len(sides)} axes of odd length; got shape {template.shape}")
    rule, outside = boundary_rule(boundary)
    template = template.reshape((1,) * (3 - len(sides)) + template.shape)
    offsets = np.ascontiguousarray(np.argwhere(template) - np.array(template.shape) // 2)
    depth, height, width = [1, 1, *sides][-3:]
    return Stencil(
        math.prod(sides), len(sides), (depth, height, width), offsets, template[template != 0], rule, outside
    )


@inlined
def within(index: int, side: int, rule: int) -> int:
    """Where an index reads, or -1 beyond a fixed boundary."""
    if 0 <= index < side:
        return index
    return -1 if rule == FIXED else index % side if rule == PERIODIC else min(max(index, 0), side - 1)


@inlined
def _add_run(sums: np.ndarray, to: int, weight: float, outputs: np.ndarray, source: int, length: int) -> None:
    for place in range(length):
        sums[np.uint64(to + place)] += weight * outputs[np.uint64(source + place)]


@inlined
def stencil_product(grid: Stencil, outputs: np.ndarray, lanes: int, sums: np.ndarray) -> None:
    """Both arrays are [cell, lane], flattened."""
    depth, height, width = grid.sides
    for row in range(depth * height):
        for place in range(width * lanes):
            sums[np.uint64(row * width * lanes + place)] = 0
        for tap in range(len(grid.weights)):
            layer = within(row // height + grid.offsets[tap, 0], depth, grid.rule)
            line = within(row % height + grid.offsets[tap, 1], height, grid.rule)
            if layer < 0 or line < 0:
                continue
            to, source, shift, weight = (
                row * width,
                (layer * height + line) * width,
                grid.offsets[tap, 2],
                grid.weights[tap],
            )
            first, stop = min(max(-shift, 0), width), max(min(width - shift, width), 0)
            _add_run(
                sums, (to + first) * lanes, weight, outputs, (source + first + shift) * lanes, (stop - first) * lanes
            )
            for column in range(0 if shift < 0 else stop, first if shift < 0 else width):
                edge = within(column + shift, width, grid.rule)
                if edge >= 0:
                    _add_run(sums, (to + column) * lanes, weight, outputs, (source + edge) * lanes, lanes)


@kernel
def _product(grid: Stencil, outputs: np.ndarray, lanes: int, sums: np.ndarray) -> None:
    stencil_product(grid, outputs, lanes, sums)
