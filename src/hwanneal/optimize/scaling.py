"""Ways to give each cell a scale of its own, so that one gain schedule suits every cell of every problem."""

from collections.abc import Callable

import numpy as np

from hwanneal.engine.dynamics import Rotor, Stretch
from hwanneal.engine.replicas import Replicas, wire
from hwanneal.engine.survey import Survey
from hwanneal.model.network import Network

Scaling = Callable[[Network, Survey], np.ndarray]

_SMALLEST = 1e-290
_ROTOR_SWEEPS = 40


def _row_norms(figures: Survey) -> np.ndarray:
    """Each row's length. A cell without weights goes by its bias."""
    return np.maximum(np.where(figures.norm > 0, figures.norm, np.abs(figures.bias)), _SMALLEST)


def by_typical_input(_: Network, figures: Survey) -> np.ndarray:
    """About the input that a cell gets in a deep minimum of a spin glass.

    Strong cells align their neighbors, so this grows faster than the row's length. The exponents are fitted. No
    weight exceeds its scale, as fixed point requires.
    """
    norms = _row_norms(figures)
    shares = figures.norm / max(figures.norm.max(initial=0), _SMALLEST)
    boost = shares**0.3 * np.sqrt(figures.absolute / norms)
    boost *= 1.4 * shares.sum() / max((boost * shares).sum(), _SMALLEST)
    return np.maximum(norms * np.maximum(boost, 0.7), figures.peak)


def by_penalty(_: Network, figures: Survey) -> np.ndarray:
    """Each row's length, in units that make the weight of a one-hot or a conflict penalty about 1."""
    norms = _row_norms(figures)
    typical = (figures.norm * (figures.norm / np.maximum(figures.absolute, _SMALLEST))).sum()
    return np.maximum(norms * (typical / max(figures.norm.sum(), _SMALLEST) or 1.0), _SMALLEST)


def by_critical_leak(network: Network, figures: Survey) -> np.ndarray:
    """For each cell, the leak at which the energy just stops being convex.

    These are the dual variables of the semidefinite relaxation, found by letting unit vectors settle in place of
    spins. For a squared constraint they restore the diagonal, so that at a leak of 1 the network solves the continuous
    relaxation, however large the penalty.
    """
    norms = _row_norms(figures)
    wiring = wire(network, figures._replace(bias=np.zeros(network.cells)), norms, narrow=False)
    rotors = Replicas(wiring, seed=0, block=0, spread=0.4)
    rotors.advance(Rotor(), Stretch(np.zeros((2, 5), np.float32), 0.0, 0, _ROTOR_SWEEPS, 1))
    strengths = np.empty(network.cells)
    strengths[wiring.order] = rotors.cells[1, : network.cells, 0]
    return norms * np.where(figures.norm > 0, np.maximum(strengths, 1e-6), 1.0)


def common_scale(figures: Survey) -> float:
    return float(_row_norms(figures).max(initial=_SMALLEST))


def uniformly(network: Network, figures: Survey) -> np.ndarray:
    """One scale for all, which keeps one temperature for all."""
    return np.full(network.cells, common_scale(figures))
