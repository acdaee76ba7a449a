"""What a search does to a stretch of a banded network: anneal it, polish it, and merge two answers."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from hwanneal.engine.band.network import LINE, Band, find_fields, kind_of
from hwanneal.engine.dynamics import Analog, Setting, advance
from hwanneal.engine.lanes import load, load_at, select, store, store_at
from hwanneal.engine.lanes.arithmetic import least_of, nearest
from hwanneal.engine.lanes.memory import mask_to_bits
from hwanneal.engine.lanes.noise import draw
from hwanneal.support.compiling import inlined

_NEAR = 32  # cells on each side, among which a chain goes on
_FAR, _TIE = np.float32(1e9), np.float32(1e-5)


class Ramp(NamedTuple):
    """Over `steps`, the self-feedback rises from 0 to `feedback`, and the noise falls to 0."""

    steps: int
    step: float
    inertia: float
    feedback: float
    noise: float


class Answer(NamedTuple):
    outputs: np.ndarray
    fields: np.ndarray


@inlined
def _between_levels(band: Band, state: Any) -> Any:
    """The nearest point that is halfway between two levels."""
    inner = 1 - band.spacing / 2
    return band.spacing * nearest(min(max(state, -inner), inner) * (1 / band.spacing))


@inlined
def anneal(
    band: Band, ramp: Ramp, trial: Answer, speeds: np.ndarray, generators: np.ndarray, start: int, stop: int
) -> None:
    """From zero to a level, while the cells outside the stretch keep their outputs."""
    states, noise = trial.outputs, load(generators, 0)
    for row in range(band.rows):
        for at in range(row * band.stride + start, row * band.stride + stop, LINE):
            store_at(states, at, 0.0 * load_at(band.live, start))
            store_at(speeds, at, 0.0 * load_at(band.live, start))
    for step in range(ramp.steps):
        share = step / (ramp.steps - 1)
        now = Setting(0.0, ramp.noise * band.spacing * (1 - share), ramp.step, ramp.inertia, 1.0)
        find_fields(band, states, start, stop, trial.fields)
        for row in range(band.rows):
            for at in range(row * band.stride + start, row * band.stride + stop, LINE):
                state = load_at(states, at)
                noise, uniform = draw(noise, state)
                field = load_at(trial.fields, at) + ramp.feedback * share * (state - _between_levels(band, state))
                state, speed, _ = advance(Analog(), now, state, load_at(speeds, at), field, uniform)
                if step == ramp.steps - 1:
                    middle = _between_levels(band, state)
                    state = middle + math.copysign(band.spacing / 2, state - middle)
                store_at(states, at, state * load_at(band.live, at - row * band.stride))
                store_at(speeds, at, speed)
    store(generators, 0, noise)
    find_fields(band, states, start, stop, trial.fields)


class Chains(NamedTuple):
    """`prices` are what a cell's move costs in a field of zero; they are huge where a cell may not move.

    A chain may begin at a move that costs less than `entry`, and ends once it has cost `ceiling`.
    """

    prices: np.ndarray
    rises: np.ndarray
    cells: np.ndarray
    steps: np.ndarray
    entry: float
    ceiling: float


@inlined
def _rises(band: Band, chains: Chains, answer: Answer, at: int) -> Any:
    """Of each cell's better move, by one level."""
    outputs, fields, top = load_at(answer.outputs, at), load_at(answer.fields, at), 1 - band.spacing / 2
    gains = select(outputs > top, 0.0 - fields, select(outputs < -top, fields, max(fields, 0.0 - fields)))
    return load_at(chains.prices, at) - band.spacing * gains


@inlined
def _shift(band: Band, answer: Answer, cell: int, step: Any) -> None:
    row = cell >= band.stride
    column = cell - row * band.stride
    real, imaginary = band.weights[kind_of(band, column), 0], band.weights[kind_of(band, column), 1]
    own, other, across = cell - band.reach, (1 - row) * band.stride + column - band.reach, step * (1 - 2 * row)
    answer.outputs[cell] += step
    for tap in range(0, 2 * band.reach + 1, LINE):
        store_at(answer.fields, own + tap, load_at(answer.fields, own + tap) - step * load_at(real, tap))
        if band.rows == 2:
            store_at(answer.fields, other + tap, load_at(answer.fields, other + tap) + across * load_at(imaginary, tap))


