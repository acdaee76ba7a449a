"""Channels to measure error rates on, and the rates that theory gives."""

import re
from typing import Any, NamedTuple

import numpy as np

from hwanneal.mlse.blocks import MOST_TAPS, checked_taps
from hwanneal.mlse.modulations import Modulation, as_modulation
from hwanneal.support.checks import real_array, whole_number

NAMED = {
    "awgn": [1.0],
    "two-ray": [1.0, 0.5],
    "two-ray-late": [0.5, 1.0],
    "three-ray": [0.40825, 0.8165, -0.40825],
    "proakis-a": [0.04, -0.05, 0.07, -0.21, -0.5, 0.72, 0.36, 0.0, 0.21, 0.03, 0.07],
    "proakis-b": [0.407, 0.815, 0.407],
    "proakis-c": [0.227, 0.46, 0.688, 0.46, 0.227],
}
RANDOM = ("rayleigh", "gaussian", "fading")


class ChannelModel(NamedTuple):
    """Given taps, scaled to unit energy; or `length` random ones, drawn anew for each block.

    "rayleigh" taps are complex and "gaussian" ones real, both scaled to unit energy. "fading" ones have it on average.
    """

    name: str
    taps: np.ndarray | None
    length: int

    def draw(self, rng: np.random.Generator, blocks: int) -> np.ndarray:
        if self.taps is not None:
            return self.taps[None]
        real, imaginary = rng.normal(size=(2, blocks, self.length))
        taps = real if self.name.startswith("gaussian") else real + 1j * imaginary
        return taps / (
            (2 * self.length) ** 0.5 if self.name.startswith("fading") else np.linalg.norm(taps, axis=1, keepdims=True)
        )

    def bound(self, modulation: Modulation, ebn0: np.ndarray) -> np.ndarray:
        """The matched-filter bound: the rate if all of a symbol's energy were gathered, and it came alone."""
        if not self.name.startswith("fading"):
            return theory(modulation, ebn0)
        from scipy.stats import gamma

        energies = np.geomspace(1e-9, 30, 4000)
        weights = gamma.pdf(energies, self.length, scale=1 / self.length) * energies
        return theory(modulation, ebn0[:, None] + 10 * np.log10(energies)) @ weights / weights.sum()


def as_channel(channel: Any) -> ChannelModel:
    if not isinstance(channel, str):
        taps = checked_taps(channel)
        if taps.ndim != 1:
            raise ValueError(f"channel must be a name or one list of taps; got shape {taps.shape}")
        taps = taps / abs(taps).max()
        return ChannelModel(f"{len(taps)} given taps", taps / np.linalg.norm(taps), len(taps))
    name = re.sub(r"[\s_]+", "-", channel.strip().lower())
    if name in NAMED:
        return as_channel(NAMED[name])._replace(name=name)
    if found := re.fullmatch(rf"({'|'.join(RANDOM)})[-:](\d+)", name):
        return ChannelModel(
            f"{found[1]}:{found[2]}", None, whole_number("a channel's length", int(found[2]), 1, MOST_TAPS)
        )
    raise ValueError(
        f"channel must be taps, one of {', '.join(NAMED)}, or {', '.join(RANDOM)} with a length, as in "
        f"rayleigh:10; got {channel!r}"
    )


def theory(modulation: Any, ebn0: Any) -> np.ndarray:
    """The exact bit error rate of Gray labels under white noise alone, at an Eb/N0 in dB.

    >>> theory("bpsk", 0).round(5).item()
    0.07865
    """
    from scipy.special import ndtr

    chosen = as_modulation(modulation)
    levels, labels = chosen.levels, Modulation("one axis", chosen.levels, 1).labels.astype(int)
    half_gap = chosen.peak / (levels - 1) * np.sqrt(2 * chosen.bits * 10 ** (real_array("ebn0", ebn0) / 10))
    wrong = abs(labels[:, None] - labels).sum(axis=2)
    # Each threshold that the noise carries a level across adds or takes away one wrong bit; upward and downward alike.
    crossings = (
        (wrong[sent, past + 1] - wrong[sent, past], 2 * (past - sent) + 1)
        for sent in range(levels)
        for past in range(sent, levels - 1)
    )
    return np.asarray(2 * sum(change * ndtr(-gaps * half_gap) for change, gaps in crossings) / labels.size)
