"""Threshold neurons in float64 on the network's own weights: the last step of a run, and its energies.

A block's answers are *signs*: one unsigned integer for each cell, whose bit k is set where replica k is high.
"""

import numpy as np

from hwanneal.engine.lanes import select, store
from hwanneal.engine.lanes.memory import bits_to_mask, mask_to_bits
from hwanneal.model.couplings import Coupling, row_span, source_of
from hwanneal.model.network import Network
from hwanneal.support.compiling import kernel

MOST_PASSES = 64  # rounding can make a tie look like a gain in both directions


def descend(network: Network, signs: np.ndarray, passes: int = MOST_PASSES) -> np.ndarray:
    """Flip cells in place while that lowers the energy, for at most `passes` sweeps; return each replica's energy."""
    energies = np.empty(8 * signs.itemsize)
    stale = np.empty(network.cells, np.bool_)
    _descend(network.feedback, network.bias, network.low, signs, passes, stale, energies)
    return energies


@kernel
def _descend(
    coupling: Coupling, bias: np.ndarray, low: float, signs: np.ndarray, passes: int, stale: np.ndarray, out: np.ndarray
) -> None:
    if coupling.cells == 0:
        for lane in range(len(out)):
            out[lane] = 0
        return
    zero = select(bits_to_mask(signs[0]), 0.0, 0.0)
    # Passes between the first and the last visit only cells whose input changed. A whole pass with no flip ends it.
    whole = True
    while True:
        energy, flipped = zero, False
        for cell in range(coupling.cells):
            if not (whole or stale[cell]):
                continue
            stale[cell] = False
            start, stop = row_span(coupling, cell)
            high, total = zero, 0.0
            for entry in range(start, stop):
                weight = coupling.weights[entry]
                high = select(bits_to_mask(signs[source_of(coupling, start, entry)]), high + weight, high)
                total += weight
            field = (1 - low) * high + low * total
            output = select(bits_to_mask(signs[cell]), 1.0, low)
            energy = energy - output * (0.5 * field + bias[cell])
            wrong = mask_to_bits((2 * output - (1 + low)) * (field + bias[cell]) < 0) if passes > 0 else 0
            if wrong:
                signs[cell] ^= wrong
                flipped = True
                for entry in range(start, stop):
                    stale[source_of(coupling, start, entry)] = True
        if whole and not flipped:
            store(out, 0, energy)
            return
        passes -= 1
        whole = not flipped or passes == 0
