"""Contracting a network to the regions on which good replicas disagree."""

from typing import NamedTuple

import numpy as np

from hwanneal.model.couplings import Sparse, row_span, symmetric_coupling
from hwanneal.model.network import Network
from hwanneal.support.compiling import kernel


class Contraction(NamedTuple):
    """A network of spins with one cell for each region. A low output there means: flip the region."""

    network: Network
    regions: np.ndarray  # each original cell's region


def contract(coupling: Sparse, spin_bias: np.ndarray, signs: np.ndarray, base: int, lanes: int) -> Contraction:
    """Join neighbors that have the same relative sign in replica `base` and in all replicas of the bit mask `lanes`.

    Every one of those replicas, and every mixture of them, is a state of the smaller network.
    """
    cells, pairs = coupling.cells, len(coupling.weights) // 2
    regions, queue = np.empty((2, cells), np.int32)
    count = _find_regions(coupling, signs, base, lanes, regions, queue)
    first, second, weights, bias = (
        np.empty(pairs, np.int32),
        np.empty(pairs, np.int32),
        np.empty(pairs),
        np.zeros(count),
    )
    used = _link_regions(coupling, spin_bias, signs, base, regions, first, second, weights, bias)
    return Contraction(
        Network(symmetric_coupling(count, first[:used], second[:used], weights[:used], 1.0), bias), regions
    )


@kernel
def _find_regions(
    coupling: Sparse, signs: np.ndarray, base: int, lanes: int, regions: np.ndarray, queue: np.ndarray
) -> int:
    for cell in range(coupling.cells):
        regions[cell] = -1
    count = 0
    for seed in range(coupling.cells):
        if regions[seed] >= 0:
            continue
        regions[seed], queue[0], head, tail = count, seed, 0, 1
        while head < tail:
            cell = queue[head]
            head += 1
            start, stop = row_span(coupling, cell)
            for entry in range(start, stop):
                source = coupling.sources[entry]
                unlike = np.int64(signs[cell] ^ signs[source])
                if regions[source] < 0 and (unlike ^ -(unlike >> base & 1)) & lanes == 0:
                    regions[source], queue[tail] = count, source
                    tail += 1
        count += 1
    return count


@kernel
def _link_regions(
    coupling: Sparse,
    spin_bias: np.ndarray,
    signs: np.ndarray,
    base: int,
    regions: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
) -> int:
    used = 0
    for cell in range(coupling.cells):
        spin = 2 * (signs[cell] >> base & 1) - 1
        bias[regions[cell]] += spin * spin_bias[cell]
        start, stop = row_span(coupling, cell)
        for entry in range(start, stop):
            source = coupling.sources[entry]
            if regions[cell] < regions[source]:
                first[used], second[used] = regions[cell], regions[source]
                weights[used] = coupling.weights[entry] * spin * (2 * (signs[source] >> base & 1) - 1)
                used += 1
    return used
