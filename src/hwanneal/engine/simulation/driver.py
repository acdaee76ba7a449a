"""The kernel that takes runs through one phase of a schedule. Each run has its own time and step."""

import math
from typing import Any, NamedTuple

import numpy as np

from hwanneal.engine.lanes import select
from hwanneal.engine.simulation.steppers import ERROR, RATES, STATE, TRIAL, Stepper, attempt
from hwanneal.engine.simulation.system import Scratch, System, derivative, get, put, set_gains
from hwanneal.model.schedules import Phase
from hwanneal.support.compiling import inlined, kernel

STALLED = -1  # in place of a run's number


class Control(NamedTuple):
    """A `tolerance` of zero means fixed steps of `longest`. Times count from the phase's start.

    Attributes:
        steepness: the neurons' largest slope at a gain of 1.
        budget: the steps after which the kernel returns, to be called again.
    """

    end: float
    tolerance: float
    longest: float
    steepness: float
    noise: float
    seed: int
    budget: int


class Runs(NamedTuple):
    """A row for each run, updated in place; `drives` may have one row for all. `taken` counts accepted steps."""

    states: np.ndarray
    drives: np.ndarray
    times: np.ndarray
    steps: np.ndarray
    taken: np.ndarray


class Trace(NamedTuple):
    """`states[run, k]` gets the chosen `cells` at `times[k]`."""

    times: np.ndarray
    cells: np.ndarray
    states: np.ndarray


@kernel
def integrate(
    stepper: Stepper,
    wide: Any,
    system: System,
    phase: Phase,
    control: Control,
    runs: Runs,
    first: int,
    stop: int,
    trace: Trace,
    work: np.ndarray,
    spare: np.ndarray,
    clocks: np.ndarray,
    matrix: np.ndarray,
) -> int:
    """Advance runs `first` to `stop`. Return the first that is not at the end yet, or STALLED."""
    times, steps, errors, sizes = clocks[0], clocks[1], clocks[2], clocks[3]
    scratch = Scratch(spare[0], spare[1], spare[2], spare[3], clocks[4])
    lanes, rows, budget = len(times), runs.states.shape[1], control.budget
    for block in range(first, stop, lanes):
        used = min(lanes, stop - block)
        _load_block(runs, block, used, work[STATE], scratch.drive, times)
        is_stale = True
        while True:
            is_running = False
            for lane in range(lanes):
                left = control.end - times[lane]
                proposed = runs.steps[block + min(lane, used - 1)]
                steps[lane] = left if left < 1.000001 * proposed else proposed
                is_running |= lane < used and left > 0
            if not is_running or budget <= 0:
                break
            budget -= 1
            if is_stale:
                set_gains(wide, phase, times, 0.0, steps, scratch.gains)
                derivative(wide, system, scratch, work[STATE], work[RATES])
            attempt(stepper, wide, system, scratch, phase, times, steps, work, matrix)
            _measure(wide, rows, work, errors, sizes)
            for lane in range(lanes):
                is_kept = lane < used and steps[lane] > 0
                if is_kept:
                    run, step = block + lane, steps[lane]
                    excess = _excess(control, errors[lane], sizes[lane], scratch.gains[lane])
                    is_kept = excess <= 1
                    if control.tolerance > 0 and (step == runs.steps[run] or not is_kept):
                        factor = min(max(0.85 / math.sqrt(math.sqrt(excess)), 0.15), 4.0)
                        runs.steps[run] = min(step * factor, control.longest)
                    if not is_kept and (control.tolerance == 0 or times[lane] + runs.steps[run] <= times[lane]):
                        return STALLED
                    if is_kept:
                        reached = control.end if step == control.end - times[lane] else times[lane] + step
                        if control.noise > 0:
                            _kick(system, control, run, runs.taken[run], step, work[TRIAL], lane, lanes)
                        _record(trace, run, times[lane], reached, work, lane, lanes)
                        times[lane] = reached
                        runs.taken[run] += 1
                errors[lane] = is_kept
            _commit(wide, rows, work, get(wide, errors, 0) > 0)
            is_stale = control.noise > 0
        for lane in range(used):
            runs.times[block + lane] = times[lane]
            for row in range(rows):
                runs.states[block + lane, row] = work[STATE, row * lanes + lane]
        if is_running:
            return block
    return stop


