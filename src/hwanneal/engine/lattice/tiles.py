"""The stencil kernel: a round of stages on each of some tiles."""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.engine.lanes import load_at, select, store_at
from hwanneal.engine.lanes.memory import claim
from hwanneal.engine.lattice.stages import LINEAR, Stage, allowance, bend, move, output_of, stage_at, unrest
from hwanneal.engine.lattice.tiling import LINE, ROWS, Tiling
from hwanneal.engine.lattice.windows import Windows, fetch, needed, own_row, own_rows, put_back, set_ghosts, windows_of
from hwanneal.model.lattice import FIRST_RAMP, INPUT, LAST_RAMP, MINUS, NOTHING, OUTPUT, READS, SHIFT, SOURCE, Links
from hwanneal.model.neurons import piecewise_linear
from hwanneal.support.compiling import inlined, kernel

# Each layer has these planes in the work array. The two of outputs take turns.
STATES, DRIVES, OUTPUTS, NEXT_OUTPUTS, RATES, FROZEN, INPUTS, PLANES = range(8)


class Grids(NamedTuple):
    """Arrays of [layer, cell]. `frozen` and `inputs` are empty where they are not needed."""

    states: np.ndarray
    drives: np.ndarray
    frozen: np.ndarray
    inputs: np.ndarray
    results: np.ndarray


class Round(NamedTuple):
    """With a single stage the results are the outputs; otherwise they are the new states.

    Attributes:
        paces: for each layer, one over its time constant.
        tolerance: the relative change over the round that counts as rest; below zero, rest is not looked for.
        is_bistable: no cell can rest where its neuron is unsaturated, so there any change counts.
    """

    stages: np.ndarray
    carries: bool
    paces: np.ndarray
    neuron: int
    rule: int
    outside: np.float32
    tolerance: np.float32
    is_bistable: bool


class _Planes(NamedTuple):
    """Where one layer's planes start in the work array, during one stage."""

    states: int
    drives: int
    read: int
    written: int
    rates: int
    frozen: int
    inputs: int


class _Kind(NamedTuple):
    """What a sweep branches on. Given as constants, the branches vanish from it."""

    carries: bool
    neuron: int
    has_frozen: bool
    has_curves: bool


@inlined
def _planes(tiling: Tiling, layer: int, turn: int) -> _Planes:
    size = tiling.plane
    first = (1 + layer * PLANES) * size
    return _Planes(
        first + STATES * size,
        first + DRIVES * size,
        first + (OUTPUTS + turn % 2) * size,
        first + (NEXT_OUTPUTS - turn % 2) * size,
        first + RATES * size,
        first + FROZEN * size,
        first + INPUTS * size,
    )


@inlined
def _curved(links: Links, tap: int, shift: int, work: np.ndarray, planes: _Planes, at: int) -> Any:
    minus = links.taps[tap, MINUS]
    signal = load_at(work, (planes.inputs if links.taps[tap, READS] == INPUT else planes.read) + at + shift)
    if minus != NOTHING:
        own = planes.read if minus == OUTPUT else planes.inputs if minus == INPUT else planes.states
        signal = signal - load_at(work, own + at)
    return bend(links.ramps, links.taps[tap, FIRST_RAMP], links.taps[tap, LAST_RAMP], signal)


@inlined
def _update(kind: _Kind, stage: Stage, pace: Any, work: np.ndarray, planes: _Planes, at: int, current: Any) -> None:
    before = load_at(work, planes.states + at)
    state, rate = move(stage, pace, before, load_at(work, planes.rates + at) if kind.carries else before, current)
    output = output_of(stage, kind.neuron, state)
    if kind.has_frozen:
        is_frozen = load_at(work, planes.frozen + at) > 0.0
        state, output = select(is_frozen, before, state), select(is_frozen, piecewise_linear(before), output)
    if kind.carries:
        store_at(work, planes.rates + at, rate)
    store_at(work, planes.states + at, state)
    store_at(work, planes.written + at, output)


