"""Checks for users' arguments. Each error names the value and what is allowed."""

import math
import secrets
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

LARGEST_MAGNITUDE = 1e150  # squares and long sums of such numbers still fit in float64


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    if type(value) is int and least <= value <= most:
        return value
    allowed = f"{least} or more" if most == math.inf else f"from {least} to {most:,}"
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, {allowed}; got {value!r}")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} must be {allowed}; got {value}")
    return int(value)


def finite_number(name: str, value: Any) -> float:
    if type(value) not in (float, int) and (isinstance(value, bool) or not isinstance(value, Real)):
        raise TypeError(f"{name} must be a number; got {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite; got {value}")
    return float(value)


def positive_number(name: str, value: Any) -> float:
    if finite_number(name, value) <= 0:
        raise ValueError(f"{name} must be above 0; got {value}")
    return float(value)


def duration_or_none(duration: Any) -> float | None:
    if duration is not None and finite_number("duration", duration) < 0:
        raise ValueError(f"duration must be 0 or more; got {duration:g}")
    return None if duration is None else float(duration)


def seed_or_new(seed: Any) -> int:
    return secrets.randbits(31) if seed is None else whole_number("seed", seed, 0, 2**63 - 1)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}")
    return value


def first_unusable(values: np.ndarray) -> int | None:
    """The flat index of the first value that is NaN, infinite or too large, if there is one."""
    if values.size < 256 and np.vdot(values, values) <= LARGEST_MAGNITUDE:  # one call in place of two
        return None
    if values.size == 0 or (values.min() >= -LARGEST_MAGNITUDE and values.max() <= LARGEST_MAGNITUDE):
        return None
    return int(np.argmin(np.abs(values) <= LARGEST_MAGNITUDE))


def real_array(name: str, values: Any) -> np.ndarray:
    """`values` as a contiguous float64 array of usable numbers."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its items are {array.dtype}")
        array = np.asarray(array, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers ({error})") from None
    if (bad := first_unusable(array)) is not None:
        raise ValueError(f"{name} must be finite and at most {LARGEST_MAGNITUDE:g} in size; got {array.flat[bad]}")
    return array
