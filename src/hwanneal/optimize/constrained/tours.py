"""The shortest closed tour through all cities."""

import functools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from hwanneal.engine.groups.permutations import Kronecker, kronecker
from hwanneal.optimize.constrained.assignment import anneal_permutation
from hwanneal.optimize.constrained.base import Attempt, ConstrainedProblem, repeats
from hwanneal.optimize.constrained.exchanges import exchange_edges, insert_cities, nearest_cities
from hwanneal.support.checks import real_array
from hwanneal.support.plots import INK

MOST_CITIES, _MOST_ANNEALED = 20_000, 200


def check_cities(count: int) -> None:
    if not 1 <= count <= MOST_CITIES:
        raise ValueError(f"a tour must have 1 to {MOST_CITIES:,} cities; got {count:,}")


class TravelingSalesman(ConstrainedProblem):
    """Values are the cities' numbers, from 0, in the order of the tour; the answer gives their names.

    Args:
        distances: a symmetric matrix. By default, the straight lines between `points`.
        points: a row of coordinates for each city.

    >>> import hwanneal as hw
    >>> hw.solve(hw.TravelingSalesman(points=[(0, 0), (1, 1), (0, 1), (1, 0)])).objective
    4.0
    """

    kind, neurons = "traveling salesman", "row-and-column groups"

    def __init__(self, distances: Any = None, *, points: Any = None, cities: Sequence[Hashable] | None = None) -> None:
        self.points = None if points is None else real_array("points", points).copy()
        if self.points is not None and (self.points.ndim != 2 or not self.points.size):
            raise ValueError(f"points must have a row of coordinates for each city; got shape {self.points.shape}")
        if distances is None and self.points is not None:
            from scipy.spatial.distance import cdist

            check_cities(len(self.points))
            self.distances = cdist(self.points, self.points)
        else:
            self.distances = _checked(distances)
        self.distances.flags.writeable = False
        count = len(self.distances)
        self.labels, self.most, self.cities = range(count), count - 1, range(count) if cities is None else list(cities)
        if len(self.cities) != count or (self.points is not None and len(self.points) != count):
            raise ValueError(f"cities and points must have an entry for each of the {count} rows of distances")
        annealed = min(count, _MOST_ANNEALED)
        self._network_work = annealed**2 * (20 + annealed / 8)
        self.sweep_work = self._network_work * (1 + count / annealed)

    @property
    def size(self) -> str:
        return f"{len(self):,} cities"

    def evaluate(self, values: np.ndarray) -> float:
        return float(self.distances[values, np.roll(values, 1)].sum()) if len(values) > 1 else 0.0

    def shortfalls(self, values: np.ndarray) -> np.ndarray:
        return repeats(values)

    def constraint_name(self, index: int) -> str:
        return f"city {self.cities[index]} is visited once"

    def answer(self, values: np.ndarray) -> Any:
        return [self.cities[city] for city in values.tolist()]

    def draw(self, axes: Any, values: np.ndarray) -> None:
        from hwanneal.optimize.constrained.graphs import plane_of

        has_map = self.points is not None and self.points.shape[1] > 1
        points = self.points if self.points is not None and has_map else plane_of(self.distances[:, self._spread[:30]])
        axes.plot(
            *points[[*values, values[0]], :2].T,
            "o-",
            color=INK,
            linewidth=0.9,
            markersize=min(40 / len(self) ** 0.5, 5),
        )
        axes.set_title(f"length {self.evaluate(values):.9g}")
        axes.set_aspect("equal", "datalim")

    @functools.cached_property
    def _spread(self) -> np.ndarray:
        """All cities; the first ones are each the farthest from those before."""
        gaps, chosen = np.full(len(self), np.inf), [0]
        while len(chosen) < min(len(self), _MOST_ANNEALED):
            np.minimum(gaps, self.distances[chosen[-1]], out=gaps)
            gaps[chosen[-1]] = -np.inf
            chosen.append(int(gaps.argmax()))
        return np.concatenate([chosen, np.setdiff1d(np.arange(len(self)), chosen)])

    @functools.cached_property
    def _network(self) -> Kronecker:
        """A row for each stop of the tour, and a column for each city."""
        cities = self._spread[:_MOST_ANNEALED]
        distances, ring = self.distances[np.ix_(cities, cities)], np.roll(np.eye(len(cities)), 1, axis=1)
        return kronecker([(ring, distances)], np.zeros_like(distances))

    @functools.cached_property
    def _nearest(self) -> np.ndarray:
        return nearest_cities(self.distances)

    def anneal(self, attempt: Attempt) -> np.ndarray:
        """Of many cities the network orders the most widely spread, and the others join where they cost least."""
        order = anneal_permutation(self._network, attempt, attempt.between(0.03, 0.5), 400)
        others = attempt.rng.permutation(self._spread[len(order) :])
        return insert_cities(self.distances, self._spread[order], others)

    def polish(self, values: np.ndarray, attempt: Attempt) -> np.ndarray:
        tour = np.argsort(np.argsort(values, kind="stable"))
        kicks = int(attempt.sweeps * (self.sweep_work - self._network_work) / (2e4 + 5 * len(self))) + 10
        tour = exchange_edges(self.distances, self._nearest, tour, kicks, attempt)
        return np.roll(tour, -int(tour.argmin()))


def _checked(source: Any) -> np.ndarray:
    if source is None:
        raise ValueError("a tour needs distances or points")
    distances = real_array("distances", source)
    if distances.ndim != 2 or distances.shape[0] != distances.shape[1]:
        raise ValueError(
            f"distances must be a square matrix, and coordinates go in `points`; got shape {distances.shape}"
        )
    check_cities(len(distances))
    for start in range(0, len(distances), 256):
        if not np.allclose(distances[start : start + 256], distances[:, start : start + 256].T, 1e-9, 0):
            raise ValueError("distances must be the same both ways; state a one-way tour as a QuadraticAssignment")
    return distances.copy() if distances.flags.writeable else distances
