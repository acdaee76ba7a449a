"""Cutting a detector's work into pieces that are cheaper, or that threads can share."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hwanneal.mlse.blocks import Blocks
from hwanneal.mlse.modulations import Modulation
from hwanneal.support.work import in_order

_SHARE = 65_536  # symbols for one call of a kernel

Detect = Callable[[Blocks], np.ndarray]


def is_separable(blocks: Blocks) -> bool:
    """A real channel keeps the two axes apart, and each alone has the square root of the states."""
    return blocks.modulation.axes == 2 and blocks.taps.dtype.kind != "c"


def by_axis(detect: Detect, blocks: Blocks) -> np.ndarray:
    if not is_separable(blocks):
        return detect(blocks)
    levels, doubled = blocks.modulation.levels, blocks.rows(np.tile(np.arange(len(blocks)), 2))
    samples = np.concatenate([blocks.samples.real, blocks.samples.imag]) * np.float32(2**0.5)
    indices = detect(replace(doubled, samples=samples, modulation=Modulation("one axis", levels, 1)))
    return indices[: len(blocks)] * np.uint8(levels) + indices[len(blocks) :]


def overlap_for(memory: int) -> int:
    """A decision does not feel an unknown neighbor from so many symbols away."""
    return 128 + 8 * memory


def by_segment(detect: Detect, blocks: Blocks) -> np.ndarray:
    """Long blocks in overlapping segments that fit the cache: the software form of cascaded modules."""
    margin, memory, total = overlap_for(blocks.memory), blocks.memory, blocks.symbols
    length, kept = 24 * margin, 22 * margin
    if total <= 2 * length:
        return detect(blocks)
    count = (total - 2 * margin) // kept
    inner = sliding_window_view(blocks.samples, length + memory, axis=1)[:, : (count - 1) * kept : kept]
    segments = blocks.rows(np.arange(len(blocks)).repeat(count - 1)) if len(blocks.taps) > 1 else blocks
    found = detect(
        replace(
            segments,
            samples=np.ascontiguousarray(inner).reshape(-1, length + memory),
            symbols=length,
            margins=(margin, margin),
        )
    )
    found, start = found.reshape(len(blocks), count - 1, length), (count - 1) * kept
    head = detect(
        replace(blocks, samples=blocks.samples[:, : 3 * margin].copy(), symbols=3 * margin, margins=(0, 2 * margin))
    )[:, :margin]
    rest = detect(
        replace(blocks, samples=blocks.samples[:, start:].copy(), symbols=total - start, margins=(margin, 0))
    )[:, margin:]
    return np.hstack([head, found[..., margin:-margin].reshape(len(blocks), -1), rest])


def by_thread(detect: Detect, threads: int, blocks: Blocks) -> np.ndarray:
    size = max(_SHARE // blocks.symbols // (1 + blocks.memory // 16), 1)
    if len(blocks) <= size:
        return detect(blocks)
    shares = (blocks.rows(slice(start, start + size)) for start in range(0, len(blocks), size))
    return np.vstack(list(in_order(detect, shares, threads)))
