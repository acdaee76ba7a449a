"""One trial step of each integrator.

A stepper reads the state `work[STATE]` and its rate `work[RATES]`. It writes the new state to `work[TRIAL]`, that
state's rate to the last row of `work`, and an estimate of the step's error to `work[ERROR]`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hwanneal.engine.simulation.system import Scratch, System, derivative, get, put, set_gains
from hwanneal.model.schedules import Phase
from hwanneal.support.compiling import inlined, specialized

STATE, TRIAL, ERROR, RATES = range(4)


class RungeKutta(NamedTuple):
    """An explicit method. The last row of `table` makes the new state, and `errors` weighs all the rates."""

    table: np.ndarray
    errors: np.ndarray

    @property
    def work_rows(self) -> int:
        return RATES + 1 + len(self.table)

    def attempt(
        self, wide: Any, system: System, scratch: Scratch, phase: Phase, times: Any, steps: Any, work: Any, matrix: Any
    ) -> None:
        rows, step = work.shape[1] // len(steps), get(wide, steps, 0)
        for stage in range(len(self.table)):
            _combine(wide, rows, work, self.table[stage], stage + 1, step, 1.0, work[TRIAL])
            share = 0.0
            for weight in self.table[stage]:
                share += weight
            set_gains(wide, phase, times, share, steps, scratch.gains)
            derivative(wide, system, scratch, work[TRIAL], work[RATES + 1 + stage])
        _combine(wide, rows, work, self.errors, len(self.errors), step, 0.0, work[ERROR])


@inlined
def _combine(wide: Any, rows: int, work: Any, weights: Any, count: int, step: Any, kept: float, out: Any) -> None:
    """`kept` times the state, plus a step along the first `count` rates. Two at a time save half the passes."""
    base = work[STATE]
    for first in range(0, count, 2):
        second = min(first + 1, count - 1)
        one, other = step * weights[first], step * (weights[second] if second > first else 0.0)
        rates, more = work[RATES + first], work[RATES + second]
        if first == 0:
            for row in range(rows):
                put(
                    wide,
                    out,
                    row,
                    kept * get(wide, base, row) + one * get(wide, rates, row) + other * get(wide, more, row),
                )
        else:
            for row in range(rows):
                put(wide, out, row, get(wide, out, row) + one * get(wide, rates, row) + other * get(wide, more, row))


_GAMMA, _MIX = 1 / (2 + math.sqrt(2)), 6 + math.sqrt(2)


class Rosenbrock(NamedTuple):
    """Shampine and Reichelt's linearly implicit pair of order 2, for small stiff networks."""

    @property
    def work_rows(self) -> int:
        return RATES + 6

    def attempt(
        self, wide: Any, system: System, scratch: Scratch, phase: Phase, times: Any, steps: Any, work: Any, matrix: Any
    ) -> None:
        rows, step = work.shape[1] // len(steps), get(wide, steps, 0)
        state, trial, error, rate = work[STATE], work[TRIAL], work[ERROR], work[RATES]
        drift, first, second, midway, last = (
            work[RATES + 1],
            work[RATES + 2],
            work[RATES + 3],
            work[RATES + 4],
            work[-1],
        )
        set_gains(wide, phase, times, 0.0, steps, scratch.gains)
        for row in range(rows):
            put(wide, trial, row, get(wide, state, row))
        for column in range(rows):  # the Jacobian, by differences
            at = get(wide, state, column)
            nudge = 1e-8 * max(max(at, 0 - at), 1 / max(get(wide, scratch.gains, 0), 1.0))
            put(wide, trial, column, at + nudge)
            derivative(wide, system, scratch, trial, last)
            put(wide, trial, column, at)
            for row in range(rows):
                slope = (get(wide, last, row) - get(wide, rate, row)) / nudge
                put(wide, matrix, row * rows + column, (1.0 if row == column else 0.0) - _GAMMA * step * slope)
        _factor(wide, matrix, rows)
        set_gains(wide, phase, times, 1e-4, steps, scratch.gains)
        derivative(wide, system, scratch, state, last)
        for row in range(rows):
            put(wide, drift, row, _GAMMA * 1e4 * (get(wide, last, row) - get(wide, rate, row)))
            put(wide, first, row, get(wide, rate, row) + get(wide, drift, row))
        _substitute(wide, matrix, rows, first)
        for row in range(rows):
            put(wide, trial, row, get(wide, state, row) + 0.5 * step * get(wide, first, row))
        set_gains(wide, phase, times, 0.5, steps, scratch.gains)
        derivative(wide, system, scratch, trial, midway)
        for row in range(rows):
            put(wide, second, row, get(wide, midway, row) - get(wide, first, row))
        _substitute(wide, matrix, rows, second)
        for row in range(rows):
            put(wide, second, row, get(wide, second, row) + get(wide, first, row))
            put(wide, trial, row, get(wide, state, row) + step * get(wide, second, row))
        set_gains(wide, phase, times, 1.0, steps, scratch.gains)
        derivative(wide, system, scratch, trial, last)
        for row in range(rows):
            lag = _MIX * (get(wide, second, row) - get(wide, midway, row)) + 2 * (
                get(wide, first, row) - get(wide, rate, row)
            )
            put(wide, error, row, get(wide, last, row) - lag + get(wide, drift, row))
        _substitute(wide, matrix, rows, error)
        for row in range(rows):
            put(
                wide,
                error,
                row,
                step * (get(wide, first, row) - 2 * get(wide, second, row) + get(wide, error, row)) / 6,
            )


