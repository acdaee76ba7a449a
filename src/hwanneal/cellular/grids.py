"""From a template's weights as people write them to each cell's neighbors in the array."""

from typing import Any

import numpy as np

from hwanneal.support.checks import real_array

GRIDS = SQUARE, HEXAGONAL, TRIANGULAR = "square", "hexagonal", "triangular"
LARGEST_WEIGHT, MOST_WEIGHTS, LONGEST_SIDE = 1e6, 100_000, 1001


def checked_weights(name: str, weights: Any, grid: str, leading: tuple[int, ...]) -> np.ndarray:
    """A copy, after `leading` axes of layers. Hexagonal rows come back in a square, with zeros after their ends."""
    if grid == HEXAGONAL:
        weights = _squared(name, weights, len(leading))
    try:
        np.shape(weights)
    except ValueError:
        raise ValueError(f"{name} is ragged: all its rows must have the same length") from None
    array = np.array(real_array(name, weights))
    if array.ndim == 0 and leading:
        array = array * (np.eye(leading[0]) if len(leading) == 2 else np.ones(leading))
    sides = array.shape[len(leading) :]
    if array.shape[: len(leading)] != leading:
        raise ValueError(f"with {leading[0]} layers, {name}'s shape must begin with {leading}; got {array.shape}")
    if len(sides) not in ((0, 1, 2, 3) if grid == SQUARE else (0, 2)):
        allowed = "one to three axes" if grid == SQUARE else "two axes"
        raise ValueError(f"on a {grid} grid, {name} must be a number or have {allowed}; got shape {array.shape}")
    if not all(side % 2 for side in sides):
        raise ValueError(f"{name} must have sides of odd length, so that it has a center; got shape {array.shape}")
    if array.size > MOST_WEIGHTS or max(sides, default=1) > LONGEST_SIDE:
        raise ValueError(f"{name} may hold {MOST_WEIGHTS:,} weights, {LONGEST_SIDE} a side; got shape {array.shape}")
    if abs(array).max() > LARGEST_WEIGHT:
        raise ValueError(f"{name}'s weights must be at most {LARGEST_WEIGHT:g} in size; got {abs(array).max():g}")
    array.flags.writeable = False
    return array


def _row_lengths(rows: int) -> list[int]:
    return [rows - abs(row - rows // 2) for row in range(rows)]


def _squared(name: str, rows: Any, depth: int) -> Any:
    if not hasattr(rows, "__len__") or getattr(rows, "ndim", 1) == 0:
        return rows
    if depth:
        return [_squared(name, part, depth - 1) for part in rows]
    lengths = _row_lengths(len(rows))
    if not all(
        np.ndim(row) == 1 and (len(row) == length or (len(row) == len(rows) and not np.any(row[length:])))
        for row, length in zip(rows, lengths, strict=True)
    ):
        raise ValueError(f"on a hexagonal grid, {name}'s rows must have 2, 3, 2 weights, or 3, 4, 5, 4, 3, and so on")
    return [[*row, *[0] * (len(rows) - len(row))] for row in rows]


def as_written(weights: np.ndarray, grid: str, depth: int) -> Any:
    """Nested lists that `checked_weights` takes back."""
    if grid != HEXAGONAL or weights.ndim <= depth:
        return weights.tolist()
    if depth:
        return [as_written(part, grid, depth - 1) for part in weights]
    return [row[:length].tolist() for row, length in zip(weights, _row_lengths(len(weights)), strict=True)]


def by_parity(weights: np.ndarray, grid: str) -> np.ndarray:
    """From [to, from, ...] to a `Term`'s weights."""
    layers, sides = weights.shape[:2], weights.shape[2:]
    spread = np.tile(weights.reshape(*layers, 1, 1, *(1,) * (3 - len(sides)), *sides), (1, 1, 2, 2, 1, 1, 1))
    if grid == TRIANGULAR:
        for row, column in ((0, 1), (1, 0)):
            spread[:, :, row, column] = spread[:, :, row, column, :, ::-1].copy()
    if grid == HEXAGONAL:
        for row in range(spread.shape[-2]):
            distance = abs(row - spread.shape[-2] // 2)
            for parity in (0, 1):
                spread[:, :, parity, ..., row, :] = np.roll(
                    spread[:, :, parity, ..., row, :], (distance + parity) // 2, -1
                )
    return spread
