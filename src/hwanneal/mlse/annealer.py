"""The tuned network: anneal and polish a block, and do so again, with noise, wherever the answer is in doubt."""

from typing import NamedTuple

import numpy as np

from hwanneal.engine.band.moves import Answer, Chains, Ramp, anneal, merge, polish
from hwanneal.engine.band.network import LINE, TILE, Band, find_fields
from hwanneal.engine.lanes import allocate
from hwanneal.mlse.blocks import Blocks
from hwanneal.mlse.correlation import Channel, find_misses, load_block, load_channel, outliers
from hwanneal.support.compiling import inlined, kernel


class Recipe(NamedTuple):
    """`pace` is the step times the channel's peak power.

    Attributes:
        replicas: of a whole block, and `extra` more for each unit by which its channel's flatness is below 0.52.
        retries: further replicas of a stretch that polish or a replica has improved.
        rounds: the most for a stretch that misses its samples by more than the rest of its block does.
        entry: with `ceiling`, a chain's limits, as shares of one level's energy.
    """

    steps: int
    feedback: float
    replicas: int
    extra: float
    retries: int
    rounds: int
    entry: float
    ceiling: float = 1.05
    pace: float = 2.5
    inertia: float = 0.83
    noise: float = 0.8


def recipe_for(blocks: Blocks, effort: float) -> Recipe:
    is_binary, thrift = blocks.modulation.levels == 2, min(effort, 1.0)
    return Recipe(
        steps=round((20 if is_binary else 48) * thrift**0.5),
        feedback=0.28 if is_binary else 0.2,
        replicas=max(round(effort * (1 if is_binary else 2)), 1),
        extra=effort * (22.0 if is_binary else 60.0),
        retries=int((2 if is_binary else 5) * effort**0.5 * thrift),
        rounds=round(24 * effort**0.5),
        entry=(0.55 if is_binary else 0.7) * thrift**0.5,
    )


class _Room(NamedTuple):
    """`moves`, `owed` and `is_odd` have an entry for each line of cells."""

    best: Answer
    trial: Answer
    speeds: np.ndarray
    generators: np.ndarray
    moves: np.ndarray
    owed: np.ndarray
    is_odd: np.ndarray


