"""The steps of a coloring that are not annealing: first fit, a clique as a bound, and tabu search."""

from typing import NamedTuple

import numpy as np

from hwanneal.engine.chance import below, new_chance
from hwanneal.model.couplings import Sparse, row_span
from hwanneal.optimize.constrained.base import Attempt
from hwanneal.support.compiling import inlined, kernel

_CLIQUE_WORK = 20_000_000  # neighbors looked at


def _by_degree(rows: Sparse) -> np.ndarray:
    return np.argsort(-np.diff(rows.starts).astype(np.int64), kind="stable")


def first_fit(rows: Sparse, colors: np.ndarray) -> np.ndarray:
    """Give each node that has no color (-1), or a neighbor's, the first that is free."""
    colors = colors.astype(np.int64)
    _first_fit(rows, _by_degree(rows), colors, np.full(max(rows.cells, colors.max(initial=0)) + 2, -1))
    return colors


@kernel
def _first_fit(rows: Sparse, order: np.ndarray, colors: np.ndarray, taken_near: np.ndarray) -> None:
    for node in order:
        for entry in range(*row_span(rows, node)):
            taken_near[colors[rows.sources[entry]]] = node
        if colors[node] < 0 or taken_near[colors[node]] == node:
            colors[node] = 0
            while taken_near[colors[node]] == node:
                colors[node] += 1


def large_clique(rows: Sparse) -> int:
    """The size of the largest that growing one from each of many nodes finds."""
    marks, common = np.zeros((2, rows.cells), np.int64)
    return _large_clique(rows, _by_degree(rows), marks, common, np.ones(1, np.uint64))


@kernel
def _large_clique(rows: Sparse, order: np.ndarray, marks: np.ndarray, common: np.ndarray, chance: np.ndarray) -> int:
    largest = work = mark = 0
    for turn in range(30 * len(order)):
        node, size, count = order[turn % len(order)], 1, 0
        for entry in range(*row_span(rows, node)):
            common[count], count = rows.sources[entry], count + 1
        while count and size + count > largest:
            node, size, mark, kept = common[below(chance, count)], size + 1, mark + 1, 0
            for entry in range(*row_span(rows, node)):
                marks[rows.sources[entry]], work = mark, work + 1
            for place in range(count):
                common[kept] = common[place]
                kept += marks[common[place]] == mark
            count = kept
        largest = max(largest, size)
        if work + 10 * turn > _CLIQUE_WORK:
            break
    return largest


class _Tabu(NamedTuple):
    """`near[node, color]` counts neighbors. `figures`: the step, the conflicts, their fewest, the nodes in them."""

    colors: np.ndarray
    best: np.ndarray
    near: np.ndarray
    free_from: np.ndarray
    troubled: np.ndarray
    places: np.ndarray
    figures: np.ndarray
    chance: np.ndarray


def resolve_conflicts(rows: Sparse, colors: np.ndarray, count: int, work: float, attempt: Attempt) -> np.ndarray:
    """Always take the best recoloring of a node in conflict that undoes no recent one, for about `work` nanoseconds."""
    near = np.zeros((rows.cells, count), np.int32)
    lists = np.zeros(rows.cells, np.int64), np.full(rows.cells, -1)
    tabu = _Tabu(
        colors.copy(),
        colors.copy(),
        near,
        np.zeros(near.shape, np.int64),
        *lists,
        np.zeros(4, np.int64),
        new_chance(attempt.rng),
    )
    _begin(rows, tabu)
    for thousands in attempt.stretches(int(work / 1000) + 1, 1000):
        if _search(rows, tabu, 1000 * thousands):
            break
    return tabu.colors if tabu.figures[1] <= tabu.figures[2] else tabu.best


@inlined
def _relist(tabu: _Tabu, node: int) -> None:
    is_troubled, place, count = tabu.near[node, tabu.colors[node]] > 0, tabu.places[node], tabu.figures[3]
    if is_troubled and place < 0:
        tabu.troubled[count], tabu.places[node], tabu.figures[3] = node, count, count + 1
    elif not is_troubled and place >= 0:
        last = tabu.troubled[count - 1]
        tabu.troubled[place], tabu.places[last], tabu.figures[3] = last, place, count - 1
        tabu.places[node] = -1


@kernel
def _begin(rows: Sparse, tabu: _Tabu) -> None:
    for node in range(rows.cells):
        for entry in range(*row_span(rows, node)):
            tabu.near[node, tabu.colors[rows.sources[entry]]] += 1
        _relist(tabu, node)
        tabu.figures[1] += tabu.near[node, tabu.colors[node]]
    tabu.figures[1] = tabu.figures[2] = tabu.figures[1] // 2


@kernel
def _search(rows: Sparse, tabu: _Tabu, work: int) -> bool:
    figures, near, count = tabu.figures, tabu.near, tabu.near.shape[1]
    while work > 0 and figures[1]:
        figures[0] += 1
        chosen, new, least, ties = -1, 0, 2**30, 0
        looked_at = min(figures[3], 64)  # so that a step's cost does not grow with the graph
        first = below(tabu.chance, figures[3] - looked_at + 1)
        for node in tabu.troubled[first : first + looked_at]:
            own = tabu.colors[node]
            for color in range(count):
                rise = near[node, color] - near[node, own]
                if (
                    rise <= least
                    and color != own
                    and (tabu.free_from[node, color] <= figures[0] or figures[1] + rise < figures[2])
                ):
                    ties = ties + 1 if rise == least else 1
                    if ties == 1 or below(tabu.chance, ties) == 0:
                        chosen, new, least = node, color, rise
        work -= 30 + 2 * looked_at * count
        if chosen < 0:
            continue
        if least > 0 and figures[1] <= figures[2] and figures[1] < 1000:
            for node in range(rows.cells if figures[1] < figures[2] else 0):
                tabu.best[node] = tabu.colors[node]
            figures[2] = figures[1]
        old, tabu.colors[chosen] = tabu.colors[chosen], new
        figures[1] += least
        tabu.free_from[chosen, old] = figures[0] + 1 + below(tabu.chance, 10) + 3 * looked_at // 5
        for entry in range(*row_span(rows, chosen)):
            other = np.int64(rows.sources[entry])
            near[other, old] -= 1
            near[other, new] += 1
            _relist(tabu, other)  # type: ignore[arg-type]
            work -= 3
        _relist(tabu, chosen)
    return not figures[1]
