"""Constellations with unit mean energy, and their Gray labels."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from hwanneal.support.checks import one_of


@dataclass(frozen=True)
class Modulation:
    """`levels` evenly spaced values on each of one or two axes.

    A point's *index* is its level, from the lowest; with two axes, `levels` times the in-phase level plus the other.
    Its label is each level's Gray code, in-phase first, so that 0 stands at the negative end.
    """

    name: str
    levels: int
    axes: int

    @property
    def bits(self) -> int:
        return self.axes * (self.levels.bit_length() - 1)

    @property
    def peak(self) -> float:
        """The highest level."""
        return (3 * (self.levels - 1) / (self.levels + 1) / self.axes) ** 0.5

    @functools.cached_property
    def points(self) -> np.ndarray:
        axis = np.linspace(-self.peak, self.peak, self.levels)
        return axis if self.axes == 1 else (axis[:, None] + 1j * axis).ravel()

    @functools.cached_property
    def labels(self) -> np.ndarray:
        """As [index, bit]."""
        gray = np.arange(self.levels) ^ np.arange(self.levels) >> 1
        codes = gray if self.axes == 1 else (gray[:, None] * self.levels + gray).ravel()
        return (codes[:, None] >> np.arange(self.bits)[::-1] & 1).astype(np.uint8)

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """Each value's nearest point, as an index."""
        parts = (values.real, values.imag)[: self.axes]
        levels = [np.rint((part / self.peak + 1) * ((self.levels - 1) / 2)).clip(0, self.levels - 1) for part in parts]
        return (levels[0] if self.axes == 1 else levels[0] * self.levels + levels[1]).astype(np.uint8)


MODULATIONS = {
    each.name: each
    for each in (
        Modulation("bpsk", 2, 1),
        Modulation("pam4", 4, 1),
        Modulation("qpsk", 2, 2),
        Modulation("16qam", 4, 2),
        Modulation("64qam", 8, 2),
    )
}
_ALIASES = {"pam2": "bpsk", "4pam": "pam4", "4qam": "qpsk", "qam4": "qpsk", "qam16": "16qam", "qam64": "64qam"}


def as_modulation(name: Any) -> Modulation:
    if isinstance(name, Modulation):
        return name
    key = "".join(filter(str.isalnum, name.lower())) if isinstance(name, str) else name
    return MODULATIONS[one_of("modulation", _ALIASES.get(key, key) if isinstance(key, str) else key, MODULATIONS)]


def as_samples(name: str, values: Any) -> np.ndarray:
    """A real or complex array of finite numbers, which may be the caller's own."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must have rows of one length") from None
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{name} must hold real or complex numbers; got {array.dtype}")
    array = (
        array
        if array.dtype.char in "fdFD" and array.dtype.isnative
        else array.astype(complex if array.dtype.kind == "c" else float)
    )
    with np.errstate(over="ignore", invalid="ignore"):
        if not np.isfinite(array.sum()) and not (is_finite := np.isfinite(array)).all():
            place = ", ".join(map(str, np.argwhere(np.atleast_1d(~is_finite))[0]))
            raise ValueError(f"{name} must be finite, without NaN; {name}[{place}] is {array[~is_finite].flat[0]}")
    return array


def constellation(modulation: str) -> np.ndarray:
    """The points, in the order of their labels read as numbers.

    >>> (constellation("pam4") * 5**0.5).round().tolist()
    [-3.0, -1.0, 3.0, 1.0]
    """
    chosen = as_modulation(modulation)
    return chosen.points[np.lexsort(chosen.labels.T[::-1])]


def modulate(bits: Any, modulation: str) -> np.ndarray:
    """Points for the bits along the last axis, the most significant first."""
    count, array = as_modulation(modulation).bits, np.atleast_1d(as_samples("bits", bits))
    if array.shape[-1] % count or not np.isin(array, (0, 1)).all():
        raise ValueError(f"bits must be zeros and ones, {count} for each symbol; got {array.shape[-1]} values")
    groups = array.real.astype(np.int64).reshape(*array.shape[:-1], array.shape[-1] // count, count)
    return constellation(modulation)[groups @ (1 << np.arange(count)[::-1])]


def to_bits(symbols: Any, modulation: str) -> np.ndarray:
    """The labels of the nearest points, joined along the last axis."""
    chosen, array = as_modulation(modulation), np.atleast_1d(as_samples("symbols", symbols))
    return chosen.labels[chosen.nearest(array)].reshape(*array.shape[:-1], array.shape[-1] * chosen.bits)