def search(blocks: Blocks, recipe: Recipe, answers: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each block's indices, and whether it is still in doubt. `answers` holds others, as [block, answer, symbol], which
    are polished and merged in."""
    modulation, reach = blocks.modulation, blocks.memory
    first = -(-(2 * reach + 2 * LINE) // TILE) * TILE
    stride = 2 * first + -(-(blocks.symbols + reach) // TILE) * TILE
    drives, live, prices, rises, speeds, samples, misses, *cells = allocate(
        (11, 2 * stride // LINE), np.float32
    ).reshape(11, -1)
    live[first : first + blocks.symbols], prices[:] = 1, 1e9
    odd = min(blocks.symbols + reach - blocks.samples.shape[1], blocks.symbols)
    weights, spacing = np.zeros((1 + odd, 2, 2 * reach + 1 + LINE), np.float32), np.float32(2 / (modulation.levels - 1))
    band = Band(modulation.axes, stride, first, first + blocks.symbols, reach, odd, spacing, weights, drives, live)
    unit = float(spacing) ** 2 / 2
    links = min(max(400 // (reach + 1), 4), 24)  # many taps make weak bonds
    chains = Chains(
        prices,
        rises,
        np.zeros(links, np.int64),
        np.zeros(links, np.float32),
        recipe.entry * unit,
        recipe.ceiling * unit,
    )
    moves, owed, is_odd = np.zeros((3, stride // LINE), np.int64)
    room = _Room(Answer(*cells[:2]), Answer(*cells[2:]), speeds, np.zeros(LINE, np.uint32), moves, owed, is_odd)
    channel = Channel(
        1 + (blocks.samples.dtype.kind == "c"),
        first + blocks.samples.shape[1],
        blocks.margins,
        np.float32(1 / modulation.peak),
        np.zeros((4, reach + 1), np.float32),
        samples,
        misses,
        np.zeros(stride // LINE, np.float32),
    )
    indices, is_doubtful = np.empty((len(blocks), blocks.symbols), np.uint8), np.zeros(len(blocks), bool)
    given = np.empty((len(blocks), 0, blocks.symbols), np.uint8) if answers is None else answers
    replicas = recipe.replicas + np.rint(recipe.extra * (0.52 - blocks.flatness).clip(0, 0.3))
    needs, taps = (
        np.column_stack([blocks.coarse_spectrum.max(axis=1), replicas]).astype(float),
        blocks.taps.astype(np.complex64),
    )
    _run(band, chains, channel, room, recipe, taps, needs, blocks.samples.view(np.float32), given, indices, is_doubtful)
    return indices, is_doubtful


@inlined
def _try_stretch(
    band: Band, chains: Chains, room: _Room, ramp: Ramp, given: np.ndarray, turn: int, start: int, stop: int
) -> None:
    """Anneal it, or in the first turns take it from `given`; then polish it, and keep what is better."""
    is_first = turn == 0
    trial = room.best if is_first else room.trial
    for row in range(0 if is_first else band.rows):
        for cell in range(row * band.stride + start - band.reach, row * band.stride + stop + band.reach):
            trial.outputs[np.uint64(cell)] = room.best.outputs[np.uint64(cell)]
    if turn < len(given):
        levels = int(2 / band.spacing + 1.5)
        for symbol in range(given.shape[1]):
            trial.outputs[band.first + symbol] = given[turn, symbol] // levels ** (band.rows - 1) * band.spacing - 1
            trial.outputs[band.stride + band.first + symbol] = (given[turn, symbol] % levels * band.spacing - 1) * (
                band.rows - 1
            )
        find_fields(band, trial.outputs, start, stop, trial.fields)
    else:
        anneal(band, ramp, trial, room.speeds, room.generators, start, stop)
    polish(band, chains, trial, start, stop, room.moves)
    if not is_first:
        room.moves[start // LINE : stop // LINE] = 0
        merge(band, room.best, trial, start, stop, room.moves)


@inlined
def _next_stretch(band: Band, owed: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """Whole tiles around the next lines that are owed a replica; they begin at `end` if there are none."""
    first = start
    while first < end and owed[first // LINE] <= 0:
        first += LINE
    last, around = first, band.reach + LINE
    for at in range(first, end, LINE):
        if at > last + 2 * around + TILE:
            break
        last = at if owed[at // LINE] > 0 else last
    if first >= end:
        return end, end
    return max((first - around) // TILE * TILE, start), min(-(-(last + around) // TILE) * TILE, end)


@inlined
def _search_block(
    band: Band, chains: Chains, channel: Channel, room: _Room, recipe: Recipe, needs: np.ndarray, given: np.ndarray
) -> bool:
    """`needs` holds the channel's peak power and its number of replicas."""
    end = band.first + -(-(band.stop - band.first) // TILE) * TILE
    room.owed[:] = 0
    for lane in range(LINE):
        room.generators[lane] = (lane + 1) * 2654435761 & 0xFFFFFFFF
    peak, replicas, is_doubtful = needs[0], len(given) + int(needs[1]), False
    for turn in range(replicas + recipe.rounds):
        steps, has_moved = recipe.steps * (1 + max(turn - replicas, 0) // 3), turn == 0
        ramp = Ramp(
            steps, recipe.pace / peak, recipe.inertia, recipe.feedback, recipe.noise / peak**0.5 if turn else 0.0
        )
        start, stop = (band.first, end) if turn < replicas else _next_stretch(band, room.owed, band.first, end)
        if start == end:
            break
        room.moves[:] = 0
        while start < end:
            _try_stretch(band, chains, room, ramp, given, turn, start, stop)
            start, stop = _next_stretch(band, room.owed, stop, end)
        for line in range(len(room.moves)):
            has_moved |= room.moves[line] > 0
        if has_moved:
            find_misses(band, channel, room.best.outputs)
            is_doubtful = outliers(band, channel, room.is_odd)
        for line in range((band.first + channel.margins[0]) // LINE, (band.stop - channel.margins[1] - 1) // LINE + 1):
            room.owed[line] = max(
                room.owed[line] - 1,
                recipe.retries * (room.moves[line] > (turn == 0)),
                np.int64(room.is_odd[line] > max(turn - replicas + 1, 0)),
            )
    return is_doubtful


@kernel
def _run(
    band: Band,
    chains: Chains,
    channel: Channel,
    room: _Room,
    recipe: Recipe,
    taps: np.ndarray,
    needs: np.ndarray,
    parts: np.ndarray,
    given: np.ndarray,
    indices: np.ndarray,
    is_doubtful: np.ndarray,
) -> None:
    levels, outputs = np.float32(int(2 / band.spacing + 1.5)), room.best.outputs
    for block in range(len(parts)):
        if block < len(taps):
            load_channel(band, channel, taps[block])
        load_block(band, channel, parts[block])
        is_doubtful[block] = _search_block(band, chains, channel, room, recipe, needs[block % len(needs)], given[block])
        found = indices[block]
        for symbol in range(len(found)):
            index = (outputs[np.uint64(band.first + symbol)] + np.float32(1)) / band.spacing
            if band.rows == 2:
                index = (
                    index * levels
                    + (outputs[np.uint64(band.stride + band.first + symbol)] + np.float32(1)) / band.spacing
                )
            found[symbol] = np.uint8(index + np.float32(0.5))
