"""Annealing a `GroupNetwork`. Each constraint has a multiplier and a stiffness, which adapt after every sweep."""

import math
from typing import NamedTuple

import numpy as np

from hwanneal.engine.chance import new_chance, uniform
from hwanneal.model.couplings import Sparse, row_span
from hwanneal.model.groups import GroupNetwork
from hwanneal.support.compiling import inlined, kernel

_FAR = 16.0  # in temperatures: a level this far above the best has no activity


class Scales(NamedTuple):
    """`energy` is what one cell's move typically changes; `stiffness` makes one such step past a limit cost as much."""

    energy: float
    stiffness: np.ndarray


def scales_of(network: GroupNetwork) -> Scales:
    units, sizes = network.units, np.diff(network.starts)
    means = np.where(sizes > 1, np.bincount(units, network.costs + network.squares, len(sizes)) / sizes, 0)
    coupled = _row_sums(network.pairs, (network.pairs.weights * network.tops[network.pairs.sources]) ** 2) / 4
    coupled += _row_sums(network.alike, network.alike.weights**2)[units] / sizes[units]
    fields = np.sqrt((network.costs + network.squares * network.tops - means[units]) ** 2 + coupled)
    energy = float(fields[fields > 0].mean()) if fields.any() else 1.0
    squares = _row_sums(network.rows, network.rows.weights**2 * np.maximum(network.tops, 1)[network.rows.sources])
    return Scales(energy, energy * np.maximum(np.diff(network.rows.starts), 1) / np.where(squares > 0, squares, 1))


def _row_sums(rows: Sparse, values: np.ndarray) -> np.ndarray:
    counts = np.diff(rows.starts).astype(np.int64)
    return np.bincount(np.repeat(np.arange(len(counts)), counts), values, len(counts)).astype(float)


class Knobs(NamedTuple):
    """`noise` is in temperatures. After each sweep a multiplier moves `pace` of the way to its constraint's force."""

    noise: float
    pace: float


class _State(NamedTuple):
    """A constraint pushes with `stiffness * excess(sum + shift)`, so its multiplier is `stiffness * shift`."""

    outputs: np.ndarray
    sums: np.ndarray
    shifts: np.ndarray
    stiffness: np.ndarray
    energies: np.ndarray
    chance: np.ndarray


class Annealing:
    """One replica."""

    def __init__(
        self,
        network: GroupNetwork,
        stiffness: np.ndarray,
        knobs: Knobs,
        rng: np.random.Generator,
        outputs: np.ndarray | None = None,
    ) -> None:
        sizes = np.diff(network.starts)
        if outputs is None:
            outputs = network.tops / np.maximum(sizes, 2)[network.units]
        stiffness = np.where(network.steepness > 0, 2 * network.steepness, stiffness)
        sums, shifts = np.zeros((2, len(stiffness)))
        self.network, self.knobs, self.outputs = network, knobs, outputs
        self.state = _State(outputs, sums, shifts, stiffness, np.empty(sizes.max(initial=1)), new_chance(rng))

    def anneal(self, gains: np.ndarray, growth: float) -> None:
        """A sweep at each gain. After each, a broken constraint's stiffness grows by a factor."""
        _run(self.network, self.state, self.knobs, gains, growth, False)

    def decide(self, gains: np.ndarray, growth: float) -> bool:
        """The same with threshold neurons, until the constraints hold; say whether they do. Gains scale the noise."""
        return _run(self.network, self.state, self.knobs, gains, growth, True)


@inlined
def excess(total: float, lower: float, upper: float) -> float:
    return total - min(max(total, lower), upper)


@inlined
def add_up(network: GroupNetwork, outputs: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(sums)):
        total = 0.0
        for entry in range(*row_span(network.rows, row)):
            total += network.rows.weights[entry] * outputs[network.rows.sources[entry]]
        sums[row] = total


@inlined
def _penalty(network: GroupNetwork, state: _State, row: int, total: float) -> float:
    over, stiffness = abs(excess(total, network.lower[row], network.upper[row])), state.stiffness[row]
    bent = min(over, network.prices[row] / stiffness) if network.prices[row] else over
    return stiffness * bent * (over - bent / 2)


@inlined
def _rise(network: GroupNetwork, state: _State, cell: int, level: float, step: float) -> float:
    """Of the cell's own square and its constraints' penalties. The sums must be without its unit."""
    rise = network.squares[cell] * step * (2 * level + step)
    for entry in range(*row_span(network.columns, cell)):
        row, weight = network.columns.sources[entry], network.columns.weights[entry]
        total = state.sums[row] + state.shifts[row] + weight * level
        rise += _penalty(network, state, row, total + weight * step) - _penalty(network, state, row, total)
    return rise


