"""From a channel and its samples to a banded network, and from its outputs back to what they leave unexplained."""

import math
from typing import Any, NamedTuple

import numpy as np

from hwanneal.engine.band.network import LINE, Band, subtract_filtered
from hwanneal.engine.lanes import load_at
from hwanneal.engine.lanes.arithmetic import total_of
from hwanneal.support.compiling import inlined


class Channel(NamedTuple):
    """Samples are laid out like the band's cells, in `parts` rows that end at `stop`, and scaled like its levels.

    Attributes:
        filters: the parts of the matched filter, negated; and of the taps, reversed.
        powers: of each line's misses.
    """

    parts: int
    stop: int
    margins: tuple[int, int]
    scale: np.float32
    filters: np.ndarray
    samples: np.ndarray
    misses: np.ndarray
    powers: np.ndarray


@inlined
def load_channel(band: Band, channel: Channel, taps: np.ndarray) -> None:
    """A cell near the end of a block without its tail has seen only its first taps."""
    reach, weights = band.reach, band.weights
    weights[0] = 0
    for tap in range(reach + 1):
        real, imaginary = taps[tap].real, taps[tap].imag
        channel.filters[0, tap], channel.filters[1, tap] = -real, imaginary
        channel.filters[2, reach - tap], channel.filters[3, reach - tap] = real, imaginary
    for tap in range(reach + 1):
        real, imaginary, sums, others = taps[tap].real, taps[tap].imag, weights[0, 0, tap:], weights[0, 1, tap:]
        for place in range(reach + 1):
            sums[place] += real * channel.filters[2, place] + imaginary * channel.filters[3, place]
            others[place] += real * channel.filters[3, place] - imaginary * channel.filters[2, place]
        kind = channel.stop - 1 - tap - (band.stop - band.odd) + 1
        for part in range(2 if 1 <= kind <= band.odd else 0):
            for place in range(2 * reach + 1):
                weights[kind, part, place] = weights[0, part, place]


@inlined
def load_block(band: Band, channel: Channel, parts: np.ndarray) -> None:
    """The drives are the matched filter's outputs."""
    for part in range(channel.parts):
        for sample in range(channel.stop - band.first):
            channel.samples[np.uint64(part * band.stride + band.first + sample)] = (
                channel.scale * parts[np.uint64(channel.parts * sample + part)]
            )
    band.drives[:] = 0
    real, imaginary = channel.filters[0], channel.filters[1]
    subtract_filtered(
        real,
        imaginary,
        band.reach + 1,
        channel.parts,
        channel.samples,
        0,
        band.stride,
        band.first,
        band.stop,
        band.drives,
        band.drives,
    )


@inlined
def find_misses(band: Band, channel: Channel, outputs: np.ndarray) -> None:
    real, imaginary, misses = channel.filters[2], channel.filters[3], channel.misses
    subtract_filtered(
        real,
        imaginary,
        band.reach + 1,
        channel.parts,
        outputs,
        -band.reach,
        band.stride,
        band.first,
        channel.stop,
        channel.samples,
        misses,
    )
    for cell in range(channel.stop, channel.stop + LINE):
        misses[cell] = misses[band.stride + cell] = 0
    for at in range(band.first, channel.stop, LINE):
        upper, lower = load_at(misses, at), load_at(misses, band.stride + at)
        channel.powers[at // LINE] = total_of(upper * upper + lower * lower)


@inlined
def outliers(band: Band, channel: Channel, turns: np.ndarray) -> bool:
    """Give each line the turns until which it should be tried again: the more, the further its misses stand out from
    the block's noise. Say whether any stand out beyond doubt."""
    first, stop, powers = (
        (band.first + channel.margins[0]) // LINE,
        (channel.stop - channel.margins[1] - 1) // LINE + 1,
        channel.powers,
    )
    floor: Any = np.inf
    spread = math.sqrt(2 / (LINE * channel.parts))
    for _ in range(3):
        total = count = 0.0
        for line in range(first, max(stop - 1, first + 1)):
            total, count = (
                total + powers[line] * (powers[line] <= floor * (1 + 1.5 * spread)),
                count + (powers[line] <= floor * (1 + 1.5 * spread)),
            )
        floor = total / max(count, 1.0)
    floor, is_certain = floor * (1 + spread / 5) + 1e-4 * band.spacing**2, False
    turns[:] = 0
    for line in range(first, stop):
        wide = (powers[line] + powers[min(line + 1, stop - 1)] + powers[max(line - 1, first)]) / 3
        deviations = max(powers[line] / floor - 1, 1.6 * (wide / floor - 1)) / spread
        is_certain |= deviations > 8
        for cells in range(max(line - (band.reach + LINE - 1) // LINE, 0), line + 1 if deviations > 4 else 0):
            turns[cells] = max(turns[cells], int(min(2 * (deviations - 3.5), 1000.0)))
    return is_certain
