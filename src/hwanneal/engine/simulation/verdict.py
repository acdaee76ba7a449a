"""Whether a run has settled, sits on an unstable equilibrium, oscillates, or is still on its way."""

from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import shortest_path

from hwanneal.engine.simulation.driver import Trace
from hwanneal.engine.simulation.integration import Settings, advance, new_runs, prepared
from hwanneal.model.network import WALL, Network
from hwanneal.model.schedules import as_schedule
from hwanneal.model.spectrum import plus_diagonal, rightmost, scaled, solve
from hwanneal.model.stencil import Stencil

_RESIDUAL, _DISTANCE = 1e-3, 1e-2  # of a state's size, or of the neurons' linear range if that is larger
_PROBE_CONSTANTS, _PROBE_SAMPLES, _PROBE_CELLS = 400, 4000, 16


def _currents(network: Network, states: np.ndarray, drives: np.ndarray, gain: float) -> np.ndarray:
    """The net current into each cell, a row for each run."""
    currents = (network.matrix @ network.neuron.output(states, gain).T).T + drives - network.conductance * states
    if (limit := network.state_limit) is None:
        return currents
    return currents.clip(WALL * network.conductance * (-limit - states), WALL * network.conductance * (limit - states))


def _stiffness(network: Network, slopes: np.ndarray, cells: Any) -> Any:
    """How the chosen cells' currents change with their states."""
    weights = network.matrix[cells][:, cells]
    return plus_diagonal(scaled(weights, 1.0, slopes[cells]), -network.conductance[cells])


def jacobian(network: Network, slopes: np.ndarray, cells: Any = slice(None)) -> Any:
    """The equation linearized, for the chosen cells with the others held."""
    currents = _stiffness(network, slopes, cells)
    if not network.inertia.any():
        return scaled(currents, 1 / network.capacitance[cells], 1.0)
    inertia, friction = network.inertia[cells], network.capacitance[cells]
    forces = [scaled(currents, 1 / inertia, 1.0), scipy.sparse.diags_array(-friction / inertia)]
    return scipy.sparse.block_array([[None, scipy.sparse.eye_array(len(inertia))], forces], format="csr")


def judge_rest(network: Network, rows: np.ndarray, drives: np.ndarray, gain: float) -> np.ndarray:
    """For each run: "settled", "unstable", or "unfinished" if it is not at an equilibrium."""
    states, speeds = rows[:, : network.cells], rows[:, network.cells :]
    currents = _currents(network, states, drives, gain)
    sizes = np.maximum(abs(states), 1 / max(gain * prepared(network).steepness, 1))
    pulls = abs(currents) + (abs(speeds) * network.capacitance if speeds.size else 0)
    verdicts = np.full(len(states), "unfinished", "U11")
    resting = np.flatnonzero((pulls <= _RESIDUAL * network.conductance * sizes).all(axis=1))
    slopes = network.neuron.slope(states[resting], gain)
    # Where the leak outweighs all feedback the equilibrium is stable and near, with no need for eigenvalues.
    is_plain = (0.9 * network.conductance >= (abs(network.matrix) @ abs(slopes).T).T).all(axis=1)
    is_plain &= network.is_symmetric or not speeds.size
    verdicts[resting[is_plain]] = "settled"
    for run, slope in zip(resting[~is_plain], slopes[~is_plain], strict=True):
        live = np.flatnonzero(slope)
        if len(live) and _growth(network, slope, live) > 1e-7 * prepared(network).fastest(0):
            verdicts[run] = "unstable"
        elif (
            not currents[run, live].any()
            or (abs(solve(_stiffness(network, slope, live), currents[run, live])) <= _DISTANCE * sizes[run, live]).all()
        ):
            verdicts[run] = "settled"
    return verdicts


def _growth(network: Network, slopes: np.ndarray, live: np.ndarray) -> float:
    if not network.is_symmetric or (slopes < 0).any():
        return rightmost(jacobian(network, slopes, live), symmetric=False)
    root = np.sqrt(slopes[live] / network.capacitance[live])
    leak = (network.conductance / network.capacitance)[live]
    return rightmost(plus_diagonal(scaled(network.matrix[live][:, live], root, root), -leak), symmetric=True)


def crossing_time(network: Network) -> float:
    """Ample time for a wave to cross the network, and make each cell on its way swing as if it oscillated."""
    if isinstance(network.feedback, Stencil):
        links = sum(network.shape)
    else:
        distances = shortest_path(
            abs(network.matrix), "D", directed=False, unweighted=True, indices=[0, network.cells - 1]
        )
        links = 2 * distances[np.isfinite(distances)].max()
    return 10 * links * prepared(network).time_constant


def keeps_swinging(
    network: Network, rows: np.ndarray, drives: np.ndarray, gain: float, settings: Settings
) -> np.ndarray:
    """Run on, and see for each run whether its liveliest cells go back and forth without dying down."""
    if network.has_energy or not len(rows):  # its energy can only fall
        return np.zeros(len(rows), bool)
    watched = _PROBE_CONSTANTS / 2 * prepared(network).time_constant
    duration = crossing_time(network) + 2 * watched
    schedule, swinging = as_schedule(gain, None), np.zeros(len(rows), bool)
    for first in range(0, len(rows), 64):
        part = slice(first, first + 64)
        runs = new_runs(network, rows[part, : network.cells], drives[part] if len(drives) > 1 else drives, settings)
        runs.states[:] = rows[part]
        states = runs.states[:, : network.cells]
        pulls = abs(_currents(network, states, runs.drives, gain))
        cells = np.argsort(-(pulls / network.conductance).max(axis=0))[:_PROBE_CELLS].copy()
        trace = Trace(
            np.linspace(duration - watched, duration, _PROBE_SAMPLES),
            cells,
            np.empty((len(states), _PROBE_SAMPLES, len(cells))),
        )
        advance(network, schedule, settings, runs, 0.0, duration, trace)
        earlier, later = np.split(trace.states, 2, axis=1)
        swing = np.ptp(later, axis=1)
        crossings = np.diff(later > (later.min(axis=1) + swing / 2)[:, None], axis=1).sum(axis=1)
        is_wide = swing > _DISTANCE * np.maximum(abs(later).max(axis=1), 1 / max(gain, 1))
        swinging[part] = (is_wide & (crossings >= 3) & (swing > 0.9 * np.ptp(earlier, axis=1))).any(axis=1)
    return swinging
