"""One pass over a network's weights, for the scales that packing and planning need."""

import math
from typing import NamedTuple

import numpy as np

from hwanneal.model.couplings import Coupling, row_span
from hwanneal.model.network import Network
from hwanneal.support.compiling import kernel


class Survey(NamedTuple):
    """For each cell, figures of its row of weights. `bias` is that of the equivalent network of spins."""

    total: np.ndarray
    absolute: np.ndarray
    norm: np.ndarray
    peak: np.ndarray
    bias: np.ndarray


def survey(network: Network) -> Survey:
    figures = np.empty((5, network.cells))
    _survey(network.rows, network.bias, network.low, figures)
    return Survey(*figures)


@kernel
def _survey(coupling: Coupling, bias: np.ndarray, low: float, figures: np.ndarray) -> None:
    for cell in range(coupling.cells):
        total = absolute = squares = peak = 0.0
        start, stop = row_span(coupling, cell)
        for entry in range(start, stop):
            weight = coupling.weights[entry]
            total += weight
            absolute += abs(weight)
            squares += weight * weight
            peak = max(peak, abs(weight))
        figures[0, cell] = total
        figures[1, cell] = absolute
        figures[2, cell] = max(math.sqrt(squares), peak)  # the squares of tiny weights underflow
        figures[3, cell] = peak
        figures[4, cell] = (2 * bias[cell] + (1 + low) * total) / (1 - low)


class Shape(NamedTuple):
    """What kind of graph the weights make.

    Attributes:
        is_thin: few weights count in each row, and there are no hubs, so two replicas differ in separate regions.
        is_crowded: very many weights count in each row.
        is_uneven: the weights within a row differ much in size.
    """

    is_thin: bool
    is_crowded: bool
    is_uneven: bool


def shape_of(figures: Survey) -> Shape:
    degree, unevenness = _shape(figures.absolute, figures.norm, figures.peak)
    return Shape(degree <= 7.2, degree > 64, unevenness > 1.2)


@kernel
def _shape(absolute: np.ndarray, norm: np.ndarray, peak: np.ndarray) -> tuple[float, float]:
    """A neighbor's mean number of weights that count, and a ratio that is 1 where all weights are equal."""
    degrees = squares = spread = 1e-9
    for cell in range(len(norm)):
        if norm[cell] > 0:
            root = absolute[cell] / norm[cell]
            degrees += root**2
            squares += root**4
            spread += root**3 * peak[cell] / norm[cell]
    return squares / degrees, spread / degrees
