"""Choosing an integrator for a network, and taking a batch of runs through a schedule with it."""

import math
import weakref
from typing import Any, NamedTuple

import numpy as np

from hwanneal.engine.lanes import allocate
from hwanneal.engine.simulation.driver import STALLED, Control, Runs, Trace, integrate
from hwanneal.engine.simulation.steppers import METHODS, Rosenbrock, RungeKutta
from hwanneal.engine.simulation.system import LANES, System
from hwanneal.model.cells import MultiLevel, PiecewiseLinear
from hwanneal.model.couplings import Dense, as_coupling
from hwanneal.model.network import WALL, Network
from hwanneal.model.schedules import Phase, Schedule
from hwanneal.model.stencil import Stencil
from hwanneal.support.work import share_out

MOST_IMPLICIT_CELLS = 64
MOST_STEPS = 1e10
_SMALL_GRID = 1024  # cells, up to which a stencil's rows are too short to pay
_LARGEST_WIDE = 20_000  # cells, past which a line of runs outgrows the cache
_CALL_WORK = 20_000_000  # products between returns to Python, where Ctrl-C is seen
_STIFF_STEPS = 30_000
NO_TRACE = Trace(np.zeros(0), np.zeros(0, np.int64), np.zeros((0, 0, 0)))


class Prepared:
    """What the integrators need to know of a network, worked out once."""

    def __init__(self, network: Network) -> None:
        self.has_inertia = bool(network.inertia.any())
        self.systems: dict[bool, System] = {}
        feedback, neuron = network.feedback, network.neuron
        self.is_grid = isinstance(feedback, Stencil) and network.cells > _SMALL_GRID
        self.work = len(feedback.weights) * (network.cells if isinstance(feedback, Stencil) else 1) + 20 * network.cells
        row_sums = abs(feedback.weights).sum() if isinstance(feedback, Stencil) else abs(network.matrix).sum(axis=1)
        self.steepness = float(np.ptp(neuron.levels) / 4 if isinstance(neuron, MultiLevel) else neuron.steepest(1.0))
        # The fastest rate at gain g is at most about leak + g * loop.
        self.leak = float((network.conductance / network.capacitance).max()) * (WALL if network.state_limit else 1)
        self.loop = float((row_sums / network.capacitance).max()) * self.steepness
        self.friction = float((network.capacitance / network.inertia).max()) if self.has_inertia else 0.0
        self.time_constant = float(
            (network.capacitance / network.conductance + network.inertia / network.capacitance).max()
        )

    def fastest(self, gain: float) -> float:
        rate = self.leak + gain * self.loop
        return max(self.friction, math.sqrt(rate * self.friction)) if self.has_inertia else rate

    def system(self, network: Network, wide: bool) -> System:
        if wide not in self.systems:
            feedback, order = network.feedback if self.is_grid else network.rows, np.zeros(0, np.uint32)
            if not (wide or self.is_grid):
                # Columns of equal length in turn make the inner loop predictable; windows keep them near in memory.
                lengths = (network.matrix != 0).sum(axis=0)
                order = np.lexsort((lengths, np.arange(network.cells) // 1024)).astype(np.uint32)
                feedback = as_coupling(
                    "weights",
                    network.matrix.T[order] if isinstance(feedback, Dense) else network.matrix.T.tocsr()[order],
                )
            agility = 1 / (network.inertia if self.has_inertia else network.capacitance)
            friction = network.capacitance[: network.cells * self.has_inertia].copy()
            self.systems[wide] = System(
                feedback,
                order,
                network.neuron.form,
                network.conductance.copy(),
                agility,
                friction,
                network.state_limit or 0.0,
            )
        return self.systems[wide]


_PREPARED: weakref.WeakKeyDictionary[Network, Prepared] = weakref.WeakKeyDictionary()


def prepared(network: Network) -> Prepared:
    if network not in _PREPARED:
        _PREPARED[network] = Prepared(network)
    return _PREPARED[network]


class Settings(NamedTuple):
    """`step` is None where the error is controlled."""

    method: str
    step: float | None
    tolerance: float
    seed: int
    threads: int


def choose(network: Network, schedule: Schedule, duration: float, asked: Settings) -> Settings:
    """Fill in the method and the step, and refuse what cannot work."""
    facts, method, step = prepared(network), asked.method, asked.step
    fastest = facts.fastest(schedule.highest)
    if network.noise and step is None:
        step = min(0.02 / facts.fastest(0), 0.2 / fastest)
    if method == "auto" and step is not None:
        method = "heun" if network.noise else "rk4"
    elif (
        method == "auto"
        and fastest * duration > _STIFF_STEPS * max(1, network.cells / 4)
        and network.cells <= MOST_IMPLICIT_CELLS
        and fastest * facts.time_constant > 1000
    ):
        method = "rosenbrock"
    elif method == "auto":
        # A kink in a step can hide from the higher pair's error estimate.
        method = "rk23" if isinstance(network.neuron, PiecewiseLinear) and asked.tolerance > 1e-8 else "rk45"
    stepper = METHODS[method].stepper
    if step is None and not METHODS[method].is_adaptive:
        raise ValueError(f"the method {method} has no error control, so it needs a step")
    if isinstance(stepper, Rosenbrock) and network.cells > MOST_IMPLICIT_CELLS:
        raise ValueError(f"the method rosenbrock takes up to {MOST_IMPLICIT_CELLS} cells; got {network.cells:,}")
    if step is not None and isinstance(stepper, RungeKutta) and step * fastest > 1:
        _refuse_divergent(network, stepper, min(step, duration), schedule.highest)
    least_steps = duration / step if step else duration * facts.fastest(0) / 2 if isinstance(stepper, RungeKutta) else 0
    if least_steps > MOST_STEPS:
        raise ValueError(f"a duration of {duration:g} would take {least_steps:.1g} steps; the limit is {MOST_STEPS:g}")
    return asked._replace(method=method, step=step)


def _refuse_divergent(network: Network, stepper: RungeKutta, step: float, gain: float) -> None:
    """A step diverges if it amplifies a motion that the network damps, with cells saturated or at their steepest."""
    from hwanneal.engine.simulation.verdict import jacobian
    from hwanneal.model.spectrum import FEW_CELLS, dense, rightmost

    rates: list[Any] = []
    for slopes in (0.0, network.neuron.steepest(gain)):
        matrix = jacobian(network, np.broadcast_to(slopes, network.cells))
        if network.cells <= FEW_CELLS:
            rates.extend(np.linalg.eigvals(dense(matrix)))
        else:
            rates.append(-rightmost(-matrix, symmetric=False))
    damped = np.array([rate for rate in rates if rate.real < 0])

    def diverges(step: float) -> bool:
        stages = [np.ones_like(damped)]
        for row in stepper.table:
            stages.append(1 + step * damped * (row[: len(stages)] @ np.array(stages)))
        return bool(abs(stages[-1]).max(initial=0) > 1 + 1e-12)

    if diverges(step):
        safe = next(shorter for shorter in step * 0.8 ** np.arange(1, 1000) if not diverges(shorter))
        raise ValueError(
            f"a step of {step:g} would diverge; use at most {0.9 * safe:.2g}, or leave it out for error control"
        )


def new_runs(network: Network, states: np.ndarray, drives: np.ndarray, settings: Settings) -> Runs:
    facts, count = prepared(network), max(len(states), len(drives))
    rows = np.zeros((count, network.cells * (1 + facts.has_inertia)))
    rows[:, : network.cells] = states
    first_step = settings.step or 0.05 / facts.fastest(1.0)
    return Runs(rows, drives, np.zeros(count), np.full(count, first_step), np.zeros(count, np.int64))


def advance(
    network: Network, schedule: Schedule, settings: Settings, runs: Runs, since: float, until: float, trace: Trace
) -> None:
    """Phase by phase, so that no step straddles a jump or a kink of the gain."""
    begins, last = 0.0, schedule.phases[-1].gains[-1]
    for phase in (*schedule.phases, Phase(math.inf, 1.0, np.array([last, last]))):
        start, end = max(since - begins, 0.0), min(until - begins, phase.duration)
        if end - start > 1e-290:
            runs.times[:] = start
            # Rounding must not push the last sample past the end.
            times = (
                np.where(
                    trace.times <= min(until, begins + phase.duration), np.minimum(trace.times - begins, end), math.inf
                )
                if len(trace.times)
                else trace.times
            )
            _advance_in(network, phase, settings, runs, end, trace._replace(times=times))
        begins += phase.duration


def _advance_in(network: Network, phase: Phase, settings: Settings, runs: Runs, end: float, trace: Trace) -> None:
    facts, stepper, (count, rows) = prepared(network), METHODS[settings.method].stepper, runs.states.shape
    wide = count > 2 and network.cells <= _LARGEST_WIDE
    lanes, system, is_implicit = LANES if wide else 1, facts.system(network, wide), isinstance(stepper, Rosenbrock)
    # Within this length an explicit step damps what the leak damps, so a state comes to rest and does not hover.
    longest = settings.step or (math.inf if is_implicit else 2 / facts.fastest(0))
    tolerance = 0.0 if settings.step else settings.tolerance
    control = Control(
        end, tolerance, longest, facts.steepness, network.noise, settings.seed, 1 + _CALL_WORK // (facts.work + 200)
    )
    share = lanes * max(1, min(16, -(-count // (lanes * settings.threads)), 20_000 // facts.work))
    halted: list[bool] = []

    def run_share(number: int) -> bool:
        sizes = (stepper.work_rows, rows), (4, network.cells), (5, 1), (1, rows * rows * is_implicit)
        work, spare, clocks, matrix = (
            allocate(size, float).reshape(size[0], -1) if wide else np.zeros(size) for size in sizes
        )
        first, stop = number * share, min((number + 1) * share, count)
        while first < stop and not halted:
            first = integrate(
                stepper, wide or None, system, phase, control, runs, first, stop, trace, work, spare, clocks, matrix[0]
            )
            if first == STALLED:
                cause = "use a shorter step" if settings.step else "is the neuron function bounded and continuous?"
                raise ValueError(f"the simulation diverged; {cause}")
        return not halted

    threads = settings.threads if count * facts.work > 20_000 else 1
    share_out(run_share, range(-(-count // share)), threads, lambda: halted.append(True))
