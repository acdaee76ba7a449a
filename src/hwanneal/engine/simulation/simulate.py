"""`hw.simulate`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from hwanneal.engine.simulation.driver import Runs, Trace
from hwanneal.engine.simulation.integration import NO_TRACE, Settings, advance, choose, new_runs, prepared
from hwanneal.engine.simulation.run import Run, Trajectory
from hwanneal.engine.simulation.steppers import METHODS
from hwanneal.engine.simulation.updates import run_updates
from hwanneal.model.cells import Threshold
from hwanneal.model.network import Network
from hwanneal.model.schedules import Schedule, as_schedule
from hwanneal.support.checks import duration_or_none, finite_number, one_of, positive_number, seed_or_new, whole_number
from hwanneal.support.work import thread_count

MOST_RECORDED = 32_000_000  # values: 256 MB
MOST_STATES = 500_000_000
_SAMPLES = 501
_PATIENCE = 2000  # time constants or updates, after the schedule's end, for a run without a duration
_UPDATES = ("serial", "parallel")


def simulate(
    network: Network,
    state: Any = 0.0,
    gain: Any = 1.0,
    duration: float | None = None,
    *,
    input: Any = None,
    record: bool | int = False,
    cells: Any = None,
    method: str = "auto",
    tolerance: float = 1e-5,
    step: float | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> Run:
    """Follow a network from a state, under a gain schedule.

    Args:
        state: one number, a value for each cell, or a batch of those.
        gain: a number, a `ramp`, `hold` or `schedule`, a sum or list of those, or a function of time.
        duration: by default, until the run has settled or is seen to oscillate. For threshold neurons, in updates.
        input: in place of the network's own; a batch of inputs makes a batch of runs.
        record: True or a number of samples, to keep the trajectory. True takes 501, or as many as fit in 256 MB.
        cells: which cells to record, counted row by row from 0; by default all.
        method: "rk23", "rk45" or "rosenbrock"; with a `step` also "euler", "heun" or "rk4". For threshold neurons,
            "serial" or "parallel".
        tolerance: the error allowed in one step, as a share of the neurons' linear range.
        step: a fixed step, in place of error control. A network with noise gets one by default.
        seed: of the noise.

    >>> from hwanneal import ramp
    >>> network = Network([[2, -0.5], [-0.5, 2]], [0.2, -0.5])
    >>> simulate(network, [-0.8, 0.8]).output.tolist(), simulate(network, [-0.8, 0.8], ramp(10)).output.tolist()
    ([-1.0, 1.0], [1.0, -1.0])
    """
    if not isinstance(network, Network):
        raise TypeError(f"network must be a hw.Network; got a {type(network).__name__}")
    duration = duration_or_none(duration)
    schedule, is_discrete = as_schedule(gain, duration), isinstance(network.neuron, Threshold)
    if not 1e-13 <= finite_number("tolerance", tolerance) <= 0.1:
        raise ValueError(f"tolerance must be from 1e-13 to 0.1; got {tolerance}")
    settings = Settings(
        one_of("method", method, ("auto", *(_UPDATES if is_discrete else METHODS))),
        None if step is None else positive_number("step", step),
        float(tolerance),
        seed_or_new(seed),
        thread_count(threads),
    )
    states, drives, is_batch = _batch(network, state, input)
    if duration is None and network.noise:
        raise ValueError("a network with noise never settles, so it needs a duration")
    follow = _follow_updates if is_discrete else _follow_equation
    count = max(len(states), len(drives))

    if duration is None and record is not False:  # the samples' times follow from the end, so that is found first
        duration = follow(network, states, drives, schedule, None, settings, NO_TRACE)[1]
    trace = (
        NO_TRACE
        if duration is None or record is False
        else _new_trace(network, states, count, duration, record, cells, is_discrete)
    )
    final, duration, name, steps, judge = follow(network, states, drives, schedule, duration, settings, trace)
    trajectory = None
    if trace is not NO_TRACE:
        recorded = trace.states if is_batch else trace.states[0]
        trajectory = Trajectory(trace.times, trace.cells, recorded, network, schedule, drives)
    final = final.reshape(-1, *network.shape)
    ending = final if is_batch else final[0], duration, _gain_before(schedule, duration)
    return Run(*ending, name, steps, settings.seed, trajectory, network, schedule, drives, judge)


Outcome = tuple[np.ndarray, float, str, int, Callable[[], np.ndarray]]


def _gain_before(schedule: Schedule, time: float) -> float:
    """At a jump, the gain that a run ending there has had."""
    return schedule(time if time >= schedule.duration else time * (1 - 1e-15))


def _batch(network: Network, state: Any, input: Any) -> tuple[np.ndarray, np.ndarray, bool]:
    states, has_states = network.per_cell("state", state)
    inputs, has_inputs = (None, False) if input is None else network.per_cell("input", input)
    drives = network.drive(inputs)
    if len(states) != len(drives) and 1 not in (len(states), len(drives)):
        raise ValueError(f"a batch needs as many inputs as states, or one; got {len(drives)} and {len(states)}")
    if (size := max(states.size, drives.size)) > MOST_STATES:
        raise ValueError(f"a batch may hold {MOST_STATES:,} cells in all; got {size:,}")
    return states, drives, has_states or has_inputs


def _new_trace(
    network: Network, states: np.ndarray, count: int, duration: float, record: Any, cells: Any, is_discrete: bool
) -> Trace:
    chosen = np.arange(network.cells)
    if cells is not None:
        chosen = np.array([whole_number("cells", cell, 0, network.cells - 1) for cell in np.ravel(cells)], np.int64)
    room = MOST_RECORDED // (count * max(len(chosen), 1))
    samples = min(_SAMPLES, max(room, 2)) if record is True else whole_number("record", record, 2)
    if samples > room:
        raise ValueError(
            f"record has room for {room:,} samples of {count * len(chosen):,} values; record fewer, or name `cells`"
        )
    times = np.arange(samples if duration else 1) / (samples - 1) * duration
    times = np.unique(np.rint(times.clip(0, math.floor(duration)))) if is_discrete else times
    recorded = np.empty((count, len(times), len(chosen)))
    recorded[:] = states[:, None] if cells is None else states[:, None, chosen]
    return Trace(times, chosen, recorded)


def _follow_updates(
    network: Network,
    states: np.ndarray,
    drives: np.ndarray,
    _: Schedule,
    duration: float | None,
    settings: Settings,
    trace: Trace,
) -> Outcome:
    if settings.step is not None or np.any(network.inertia):
        raise ValueError("threshold neurons move in whole updates, so they take no step and no inertia")
    update = "serial" if settings.method == "auto" else settings.method
    count = _PATIENCE + network.cells if duration is None else math.floor(duration)
    final, done, judge = run_updates(network, states, drives, update, count, settings.seed, trace, duration is None)
    return final, float(done), update, done, judge


def _follow_equation(
    network: Network,
    states: np.ndarray,
    drives: np.ndarray,
    schedule: Schedule,
    duration: float | None,
    settings: Settings,
    trace: Trace,
) -> Outcome:
    constant = prepared(network).time_constant
    time = schedule.duration + 10 * constant if duration is None else duration
    settings = choose(network, schedule, time, settings)
    runs = new_runs(network, states, drives, settings)
    advance(network, schedule, settings, runs, 0.0, time, trace)
    if duration is None:
        time = _run_on(network, schedule, settings, runs, time)

    def judge() -> np.ndarray:
        from hwanneal.engine.simulation import verdict

        if network.noise or not schedule.is_constant_from(time):
            return np.full(len(runs.states), "unfinished")
        verdicts = verdict.judge_rest(network, runs.states, drives, schedule(time))
        moving = np.flatnonzero(verdicts == "unfinished")
        swinging = verdict.keeps_swinging(
            network, runs.states[moving], drives[moving % len(drives)], schedule(time), settings
        )
        verdicts[moving[swinging]] = "oscillating"
        return verdicts

    return runs.states[:, : network.cells].copy(), time, settings.method, int(runs.taken.max()), judge


def _run_on(network: Network, schedule: Schedule, settings: Settings, runs: Runs, time: float) -> float:
    """Go on in growing legs until every run is settled or oscillates. An unstable state gets time to fall."""
    from hwanneal.engine.simulation import verdict

    constant, gain = prepared(network).time_constant, schedule(math.inf)
    limit = 2 * schedule.duration + _PATIENCE * constant
    is_done, is_probed = np.zeros(len(runs.states), bool), False
    while time < limit:
        verdicts = verdict.judge_rest(network, runs.states, runs.drives, gain)
        is_done |= verdicts == "settled"
        waited = time - schedule.duration
        if not is_probed and waited > 50 * constant and not is_done.all():
            limit += verdict.crossing_time(network)
            moving, is_probed = np.flatnonzero(~is_done), True
            is_done[moving] = verdict.keeps_swinging(
                network, runs.states[moving], runs.drives[moving % len(runs.drives)], gain, settings
            )
        if is_done.all():
            break
        before, later = runs.states.copy(), min(time + max(waited / 2, 5 * constant), limit)
        advance(network, schedule, settings, runs, time, later, NO_TRACE)
        is_done |= (runs.states == before).all(axis=1)  # exactly balanced, so it will never move
        time = later
    return time