@inlined
def _load_block(runs: Runs, block: int, used: int, state: np.ndarray, drive: np.ndarray, times: np.ndarray) -> None:
    lanes = len(times)
    for lane in range(lanes):
        run = block + min(lane, used - 1)
        times[lane] = runs.times[run]
        for row in range(runs.states.shape[1]):
            state[row * lanes + lane] = runs.states[run, row]
        drives = runs.drives[run % len(runs.drives)]
        for cell in range(len(drives)):
            drive[cell * lanes + lane] = drives[cell]


@inlined
def _measure(wide: Any, rows: int, work: np.ndarray, errors: np.ndarray, sizes: np.ndarray) -> None:
    """The largest error and state in each lane, or NaN."""
    estimates, trial = work[ERROR], work[TRIAL]
    if wide is None:  # sizes compare as their bits do, and that loop vectorizes
        error_bits, trial_bits, worst, largest = estimates.view(np.int64), trial.view(np.int64), 0, 0
        for row in range(rows):
            worst, largest = max(worst, error_bits[row] & _SIZE_BITS), max(largest, trial_bits[row] & _SIZE_BITS)
        errors[0], sizes[0] = np.int64(worst).view(np.float64), np.int64(largest).view(np.float64)
    else:
        error = size = spoiled = 0 * get(wide, work[STATE], 0)
        for row in range(rows):
            estimate, value = math.copysign(get(wide, estimates, row), 1.0), math.copysign(get(wide, trial, row), 1.0)
            error, size, spoiled = max(error, estimate), max(size, value), spoiled + 0 * (estimate + value)
        put(wide, errors, 0, error + spoiled)
        put(wide, sizes, 0, size)


_SIZE_BITS = 2**63 - 1


@inlined
def _excess(control: Control, error: float, size: float, gain: float) -> float:
    """The error over what is allowed: relative for a tiny state, whose digits decide which way it will fall."""
    if not (size < 1e300 and error < 1e300):
        return 1e300
    if control.tolerance == 0:
        return 0.0
    linear_range = 1 / max(gain * control.steepness, 1.0)
    return error / (control.tolerance * (min(size, linear_range) + 0.01 * size) + 1e-290)


@inlined
def _commit(wide: Any, rows: int, work: np.ndarray, is_kept: Any) -> None:
    state, trial, rate, last = work[STATE], work[TRIAL], work[RATES], work[-1]
    for row in range(rows):
        put(wide, state, row, select(is_kept, get(wide, trial, row), get(wide, state, row)))
    for row in range(rows):
        put(wide, rate, row, select(is_kept, get(wide, last, row), get(wide, rate, row)))


@inlined
def _record(trace: Trace, run: int, since: float, until: float, work: np.ndarray, lane: int, lanes: int) -> None:
    """Fill the samples inside a step from the cubic through its ends, so that recording changes no step."""
    sample, beyond = 0, len(trace.times)
    while sample < beyond:
        middle = (sample + beyond) // 2
        sample, beyond = (middle + 1, beyond) if trace.times[middle] < since else (sample, middle)
    while sample < len(trace.times) and trace.times[sample] <= until:
        share = (trace.times[sample] - since) / (until - since)
        for column in range(len(trace.cells)):
            place = trace.cells[column] * lanes + lane
            change = work[TRIAL, place] - work[STATE, place]
            early, late = (until - since) * work[RATES, place] - change, change - (until - since) * work[-1, place]
            bend = share * (1 - share) * (early + share * (late - early))
            trace.states[run, sample, column] = work[STATE, place] + share * change + bend
        sample += 1


@inlined
def _scramble(bits: Any) -> Any:
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@inlined
def _kick(
    system: System, control: Control, run: int, count: int, step: float, trial: Any, lane: int, lanes: int
) -> None:
    """Add one step's noise. It is a hash of the seed, the run, the step and the cell, so threads do not change it."""
    key = _scramble(_scramble(_scramble(np.uint64(control.seed)) + np.uint64(run)) + np.uint64(count))
    for cell in range(len(system.agility)):
        bits = _scramble(key + np.uint64(cell) * np.uint64(0x9E3779B97F4A7C15))
        radius = math.sqrt(-2 * step * math.log(((bits >> np.uint64(24)) + 0.5) / 2**40))
        normal = radius * math.cos((bits & np.uint64(2**24 - 1)) * (2 * math.pi / 2**24))
        trial[(len(system.friction) + cell) * lanes + lane] += control.noise * system.agility[cell] * normal
