"""How one cell of a lattice moves in one stage of a step. Every kind of cell and integrator is a row of numbers."""

import math
from typing import Any, NamedTuple

import numpy as np

from hwanneal.model.lattice import DISCRETE_TIME, FULL_SIGNAL_RANGE, Lattice
from hwanneal.model.neurons import ONE, piecewise_linear, sigmoid
from hwanneal.model.schedules import Schedule
from hwanneal.support.compiling import inlined

# For each stage: the share of the last rate that it keeps, its share of the step, and the time that it reaches.
# The third-order method is Williamson's, which needs one register beside the state.
INTEGRATORS = {
    "euler": np.array([[0.0, 1.0, 1.0]]),
    "rk3": np.array([[0.0, 1 / 3, 1 / 3], [-5 / 9, 15 / 16, 3 / 4], [-153 / 128, 8 / 15, 1.0]]),
}
LINEAR, SMOOTH, UNBOUNDED = range(3)
_HUGE = 1e25
_ZERO, _TINY, _VAST = np.float32(0), np.float32(1e-30), np.float32(1e30)


class Stage(NamedTuple):
    """A round's first stage moves nothing: it gives the outputs that the round starts from.

    Attributes:
        memory: 1, or 0 for a cell that forgets its state at each step.
        limit: of the state's size.
        slope: the neuron's, and `lift` its output at a state of zero.
    """

    carry: Any
    step: Any
    memory: Any
    limit: Any
    slope: Any
    lift: Any


ONE_SUM = np.array([Stage(0, 0, 0, math.inf, 1, 0), Stage(0, 1, 0, math.inf, 1, 0)], np.float32)


@inlined
def stage_at(table: np.ndarray, row: int) -> Stage:
    return Stage(table[row, 0], table[row, 1], table[row, 2], table[row, 3], table[row, 4], table[row, 5])


@inlined
def move(stage: Stage, pace: Any, state: Any, carried: Any, current: Any) -> tuple[Any, Any]:
    """The new state and rate. A state at an equilibrium stays there to the bit."""
    kept = stage.memory * state
    rate = current - kept + stage.carry * carried
    return min(max(kept + (stage.step * pace) * rate, -stage.limit), stage.limit), rate


@inlined
def output_of(stage: Stage, neuron: int, state: Any) -> Any:
    amplified = stage.slope * state + stage.lift
    if neuron == LINEAR:
        return piecewise_linear(amplified)
    return sigmoid(amplified) if neuron == SMOOTH else amplified


@inlined
def bend(ramps: np.ndarray, first: int, last: int, signal: Any) -> Any:
    """A nonlinear term's curve."""
    total = _ZERO * signal
    for ramp in range(first, last):
        total = total + ramps[ramp, 2] * min(max((signal - ramps[ramp, 0]) * ramps[ramp, 1], _ZERO), ONE)
    return total


@inlined
def unrest(tolerance: Any, is_bistable: bool, state: Any, before: Any, output: Any, last_output: Any) -> Any:
    """A cell's change over a round, beyond its own tolerance. The last stage's shows a cycle that divides the round."""
    change = abs(state - before) + abs(output - last_output)
    return change * (_VAST if is_bistable & (abs(output) < ONE) else ONE) - tolerance * abs(state)


@inlined
def allowance(tolerance: Any, largest_state: Any) -> Any:
    """The most `unrest` at rest. Tiny states are held to their size, since they may be growing."""
    return tolerance * min(largest_state, ONE) + _TINY


def stage_table(lattice: Lattice, schedule: Schedule, method: str, time: float, steps: np.ndarray) -> np.ndarray:
    """The stages of a round that begins at `time`, and takes steps of the given lengths."""
    carries, shares, reaches = INTEGRATORS[method].T
    times = np.append(time, (time + np.cumsum(steps))[:, None] + steps[:, None] * (reaches - 1))
    gains = schedule(times) if time < schedule.duration else np.full(len(times), schedule(time))
    table = np.zeros((len(times), len(Stage._fields)), np.float32)
    stages = Stage(*table.T)
    stages.carry[1:], stages.step[1:] = np.tile(carries, len(steps)), np.outer(steps, shares).ravel()
    stages.memory[:], stages.slope[:] = lattice.cell != DISCRETE_TIME, gains
    stages.limit[:] = 1 / np.maximum(gains, 1 / _HUGE) if lattice.cell == FULL_SIGNAL_RANGE else math.inf
    if lattice.cell == DISCRETE_TIME and not lattice.is_smooth:
        # The comparator is the limit of ever steeper slopes. At the start, the state itself is the output.
        stages.slope[:] = np.where(times > 0, gains / np.maximum(1 - gains, 1 / _HUGE), np.minimum(gains, 1))
        stages.lift[:] = (times > 0) & (gains >= 1)
    return table
