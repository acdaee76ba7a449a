"""Tabu search over the swaps of a quadratic assignment."""

from typing import NamedTuple

import numpy as np

from hwanneal.engine.chance import below, new_chance
from hwanneal.optimize.constrained.base import Attempt
from hwanneal.support.compiling import inlined, kernel


class _Search(NamedTuple):
    """`trial[i, j]` is item i's cost at item j's place, with all items where they are.

    Attributes:
        apart: the distances between the items' places.
        free_from: the step from which an item may return to a place.
        figures: the step, the cost above the first, and the lowest such cost.
    """

    places: np.ndarray
    best: np.ndarray
    flows: np.ndarray
    apart: np.ndarray
    trial: np.ndarray
    free_from: np.ndarray
    figures: np.ndarray
    room: np.ndarray
    chance: np.ndarray


def swap_search(
    flows: np.ndarray, distances: np.ndarray, costs: np.ndarray, places: np.ndarray, steps: int, attempt: Attempt
) -> np.ndarray:
    size, apart = len(places), distances[places][:, places]
    linear = costs[:, places] + np.outer(np.diag(flows), np.diag(apart))
    flows, apart = (
        np.ascontiguousarray(flows - np.diag(np.diag(flows))),
        np.ascontiguousarray(apart - np.diag(np.diag(apart))),
    )
    trial = np.ascontiguousarray(linear + flows @ apart.T + flows.T @ apart)
    room = np.zeros((size, size), np.int64), np.zeros(3), np.empty((2, size))
    search = _Search(places.copy(), places.copy(), flows, apart, trial, *room, new_chance(attempt.rng))
    for count in attempt.stretches(steps * (size > 1), 2 * size**2):
        _run(search, count)
    return search.best


@inlined
def _best_swap(search: _Search) -> tuple[int, int, float]:
    """The best that undoes no recent one; but one that has not been possible for very long goes first."""
    places, trial, flows, apart = search.places, search.trial, search.flows, search.apart
    size, step, record = len(places), search.figures[0], search.figures[2] - search.figures[1]
    one, other, least = 0, 1, np.inf
    for i in range(size):
        for j in range(i + 1, size):
            rise = trial[i, j] + trial[j, i] - trial[i, i] - trial[j, j]
            rise += (flows[i, j] + flows[j, i]) * (apart[i, j] + apart[j, i])
            if rise < least and (
                rise < record or min(search.free_from[i, places[j]], search.free_from[j, places[i]]) <= step
            ):
                one, other, least = i, j, rise
    i, j = int(step) // size % size, int(step) % size
    if least == np.inf or (i != j and least >= record and search.free_from[i, places[j]] < step - 4 * size**2):
        one, other = i, j if i != j else (j + 1) % size
    least = trial[one, other] + trial[other, one] - trial[one, one] - trial[other, other]
    return one, other, least + (flows[one, other] + flows[other, one]) * (apart[one, other] + apart[other, one])


@kernel
def _run(search: _Search, steps: int) -> None:
    places, trial, flows, apart, figures = search.places, search.trial, search.flows, search.apart, search.figures
    size, to, back = len(places), search.room[0], search.room[1]
    for _ in range(steps):
        one, other, rise = _best_swap(search)
        for item in (one, other):
            search.free_from[item, places[item]] = figures[0] + 2 + below(search.chance, size + 1)
        for j in range(size):
            to[j], back[j] = apart[j, other] - apart[j, one], apart[other, j] - apart[one, j]
        for i in range(size):
            out, into, row = flows[i, one] - flows[i, other], flows[one, i] - flows[other, i], trial[i]
            for j in range(size):
                row[j] += out * to[j] + into * back[j]
            row[one], row[other] = row[other], row[one]
            apart[i, one], apart[i, other] = apart[i, other], apart[i, one]
        for j in range(size):
            apart[one, j], apart[other, j] = apart[other, j], apart[one, j]
        places[one], places[other] = places[other], places[one]
        figures[0] += 1
        figures[1] += rise
        if figures[1] < figures[2]:
            figures[2] = figures[1]
            for item in range(size):
                search.best[item] = places[item]
