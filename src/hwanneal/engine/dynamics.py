"""How one cell moves in one step of a search. Each rule is written once, and every kernel inlines it.

A rule's `advance` takes the sweep's setting, the cell's state, speed and input, and a number drawn uniformly from
-1 to 1. It returns the new state, speed and output. Rules are empty named tuples because Numba specializes on their
class and still caches the result.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hwanneal.engine.lanes import length, select, shrink
from hwanneal.model.neurons import ONE, piecewise_linear, sigmoid, threshold
from hwanneal.support.compiling import inlined, specialized

ZERO, HALF, TINY = np.float32(0), np.float32(0.5), np.float32(1e-15)


class Setting(NamedTuple):
    """The knobs of one sweep. Fixed-point lanes need `step`, `slope` and `step * leak` below 4.

    Attributes:
        leak: one over the gain; for the statistical rules, the temperature.
        noise: the largest random kick, at most 1.
        step: the time step.
        inertia: the share of its speed that a cell keeps, at most 1.
        slope: the output's slope at a state of zero.
    """

    leak: Any
    noise: Any = 0.0
    step: Any = 1.0
    inertia: Any = 0.0
    slope: Any = 1.0


class Stretch(NamedTuple):
    """The sweeps `range(first, stop, stride)` of a run, which moves `pace` rows of `knots` a sweep."""

    knots: np.ndarray  # settings as float32 rows, at least two
    pace: float
    first: int
    stop: int
    stride: int


@inlined
def setting_at(stretch: Stretch, sweep: int) -> Setting:
    position = sweep * stretch.pace
    row = min(int(position), len(stretch.knots) - 2)
    share = np.float32(position - row)
    return Setting(
        _between(stretch.knots, row, share, 0),
        _between(stretch.knots, row, share, 1),
        _between(stretch.knots, row, share, 2),
        _between(stretch.knots, row, share, 3),
        _between(stretch.knots, row, share, 4),
    )


@inlined
def _between(knots: np.ndarray, row: int, share: np.float32, column: int) -> np.float32:
    return (ONE - share) * knots[row, column] + share * knots[row + 1, column]


class Analog(NamedTuple):
    """An Euler step of the annealed cell, whose state stops dead at -1 and 1.

    With no inertia and a slope of 1 it is plain hardware annealing.
    """

    def advance(self, now: Setting, state: Any, speed: Any, field: Any, uniform: Any) -> tuple[Any, Any, Any]:
        # The field arrives last, so all that does not need it is added first.
        drift = shrink(speed, now.inertia) + shrink(uniform, now.noise) - (now.step * now.leak) * state
        speed = drift + now.step * field
        moved = state + speed
        state = piecewise_linear(moved)
        return state, select(state == moved, speed, ZERO), piecewise_linear(now.slope * moved)


class Metropolis(NamedTuple):
    """Simulated annealing: flip with probability exp(-rise / temperature)."""

    def advance(self, now: Setting, state: Any, speed: Any, field: Any, uniform: Any) -> tuple[Any, Any, Any]:
        state = threshold(field + state * (HALF * now.leak) * math.log(HALF + HALF * uniform))
        return state, speed, state


class Boltzmann(NamedTuple):
    """The Boltzmann machine: +1 with probability (1 + tanh(field / temperature)) / 2."""

    def advance(self, now: Setting, state: Any, speed: Any, field: Any, uniform: Any) -> tuple[Any, Any, Any]:
        state = threshold(field + (HALF * now.leak) * math.log((ONE + uniform) / (ONE - uniform)))
        return state, speed, state


class MeanField(NamedTuple):
    """Mean-field annealing: the Boltzmann machine's mean. A trace of noise breaks the symmetry of the zero state."""

    def advance(self, now: Setting, state: Any, speed: Any, field: Any, uniform: Any) -> tuple[Any, Any, Any]:
        state = sigmoid(field * (ONE / now.leak) + now.noise * uniform)
        return state, speed, state


class Rotor(NamedTuple):
    """Not a search: the lanes together are one unit vector that turns to its input, whose length it keeps as speed."""

    def advance(self, now: Setting, state: Any, speed: Any, field: Any, uniform: Any) -> tuple[Any, Any, Any]:
        strength = length(field)
        state = field / max(strength, TINY)
        return state, strength, state


Rule = Analog | Metropolis | Boltzmann | MeanField | Rotor


def advance(rule: Rule, now: Setting, state: Any, speed: Any, field: Any, uniform: Any) -> tuple[Any, Any, Any]:
    """`rule.advance`, in the form that a kernel can call."""
    return rule.advance(now, state, speed, field, uniform)


@specialized(advance)
def _advance(self: Any, now: Any, state: Any, speed: Any, field: Any, uniform: Any) -> Any:
    return self.instance_class.advance
