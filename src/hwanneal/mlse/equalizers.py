"""Two baselines: the linear MMSE equalizer, and the M-algorithm behind a minimum-phase prefilter."""

from typing import NamedTuple

import numpy as np

from hwanneal.engine.lanes import load_at, store_at
from hwanneal.mlse.blocks import Blocks
from hwanneal.support.compiling import inlined, kernel

_LINE, _USUAL_NOISE, _LEAST_NOISE = 16, 0.01, 1e-4


def _matched(blocks: Blocks) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The spectra of the matched filter's output and of the channel, and the noise beside it."""
    from scipy import fft

    size = fft.next_fast_len(blocks.symbols + 12 * blocks.memory + 128)
    matched = fft.fft(blocks.samples, size) * fft.fft(blocks.taps, size).conj()
    noise = np.array([_USUAL_NOISE]) if blocks.noise is None else blocks.noise
    if blocks.modulation.axes == 1 and blocks.samples.dtype.kind == "c":
        matched, noise = (matched + matched[:, -np.arange(size)].conj()) / 2, noise / 2
    return matched, blocks.spectrum(size), np.maximum(noise, _LEAST_NOISE)[:, None].astype(np.float32)


def mmse(blocks: Blocks) -> np.ndarray:
    from scipy import fft

    matched, power, noise = _matched(blocks)
    bias = (power / (power + noise)).mean(axis=1, keepdims=True)
    return blocks.modulation.nearest(fft.ifft(matched / ((power + noise) * bias))[:, : blocks.symbols])


class _Paths(NamedTuple):
    """Arrays with two halves hold the paths before and after a step.

    Attributes:
        pending: as [half, path, part, delay], what each path's symbols will add to the coming samples.
        keys: a hash of the symbols in the channel's memory; of two paths with one key, only the better can win.
        parents: with `symbols`, each step's paths, as [step, path].
    """

    axis: np.ndarray
    axes: int
    key_factors: np.ndarray
    pending: np.ndarray
    metrics: np.ndarray
    keys: np.ndarray
    parents: np.ndarray
    symbols: np.ndarray


