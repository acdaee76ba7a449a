"""Polishing a `GroupNetwork`'s answer by chains of moves, in which each move mends a constraint that the others broke.

A chain is kept if it lowers the energy plus the broken constraints' weights, or raises them little beside a
temperature. That follows a wanted share of such rises, and the weights grow while their constraints stay broken; so
neither depends on the problem's units. `alike` weights are not supported.
"""

import math
from typing import NamedTuple

import numpy as np

from hwanneal.engine.chance import below, new_chance, uniform
from hwanneal.engine.groups.annealing import Scales, add_up, excess
from hwanneal.model.couplings import row_span
from hwanneal.model.groups import GroupNetwork
from hwanneal.support.compiling import inlined, kernel

_LONGEST, _WIDEST = 12, 64  # a chain's moves, and the cells of a group that one move compares
_TEMPERATURE, _ENERGY, _BEST, _BROKEN, _FEWEST, _UNSAVED, _LINKS, _RISE, _PENALTY, _BREAKS = range(10)


class _Walk(NamedTuple):
    """`figures` holds its numbers, of which the last four describe the chain under trial.

    Attributes:
        active: each group's cell that is 1.
        unsaved: the cells in which `best` may differ from `outputs`.
        chain: the cells that the chain has changed, by `steps`.
    """

    outputs: np.ndarray
    best: np.ndarray
    fields: np.ndarray
    active: np.ndarray
    sums: np.ndarray
    weights: np.ndarray
    is_hard: np.ndarray
    broken: np.ndarray
    unsaved: np.ndarray
    is_unsaved: np.ndarray
    chain: np.ndarray
    steps: np.ndarray
    figures: np.ndarray
    chance: np.ndarray


