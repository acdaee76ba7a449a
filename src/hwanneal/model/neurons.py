"""Neuron functions, each written once. Kernels inline them, for scalars and for vector lanes alike."""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from hwanneal.support.compiling import inlined, kernel, specialized

ONE = np.float32(1)  # a Python float would widen float32 scalars
_SERIES = tuple(1 / math.factorial(order) for order in range(13, 0, -1))


@inlined
def piecewise_linear(x: Any) -> Any:
    """`x` between -1 and 1, and saturated outside."""
    return min(max(x, -ONE), ONE)


def sigmoid(x: Any) -> Any:
    """A smooth step from -1 to 1, with slope 1 at zero."""
    return math.tanh(x)


@specialized(sigmoid)
def _sigmoid(x: Any) -> Any:
    def tanh(x: Any) -> Any:
        # The C library's tanh keeps a loop scalar; this one is as exact, also near zero, and vectorizes.
        twice = 2 * min(max(x, -20.0), 20.0)
        exponent = np.rint(twice / math.log(2))
        rest, series = twice - exponent * math.log(2), 0.0
        for coefficient in _SERIES:
            series = (series + coefficient) * rest
        power = np.int64(np.int64(exponent) + 1023 << 52).view(np.float64)
        growth = power * series + (power - 1)
        return growth / (growth + 2)

    return tanh if x == types.float64 else sigmoid


@inlined
def threshold(x: Any) -> Any:
    """-1 or 1: either of the others at infinite gain."""
    return math.copysign(ONE, x)


# Each form below turns `values`, which hold gain times state as [cell, lane], into outputs in place.
class LinearForm(NamedTuple):
    def activate(self, values: np.ndarray, gains: np.ndarray) -> None:
        for place in range(len(values)):
            values[place] = piecewise_linear(values[place])


class SigmoidForm(NamedTuple):
    def activate(self, values: np.ndarray, gains: np.ndarray) -> None:
        for place in range(len(values)):
            values[place] = sigmoid(values[place])


class StaircaseForm(NamedTuple):
    """One logistic step for each threshold. `thresholds` has a row for each cell, or one for all."""

    thresholds: np.ndarray
    levels: np.ndarray

    def activate(self, values: np.ndarray, gains: np.ndarray) -> None:
        lanes = len(gains)
        for cell in range(len(values) // lanes):
            row = cell % len(self.thresholds)
            for lane in range(lanes):
                output = self.levels[0]
                for step in range(len(self.levels) - 1):
                    past = values[cell * lanes + lane] - gains[lane] * self.thresholds[row, step]
                    output += (self.levels[step + 1] - self.levels[step]) * (0.5 + 0.5 * sigmoid(0.5 * past))
                values[cell * lanes + lane] = output


class TableForm(NamedTuple):
    """Straight lines between `outputs`, which stand a `spacing` apart from the input `first` on."""

    first: float
    spacing: float
    outputs: np.ndarray

    def activate(self, values: np.ndarray, gains: np.ndarray) -> None:
        for place in range(len(values)):
            position = min(max((values[place] - self.first) / self.spacing, 0.0), len(self.outputs) - 1.0)
            low = min(max(int(position), 0), len(self.outputs) - 2)
            values[place] = self.outputs[low] + (position - low) * (self.outputs[low + 1] - self.outputs[low])


@intrinsic
def _call_at(_: Any, address: Any, x: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        function = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()])
        return builder.call(builder.inttoptr(operands[0], function.as_pointer()), [operands[1]])

    return types.float64(types.int64, types.float64), emit


class PointerForm(NamedTuple):
    """A user's function, called through its address so that one cached kernel serves them all."""

    address: int

    def activate(self, values: np.ndarray, gains: np.ndarray) -> None:
        for place in range(len(values)):
            values[place] = _call_at(self.address, values[place])


Form = LinearForm | SigmoidForm | StaircaseForm | TableForm | PointerForm


def activate(form: Form, values: np.ndarray, gains: np.ndarray) -> None:
    """`form.activate`, in the form that a kernel can call."""
    form.activate(values, gains)


@specialized(activate)
def _activate(self: Any, values: Any, gains: Any) -> Any:
    return self.instance_class.activate


@kernel
def activate_all(form: Form, values: np.ndarray, gains: np.ndarray) -> None:
    activate(form, values, gains)