def _key_factors(memory: int) -> np.ndarray:
    """Any `memory` of them in turn hold 64 twos, so a key forgets a symbol when the channel does."""
    twos = np.diff(64 * np.arange(memory + 1) // memory).tolist()
    return np.array([(0x9E3779B97F4A7C15 << count) % 2**64 for count in twos], np.uint64)


def m_algorithm(blocks: Blocks, paths: int) -> np.ndarray:
    """The channel's power plus the noise is split into a causal factor, whose energy comes as early as it can."""
    from scipy import fft

    (matched, power, noise), modulation, memory = _matched(blocks), blocks.modulation, blocks.memory
    cepstrum, size = fft.ifft(np.log(power + noise)), power.shape[1]
    cepstrum[:, 0] /= 2
    cepstrum[:, (size + 1) // 2 :] = 0
    factor = np.exp(fft.fft(cepstrum))
    samples = fft.ifft(matched / factor.conj())[:, : blocks.symbols + memory].astype(np.complex64)
    width, taps = -(-(memory + 1) // _LINE) * _LINE + _LINE, fft.ifft(factor)[:, : memory + 1]
    parts = np.zeros((len(taps), 2, width), np.float32)
    parts[:, 0, : memory + 1], parts[:, 1, : memory + 1] = taps.real, taps.imag
    room = _Paths(
        np.linspace(-modulation.peak, modulation.peak, modulation.levels, dtype=np.float32),
        modulation.axes,
        _key_factors(max(memory, 1)),
        np.zeros((2, paths, 2, width), np.float32),
        np.zeros((2, paths)),
        np.zeros((2, paths), np.uint64),
        np.zeros((blocks.symbols, paths), np.uint16),
        np.zeros((blocks.symbols, paths), np.uint8),
    )
    indices = np.empty((len(blocks), blocks.symbols), np.uint8)
    _run(room, parts, np.ascontiguousarray(noise[:, 0]), samples, indices)
    return indices


@inlined
def _offer(paths: _Paths, step: int, count: int, metric: float, key: np.uint64, parent: int, symbol: int) -> int:
    """Put a path in its place among the new ones, and give their number."""
    metrics, keys, parents, symbols = (
        paths.metrics[1 - step % 2],
        paths.keys[1 - step % 2],
        paths.parents[step],
        paths.symbols[step],
    )
    place = min(count, len(metrics) - 1)
    for twin in range(count):
        if keys[twin] == key:
            if metrics[twin] <= metric:
                return count
            place, count = twin, count - 1
            break
    while place and metrics[place - 1] > metric:
        metrics[place], keys[place], parents[place], symbols[place] = (
            metrics[place - 1],
            keys[place - 1],
            parents[place - 1],
            symbols[place - 1],
        )
        place -= 1
    metrics[place], keys[place], parents[place], symbols[place] = metric, key, parent, symbol
    return min(count + 1, len(metrics))


@inlined
def _extend(paths: _Paths, step: int, alive: int, lead: np.float32, noise: np.float32, sample: np.complex64) -> int:
    """By each path's two nearest levels on each axis."""
    axis, old, count, most = paths.axis, step % 2, 0, paths.metrics.shape[1]
    levels, reach = len(axis), 1 / (lead * (axis[1] - axis[0]))
    key_factor = paths.key_factors[step % len(paths.key_factors)]
    for parent in range(alive):
        real, imaginary = sample.real - paths.pending[old, parent, 0, 0], sample.imag - paths.pending[old, parent, 1, 0]
        low, other_low = (
            int(min(max(real * reach + (levels - 1) / 2, 0), levels - 2)),
            int(min(max(imaginary * reach + (levels - 1) / 2, 0), levels - 2)),
        )
        for level in range(low, low + 2):
            partial = (
                paths.metrics[old, parent]
                + (real - lead * axis[level]) ** 2
                + noise * (axis[0] ** 2 - axis[level] ** 2)
            )
            for other in range(other_low, other_low + paths.axes):
                metric, symbol = partial, level
                if paths.axes == 2:
                    metric += (imaginary - lead * axis[other]) ** 2 + noise * (axis[0] ** 2 - axis[other] ** 2)
                    symbol = level * levels + other
                if count < most or metric < paths.metrics[1 - old, most - 1]:
                    key = paths.keys[old, parent] * key_factor + np.uint64(symbol)
                    count = _offer(paths, step, count, metric, key, parent, symbol)
    return count


@kernel
def _run(paths: _Paths, taps: np.ndarray, noise: np.ndarray, samples: np.ndarray, indices: np.ndarray) -> None:
    levels, (_, most, _, width), steps = len(paths.axis), paths.pending.shape, indices.shape[1]
    for block in range(len(samples)):
        own, alive = taps[block % len(taps)], 1
        paths.pending[0, 0], paths.metrics[0, 0], paths.keys[0, 0] = 0, 0, 0
        for step in range(steps):
            alive = _extend(paths, step, alive, own[0, 0], noise[block % len(noise)], samples[block, step])
            for path in range(alive):
                symbol = paths.symbols[step, path]
                real, imaginary = (
                    (paths.axis[symbol // levels], paths.axis[symbol % levels])
                    if paths.axes == 2
                    else (paths.axis[symbol], np.float32(0))
                )
                source, to = (
                    (step % 2 * most + paths.parents[step, path]) * 2 * width + 1,
                    ((1 - step % 2) * most + path) * 2 * width,
                )
                for at in range(0, width - _LINE, _LINE):
                    straight, across = load_at(own, at + 1), load_at(own, width + at + 1)
                    store_at(
                        paths.pending,
                        to + at,
                        load_at(paths.pending, source + at) + real * straight - imaginary * across,
                    )
                    store_at(
                        paths.pending,
                        to + width + at,
                        load_at(paths.pending, source + width + at) + real * across + imaginary * straight,
                    )
        best, least = 0, np.inf
        for path in range(alive):
            metric, pending = paths.metrics[steps % 2, path], paths.pending[steps % 2, path]
            for delay in range(samples.shape[1] - steps):
                sample = samples[block, steps + delay]
                metric += (sample.real - pending[0, delay]) ** 2 + (sample.imag - pending[1, delay]) ** 2
            best, least = (path, metric) if metric < least else (best, least)
        for step in range(steps - 1, -1, -1):
            indices[block, step], best = paths.symbols[step, best], paths.parents[step, best]
