"""The Viterbi algorithm, with a line of states in each instruction."""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.engine.lanes import allocate, load_at, select, store_at
from hwanneal.engine.lanes.arithmetic import least_of
from hwanneal.engine.lanes.memory import load_repeated, store_bytes
from hwanneal.mlse.blocks import Blocks
from hwanneal.support.compiling import inlined, kernel

MOST_STATES, MOST_BRANCHES = 2**18, 2**24
_LINE, _KEPT, _STRETCH = 16, 2048, 2**28  # lanes; steps whose choices are kept; branches between looks at Ctrl-C
_NEVER = np.float32(1e30)


def branches(points: int, memory: int) -> int:
    return int(points ** (memory + 1))


class _Trellis(NamedTuple):
    """A state's digits are the last `depth` symbols, the newest lowest; a branch has one more.

    Known symbols of index 0 are thought before and after a block, so that it begins and ends in state 0.

    Attributes:
        sent: each branch's noiseless sample, with all real parts first.
        metrics: of the states, twice over.
        choices: for the last steps, the oldest symbol of each state's best branch.
    """

    points: np.ndarray
    bits: int
    depth: int
    states: int
    is_complex: bool
    sent: np.ndarray
    metrics: np.ndarray
    choices: np.ndarray


def viterbi(blocks: Blocks) -> np.ndarray:
    points, bits = blocks.modulation.points.astype(np.complex64), blocks.modulation.bits
    if len(points) ** blocks.memory > MOST_STATES or branches(len(points), blocks.memory) > MOST_BRANCHES:
        raise ValueError(
            f"this trellis has 2**{bits * blocks.memory} states and 2**{bits * (blocks.memory + 1)} branches, and the "
            'limits are 2**18 and 2**24; use method="network", whose cost grows only in step with the taps'
        )
    depth = max(blocks.memory, -(-4 // bits))
    states, steps = len(points) ** depth, blocks.symbols + depth
    sent, metrics = (
        allocate((size // _LINE,), np.float32).reshape(-1) for size in (2 * states * len(points), 2 * states)
    )
    choices = np.empty(min(steps, _KEPT) * states, np.uint8)
    trellis = _Trellis(points, bits, depth, states, blocks.samples.dtype.kind == "c", sent, metrics, choices)
    taps = np.pad(blocks.taps.astype(np.complex64), [(0, 0), (0, depth - blocks.memory)])
    indices, parts = np.empty((len(blocks), blocks.symbols), np.uint8), blocks.samples.view(np.float32)
    stretch = max(_STRETCH // (states * len(points)), 1)
    for start in range(0, len(blocks) * steps, stretch):
        _run(trellis, taps, parts, start, min(start + stretch, len(blocks) * steps), indices)
    return indices


@inlined
def _list_branches(trellis: _Trellis, taps: np.ndarray) -> None:
    sent, half, size = trellis.sent, len(trellis.sent) // 2, 1
    sent[0] = sent[half] = 0
    for tap in taps:
        for digit in range(len(trellis.points) - 1, -1, -1):
            added = tap * trellis.points[digit]
            for part in range(1 + trellis.is_complex):
                value, first = added.imag if part else added.real, part * half
                for place in range(size):
                    sent[np.uint64(first + digit * size + place)] = sent[np.uint64(first + place)] + value
        size *= len(trellis.points)


@inlined
def _survivors(metrics: np.ndarray, at: int, count: int) -> Any:
    if count == 2:
        return load_repeated(metrics, at, 2)
    return (
        load_repeated(metrics, at, 4)
        if count == 4
        else load_repeated(metrics, at, 8)
        if count == 8
        else load_repeated(metrics, at, 16)
    )


@inlined
def _step(trellis: _Trellis, count: int, is_complex: bool, step: int, real: Any, imaginary: Any, weight: Any) -> None:
    states, half = trellis.states, len(trellis.sent) // 2
    old, new, row = step % 2 * states, (1 - step % 2) * states, step % _KEPT * states
    for state in range(0, states, _LINE):
        best = choice = 0.0 * load_at(trellis.sent, 0)
        for digit in range(count):
            branch = digit * states + state
            miss = load_at(trellis.sent, branch) - real
            metric = _survivors(trellis.metrics, old + (branch >> trellis.bits), count) + weight * miss * miss
            if is_complex:
                miss = load_at(trellis.sent, half + branch) - imaginary
                metric = metric + weight * miss * miss
            if digit:
                best, choice = min(best, metric), select(metric < best, np.float32(digit), choice)
            else:
                best = metric
        store_at(trellis.metrics, new + state, best)
        store_bytes(trellis.choices, row + state, choice)


@inlined
def _level_off(trellis: _Trellis, first: int) -> None:
    """Take the least metric from all, so that float32 keeps their differences."""
    lowest = load_at(trellis.metrics, first)
    for at in range(first, first + trellis.states, _LINE):
        lowest = min(lowest, load_at(trellis.metrics, at))
    least = least_of(lowest)
    for at in range(first, first + trellis.states, _LINE):
        store_at(trellis.metrics, at, load_at(trellis.metrics, at) - least)


@inlined
def _trace_back(trellis: _Trellis, state: Any, last: int, first: int, indices: np.ndarray) -> None:
    mask, top = len(trellis.points) - 1, trellis.bits * (trellis.depth - 1)
    for step in range(last, first - 1, -1):
        if step < len(indices):
            indices[np.uint64(step)] = state & mask
        state = (
            state >> trellis.bits | np.int64(trellis.choices[np.uint64(step % _KEPT * trellis.states + state)]) << top
        )


@inlined
def _run_block(
    trellis: _Trellis, taps: np.ndarray, parts: np.ndarray, start: int, stop: int, indices: np.ndarray
) -> None:
    count, width, symbols = len(trellis.points), 1 + trellis.is_complex, len(indices)
    for step in range(start, stop):
        is_seen = step * width < len(parts)
        real = parts[step * width] if is_seen else np.float32(0)
        imaginary = parts[step * width + width - 1] if is_seen else np.float32(0)
        if step < trellis.depth or step >= symbols:
            for tap in range(len(taps)):
                known = taps[tap] * trellis.points[0] * np.float32(not 0 <= step - tap < symbols)
                real, imaginary = real + known.real, imaginary + known.imag
        if is_seen and count == 2 and not trellis.is_complex:  # constants let the compiler unroll the usual cases
            _step(trellis, 2, False, step, real, imaginary, np.float32(1))
        elif is_seen and count == 2:
            _step(trellis, 2, True, step, real, imaginary, np.float32(1))
        elif is_seen and count == 4 and trellis.is_complex:
            _step(trellis, 4, True, step, real, imaginary, np.float32(1))
        else:
            _step(trellis, count, trellis.is_complex, step, real, imaginary, np.float32(is_seen))
        newest = (1 - step % 2) * trellis.states
        if step % 16 == 15:
            _level_off(trellis, newest)
        if step == symbols + trellis.depth - 1:
            _trace_back(trellis, 0, step, max((step // (_KEPT // 2) - 1) * (_KEPT // 2), 0), indices)
        elif step % (_KEPT // 2) == _KEPT // 2 - 1 and step >= _KEPT - 1:
            best = 0
            while trellis.metrics[newest + best] > 0:
                best += 1
            _trace_back(trellis, best, step, step + 1 - _KEPT, indices)


@kernel
def _run(trellis: _Trellis, taps: np.ndarray, parts: np.ndarray, start: int, stop: int, indices: np.ndarray) -> None:
    """Steps are counted through all blocks."""
    steps = indices.shape[1] + trellis.depth
    for block in range(start // steps, (stop - 1) // steps + 1):
        if block * steps >= start:
            if block < len(taps):
                _list_branches(trellis, taps[block])
            for state in range(trellis.states):
                trellis.metrics[state] = _NEVER if state else 0
        first, last = max(start - block * steps, 0), min(stop - block * steps, steps)
        _run_block(trellis, taps[block % len(taps)], parts[block], first, last, indices[block])