@inlined
def _factor(wide: Any, matrix: np.ndarray, rows: int) -> None:
    """LU in place. Lanes cannot pivot apart; a poor pivot shows as a large error, and the step is tried shorter."""
    for pivot in range(rows):
        for row in range(pivot + 1, rows):
            share = get(wide, matrix, row * rows + pivot) / get(wide, matrix, pivot * rows + pivot)
            put(wide, matrix, row * rows + pivot, share)
            for column in range(pivot + 1, rows):
                place = row * rows + column
                put(wide, matrix, place, get(wide, matrix, place) - share * get(wide, matrix, pivot * rows + column))


@inlined
def _substitute(wide: Any, matrix: np.ndarray, rows: int, vector: np.ndarray) -> None:
    for row in range(rows):
        value = get(wide, vector, row)
        for column in range(row):
            value = value - get(wide, matrix, row * rows + column) * get(wide, vector, column)
        put(wide, vector, row, value)
    for row in range(rows - 1, -1, -1):
        value = get(wide, vector, row)
        for column in range(row + 1, rows):
            value = value - get(wide, matrix, row * rows + column) * get(wide, vector, column)
        put(wide, vector, row, value / get(wide, matrix, row * rows + row))


Stepper = RungeKutta | Rosenbrock


def attempt(
    stepper: Stepper, wide: Any, system: Any, scratch: Any, phase: Any, times: Any, steps: Any, work: Any, matrix: Any
) -> None:
    """`stepper.attempt`. For kernels only."""


@specialized(attempt)
def _attempt(
    self: Any, wide: Any, system: Any, scratch: Any, phase: Any, times: Any, steps: Any, work: Any, matrix: Any
) -> Any:
    return self.instance_class.attempt


class Method(NamedTuple):
    stepper: Stepper
    order: int
    is_adaptive: bool


def _explicit(order: int, *rows: list[float], embedded: list[float] | None = None) -> Method:
    table = np.array([row + [0] * (len(rows) - len(row)) for row in rows], float)
    errors = np.zeros(0) if embedded is None else np.append(table[-1], 0) - embedded
    return Method(RungeKutta(table, errors), order, embedded is not None)


METHODS = {
    "euler": _explicit(1, [1]),
    "heun": _explicit(2, [1], [1 / 2, 1 / 2]),
    "rk4": _explicit(4, [1 / 2], [0, 1 / 2], [0, 0, 1], [1 / 6, 1 / 3, 1 / 3, 1 / 6]),
    # Bogacki and Shampine's pair
    "rk23": _explicit(3, [1 / 2], [0, 3 / 4], [2 / 9, 1 / 3, 4 / 9], embedded=[7 / 24, 1 / 4, 1 / 3, 1 / 8]),
    # Dormand and Prince's pair
    "rk45": _explicit(
        5,
        [1 / 5],
        [3 / 40, 9 / 40],
        [44 / 45, -56 / 15, 32 / 9],
        [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
        [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
        [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
        embedded=[5179 / 57600, 0, 7571 / 16695, 393 / 640, -92097 / 339200, 187 / 2100, 1 / 40],
    ),
    "rosenbrock": Method(Rosenbrock(), 2, True),
}
