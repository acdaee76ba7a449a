"""Threshold neurons, which move in whole updates: one cell after another, or all at once."""

from collections.abc import Callable

import numpy as np

from hwanneal.engine.simulation.driver import Trace
from hwanneal.model.couplings import Coupling, row_span, source_of
from hwanneal.model.network import Network
from hwanneal.support.compiling import kernel


def run_updates(
    network: Network,
    states: np.ndarray,
    drives: np.ndarray,
    update: str,
    count: int,
    seed: int,
    trace: Trace,
    stop_early: bool,
) -> tuple[np.ndarray, int, Callable[[], np.ndarray]]:
    """Return the final states, the number of updates, and a function that judges each run."""
    states = np.broadcast_to(states, (max(len(states), len(drives)), network.cells)).copy()
    noise = np.random.default_rng(seed)
    is_cycling, marked = np.zeros(len(states), bool), states >= 0

    def updated(states: np.ndarray) -> np.ndarray:
        currents = drives + noise.normal(0, network.noise, states.shape) if network.noise else drives
        outputs, sums = network.neuron.output(states, 1.0), np.empty_like(states)
        _update(network.rows, np.broadcast_to(currents, states.shape), network.low, update == "serial", outputs, sums)
        return sums / network.conductance

    done = 0
    while True:
        for sample in np.flatnonzero(trace.times == done):
            trace.states[:, sample] = states[:, trace.cells]
        if done == count or (stop_early and is_cycling.all()):
            break
        states, done = updated(states), done + 1
        # Brent's method: compare with the outputs at the last power of two.
        is_cycling |= ((states >= 0) == marked).all(axis=1) & (not network.noise)
        marked = states >= 0 if done & (done - 1) == 0 else marked

    def judge() -> np.ndarray:
        once = updated(states)
        is_fixed, is_pair = (((later >= 0) == (states >= 0)).all(axis=1) for later in (once, updated(once)))
        return np.where(is_fixed, "settled", np.where(is_cycling | is_pair, "oscillating", "unfinished"))

    return states, done, judge


@kernel
def _update(
    coupling: Coupling, drives: np.ndarray, low: float, serial: bool, outputs: np.ndarray, sums: np.ndarray
) -> None:
    for run in range(len(outputs)):
        for cell in range(coupling.cells):
            total = drives[run, cell]
            start, stop = row_span(coupling, cell)
            for entry in range(start, stop):
                total += coupling.weights[entry] * outputs[run, source_of(coupling, start, entry)]
            sums[run, cell] = total
            if serial:
                outputs[run, cell] = 1.0 if total >= 0 else low
