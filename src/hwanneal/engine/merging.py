"""Improving one replica with the regions that others have got right."""

import numpy as np

from hwanneal.model.couplings import Coupling, row_span, source_of
from hwanneal.model.network import Network
from hwanneal.support.compiling import kernel


def merge_into(network: Network, signs: np.ndarray, receiver: int, donor: int) -> float:
    """Flip each connected region of `receiver` that differs from `donor`, or from its mirror image, unless that hurts.

    Regions that differ do not touch, so the result is as good as the best mixture of the two replicas. Returns
    how far the energy fell.
    """
    marks, queue = np.empty(network.cells, np.uint8), np.empty(network.cells + 1, np.uint32)
    return _merge(network.rows, network.bias, network.low, signs, receiver, donor, marks, queue)


@kernel
def _merge(
    coupling: Coupling,
    bias: np.ndarray,
    low: float,
    signs: np.ndarray,
    receiver: int,
    donor: int,
    marks: np.ndarray,
    queue: np.ndarray,
) -> float:
    # A mark's bits: 1 the receiver is high, 2 the donor differs, 4 the cell has joined a region.
    differing = 0
    for cell in range(coupling.cells):
        high = signs[cell] >> receiver & 1
        marks[cell] = high | (high ^ signs[cell] >> donor & 1) << 1
        differing += marks[cell] >> 1
    if differing == 0:
        return 0.0
    middle, half, fall = (1 + low) / 2, (1 - low) / 2, 0.0
    for turn in range(2 * coupling.cells):  # first the regions that differ, then the others
        seed, side = (turn, 2) if turn < coupling.cells else (turn - coupling.cells, 0)
        if marks[seed] & 6 != side:
            continue
        marks[seed] |= 4
        queue[0], head, tail, rise = seed, 0, 1, 0.0
        while head < tail:
            cell = queue[np.uint64(head)]
            head += 1
            pull = bias[cell]
            start, stop = row_span(coupling, cell)
            for entry in range(start, stop):  # without branches, which would be unpredictable
                source = source_of(coupling, start, entry)
                mark = marks[source]
                outside = (mark & 2 ^ side) >> 1
                pull += coupling.weights[entry] * (middle + half * (outside * (2 * (mark & 1) - 1)))
                queue[np.uint64(tail)] = source
                tail += mark & 6 == side
                marks[source] = mark | (1 - outside) << 2
            rise += pull * (2 * (marks[cell] & 1) - 1)
        if rise < 0 or (rise == 0 and side):
            fall -= 2 * half * rise
            for place in range(tail):
                marks[queue[place]] ^= 1
                signs[queue[place]] ^= 1 << receiver
    return fall