@inlined
def _count_in(network: GroupNetwork, state: _State, cell: int, output: float) -> None:
    if output:
        for entry in range(*row_span(network.columns, cell)):
            state.sums[network.columns.sources[entry]] += network.columns.weights[entry] * output


@inlined
def _lower_level(network: GroupNetwork, state: _State, cell: int, field: float) -> float:
    """The lower of the two neighboring levels between which the energy is least."""
    top = network.tops[cell]
    if network.squares[cell] < 0:  # it may have a valley at each end, so it keeps to its own unless an end is lower
        level = min(math.floor(state.outputs[cell]), top - 1)
        level = (
            max(level - (field + _rise(network, state, cell, level, 1.0) > 0), 0)
            if uniform(state.chance) < 0.5
            else min(level + 1, top - 1)
        )
        end = (top - 1) * (uniform(state.chance) < 0.5)
        return end if field * (end - level) + _rise(network, state, cell, level, end - level) < 0 else level
    low, high = 0.0, top - 1
    while high - low > 1:
        middle = math.floor((low + high) / 2)
        low, high = (low, middle) if field + _rise(network, state, cell, middle, 1.0) > 0 else (middle, high)
    return (
        low if 2 * field + _rise(network, state, cell, low, 1.0) + _rise(network, state, cell, high, 1.0) > 0 else high
    )


@inlined
def _multi_level(network: GroupNetwork, state: _State, knobs: Knobs, cell: int, gain: float, is_hard: bool) -> float:
    """The staircase's nearest step; the others are saturated."""
    field = state.energies[0]
    level = _lower_level(network, state, cell, field) if network.tops[cell] > 1 else 0.0
    drive = knobs.noise * (2 * uniform(state.chance) - 1) - gain * (field + _rise(network, state, cell, level, 1.0))
    share = 1.0 * (drive > 0) if is_hard or abs(drive) > _FAR else 1 / (1 + math.exp(-drive))
    return min(level + share, network.tops[cell])


@inlined
def _share_out(
    network: GroupNetwork, state: _State, knobs: Knobs, first: int, size: int, gain: float, is_hard: bool
) -> None:
    drives, winner = state.energies, 0
    for place in range(size):
        noise = knobs.noise * uniform(state.chance)
        drives[place] = noise - gain * (drives[place] + _rise(network, state, first + place, 0.0, 1.0))
        winner = place if drives[place] > drives[winner] else winner
    best, total = drives[winner], 0.0
    for place in range(size):
        is_out = is_hard or drives[place] < best - _FAR
        drives[place] = 1.0 if place == winner else 0.0 if is_out else math.exp(drives[place] - best)
        total += drives[place]
    for place in range(size):
        state.outputs[first + place] = drives[place] / total


@inlined
def _sweep(network: GroupNetwork, state: _State, knobs: Knobs, gain: float, is_hard: bool) -> None:
    outputs, energies = state.outputs, state.energies
    for unit in range(len(network.starts) - 1):
        first, size = network.starts[unit], network.starts[unit + 1] - network.starts[unit]
        for place in range(size):
            _count_in(network, state, first + place, -outputs[first + place])
            field = network.costs[first + place]
            for entry in range(*row_span(network.pairs, first + place)):
                field += network.pairs.weights[entry] * outputs[network.pairs.sources[entry]]
            energies[place] = field
        for entry in range(*row_span(network.alike, unit)):
            other, weight = network.starts[network.alike.sources[entry]], network.alike.weights[entry]
            for place in range(size):
                energies[np.uint64(place)] += weight * outputs[np.uint64(other + place)]
        if size == 1:
            outputs[first] = _multi_level(network, state, knobs, first, gain, is_hard)
        else:
            _share_out(network, state, knobs, first, size, gain, is_hard)
        for cell in range(first, first + size):
            _count_in(network, state, cell, outputs[cell])


@kernel
def _run(network: GroupNetwork, state: _State, knobs: Knobs, gains: np.ndarray, growth: float, is_hard: bool) -> bool:
    for gain in gains:
        add_up(network, state.outputs, state.sums)
        _sweep(network, state, knobs, gain, is_hard)
        is_feasible = True
        for row in range(len(state.sums)):
            if network.steepness[row]:
                continue
            lower, upper = network.lower[row], network.upper[row]
            state.shifts[row] += knobs.pace * (
                excess(state.sums[row] + state.shifts[row], lower, upper) - state.shifts[row]
            )
            if network.prices[row]:
                most = network.prices[row] / state.stiffness[row]
                state.shifts[row] = min(max(state.shifts[row], -most), most)
            elif excess(state.sums[row], lower, upper):
                is_feasible = False
                if state.stiffness[row] < 1e200:
                    state.stiffness[row] *= growth
                    state.shifts[row] /= growth
        if is_hard and is_feasible:
            return True
    return False
