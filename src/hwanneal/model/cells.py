"""The kinds of neuron that a network can have: their outputs, slopes and share of the energy, on NumPy arrays."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from hwanneal.model import neurons
from hwanneal.support.checks import one_of, real_array

_FAR = 1e6  # an input at which any neuron has saturated


class Neuron:
    """A bounded function `y = f(gain * x)`. Arrays have their cells on the last axis.

    Attributes:
        levels: the outputs at which it rests.
    """

    form: neurons.Form
    levels = np.array([-1.0, 1.0])
    is_rising = True

    def output(self, states: np.ndarray, gain: float) -> np.ndarray:
        values = np.multiply(states, gain, order="C", dtype=float)
        neurons.activate_all(self.form, values.reshape(-1), np.array([gain], float))
        return values

    def for_cells(self, cells: np.ndarray) -> "Neuron":
        """The neuron for arrays that hold only these cells."""
        return self

    def slope(self, states: np.ndarray, gain: float) -> np.ndarray:
        nudge = 1e-6 / (gain or 1.0)
        return (self.output(states + nudge, gain) - self.output(states - nudge, gain)) / (2 * nudge)

    def steepest(self, gain: float) -> Any:
        """The largest slope: one number, or one for each cell."""
        return gain

    def state(self, outputs: np.ndarray, gain: float) -> np.ndarray:
        """The inverse of `output`, by bisection."""
        low, high = np.full(outputs.shape, -_FAR / gain), np.full(outputs.shape, _FAR / gain)
        for _ in range(75):
            middle = (low + high) / 2
            found = self.output(middle, gain)
            is_above = (found > outputs) | (found >= self.levels[-1])
            low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
        return low

    def potential(self, outputs: np.ndarray, gain: float) -> np.ndarray:
        """The integral of the state over the output, from an output of zero."""
        raise NotImplementedError


class PiecewiseLinear(Neuron):
    form = neurons.LinearForm()

    def potential(self, outputs: np.ndarray, gain: float) -> np.ndarray:
        return outputs**2 / (2 * gain)


class Sigmoid(Neuron):
    form = neurons.SigmoidForm()

    def potential(self, outputs: np.ndarray, gain: float) -> np.ndarray:
        from scipy.special import xlog1py

        return (xlog1py(1 + outputs, outputs) + xlog1py(1 - outputs, -outputs)) / (2 * gain)


class Threshold(Neuron):
    """`low` below zero, and 1 from zero on, at any gain."""

    def __init__(self, low: float = -1.0) -> None:
        self.levels = np.array([low, 1.0])

    def output(self, states: np.ndarray, gain: float) -> np.ndarray:
        return np.where(states >= 0, 1.0, self.levels[0])

    def steepest(self, gain: float) -> Any:
        raise ValueError("threshold neurons have no gain to raise; use piecewise-linear or sigmoid neurons")

    def potential(self, outputs: np.ndarray, gain: float) -> np.ndarray:
        return np.zeros_like(outputs)


class MultiLevel(Neuron):
    """A staircase: `levels[0] + sum(rise[k] * logistic(gain * (x - thresholds[k])))`.

    Args:
        thresholds: rising; one list for all cells, or a row for each.
        levels: rising, one more than the thresholds; by default 0, 1, 2 and so on.
    """

    def __init__(self, thresholds: Any, levels: Any = None) -> None:
        self.thresholds = np.array(real_array("thresholds", thresholds), ndmin=2)
        steps = self.thresholds.shape[-1]
        if self.thresholds.ndim != 2 or not self.thresholds.size or (np.diff(self.thresholds) <= 0).any():
            raise ValueError(f"thresholds must rise, in one list or in a row for each cell; got {thresholds!r}")
        self.levels = np.arange(steps + 1.0) if levels is None else real_array("levels", levels).copy()
        if self.levels.shape != (steps + 1,) or (np.diff(self.levels) <= 0).any():
            raise ValueError(f"levels must be {steps + 1} rising numbers, one more than the thresholds; got {levels!r}")
        self.form = neurons.StaircaseForm(self.thresholds, self.levels)

    def for_cells(self, cells: np.ndarray) -> Neuron:
        return MultiLevel(self.thresholds[cells], self.levels) if len(self.thresholds) > 1 and len(cells) else self

    def steepest(self, gain: float) -> Any:
        shares = np.linspace(0, 1, 17)[:, None, None]
        places = self.thresholds.T + shares * np.diff(self.thresholds.T, axis=0, append=self.thresholds.T[-1:])
        return self.slope(places, gain).max(axis=(0, 1))

    def potential(self, outputs: np.ndarray, gain: float) -> np.ndarray:
        def integral(outputs: np.ndarray) -> np.ndarray:
            near = self.thresholds[:, 0] - 40 / gain, self.thresholds[:, -1] + 40 / gain
            states = np.clip(self.state(outputs, gain), *near)
            steps = np.logaddexp(0, gain * (states[..., None] - self.thresholds)) @ np.diff(self.levels)
            return states * (outputs - self.levels[0]) - steps / gain

        return integral(outputs) - integral(np.full(outputs.shape[-1], np.clip(0, self.levels[0], self.levels[-1])))


class Sampled(Neuron):
    """A neuron without a formula for its slope or its energy, which come from samples of it."""

    def __init__(self, form: neurons.Form) -> None:
        self.form = form
        self.inputs = np.sinh(np.linspace(-1, 1, 40_001) * math.asinh(_FAR))
        outputs = self.output(self.inputs, 1.0)
        usable = np.isfinite(outputs)  # a formula with exp may overflow far out
        self.inputs, self.outputs = self.inputs[usable], outputs[usable]
        if not usable[abs(np.arange(len(usable)) - len(usable) // 2) < 6000].all():
            raise ValueError("the neuron function must give a finite number for every input")
        self.levels = np.array([self.outputs.min(), self.outputs.max()])
        self.is_rising = bool((np.diff(self.outputs) > -1e-12).all())
        self._steepest = float(abs(np.diff(self.outputs) / np.diff(self.inputs)).max())

    def steepest(self, gain: float) -> Any:
        return gain * self._steepest

    def potential(self, outputs: np.ndarray, gain: float) -> np.ndarray:
        areas = np.cumsum(np.r_[0, np.diff(self.outputs) * (self.inputs[1:] + self.inputs[:-1]) / 2])
        return (np.interp(outputs, self.outputs, areas) - np.interp(0, self.outputs, areas)) / gain


class Measured(Sampled):
    """Straight lines between points (x, y), and level beyond their ends."""

    def __init__(self, points: Any) -> None:
        self.points = np.array(real_array("the neuron's curve", points))
        if self.points.shape[1:] != (2,) or len(self.points) < 2 or (np.diff(self.points[:, 0]) <= 0).any():
            raise ValueError("the neuron's curve must be two or more points (x, y), in order of x")
        inputs, spacing = np.linspace(self.points[0, 0], self.points[-1, 0], 4097, retstep=True)
        super().__init__(neurons.TableForm(float(inputs[0]), float(spacing), np.interp(inputs, *self.points.T)))


class Custom(Sampled):
    """A user's function of one number. It is compiled if Numba can do that, and otherwise called, far more slowly."""

    def __init__(self, function: Callable[[float], float]) -> None:
        with np.errstate(over="ignore"):
            real_array("the neuron function's result", [function(x) for x in (-2.0, 0.0, 0.5, 2.0)])
        try:
            self._callback = numba.cfunc("float64(float64)", error_model="numpy")(_compilable(function))
            address = self._callback.address
        except (numba.core.errors.NumbaError, numba.core.errors.UnsupportedBytecodeError, TypeError):
            self._callback = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(_guarded(function))
            address = ctypes.cast(self._callback, ctypes.c_void_p).value
        super().__init__(neurons.PointerForm(address))
        self.function = function

    def __reduce__(self) -> Any:
        return Custom, (self.function,)  # an address means nothing in another process


def _compilable(function: Callable[[float], float]) -> Callable[[float], float]:
    """A plain function that Numba can compile, also around a builtin or a ufunc."""
    inner = numba.njit(error_model="numpy")(function) if isinstance(function, type(_compilable)) else function
    return lambda x: inner(x)


def _guarded(function: Callable[[float], float]) -> Callable[[float], float]:
    def call(x: float) -> float:
        try:
            return float(function(x))
        except (ArithmeticError, ValueError):  # nothing can be raised through a kernel, but NaN gets reported
            return math.nan

    return call


SPINS, BITS = Threshold(), Threshold(low=0.0)
NAMED: dict[str, Neuron] = {"piecewise-linear": PiecewiseLinear(), "sigmoid": Sigmoid(), "threshold": SPINS}


def as_neuron(neuron: Any) -> Neuron:
    if isinstance(neuron, Neuron):
        return neuron
    return Custom(neuron) if callable(neuron) else NAMED[one_of("neuron", neuron, NAMED)]