@inlined
def _cheapest(band: Band, chains: Chains, answer: Answer, first: int, stop: int) -> tuple[int, Any]:
    lowest = 0.0 * load_at(band.live, first) + _FAR
    for row in range(band.rows):
        for at in range(row * band.stride + first, row * band.stride + stop, LINE):
            rises = _rises(band, chains, answer, at)
            store_at(chains.rises, at, rises)
            lowest = min(lowest, rises)
    rise = least_of(lowest)
    for row in range(band.rows):
        for at in range(row * band.stride + first, row * band.stride + stop, LINE):
            found = mask_to_bits(load_at(chains.rises, at) == rise)
            if found:
                return at + trailing_zeros(found), rise
    return 0, _FAR


@inlined
def _chain(band: Band, chains: Chains, answer: Answer, cell: int, rise: Any) -> int:
    """Move cell after cell, each the cheapest near the others, and keep the moves up to the lowest energy."""
    total, lowest, kept, length = 0.0, -_TIE * band.spacing, 0, 0
    first = last = cell % band.stride
    while length < len(chains.cells) and total + rise < lowest + chains.ceiling:
        output, total = answer.outputs[cell], total + rise
        is_up = output < 0 if abs(output) > 1 - band.spacing / 2 else answer.fields[cell] > 0
        chains.cells[length], chains.steps[length] = cell, band.spacing if is_up else -band.spacing
        _shift(band, answer, cell, chains.steps[length])
        chains.prices[cell] += 1024
        length += 1
        if total < lowest:
            lowest, kept = total - _TIE * band.spacing, length
        first, last = min(first, cell % band.stride), max(last, cell % band.stride)
        cell, rise = _cheapest(band, chains, answer, first - min(band.reach, _NEAR), last + min(band.reach, _NEAR) + 1)
    for link in range(length):
        cell = chains.cells[link]
        chains.prices[cell] = _price(band, cell % band.stride)
        if link >= kept:
            _shift(band, answer, cell, -chains.steps[link])
    return kept


@inlined
def _price(band: Band, column: int) -> Any:
    return band.weights[kind_of(band, column), 0, band.reach] * band.spacing**2 / 2


@inlined
def polish(band: Band, chains: Chains, answer: Answer, start: int, stop: int, moves: np.ndarray) -> None:
    """Count each line's moves in `moves`."""
    for row in range(band.rows):
        offset = row * band.stride
        for at in range(start, stop, LINE):
            store_at(
                chains.prices, offset + at, select(load_at(band.live, at) > 0.0, np.float32(band.spacing**2 / 2), _FAR)
            )
        for column in range(max(start, band.stop - band.odd), min(stop, band.stop)):
            chains.prices[offset + column] = _price(band, column)
    at, revisits = start, 0
    while at < stop:
        kept = 0
        for row in range(band.rows):
            line = row * band.stride + at
            waiting = mask_to_bits(_rises(band, chains, answer, line) < chains.entry)
            while waiting:
                cell, waiting = line + trailing_zeros(waiting), waiting & (waiting - 1)
                store_at(chains.rises, line, _rises(band, chains, answer, line))
                kept += _chain(band, chains, answer, cell, chains.rises[cell])
        moves[at // LINE] += kept
        revisits += kept > 0
        # What has moved may have opened a way for the cells before it.
        at = (
            max(at - (min(band.reach, _NEAR - 1) // LINE + 1) * LINE, start)
            if kept and revisits < (stop - start) // 4
            else at + LINE
        )
    for row in range(band.rows):
        for at in range(row * band.stride + start, row * band.stride + stop, LINE):
            store_at(chains.prices, at, 0.0 * load_at(band.live, start) + _FAR)


@inlined
def merge(band: Band, best: Answer, trial: Answer, start: int, stop: int, moves: np.ndarray) -> None:
    """In each stretch where they differ, `best` takes the outputs with the lower energy; `moves` counts the changes."""
    first, last, rise = -1, -1, 0.0
    for column in range(start, stop + band.reach + 2):
        if first >= 0 and column > last + band.reach:
            for row in range(band.rows if rise < -_TIE * band.spacing else 0):
                for cell in range(row * band.stride + first, row * band.stride + last + 1):
                    step = trial.outputs[cell] - best.outputs[cell]
                    if abs(step) > band.spacing / 2:
                        _shift(band, best, cell, step)
                        moves[cell % band.stride // LINE] += 1
            first, rise = -1, 0.0
        for row in range(band.rows if column < stop else 0):
            cell = row * band.stride + column
            step = trial.outputs[cell] - best.outputs[cell]
            if abs(step) > band.spacing / 2:
                first, last = column if first < 0 else first, column
                rise -= step * (best.fields[cell] + trial.fields[cell]) / 2