@inlined
def _stacked(work: np.ndarray, source: int, hop: int, weights: np.ndarray, tap: int, sums: Any) -> Any:
    """Three taps on four rows, from six loads."""
    top, middle, bottom = load_at(weights, 64 * tap), load_at(weights, 64 * tap + 64), load_at(weights, 64 * tap + 128)
    p, q, r = load_at(work, source), load_at(work, source + hop), load_at(work, source + 2 * hop)
    s, t, u = load_at(work, source + 3 * hop), load_at(work, source + 4 * hop), load_at(work, source + 5 * hop)
    return (
        sums[0] + (top * p + middle * q + bottom * r),
        sums[1] + (top * q + middle * r + bottom * s),
        sums[2] + (top * r + middle * s + bottom * t),
        sums[3] + (top * s + middle * t + bottom * u),
    )


@inlined
def _sweep(
    tiling: Tiling,
    windows: Windows,
    links: Links,
    shifts: np.ndarray,
    plan: Round,
    turn: int,
    layer: int,
    kind: _Kind,
    work: np.ndarray,
) -> None:
    stage, planes, hop = stage_at(plan.stages, turn + 1), _planes(tiling, layer, turn), tiling.hop
    stacked, single, curved = links.spans[layer, 0], links.spans[layer, 1], links.spans[layer, 2]
    last = links.spans[layer, 3] if kind.has_curves else curved
    pace, left = plan.paces[layer], len(plan.stages) - 2 - turn
    top, bottom = needed(windows[1], left)
    even = 32 * ((windows[1].origin + top) % 2) + windows[2].origin % 2
    for depth in range(*needed(windows[0], left)):
        for row in range(top, bottom, ROWS):
            at = start = (depth * tiling.room[1] + row) * tiling.room[2]
            while at < start + hop:
                a, b = load_at(work, planes.drives + at), load_at(work, planes.drives + at + hop)
                c, d = load_at(work, planes.drives + at + 2 * hop), load_at(work, planes.drives + at + 3 * hop)
                tap = stacked
                while tap < single:
                    source = planes.read + at + shifts[np.uint64(tap)]
                    a, b, c, d = _stacked(work, source, hop, links.weights, tap, (a, b, c, d))
                    tap += 3
                while tap < curved:
                    one, other = load_at(links.weights, 64 * tap + even), load_at(links.weights, 64 * tap + (even ^ 32))
                    source = planes.read + at + shifts[np.uint64(tap)]
                    a, b = a + one * load_at(work, source), b + other * load_at(work, source + hop)
                    c, d = c + one * load_at(work, source + 2 * hop), d + other * load_at(work, source + 3 * hop)
                    tap += 1
                for tap in range(curved, last):
                    one, other = load_at(links.weights, 64 * tap + even), load_at(links.weights, 64 * tap + (even ^ 32))
                    a = a + one * _curved(links, tap, shifts[tap], work, planes, at)
                    b = b + other * _curved(links, tap, shifts[tap], work, planes, at + hop)
                    c = c + one * _curved(links, tap, shifts[tap], work, planes, at + 2 * hop)
                    d = d + other * _curved(links, tap, shifts[tap], work, planes, at + 3 * hop)
                _update(kind, stage, pace, work, planes, at, a)
                _update(kind, stage, pace, work, planes, at + hop, b)
                _update(kind, stage, pace, work, planes, at + 2 * hop, c)
                _update(kind, stage, pace, work, planes, at + 3 * hop, d)
                at += LINE


