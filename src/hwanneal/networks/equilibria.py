"""All stable states of a small network, and its true optimum."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hwanneal.engine.simulation.simulate import simulate
from hwanneal.engine.simulation.verdict import jacobian
from hwanneal.model.cells import MultiLevel, PiecewiseLinear, Threshold
from hwanneal.model.energy import energy_of, require_energy
from hwanneal.model.network import Network
from hwanneal.model.spectrum import dense, rightmost
from hwanneal.support.checks import positive_number

MOST_REGIONS = 50_000_000
MOST_FACES = MOST_STARTS = 2**16
_AT_ONCE = 2**16


class Optimum(NamedTuple):
    output: np.ndarray
    energy: float


def _corners(levels: np.ndarray, cells: int, most: int) -> Iterator[np.ndarray]:
    if cells > 64 or len(levels) ** cells > most:
        raise ValueError(f"{cells} cells have {len(levels)}**{cells} corners to try, and the limit is {most:,}")
    count = len(levels) ** cells
    for first in range(0, count, _AT_ONCE):
        numbers = np.arange(first, min(first + _AT_ONCE, count))
        yield levels[numbers[:, None] // len(levels) ** np.arange(cells) % len(levels)]


def stable_states(network: Network, gain: float = 1.0) -> np.ndarray:
    """The outputs of every stable equilibrium, lowest energy first if there is one.

    For piecewise-linear and threshold neurons every region is examined, so none is missed. Smooth neurons are released
    from every combination of their levels, which would miss a state that no such start leads to.
    """
    gain, neuron = positive_number("gain", gain), network.neuron
    if isinstance(neuron, Threshold):
        corners = _corners(neuron.levels, network.cells, MOST_REGIONS)
        found = [y[(neuron.output((network.matrix @ y.T).T + network.drive(), gain) == y).all(axis=1)] for y in corners]
    else:
        found = list(_by_regions(network, gain) if isinstance(neuron, PiecewiseLinear) else _by_release(network, gain))
    outputs = np.concatenate([np.zeros((0, network.cells)), *found])
    if network.has_energy:
        outputs = outputs[np.argsort(energy_of(network, outputs, gain, network.drive()), kind="stable")]
    return outputs.reshape(-1, *network.shape)


def _by_regions(network: Network, gain: float) -> Iterator[np.ndarray]:
    """In a region some cells are linear and the rest saturated, so its equilibrium solves a linear system."""
    cells, leaks = np.arange(network.cells), network.conductance / gain
    # With symmetric weights, a cell whose own feedback beats its leak cannot rest unsaturated.
    soft = cells[network.matrix.diagonal() < leaks] if network.is_symmetric else cells
    if (
        network.cells > 64
        or 2 ** len(soft) > MOST_FACES
        or 3 ** len(soft) * 2 ** (network.cells - len(soft)) > MOST_REGIONS
    ):
        raise ValueError(
            f"{network.cells} cells have too many regions; the limit is 25, or 16 if they may rest unsaturated"
        )
    weights, drive = dense(network.matrix), network.drive()[0]
    for size in range(len(soft) + 1):
        for linear in map(list, itertools.combinations(soft, size)):
            if linear and rightmost(jacobian(network, np.full(network.cells, gain), linear), False) > -1e-12:
                continue
            saturated = np.delete(cells, linear)
            response = np.linalg.inv(np.diag(leaks[linear]) - weights[np.ix_(linear, linear)])
            for corners in _corners(network.neuron.levels, len(saturated), MOST_REGIONS):
                outputs = np.empty((len(corners), network.cells))
                outputs[:, saturated] = corners
                outputs[:, linear] = (corners @ weights[np.ix_(linear, saturated)].T + drive[linear]) @ response.T
                margins = corners * (outputs @ weights[saturated].T + drive[saturated]) / leaks[saturated] - 1
                # A state just at the knee holds only if its cell would also be stable on the linear side.
                least = np.where(weights.diagonal()[saturated] > leaks[saturated], 1e-12, -1e-12)
                yield outputs[(margins > least).all(axis=1) & (abs(outputs[:, linear]) < 1 - 1e-12).all(axis=1)]


def _by_release(network: Network, gain: float) -> Iterator[np.ndarray]:
    neuron, calm = network.neuron, network.replace(noise=0, inertia=0 if network.is_symmetric else network.inertia)
    span = np.ptp(neuron.levels)
    for corners in _corners(neuron.levels, network.cells, MOST_STARTS):
        inside = corners.clip(neuron.levels[0] + 1e-6 * span, neuron.levels[-1] - 1e-6 * span)
        starts = _stair_middles(neuron, corners, gain) if isinstance(neuron, MultiLevel) else neuron.state(inside, gain)
        starts += np.random.default_rng(0).normal(0, 1e-3 / gain, starts.shape)  # off any line of symmetry
        run = simulate(calm, starts, gain, tolerance=1e-7)
        if not run.settled.any():
            return
        outputs = simulate(calm, run.state[run.settled], gain, run.time, tolerance=1e-9).output.reshape(
            -1, network.cells
        )
        outputs = outputs[np.unique((outputs / span).round(3) + 0.0, axis=0, return_index=True)[1]]
        yield _without_twins(outputs, 5e-3 * span)


def _stair_middles(neuron: MultiLevel, corners: np.ndarray, gain: float) -> np.ndarray:
    edges = np.broadcast_to(neuron.thresholds, (corners.shape[1], neuron.thresholds.shape[1]))
    middles = np.column_stack([edges[:, 0] - 8 / gain, (edges[:, 1:] + edges[:, :-1]) / 2, edges[:, -1] + 8 / gain])
    return middles[np.arange(corners.shape[1]), np.searchsorted(neuron.levels, corners)]


def _without_twins(outputs: np.ndarray, distance: float) -> np.ndarray:
    from scipy.spatial import KDTree

    return np.delete(outputs, KDTree(outputs).query_pairs(distance, p=np.inf, output_type="ndarray")[:, 1], axis=0)


def optimum(network: Network, gain: float = 1.0) -> Optimum:
    """The outputs of lowest energy, by enumeration. For smooth neurons, the lowest of `stable_states`.

    >>> optimum(Network([[2, -0.5], [-0.5, 2]], [0.2, -0.5]))
    Optimum(output=array([ 1., -1.]), energy=-2.2)
    """
    require_energy(network)
    gain, neuron, drive = positive_number("gain", gain), network.neuron, network.drive()
    is_sharp = isinstance(neuron, Threshold)
    is_concave = isinstance(neuron, PiecewiseLinear) and (gain * network.matrix.diagonal() >= network.conductance).all()
    if is_sharp or is_concave:
        candidates = _corners(neuron.levels, network.cells, MOST_REGIONS)
    else:
        candidates = iter([stable_states(network, gain).reshape(-1, network.cells)])
    best = Optimum(np.zeros(0), np.inf)
    for outputs in candidates:
        energies = energy_of(network, outputs, gain, drive)
        if energies.min(initial=np.inf) < best.energy:
            best = Optimum(outputs[energies.argmin()].reshape(network.shape), float(energies.min()))
    if not best.output.size:
        raise ValueError(f"no start settled at a gain of {gain:g}: the energy is too flat there")
    return best
