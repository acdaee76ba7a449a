"""Received blocks in the one form that every detector takes."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hwanneal.mlse.modulations import Modulation, as_samples

MOST_TAPS, MOST_SAMPLES, _LOUDEST = 2000, 2_000_000_000, 1e12


@dataclass(frozen=True, eq=False)
class Blocks:
    """Each row holds `symbols` unknown points, with silence before and after. The channel has unit energy.

    Attributes:
        samples: float32 or complex64, as are the taps; all `symbols + memory` of them, or as few as `symbols`.
        taps: a row for each block, or one for all.
        noise: its variance in a sample, for each row of taps, if it is known.
        margins: so many symbols at the start and at the end feel unknown neighbors, and will be thrown away.
    """

    samples: np.ndarray
    taps: np.ndarray
    symbols: int
    modulation: Modulation
    noise: np.ndarray | None = None
    margins: tuple[int, int] = (0, 0)

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def memory(self) -> int:
        return self.taps.shape[1] - 1

    def rows(self, chosen: Any) -> "Blocks":
        def own(values: np.ndarray) -> np.ndarray:
            return values if len(values) == 1 else values[chosen]

        noise = None if self.noise is None else own(self.noise)
        return replace(self, samples=self.samples[chosen], taps=own(self.taps), noise=noise)

    def without_silent_taps(self) -> "Blocks":
        """Zeros at the channel's ends would only multiply a trellis."""
        first, last = np.flatnonzero(self.taps.any(axis=0))[[0, -1]]
        if (first, last) == (0, self.memory) or self.samples.shape[1] < self.symbols + first:
            return self
        samples = self.samples[:, first : self.symbols + last].copy()
        return replace(self, samples=samples, taps=self.taps[:, first : last + 1].copy())

    def spectrum(self, size: int) -> np.ndarray:
        """The channel's power at `size` frequencies, as the symbols feel it: real ones mix the two signs."""
        power = abs(np.fft.fft(self.taps, size)) ** 2
        return power if self.modulation.axes == 2 else (power + power[:, -np.arange(size)]) / 2

    @functools.cached_property
    def coarse_spectrum(self) -> np.ndarray:
        return self.spectrum(1 << (8 * self.memory + 8).bit_length() - 1)

    @functools.cached_property
    def flatness(self) -> np.ndarray:
        """The share of a channel's energy that decision feedback can use: 1 for one tap, 0.56 for many random ones."""
        return np.exp(np.log(self.coarse_spectrum + np.float32(1e-4)).mean(axis=1))

    def residual_power(self, indices: np.ndarray) -> np.ndarray:
        """For each row, in a sample."""
        misses = self.samples - convolved(self.modulation.points[indices], self.taps)[:, : self.samples.shape[1]]
        return (abs(misses[:, self.margins[0] : misses.shape[1] - self.margins[1]]) ** 2).mean(axis=1)


def convolved(symbols: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Along the last axis, with the whole tail; one row of either serves all rows of the other."""
    from scipy import fft

    length, is_real = symbols.shape[-1] + taps.shape[-1] - 1, not (np.iscomplexobj(symbols) or np.iscomplexobj(taps))
    size, (there, back) = fft.next_fast_len(length, is_real), (fft.rfft, fft.irfft) if is_real else (fft.fft, fft.ifft)
    return back(there(symbols, size) * there(taps, size), size)[..., :length]


def checked_taps(taps: Any) -> np.ndarray:
    array = np.atleast_1d(as_samples("taps", taps))
    if array.ndim > 2 or not 1 <= array.shape[-1] <= MOST_TAPS or not array.size:
        raise ValueError(
            f"taps must be a list of 1 to {MOST_TAPS} numbers, or a row of those for each block; got shape "
            f"{array.shape}"
        )
    if not array.any(axis=-1).all():
        raise ValueError("taps must not be all zero: such a channel passes nothing")
    array = array if array.dtype.kind != "c" or array.imag.any() else array.real
    return array.astype(np.result_type(array, float))


def prepared(
    received: np.ndarray,
    taps: np.ndarray,
    modulation: Modulation,
    preamble: Any,
    postamble: Any,
    tail: bool,
    noise: float | None,
) -> Blocks:
    """From rows of checked samples and taps. What the known symbols add to the samples is taken off."""
    memory = taps.shape[1] - 1
    before, after = (
        _known(name, part, len(received)) for name, part in (("preamble", preamble), ("postamble", postamble))
    )
    symbols = received.shape[1] - memory * tail - before.shape[1] - after.shape[1]
    if symbols < 1 or received.size > MOST_SAMPLES:
        needs = f"{memory + 1} taps" + " and the known symbols" * bool(before.size or after.size)
        raise ValueError(
            f"received must have more than {received.shape[1] - symbols} samples a block for {needs}, and at most "
            f"{MOST_SAMPLES:,} in all; got {received.shape[1]}, which is shorter than the channel allows"
            if symbols < 1
            else f"received may have {MOST_SAMPLES:,} samples; feed more to a Stream"
        )
    peaks = abs(taps).max(axis=1, keepdims=True)
    sizes = peaks * np.linalg.norm(taps / peaks, axis=1, keepdims=True)
    taps, is_complex = taps / sizes, taps.dtype.kind == "c" or modulation.axes == 2
    window = received[:, before.shape[1] : before.shape[1] + symbols + memory]
    kind = np.complex64 if is_complex else np.float32
    with np.errstate(over="ignore", invalid="ignore"):
        samples = np.multiply(
            window if is_complex else window.real, 1 / sizes, out=np.empty(window.shape, kind), casting="same_kind"
        )
    parts = samples.view(np.float32)
    if not -_LOUDEST < parts.min() <= parts.max() < _LOUDEST:
        raise ValueError(f"received is more than {_LOUDEST:g} times as large as the taps; give both in the same units")
    for known, start in ((before[:, -memory:], -min(memory, before.shape[1])), (after[:, :memory], symbols)):
        if known.size and memory:
            echo = convolved(known, taps)[:, max(-start, 0) : samples.shape[1] - start]
            samples[:, max(start, 0) : max(start, 0) + echo.shape[1]] -= echo if is_complex else echo.real
    is_halved = received.dtype.kind == "c" and not is_complex
    variances = None if noise is None else noise / (1 + is_halved) / sizes[:, 0] ** 2
    return Blocks(
        samples, taps.astype(np.complex64 if taps.dtype.kind == "c" else np.float32), symbols, modulation, variances
    )


def _known(name: str, symbols: Any, blocks: int) -> np.ndarray:
    array = np.atleast_2d(as_samples(name, [] if symbols is None else symbols))
    if array.ndim > 2 or len(array) not in (1, blocks):
        raise ValueError(
            f"{name} must be a list of symbols, or a row of those for each of {blocks} blocks; got shape {array.shape}"
        )
    return array