class Chains:
    """`best` holds the best outputs so far: those that break the fewest constraints, and of these the lowest."""

    def __init__(self, network: GroupNetwork, scales: Scales, outputs: np.ndarray, rng: np.random.Generator) -> None:
        cells, rows, is_hard = len(outputs), len(network.lower), network.is_hard
        active = network.starts[:-1].copy()
        active[network.units[outputs > 0]] = np.flatnonzero(outputs)
        figures = np.zeros(10)
        figures[_TEMPERATURE], figures[_FEWEST] = scales.energy / 30, math.inf
        self.network, self.best, self.scale = network, outputs.copy(), scales.energy
        self.walk = _Walk(
            outputs.copy(),
            self.best,
            network.costs + network.pairs @ outputs,
            active,
            np.zeros(rows),
            np.where(is_hard, np.sqrt(scales.stiffness * scales.energy), network.prices),
            is_hard,
            np.zeros(rows + 1, np.int64),
            np.zeros(cells, np.int64),
            np.zeros(cells, bool),
            np.zeros(2 * _LONGEST, np.int64),
            np.zeros(2 * _LONGEST),
            figures,
            new_chance(rng),
        )
        self.period = max(200, rows // 4)

    def run(self, shares: np.ndarray) -> None:
        """A period of chains for each wanted share of rises."""
        _run(self.network, self.walk, shares, self.period, self.scale)


@inlined
def _cost(network: GroupNetwork, walk: _Walk, row: int, total: float) -> float:
    over = abs(excess(total, network.lower[row], network.upper[row]))
    return over * (walk.weights[row] + network.steepness[row] * over)


@inlined
def _weight_between(network: GroupNetwork, one: int, other: int) -> float:
    low, stop = row_span(network.pairs, one)
    high = stop
    while low < high:
        middle = (low + high) >> np.uint64(1)
        low, high = (middle + np.uint64(1), high) if network.pairs.sources[middle] < other else (low, middle)
    return network.pairs.weights[low] if low < stop and network.pairs.sources[low] == other else 0.0


@inlined
def _change(network: GroupNetwork, walk: _Walk, cell: int, step: float) -> None:
    """Add one cell's change to the chain. Sums and outputs follow at once, and fields only if the chain is kept."""
    figures, links, field = walk.figures, int(walk.figures[_LINKS]), walk.fields[cell]
    for link in range(links):
        field += _weight_between(network, cell, walk.chain[link]) * walk.steps[link]
    rise, penalty, breaks = step * (field + network.squares[cell] * (2 * walk.outputs[cell] + step)), 0.0, 0
    for entry in range(*row_span(network.columns, cell)):
        row = network.columns.sources[entry]
        before, after = walk.sums[row], walk.sums[row] + network.columns.weights[entry] * step
        old, new = _cost(network, walk, row, before), _cost(network, walk, row, after)
        walk.sums[row] = after
        if walk.is_hard[row]:
            penalty, breaks = penalty + (new - old), breaks + (new > 0) - (old > 0)
        else:
            rise += new - old
    walk.outputs[cell] += step
    walk.chain[links], walk.steps[links] = cell, step
    figures[_LINKS], figures[_RISE] = links + 1, figures[_RISE] + rise
    figures[_PENALTY], figures[_BREAKS] = figures[_PENALTY] + penalty, figures[_BREAKS] + breaks


@inlined
def _undo(network: GroupNetwork, walk: _Walk) -> None:
    for link in range(int(walk.figures[_LINKS])):
        cell, step = walk.chain[link], walk.steps[link]
        walk.outputs[cell] -= step
        for entry in range(*row_span(network.columns, cell)):
            walk.sums[network.columns.sources[entry]] -= network.columns.weights[entry] * step


@inlined
def _keep(network: GroupNetwork, walk: _Walk) -> None:
    figures = walk.figures
    for link in range(int(figures[_LINKS])):
        cell, step = walk.chain[link], walk.steps[link]
        for entry in range(*row_span(network.pairs, cell)):
            walk.fields[network.pairs.sources[entry]] += network.pairs.weights[entry] * step
        if step > 0:
            walk.active[network.units[cell]] = cell
        if not walk.is_unsaved[cell]:
            walk.is_unsaved[cell], walk.unsaved[int(figures[_UNSAVED])] = True, cell
            figures[_UNSAVED] += 1
    figures[_ENERGY] += figures[_RISE]
    figures[_BROKEN] += figures[_BREAKS]
    _save_if_best(walk)


@inlined
def _save_if_best(walk: _Walk) -> None:
    figures = walk.figures
    if figures[_BROKEN] < figures[_FEWEST] or (
        figures[_BROKEN] == figures[_FEWEST] and figures[_ENERGY] < figures[_BEST]
    ):
        for place in range(int(figures[_UNSAVED])):
            cell = walk.unsaved[place]
            walk.best[cell], walk.is_unsaved[cell] = walk.outputs[cell], False
        figures[_BEST], figures[_FEWEST], figures[_UNSAVED] = figures[_ENERGY], figures[_BROKEN], 0


@inlined
def _leave(network: GroupNetwork, walk: _Walk, cell: int) -> None:
    """Move a group off its cell, to the cheapest of some others."""
    unit = network.units[cell]
    first, size = network.starts[unit], network.starts[unit + 1] - network.starts[unit]
    _change(network, walk, cell, -1.0)
    chosen, least, place = cell, np.inf, below(walk.chance, size)
    for _ in range(min(size, _WIDEST)):
        place = place + 1 if place + 1 < size else 0
        price = walk.fields[first + place] + network.squares[first + place]
        for entry in range(*row_span(network.columns, first + place)):
            row = network.columns.sources[entry]
            price += _cost(network, walk, row, walk.sums[row] + network.columns.weights[entry])
            price -= _cost(network, walk, row, walk.sums[row])
        if price < least and first + place != cell:
            chosen, least = first + place, price
    _change(network, walk, chosen, 1.0)


@inlined
def _move(network: GroupNetwork, walk: _Walk, cell: int, step: float) -> None:
    unit = network.units[cell]
    if network.starts[unit + 1] - network.starts[unit] == 1:
        _change(network, walk, cell, step)
    elif step < 0:
        _leave(network, walk, cell)
    else:
        _change(network, walk, walk.active[unit], -1.0)
        _change(network, walk, cell, 1.0)


@inlined
def _random_move(network: GroupNetwork, walk: _Walk) -> tuple[int, float]:
    cell = below(walk.chance, len(walk.outputs))
    top, level = network.tops[cell], walk.outputs[cell]
    if top <= 1:
        return cell, top - 2 * level
    size = 1.0 if uniform(walk.chance) < 0.5 else np.rint(top ** uniform(walk.chance))
    is_up = level == 0 or (level < top and uniform(walk.chance) < 0.5)
    return cell, min(size, top - level) if is_up else -min(size, level)


@inlined
def _mending_move(network: GroupNetwork, walk: _Walk, row: int) -> tuple[int, float]:
    """A cell, of a unit that the chain has not moved, whose step eases a constraint. The step is 0 if there is none."""
    over = excess(walk.sums[row], network.lower[row], network.upper[row])
    start, count = np.int64(network.rows.starts[row]), np.int64(network.rows.starts[row + 1] - network.rows.starts[row])
    place = below(walk.chance, count)
    for turn in range(count if over else 0):
        # A plain scan would favor the cells that follow long gaps.
        place = below(walk.chance, count) if turn < count // 2 else place + 1 if place + 1 < count else 0
        cell, weight = np.int64(network.rows.sources[start + place]), network.rows.weights[start + place]
        is_up = weight * over < 0
        room = network.tops[cell] - walk.outputs[cell] if is_up else walk.outputs[cell]
        for link in range(int(walk.figures[_LINKS]) if room else 0):
            room *= network.units[walk.chain[link]] != network.units[cell]
        if room:
            size = 1.0 if room == 1 else min(max(math.floor(abs(over / weight) + uniform(walk.chance)), 1.0), room)
            return cell, size if is_up else -size  # type: ignore[return-value]
    return 0, 0.0


@inlined
def _broken_row(network: GroupNetwork, walk: _Walk) -> int:
    """One that the chain touches, or -1."""
    chosen, count = -1, 0
    for link in range(int(walk.figures[_LINKS])):
        for entry in range(*row_span(network.columns, walk.chain[link])):
            row = np.int64(network.columns.sources[entry])
            if excess(walk.sums[row], network.lower[row], network.upper[row]):
                count += 1
                chosen = row if count == 1 or below(walk.chance, count) == 0 else chosen  # type: ignore[assignment]
    return chosen


@inlined
def _try_chain(network: GroupNetwork, walk: _Walk, row: int) -> float:
    """Begin by mending a row, or anywhere if it is -1. Give the rise in cost that was kept, or 0."""
    figures = walk.figures
    figures[_LINKS] = figures[_RISE] = figures[_PENALTY] = figures[_BREAKS] = 0
    allowed = -figures[_TEMPERATURE] * math.log(uniform(walk.chance))
    for moves in range(1, _LONGEST + 1):
        cell, step = _random_move(network, walk) if row < 0 else _mending_move(network, walk, row)
        if not step:
            break
        _move(network, walk, cell, step)
        if figures[_RISE] + figures[_PENALTY] <= allowed:
            _keep(network, walk)
            return figures[_RISE] + figures[_PENALTY]
        row = -1 if moves > 1 and uniform(walk.chance) < 0.5 else _broken_row(network, walk)
        if row < 0:
            break
    _undo(network, walk)
    return 0.0


@inlined
def _list_broken(network: GroupNetwork, walk: _Walk, was_feasible: bool, scale: float) -> int:
    count = 0
    for row in range(len(walk.sums)):
        if walk.is_hard[row]:
            is_broken = excess(walk.sums[row], network.lower[row], network.upper[row]) != 0
            walk.broken[count] = row
            count += is_broken
            factor = 1.1 if is_broken and not was_feasible else 0.98 if was_feasible else 1.0
            walk.weights[row] = min(max(factor * walk.weights[row], 1e-18 * scale), 1e18 * scale)
    return count


@kernel
def _run(network: GroupNetwork, walk: _Walk, shares: np.ndarray, period: int, scale: float) -> None:
    figures, was_feasible = walk.figures, False
    add_up(network, walk.outputs, walk.sums)  # sheds rounding
    for share in shares:
        count = _list_broken(network, walk, was_feasible, scale)
        figures[_BROKEN], was_feasible, rises = count, count == 0, 0
        _save_if_best(walk)
        for _ in range(period):
            is_mending = count > 0 and figures[_BROKEN] > 0 and uniform(walk.chance) < 0.5
            rise = _try_chain(network, walk, walk.broken[below(walk.chance, count)] if is_mending else -1)
            rises += rise > 1e-6 * figures[_TEMPERATURE]
            was_feasible |= figures[_BROKEN] == 0
        warming = min(max(0.02 * (share * period - rises), -0.3), 0.1)
        figures[_TEMPERATURE] = min(max(figures[_TEMPERATURE] * math.exp(warming), 1e-15 * scale), 1e15 * scale)
