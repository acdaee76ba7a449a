"""The search on a card. Each replica has a block of threads, and its cells are updated in place, as on the processor.

Arrays of cells are [replica, place].
"""

import functools
import hashlib
from typing import Any, NamedTuple

import numpy as np
from numba import cuda, float32, int32, uint32

from hwanneal.engine.cuda.runtime import block_size, launch, on_device, require_memory, stream_count
from hwanneal.engine.dynamics import Rule, Stretch, setting_at
from hwanneal.model.couplings import Coupling, Dense, Sparse, row_span
from hwanneal.support.compiling import kernel

LANES, TILE = 32, 32
_setting_at = on_device(setting_at)


@cuda.jit(device=True, inline="always")
def _uniform(key: Any, sweep: Any, place: Any) -> Any:
    """From -1 to 1, exclusive: a hash, so that no generator's state has to travel."""
    bits = uint32(key + uint32(sweep) * 0x9E3779B1 & 0xFFFFFFFF)
    bits = uint32((bits ^ bits >> 15) * 0x2C1B3C6D + uint32(place) * 0x297A2D39 & 0xFFFFFFFF)
    bits = uint32((bits ^ bits >> 16) * 0x21F0AAAD & 0xFFFFFFFF)
    bits = uint32((bits ^ bits >> 15) * 0x735A2D97 & 0xFFFFFFFF)
    return (float32(int32(bits >> 9)) + float32(0.5)) * float32(2.0**-22) - float32(1)


@functools.cache
def sparse_kernel(rule: type) -> Any:
    """Cells of one color read none of their own, so the block's threads share them."""
    advance = on_device(rule.advance)  # type: ignore[attr-defined]

    def sweep(
        knots: Any,
        pace: Any,
        first: Any,
        stop: Any,
        stride: Any,
        keys: Any,
        colors: Any,
        starts: Any,
        sources: Any,
        weights: Any,
        bias: Any,
        cells: Any,
    ) -> None:
        replica = cuda.blockIdx.x
        states, speeds, outputs = cells[0, replica], cells[1, replica], cells[2, replica]
        for turn in range(first, stop, stride):
            now = _setting_at(Stretch(knots, pace, first, stop, stride), turn)
            for color in range(len(colors) - 1):
                for place in range(colors[color] + cuda.threadIdx.x, colors[color + 1], cuda.blockDim.x):
                    field = bias[place]
                    for link in range(starts[place], starts[place + 1]):
                        field += weights[link] * outputs[sources[link]]
                    uniform = _uniform(keys[replica], turn, place)
                    states[place], speeds[place], outputs[place] = advance(
                        0, now, states[place], speeds[place], field, uniform
                    )
                cuda.syncthreads()

    return cuda.jit(sweep)


