"""Contracting a network to the regions on which good replicas disagree."""

from typing import NamedTuple

import numpy as np

from hwanneal.engine.survey import Survey
from hwanneal.model.couplings import Coupling, row_span, source_of, symmetric_coupling
from hwanneal.model.network import Network
from hwanneal.support.compiling import kernel

_FAINT = 0.1  # of a row's largest weight


class Contraction(NamedTuple):
    """A network of spins with one cell for each region. A low output there means: flip the region."""

    network: Network
    regions: np.ndarray  # each original cell's region


def contract(coupling: Coupling, figures: Survey, signs: np.ndarray, base: int, lanes: int) -> Contraction:
    """Join neighbors that have the same relative sign in replica `base` and in all replicas of the bit mask `lanes`.

    Every one of those replicas, and every mixture of them, is a state of the smaller network. Faint weights join
    nothing, or a matrix of strong neighbors and faint long-range terms would have no separate regions.
    """
    cells, pairs = coupling.cells, len(coupling.weights) // 2
    regions, queue = np.empty((2, cells), np.int32)
    count = _find_regions(coupling, _FAINT * figures.peak, signs, base, lanes, regions, queue)
    (first, second), weights, bias = np.empty((2, pairs), np.int32), np.empty(pairs), np.zeros(count)
    used = _link_regions(coupling, figures.bias, signs, base, regions, first, second, weights, bias)
    feedback = symmetric_coupling(count, first[:used], second[:used], weights[:used], 1.0)
    return Contraction(Network.of_thresholds(feedback, bias), regions)


@kernel
def _find_regions(
    coupling: Coupling,
    faint: np.ndarray,
    signs: np.ndarray,
    base: int,
    lanes: int,
    regions: np.ndarray,
    queue: np.ndarray,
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
                source = source_of(coupling, start, entry)
                unlike = np.int64(signs[cell] ^ signs[source])
                together = (unlike ^ -(unlike >> base & 1)) & lanes == 0
                if together and regions[source] < 0 and abs(coupling.weights[entry]) > faint[cell]:
                    regions[source], queue[tail] = count, source
                    tail += 1
        count += 1
    return count


@kernel
def _link_regions(
    coupling: Coupling,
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
            source = source_of(coupling, start, entry)
            if regions[cell] < regions[source] and coupling.weights[entry] != 0:
                first[used], second[used] = regions[cell], regions[source]
                weights[used] = coupling.weights[entry] * spin * (2 * (signs[source] >> base & 1) - 1)
                used += 1
    return used
