"""The steps of a tour that are not annealing: inserting cities, and chains of edge exchanges between kicks."""

from typing import NamedTuple

import numpy as np

from hwanneal.engine.chance import below, new_chance
from hwanneal.optimize.constrained.base import Attempt
from hwanneal.support.compiling import inlined, kernel

_NEAREST, _BREADTH, _DEPTH, _KICK_SPAN, _JOURNAL = 8, 5, 8, 30, 100_000


def nearest_cities(distances: np.ndarray) -> np.ndarray:
    nearest = np.zeros((len(distances), min(_NEAREST, len(distances) - 1)), np.int64)
    _find_nearest(distances, nearest)
    return nearest


@kernel
def _find_nearest(distances: np.ndarray, nearest: np.ndarray) -> None:
    width = nearest.shape[1]
    for city in range(len(distances) if width else 0):
        row, listed, count = distances[city], nearest[city], 0
        for other in range(len(row)):
            if other != city and (count < width or row[other] < row[listed[width - 1]]):
                place, count = min(count, width - 1), min(count + 1, width)
                while place and row[other] < row[listed[place - 1]]:
                    listed[place], place = listed[place - 1], place - 1
                listed[place] = other


def insert_cities(distances: np.ndarray, tour: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Each of the others in turn, where it adds the least. The tour then begins at city 0."""
    whole = np.concatenate([tour, others])
    _insert(distances, whole, len(tour), np.append(distances[tour, np.roll(tour, 1)], np.zeros(len(others))))
    return np.roll(whole, -int(whole.argmin()))


@kernel
def _insert(distances: np.ndarray, tour: np.ndarray, placed: int, legs: np.ndarray) -> None:
    for count in range(placed, len(tour)):
        city, best, least = tour[count], 0, np.inf
        row = distances[city]
        before = row[tour[count - 1]]
        for place in range(count):
            after = row[np.uint64(tour[place])]
            if before + after - legs[place] < least:
                best, least = place, before + after - legs[place]
            before = after
        for place in range(count, best, -1):
            tour[place], legs[place] = tour[place - 1], legs[place - 1]
        tour[best], legs[best], legs[best + 1] = city, row[tour[best - 1 if best else count]], row[tour[best + 1]]


class _Tour(NamedTuple):
    """`journal` lists reversals that may yet be undone, `queue` the cities to look at; each ends in its count."""

    distances: np.ndarray
    nearest: np.ndarray
    cities: np.ndarray
    places: np.ndarray
    journal: np.ndarray
    queue: np.ndarray
    is_queued: np.ndarray
    chance: np.ndarray


def exchange_edges(
    distances: np.ndarray, nearest: np.ndarray, cities: np.ndarray, kicks: int, attempt: Attempt
) -> np.ndarray:
    count = len(cities)
    if count < 4:
        return cities
    lists = np.zeros(2 * _JOURNAL + 1, np.int64), np.append(cities, count), np.ones(count, bool)
    tour = _Tour(distances, nearest, cities.copy(), np.argsort(cities), *lists, new_chance(attempt.rng))
    for length in attempt.stretches(kicks, 2e4 + 5 * count):
        _run(tour, length)
    return tour.cities


@inlined
def _beside(tour: _Tour, city: int, step: int) -> int:
    place = tour.places[city] + step
    return tour.cities[place if place < len(tour.cities) else 0]


@inlined
def _turn_over(tour: _Tour, first: int, length: int) -> None:
    count, cities = len(tour.cities), tour.cities
    last = (first + length - 1) % count
    for _ in range(length // 2):
        one, other = cities[np.uint64(first)], cities[np.uint64(last)]
        cities[np.uint64(first)], cities[np.uint64(last)] = other, one
        tour.places[np.uint64(other)], tour.places[np.uint64(one)] = first, last
        first, last = first + 1 if first + 1 < count else 0, last - 1 if last else count - 1


@inlined
def _reverse(tour: _Tour, first: int, length: int) -> None:
    used = tour.journal[-1]
    tour.journal[used], tour.journal[used + 1], tour.journal[-1] = first, length, used + 2
    _turn_over(tour, first, length)


@inlined
def _undo(tour: _Tour, mark: int) -> None:
    for used in range(tour.journal[-1] - 2, mark - 2, -2):
        _turn_over(tour, tour.journal[used], tour.journal[used + 1])
    tour.journal[-1] = mark


@inlined
def _wake(tour: _Tour, city: int) -> None:
    if not tour.is_queued[city]:
        tour.is_queued[city], tour.queue[tour.queue[-1]] = True, city
        tour.queue[-1] += 1


@inlined
def _exchange_from(tour: _Tour, base: int, side: int, choice: int) -> float:
    """Cut the edge on one side of `base`, and rejoin its loose end again and again while that promises a gain.

    Give the gain once the closed tour has one; otherwise undo all.
    """
    distances, count, mark = tour.distances, len(tour.cities), tour.journal[-1]
    loose = _beside(tour, base, side)
    gain, joined = distances[base, loose], base
    for depth in range(_DEPTH):
        step = 1 if _beside(tour, base, 1) == loose else -1
        chosen, freed, promise = -1, -1, -np.inf
        for rank in range(0 if depth else choice, tour.nearest.shape[1] if depth else choice + 1):
            city = tour.nearest[loose, rank]
            if distances[loose, city] >= gain:
                break
            behind = _beside(tour, city, -step)
            if (
                city not in (base, joined)
                and behind != loose
                and distances[city, behind] - distances[loose, city] > promise
            ):
                chosen, freed, promise = city, behind, distances[city, behind] - distances[loose, city]
        if chosen < 0:
            break
        first, last = (tour.places[loose], tour.places[freed]) if step > 0 else (tour.places[freed], tour.places[loose])
        length = (last - first) % count + 1
        _reverse(tour, first if 2 * length <= count else (last + 1) % count, min(length, count - length))
        gain, joined, loose = gain + promise, chosen, freed
        if gain - distances[loose, base] > 1e-11 * (abs(gain) + abs(promise)):
            for used in range(mark, tour.journal[-1], 2):
                for offset in (-1, 0, tour.journal[used + 1] - 1, tour.journal[used + 1]):
                    _wake(tour, tour.cities[(tour.journal[used] + offset) % count])
            return gain - distances[loose, base]
    _undo(tour, mark)
    return 0.0


@inlined
def _descend(tour: _Tour, keeps_journal: bool) -> float:
    gained = 0.0
    while tour.queue[-1] and tour.journal[-1] < 2 * (_JOURNAL - _DEPTH):
        tour.queue[-1] -= 1
        base = tour.queue[tour.queue[-1]]
        tour.is_queued[base] = False
        for trial in range(2 * min(_BREADTH, tour.nearest.shape[1])):
            gain = _exchange_from(tour, base, 2 * (trial % 2) - 1, trial // 2)
            if gain:
                gained += gain
                tour.journal[-1] *= keeps_journal
                _wake(tour, base)
                break
    return gained


@inlined
def _kick(tour: _Tour) -> float:
    """Swap two short stretches that follow one another, and give the added length."""
    count, cities, distances = len(tour.cities), tour.cities, tour.distances
    span, first = min(_KICK_SPAN, (count - 2) // 2), below(tour.chance, count)
    one, other = 1 + below(tour.chance, span), 1 + below(tour.chance, span)
    a, b, c = cities[first - 1], cities[first], cities[(first + one - 1) % count]
    d, e, f = (
        cities[(first + one) % count],
        cities[(first + one + other - 1) % count],
        cities[(first + one + other) % count],
    )
    _reverse(tour, first, one)
    _reverse(tour, (first + one) % count, other)
    _reverse(tour, first, one + other)
    for city in (a, b, c, d, e, f):
        _wake(tour, city)
    return distances[a, d] + distances[e, b] + distances[c, f] - distances[a, b] - distances[c, d] - distances[e, f]


@kernel
def _run(tour: _Tour, kicks: int) -> None:
    for kick in range(kicks + 1):
        tour.journal[-1] = 0
        added = _kick(tour) if kick else 0.0
        if added > _descend(tour, kick > 0):
            _undo(tour, 0)