@inlined
def _begin(tiling: Tiling, windows: Windows, plan: Round, grids: Grids, layer: int, work: np.ndarray) -> None:
    planes, stage = _planes(tiling, layer, 0), stage_at(plan.stages, 0)
    sources = (grids.states, grids.drives, grids.frozen, grids.inputs)
    places = (planes.states, planes.drives, planes.frozen, planes.inputs)
    for part in range(4):
        if len(sources[part]):
            fetch(tiling, windows, sources[part], layer, work, places[part])
    for at in range(0, tiling.room[0] * tiling.room[1] * tiling.room[2], LINE):
        state = load_at(work, planes.states + at)
        output = output_of(stage, plan.neuron, state)
        if len(grids.frozen):
            output = select(load_at(work, planes.frozen + at) > 0.0, piecewise_linear(state), output)
        store_at(work, planes.read + at, output)


@inlined
def _bits(value: Any) -> np.int32:
    """Ordered like floats above zero; their maximum vectorizes, which that of floats does not."""
    return np.float32(value).view(np.int32)


@inlined
def _has_moved(
    tiling: Tiling, windows: Windows, plan: Round, work: np.ndarray, planes: _Planes, old: np.ndarray
) -> bool:
    excess = peak = np.int32(0)
    for number in range(own_rows(windows)):
        at, start, length = own_row(tiling, windows, number)
        for place in range(length):
            state, output = work[np.uint64(planes.states + at + place)], work[np.uint64(planes.read + at + place)]
            before, last = old[np.uint64(start + place)], work[np.uint64(planes.written + at + place)]
            excess = max(excess, _bits(unrest(plan.tolerance, plan.is_bistable, state, before, output, last)))
            peak = max(peak, _bits(abs(state)))
        if excess > _bits(plan.tolerance):
            return True
    return bool(excess > _bits(allowance(plan.tolerance, np.int32(peak).view(np.float32))))


@kernel
def run_tiles(
    tiling: Tiling,
    links: Links,
    plan: Round,
    grids: Grids,
    tiles: np.ndarray,
    taken: np.ndarray,
    moved: np.ndarray,
    work: np.ndarray,
    shifts: np.ndarray,
) -> None:
    """Threads share `tiles` through the counter `taken`, and each brings its own `work` and `shifts`."""
    layers, turns = len(grids.results), len(plan.stages) - 1
    for layer in range(layers):
        for tap in range(links.spans[layer, 0], links.spans[layer, 3]):
            rows = links.taps[tap, SHIFT] * tiling.room[1] + links.taps[tap, SHIFT + 1]
            shifts[tap] = rows * tiling.room[2] + links.taps[tap, SHIFT + 2]
            shifts[tap] += (links.taps[tap, SOURCE] - layer) * PLANES * tiling.plane
    kind = _Kind(plan.carries, plan.neuron, len(grids.frozen) > 0, len(links.ramps) > 0)
    is_usual = kind.neuron == LINEAR and not kind.has_frozen and not kind.has_curves
    for _ in range(len(tiles)):
        place = claim(taken)
        if place >= len(tiles):
            break
        tile = tiles[place]
        windows = windows_of(tiling, plan.rule, tile)
        for layer in range(layers):
            _begin(tiling, windows, plan, grids, layer, work)
        for turn in range(turns):
            for layer in range(layers):
                planes = _planes(tiling, layer, turn)
                for plane in (planes.read, planes.inputs):
                    if plane == planes.read or (turn == 0 and len(grids.inputs)):
                        set_ghosts(tiling, windows, plan.rule, plan.outside, work, plane)
            for layer in range(layers):
                if is_usual and plan.carries:
                    _sweep(tiling, windows, links, shifts, plan, turn, layer, _Kind(True, LINEAR, False, False), work)
                elif is_usual:
                    _sweep(tiling, windows, links, shifts, plan, turn, layer, _Kind(False, LINEAR, False, False), work)
                else:
                    _sweep(tiling, windows, links, shifts, plan, turn, layer, kind, work)
        moved[tile] = plan.tolerance < 0
        for layer in range(layers):
            planes = _planes(tiling, layer, turns)
            if not moved[tile]:
                moved[tile] = _has_moved(tiling, windows, plan, work, planes, grids.states[layer])
            put_back(tiling, windows, work, planes.states if turns else planes.read, grids.results[layer])
