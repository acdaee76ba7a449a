"""The search kernel for sparse couplings, and the layout that it reads."""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.engine.dynamics import Rule, Stretch, advance, setting_at
from hwanneal.engine.lanes import FIXED_ONE, allocate, load, store
from hwanneal.engine.lanes.noise import draw
from hwanneal.engine.lanes.products import LINK_STRIDE, link_product, prefetch_link, repeat_word
from hwanneal.model.couplings import Sparse, row_span
from hwanneal.support.compiling import inlined, kernel

_WINDOW = 4096  # cells are reordered only among this many neighbors, which keeps a lattice's locality
_CACHED_CELLS, _AHEAD = 60_000, 64  # past this many cells, outputs are fetched this many links ahead
_COLORS, _LENGTHS = 16, 64  # higher colors share the last class, and so do longer rows


class SparseWiring(NamedTuple):
    """Scaled weights in the order of a sweep. Rows are padded to an even length."""

    order: np.ndarray  # the network's cell at each place
    starts: np.ndarray
    links: np.ndarray
    bias: np.ndarray
    narrow: bool

    @property
    def work(self) -> int:
        """Roughly the processor cycles of one sweep; three times as many where the cells outgrow the cache."""
        return (2 * (len(self.links) - _AHEAD) + 12 * len(self.order)) * (3 if len(self.order) > _CACHED_CELLS else 1)

    @property
    def lanes(self) -> int:
        return 32 if self.narrow else 16

    @property
    def description(self) -> str:
        return "sparse, 16-bit" if self.narrow else "sparse, float32"

    def new_cells(self) -> np.ndarray:
        return allocate((3, len(self.order)), np.int16 if self.narrow else np.float32)

    def sweep(self, rule: Rule, stretch: Stretch, cells: np.ndarray, generators: np.ndarray) -> None:
        _sweep(rule, stretch, self.starts, self.links, self.bias, cells[0], cells[1], cells[2], generators)


def wire_sparse(coupling: Sparse, bias: np.ndarray, scales: np.ndarray, narrow: bool) -> SparseWiring:
    """Lay out a network of spins with each row divided by its scale: in 16-bit fixed point if `narrow`."""
    cells = coupling.cells
    order, places = np.empty((2, cells), np.uint32)
    padded = _order_cells(coupling, order, places, np.empty(_COLORS * _LENGTHS + 1, np.int64))
    wiring = SparseWiring(
        order,
        np.empty(cells + 1, np.uint32),
        np.zeros((padded + _AHEAD, 2), np.uint32),
        np.empty(cells, np.uint32),
        narrow,
    )
    _pack(coupling, bias, scales, places, wiring)
    return wiring


@kernel
def _order_cells(coupling: Sparse, order: np.ndarray, classes: np.ndarray, counts: np.ndarray) -> int:
    """Sort cells by color, then by row length; leave each cell's place in `classes`, and count the padded links.

    Cells of one color do not wait for one another's outputs, so the processor overlaps them, and equal lengths make
    the inner loop predictable.
    """
    padded = 0
    for first in range(0, coupling.cells, _WINDOW):
        last = min(first + _WINDOW, coupling.cells)
        for kind in range(len(counts)):
            counts[kind] = 0
        for cell in range(first, last):
            classes[cell] = 0
        for cell in range(first, last):
            start, stop = row_span(coupling, cell)
            taken = 0
            for entry in range(start, stop):
                source = coupling.sources[entry]
                taken |= classes[source] if first <= source < last else 0
            color = 0
            while color < _COLORS - 1 and taken >> color & 1:
                color += 1
            pairs: Any = (np.int64(stop - start) + 1) // 2
            kind = color * _LENGTHS + min(pairs, _LENGTHS - 1)
            classes[cell] = kind << _COLORS | 1 << color
            counts[kind + 1] += 1
            padded += 2 * pairs
        for kind in range(1, len(counts)):
            counts[kind] += counts[kind - 1]
        for cell in range(first, last):
            kind = classes[cell] >> _COLORS
            classes[cell] = first + counts[kind]
            order[classes[cell]] = cell
            counts[kind] += 1
    return padded


@inlined
def _word(value: float, one: int, narrow: bool) -> np.uint32:
    if narrow:
        return np.uint32((np.int64(np.rint(min(max(value * one, -32767.0), 32767.0))) & 0xFFFF) * 0x10001)
    return np.float32(value).view(np.uint32)


@kernel
def _pack(coupling: Sparse, bias: np.ndarray, scales: np.ndarray, places: np.ndarray, wiring: SparseWiring) -> None:
    links, used = wiring.links, 0
    for place in range(coupling.cells):
        cell = wiring.order[place]
        factor = 1 / scales[cell]
        wiring.starts[place] = used
        wiring.bias[place] = _word(factor * bias[cell], FIXED_ONE, wiring.narrow)
        start, stop = row_span(coupling, cell)
        for entry in range(start, stop):
            links[np.uint64(used), 0] = places[coupling.sources[entry]] * LINK_STRIDE
            links[np.uint64(used), 1] = _word(factor * coupling.weights[entry], 2**15, wiring.narrow)
            used += 1
        if used % 2:
            links[used, 0], links[used, 1] = place * LINK_STRIDE, 0
            used += 1
    wiring.starts[coupling.cells] = used


@kernel
def _sweep(
    rule: Rule,
    stretch: Stretch,
    starts: np.ndarray,
    links: np.ndarray,
    bias: np.ndarray,
    states: np.ndarray,
    speeds: np.ndarray,
    outputs: np.ndarray,
    generators: np.ndarray,
) -> None:
    """Update the cells in order and in place, once for each sweep of `stretch`."""
    stream, is_large = load(generators, 0), len(bias) > _CACHED_CELLS
    for sweep in range(stretch.first, stretch.stop, stretch.stride):
        now = setting_at(stretch, sweep)
        link = 0
        for cell in range(len(bias)):
            field = repeat_word(bias, cell, outputs)
            stop = starts[cell + 1]
            if is_large:
                for coming in range(link + _AHEAD, stop + _AHEAD):
                    prefetch_link(links, coming, outputs)
            while link < stop:
                field = field + (link_product(links, link, outputs) + link_product(links, link + 1, outputs))
                link += 2
            stream, uniform = draw(stream, field)
            state, speed, output = advance(rule, now, load(states, cell), load(speeds, cell), field, uniform)
            store(states, cell, state)
            store(speeds, cell, speed)
            store(outputs, cell, output)
    store(generators, 0, stream)