@functools.cache
def dense_kernel(rule: type) -> Any:
    """One thread takes a tile's cells in turn; then all add the columns of those that changed to the inputs."""
    advance = on_device(rule.advance)  # type: ignore[attr-defined]

    def sweep(
        knots: Any, pace: Any, first: Any, stop: Any, stride: Any, keys: Any, columns: Any, bias: Any, cells: Any
    ) -> None:
        replica, thread, count = cuda.blockIdx.x, cuda.threadIdx.x, len(bias)
        states, speeds, outputs, fields = cells[0, replica], cells[1, replica], cells[2, replica], cells[3, replica]
        changes = cuda.shared.array(TILE, float32)  # the simulator tells shared arrays apart by their line
        near = cuda.shared.array((TILE, TILE), float32)
        for place in range(thread, count, cuda.blockDim.x):  # afresh, which sheds rounding
            field = bias[place]
            for source in range(count):
                field += columns[source, place] * outputs[source]
            fields[place] = field
        for turn in range(first, stop, stride):
            now = _setting_at(Stretch(knots, pace, first, stop, stride), turn)
            for start in range(0, count, TILE):
                size = min(TILE, count - start)
                for entry in range(thread, size * size, cuda.blockDim.x):
                    near[entry // size, entry % size] = columns[start + entry // size, start + entry % size]
                cuda.syncthreads()
                for own in range(size if thread == 0 else 0):
                    place = start + own
                    field = fields[place]
                    for earlier in range(own):
                        field += near[earlier, own] * changes[earlier]
                    uniform = _uniform(keys[replica], turn, place)
                    states[place], speeds[place], output = advance(0, now, states[place], speeds[place], field, uniform)
                    changes[own], outputs[place] = output - outputs[place], output
                cuda.syncthreads()
                for place in range(thread, count, cuda.blockDim.x):
                    field = fields[place]
                    for own in range(size):
                        if changes[own] != 0:
                            field += columns[start + own, place] * changes[own]
                    fields[place] = field

    return cuda.jit(sweep)


@cuda.jit
def read_signs(states: Any, signs: Any) -> None:
    for place in range(cuda.grid(1), len(signs), cuda.gridsize(1)):
        bits = 0
        for replica in range(LANES):
            bits |= (1 << replica) * (states[replica, place] > 0)
        signs[place] = bits


class DeviceWiring(NamedTuple):
    """`parts` are the kernel's arguments that describe the network, on the card."""

    order: np.ndarray
    is_dense: bool
    parts: tuple[Any, ...]
    work: int
    lanes: int = LANES

    @property
    def description(self) -> str:
        return f"CUDA {'dense' if self.is_dense else 'sparse'}, float32"

    def new_replicas(self, seed: int, block: int, spread: float) -> "DeviceReplicas":
        return DeviceReplicas(self, seed, block, spread)


def wire_on_device(coupling: Coupling, bias: np.ndarray, scales: np.ndarray) -> DeviceWiring:
    cells, links = coupling.cells, len(coupling.weights)
    require_memory(8 * links + 16 * LANES * cells * stream_count(), "this problem")
    parts: list[np.ndarray]
    if isinstance(coupling, Dense):
        order, parts = np.arange(cells), [np.ascontiguousarray((coupling.matrix() / scales[:, None]).T, np.float32)]
    else:
        colors = np.zeros(cells, np.int64)
        _color(coupling, colors, np.full(cells + 1, -1))
        order = np.lexsort((np.diff(coupling.starts), colors))  # rows of one length keep a warp together
        rows = (coupling.matrix() * (1 / scales[:, None])).tocsr()[order][:, order]
        indices = np.r_[0, np.bincount(colors).cumsum()], rows.indptr, np.append(rows.indices, 0)
        parts = [*(part.astype(np.int32) for part in indices), np.append(rows.data, 0).astype(np.float32)]
    uploaded = tuple(cuda.to_device(part) for part in (*parts, (bias / scales)[order].astype(np.float32)))
    return DeviceWiring(order, isinstance(coupling, Dense), uploaded, (links + 12 * cells) // 8)


@kernel
def _color(coupling: Sparse, colors: np.ndarray, taken_near: np.ndarray) -> None:
    for cell in range(coupling.cells):
        for entry in range(*row_span(coupling, cell)):
            if coupling.sources[entry] < cell:
                taken_near[colors[coupling.sources[entry]]] = cell
        while taken_near[colors[cell]] == cell:
            colors[cell] += 1


class DeviceReplicas:
    """As `Replicas`. From their first sweep to their last, the cells stay on the card."""

    def __init__(self, wiring: DeviceWiring, seed: int, block: int, spread: float) -> None:
        rng = np.random.default_rng(list(hashlib.blake2b(b"%x %x" % (seed, block)).digest()))
        self.wiring, self.stream = wiring, cuda.stream()
        self.keys = cuda.to_device(rng.integers(2**32, size=LANES, dtype=np.uint32), self.stream)
        self._first = (spread * (2 * rng.random((LANES, len(wiring.order)), np.float32) - 1)).clip(-1, 1)

    def start_from(self, high: np.ndarray) -> None:
        self._first[: len(high)] = np.where(high[:, self.wiring.order], 1, -1)

    @functools.cached_property
    def cells(self) -> Any:
        parts = [self._first, np.zeros_like(self._first)] * 2
        return cuda.to_device(np.array(parts[: 3 + self.wiring.is_dense]), self.stream)

    def advance(self, rule: Rule, stretch: Stretch) -> None:
        kind: type = type(rule)
        sweep = (dense_kernel if self.wiring.is_dense else sparse_kernel)(kind)
        knots = cuda.to_device(stretch.knots, self.stream)
        launch(
            sweep, LANES, block_size(512), self.stream, knots, *stretch[1:], self.keys, *self.wiring.parts, self.cells
        )
        self.stream.synchronize()  # the caller reads its clock next

    def states(self) -> np.ndarray:
        """As [place, replica]."""
        self.stream.synchronize()
        return self.cells.copy_to_host()[0].T

    def signs(self) -> np.ndarray:
        signs, found = (
            np.empty(len(self.wiring.order), np.uint32),
            cuda.device_array(len(self.wiring.order), np.uint32, stream=self.stream),
        )
        launch(read_signs, block_size(64), block_size(256), self.stream, self.cells[0], found)
        copied = found.copy_to_host(stream=self.stream)
        self.stream.synchronize()
        signs[self.wiring.order] = copied
        return signs
