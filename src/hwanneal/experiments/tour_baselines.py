"""The methods that Table 1.1 sets beside the network, for cities in the unit square."""

import math

import numpy as np

from hwanneal.support.compiling import kernel


@kernel
def _reverse_stretches(distances: np.ndarray, tour: np.ndarray, draws: np.ndarray, temperature: float) -> None:
    count = len(tour)
    for draw in range(len(draws)):
        one, other = 1 + int(draws[draw, 0] * (count - 1)), 1 + int(draws[draw, 1] * (count - 1))
        first, last = min(one, other), max(one, other)
        a, b, c, d = tour[first - 1], tour[first], tour[last], tour[(last + 1) % count]
        rise = distances[a, c] + distances[b, d] - distances[a, b] - distances[c, d]
        if rise < 0 or (rise < 20 * temperature and draws[draw, 2] < math.exp(-rise / temperature)):
            while first < last:
                tour[first], tour[last] = tour[last], tour[first]
                first, last = first + 1, last - 1


def simulated_annealing(distances: np.ndarray, moves: int, rng: np.random.Generator) -> np.ndarray:
    """Metropolis reversals of a stretch of the tour, under geometric cooling."""
    tour = rng.permutation(len(distances))
    for temperature in np.geomspace(0.2, 0.002, 200):
        _reverse_stretches(distances, tour, rng.random((moves // 200, 3)), temperature)
    return tour


def genetic(distances: np.ndarray, children: int, rng: np.random.Generator, population: int = 16) -> np.ndarray:
    """A child takes a stretch of one parent and the order of the other, is shortened, and replaces the longest."""
    count = len(distances)
    draws = rng.random((8 * count**2, 3))
    tours: list[np.ndarray] = []

    def length(tour: np.ndarray) -> float:
        return float(distances[tour, np.roll(tour, 1)].sum())

    for born in range(population + children):
        child = rng.permutation(count)
        if born >= population:
            mother, father = (tours[parent] for parent in rng.choice(population, 2, replace=False))
            stretch = np.roll(mother, rng.integers(count))[: count // 2]
            rest = np.roll(father, -np.flatnonzero(father == stretch[-1])[0])
            child = np.append(stretch, rest[~np.isin(rest, stretch)])
        _reverse_stretches(distances, child, draws, 0.0)
        tours = sorted([*tours, child], key=length)[:population]
    return tours[0]


def elastic_net(points: np.ndarray, steps: int) -> np.ndarray:
    """Durbin and Willshaw's ring of beads, which the cities pull from ever nearer."""
    cities = points @ [1, 1j]
    beads = cities.mean() + 0.1 * np.exp(2j * np.pi * np.linspace(0, 1, 5 * len(cities) // 2, endpoint=False))
    for reach in np.geomspace(0.2, 0.005, steps):
        squares = abs(cities[:, None] - beads) ** 2
        pulls = np.exp(np.maximum((squares.min(axis=1, keepdims=True) - squares) / (2 * reach**2), -60))
        pulls /= pulls.sum(axis=1, keepdims=True)
        tension = np.roll(beads, 1) + np.roll(beads, -1) - 2 * beads
        beads += 0.2 * (cities @ pulls - pulls.sum(axis=0) * beads) + min(10 * reach, 0.4) * tension
    return np.argsort(np.angle(pulls @ np.exp(2j * np.pi * np.arange(len(beads)) / len(beads))))
