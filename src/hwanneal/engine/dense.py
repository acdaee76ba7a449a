"""The search kernel for dense couplings, and the layout that it reads."""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.engine.dynamics import Rule, Stretch, advance, setting_at
from hwanneal.engine.lanes import allocate, load, store
from hwanneal.engine.lanes.noise import draw
from hwanneal.engine.lanes.products import BYTE_ONE, BYTE_ZERO, TILE, pack_bytes, sum_tile
from hwanneal.model.couplings import Dense
from hwanneal.support.compiling import kernel

_LARGEST_BYTE = 127


class DenseWiring(NamedTuple):
    """Scaled weights in tiles of TILE rows: float32, or bytes if `narrow`.

    A cell's input is `gains * sum + bias`, where the sum is over the outputs as they stood when its tile began, plus
    `near` times the changes that earlier cells of the tile have made since.
    """

    order: np.ndarray
    weights: np.ndarray
    gains: np.ndarray
    bias: np.ndarray
    near: np.ndarray
    narrow: bool

    @property
    def work(self) -> int:
        """Roughly the processor cycles of one sweep."""
        return self.weights.nbytes // 6 + 40 * len(self.order)

    @property
    def lanes(self) -> int:
        return 16

    @property
    def description(self) -> str:
        return "dense, 8-bit" if self.narrow else "dense, float32"

    def new_cells(self) -> np.ndarray:
        return allocate((3, len(self.weights) * TILE), np.float32)

    def sweep(self, rule: Rule, stretch: Stretch, cells: np.ndarray, generators: np.ndarray) -> None:
        packed = allocate((self.weights.shape[1],), np.uint32) if self.narrow else None
        read = cells[2] if packed is None else packed
        _sweep(
            rule, stretch, self, cells[0], cells[1], cells[2], packed, read, allocate((TILE,), np.float32), generators
        )


def wire_dense(coupling: Dense, bias: np.ndarray, scales: np.ndarray, peaks: np.ndarray, narrow: bool) -> DenseWiring:
    """Lay out a network of spins with each row divided by its scale. `peaks` holds each row's largest weight."""
    cells = coupling.cells
    tiles, per_word = -(-cells // TILE), 4 if narrow else 1
    weights = allocate((tiles, tiles * TILE // per_word), np.uint32)
    gains, offsets = np.empty((2, cells), np.float32)
    wiring = DenseWiring(
        np.arange(cells, dtype=np.uint32), weights, gains, offsets, np.zeros((cells, TILE), np.float32), narrow
    )
    row = np.zeros(tiles * TILE, np.int8 if narrow else np.float32)
    _pack(coupling.weights.reshape(cells, cells), bias, scales, peaks, wiring, row, row.view(np.uint32))
    return wiring


@kernel
def _pack(
    matrix: np.ndarray,
    bias: np.ndarray,
    scales: np.ndarray,
    peaks: np.ndarray,
    wiring: DenseWiring,
    row: np.ndarray,
    words: np.ndarray,
) -> None:
    cells = len(matrix)
    for cell in range(cells):
        unit, gain, total = scales[cell], 1.0, 0
        if wiring.narrow:
            # Small whole weights stay exact.
            whole = 32 <= peaks[cell] <= _LARGEST_BYTE and peaks[cell] == np.rint(peaks[cell])
            unit = 1.0 if whole or peaks[cell] < 1e-300 else peaks[cell] / _LARGEST_BYTE
            gain = unit / scales[cell] / BYTE_ONE if peaks[cell] else 0.0
            factor = 1 / unit
            for source in range(cells):
                level: Any = np.int32(np.rint(factor * matrix[cell, source]))
                row[source] = level
                total += level
        else:
            factor = 1 / unit
            for source in range(cells):
                row[source] = factor * matrix[cell, source]
        wiring.gains[cell] = gain
        wiring.bias[cell] = bias[cell] / scales[cell] - gain * BYTE_ZERO * total
        tile, place = cell // TILE, cell % TILE
        for word in range(len(words)):
            wiring.weights[tile, word, place] = words[word]
        for earlier in range(place):
            wiring.near[cell, earlier] = row[tile * TILE + earlier] * (gain * BYTE_ONE if wiring.narrow else 1.0)


@kernel
def _sweep(
    rule: Rule,
    stretch: Stretch,
    wiring: DenseWiring,
    states: np.ndarray,
    speeds: np.ndarray,
    outputs: np.ndarray,
    packed: Any,
    read: np.ndarray,
    scratch: np.ndarray,
    generators: np.ndarray,
) -> None:
    """Update the cells in order and in place, once for each sweep of `stretch`.

    Sums are taken over `read`: the outputs themselves, or their copy in bytes, `packed`.
    """
    cells, stream = len(wiring.bias), load(generators, 0)
    if packed is not None:
        for group in range(len(packed)):
            store(packed, group, pack_bytes(outputs, group))
    for sweep in range(stretch.first, stretch.stop, stretch.stride):
        now = setting_at(stretch, sweep)
        for first in range(0, cells, TILE):
            sum_tile(wiring.weights, first // TILE, read, scratch)
            for place in range(min(TILE, cells - first)):
                cell = np.uint64(first + place)
                field = wiring.gains[cell] * load(scratch, place) + wiring.bias[cell]
                for earlier in range(place):
                    field = field + wiring.near[cell, earlier] * load(scratch, earlier)
                stream, uniform = draw(stream, field)
                state, speed, output = advance(rule, now, load(states, cell), load(speeds, cell), field, uniform)
                store(scratch, place, output - load(outputs, cell))  # its sum is spent, so the line keeps its change
                store(states, cell, state)
                store(speeds, cell, speed)
                store(outputs, cell, output)
            if packed is not None:
                for group in range(first // 4, (first + TILE) // 4):
                    store(packed, group, pack_bytes(outputs, group))
    store(generators, 0, stream)
