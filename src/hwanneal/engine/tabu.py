"""A walk of single flips in float64, for the moves that a large penalty hides from the network."""

import numpy as np

from hwanneal.model.couplings import Coupling, row_span, source_of
from hwanneal.model.network import Network
from hwanneal.support.compiling import kernel


def walk(network: Network, signs: np.ndarray, lane: int, steps: int, seed: int) -> None:
    """Always take the best flip that undoes no recent one, and leave replica `lane` at the best state passed.

    Breaking a constraint and then mending it in the best way is two such steps.
    """
    _walk(network.rows, network.bias, network.low, signs, lane, steps, seed % 2**32, np.empty((3, network.cells)))


@kernel
def _walk(
    coupling: Coupling,
    bias: np.ndarray,
    low: float,
    signs: np.ndarray,
    lane: int,
    steps: int,
    draw: int,
    room: np.ndarray,
) -> None:
    cells, fields, drops, free_from = coupling.cells, room[0], room[1], room[2]
    for cell in range(cells):
        drops[cell] = 1 - low if signs[cell] >> lane & 1 else low - 1  # how far a flip lowers the output
        free_from[cell] = 0
    for cell in range(cells):
        field = bias[cell]
        start, stop = row_span(coupling, cell)
        for entry in range(start, stop):
            field += coupling.weights[entry] * (1 + low + drops[source_of(coupling, start, entry)]) / 2
        fields[cell] = field
    energy = lowest = 0.0
    for step in range(steps):
        chosen, least = -1, np.inf
        for cell in range(cells):
            rise = drops[cell] * fields[cell]
            if rise < least and (free_from[cell] <= step or energy + rise < lowest):
                chosen, least = cell, rise
        if chosen < 0:
            continue
        start, stop = row_span(coupling, chosen)
        drop = drops[chosen]
        for entry in range(start, stop):
            fields[source_of(coupling, start, entry)] -= drop * coupling.weights[entry]
        draw = (draw * 1664525 + 1013904223) & 0xFFFFFFFF
        drops[chosen], free_from[chosen] = -drop, step + 2 + (draw * min(cells * 2 // 3, 20 + cells // 50) >> 32)
        energy += least
        if energy < lowest:
            lowest = energy
            for cell in range(cells):
                signs[cell] = signs[cell] & ~(1 << lane) | (drops[cell] > 0) << lane
