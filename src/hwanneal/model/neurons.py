"""Neuron functions, each written once. Kernels inline them, for scalars and for vector lanes alike."""

import math
from typing import Any

import numpy as np

from hwanneal.support.compiling import inlined

ONE = np.float32(1)  # a Python float would widen float32 scalars


@inlined
def piecewise_linear(x: Any) -> Any:
    """`x` between -1 and 1, and saturated outside."""
    return min(max(x, -ONE), ONE)


@inlined
def sigmoid(x: Any) -> Any:
    """A smooth step from -1 to 1, with slope 1 at zero."""
    return math.tanh(x)


@inlined
def threshold(x: Any) -> Any:
    """-1 or 1: either of the others at infinite gain."""
    return math.copysign(ONE, x)
