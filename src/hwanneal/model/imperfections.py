"""What makes one copy of a network differ from the next."""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.model.couplings import Coupling
from hwanneal.model.network import Network


class Spread(NamedTuple):
    """Standard deviations.

    Attributes:
        weights: of each weight, and `gain` of each neuron's slope, as shares of themselves.
        offset: of a current into each cell, to which each synapse adds `synapse_offset` times its weight.
    """

    weights: float = 0.0
    gain: float = 0.0
    offset: float = 0.0
    synapse_offset: float = 0.0


def imperfect(network: Network, spread: Spread, rng: np.random.Generator, drive: np.ndarray | None = None) -> Network:
    """One copy, whose bias is the whole of its `drive`. A neuron's slope is folded into its cell's weights."""
    rows: Any = network.rows
    drive = network.drive()[0] if drive is None else drive
    fed = np.repeat(np.arange(network.cells), np.diff(rows.starts) if hasattr(rows, "starts") else network.cells)
    slopes, shares, offsets = rng.normal(size=(3, network.cells))
    slopes, squares = 1 + spread.gain * slopes, np.bincount(fed, rows.weights**2, network.cells)
    drive = (
        drive * (1 + spread.weights * shares) + np.sqrt(spread.offset**2 + spread.synapse_offset**2 * squares) * offsets
    )
    weights: Coupling = rows._replace(
        weights=rows.weights * slopes[fed] * (1 + spread.weights * rng.normal(size=len(fed)))
    )
    return network.replace(weights=weights, bias=slopes * drive, control=None, input=0.0)
