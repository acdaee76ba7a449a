"""Threshold neurons in float64 on the network's own weights: the last step of a run, and its energies.

A block's answers are *signs*: one unsigned integer for each cell, whose bit k is set where replica k is high.
"""

from typing import Any

import numpy as np

from hwanneal.engine.lanes import select, store
from hwanneal.engine.lanes.memory import bits_to_mask, mask_to_bits
from hwanneal.model.couplings import Coupling, row_span, source_of
from hwanneal.model.network import Network
from hwanneal.support.compiling import inlined, kernel

MOST_PASSES = 64  # rounding can make a tie look like a gain in both directions


def descend(network: Network, signs: np.ndarray, passes: int = MOST_PASSES) -> np.ndarray:
    """Flip cells in place while that lowers the energy, for at most `passes` sweeps; return each replica's energy."""
    energies = np.empty(8 * signs.itemsize)
    stale = np.empty(network.cells, np.bool_)
    _descend(network.rows, network.bias, network.low, signs, passes, stale, energies)
    return energies


@inlined
def _input(coupling: Coupling, signs: np.ndarray, low: float, start: Any, stop: Any, zero: Any) -> Any:
    """A row times the outputs. Even and odd entries have their own sums, so that one add need not wait for the last."""
    even, odd, total, one = zero, zero, 0.0, np.uint64(1)
    entry = start
    while entry + one < stop:
        first, second = coupling.weights[entry], coupling.weights[entry + one]
        even = select(bits_to_mask(signs[source_of(coupling, start, entry)]), even + first, even)
        odd = select(bits_to_mask(signs[source_of(coupling, start, entry + one)]), odd + second, odd)
        total += first + second
        entry += one + one
    if entry < stop:
        last = coupling.weights[entry]
        even = select(bits_to_mask(signs[source_of(coupling, start, entry)]), even + last, even)
        total += last
    return (1 - low) * (even + odd) + low * total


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
            field = _input(coupling, signs, low, start, stop, zero)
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
