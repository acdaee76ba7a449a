"""What a constrained problem provides, and what it is given for one attempt."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hwanneal.optimize.problems import Problem
from hwanneal.optimize.watch import Watch

_STRETCH = 4e6  # nanoseconds between looks at the clock


@dataclass
class Attempt:
    """One annealing and its polish, whose work should both grow in step with `sweeps`.

    Attributes:
        shape: a user's gains, spread over the run and relative to the last.
        ends: the first and last gain, once `gains` has been asked.
    """

    number: int
    sweeps: int
    rng: np.random.Generator
    watch: Watch
    shape: np.ndarray | None = None
    ends: tuple[float, float] = (1.0, 1.0)

    def between(self, least: float, most: float) -> float:
        """A setting that no one value suits all problems for; attempts differ in it, evenly in its logarithm."""
        return math.exp(self.rng.uniform(math.log(least), math.log(most)))

    def ramp(self, first: float, last: float, count: int, work: float) -> Iterator[np.ndarray]:
        """`count` values in geometric order, in stretches that are short if each takes `work` nanoseconds."""
        length = max(int(_STRETCH / work), 1)
        for start in range(0, count, length):
            if self.watch.is_over():
                return
            yield first * (last / first) ** (np.arange(start, min(start + length, count)) / max(count - 1, 1))

    def stretches(self, count: int, work: float) -> Iterator[int]:
        """The same, as lengths only."""
        return map(len, self.ramp(1, 1, count, work))

    def gains(self, first: float, last: float, work: float, sweeps: int | None = None) -> Iterator[np.ndarray]:
        """A ramp of gains, or the user's schedule if there is one."""
        count = self.sweeps if sweeps is None else sweeps
        self.ends = (first / last, 1.0) if self.shape is None else (float(self.shape[0]), float(self.shape[-1]))
        if self.shape is None:
            return self.ramp(first, last, count, work)
        gains = last * np.maximum(self.shape, 1e-9)
        return (
            np.interp(np.log2(places), np.linspace(0, 1, len(gains)), gains) for places in self.ramp(1, 2, count, work)
        )


class ConstrainedProblem(Problem):
    """A subclass sets these attributes, scores values with `evaluate` and `shortfalls`, and finds them with `anneal`
    and `polish`. It may show them with `answer` and `draw(axes, values)`.

    Attributes:
        least: with `most`, each variable's range: one number, or one for each.
        sweep_work: about the nanoseconds that an attempt takes for each of its sweeps.
        bound: an objective that no feasible answer can beat, if one is known.
        enough: an objective at which the problem itself asks to stop.
    """

    least: Any = 0
    most: Any
    sweep_work: float
    bound: float | None = None
    enough: float | None = None
    neurons = "multi-level neurons and one-of-k groups"

    def as_levels(self, name: str, array: np.ndarray) -> np.ndarray:
        if (wrong := (array < self.least) | (array > self.most) | (array != np.rint(array))).any():
            label = self.labels[np.argwhere(wrong)[0, -1]]
            raise ValueError(
                f"{name} must hold whole numbers within each variable's range; {label!r} has {array[wrong][0]:g}"
            )
        return array.astype(np.int64)

    def anneal(self, attempt: Attempt) -> np.ndarray:
        raise NotImplementedError

    def polish(self, values: np.ndarray, attempt: Attempt) -> np.ndarray:
        raise NotImplementedError


def repeats(values: np.ndarray) -> np.ndarray:
    """For a permutation's check: how far from once each of its numbers comes."""
    return abs(np.bincount(values, minlength=len(values)) - 1)
