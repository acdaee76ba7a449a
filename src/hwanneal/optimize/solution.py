"""What a solve gives back."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hwanneal.optimize import reports
from hwanneal.optimize.problems import Problem


@dataclass(frozen=True)
class Plan:
    """What a search did. The regime, gains, sweeps and kernel are those of the run that gave the best answer.

    Attributes:
        first_gain: with `last_gain`, the schedule's ends, in the units of `solve`'s `gain`.
        restarts: the runs made, each a block of replicas.
        reads: the replicas in all those runs.
        seed: repeats the search, unless a clock or a target ended it.
    """

    method: str
    regime: str
    first_gain: float
    last_gain: float
    sweeps: int
    restarts: int
    reads: int
    kernel: str
    threads: int
    seed: int


class Progress(NamedTuple):
    """A running solve: its time, the share of its budget spent, and the best objective, if there is one yet."""

    seconds: float
    share: float
    objective: float | None


@dataclass(frozen=True, eq=False)
class Solution:
    """The best answer found. Unless a bound stopped the search, it is not proven to be optimal.

    Attributes:
        objective: in the problem's own sense and units.
        values: one for each variable, in the order of `problem.labels`.
        feasible: whether the problem's constraints hold. A penalty that is part of the objective is not one.
        seconds: set-up and search, without compilation.
        stopped_by: "budget", "time limit", "target" or "interrupt"; or "bound", if no answer can be better.
        history: seconds and objective, each time that the answer improved.
        network_history: for a constrained problem, the same for the network's feasible answers before their polish.
    """

    objective: float
    values: np.ndarray
    feasible: bool
    seconds: float
    stopped_by: str
    plan: Plan
    problem: Problem
    history: list[tuple[float, float]] = field(repr=False)
    network_history: list[tuple[float, float]] = field(default_factory=list, repr=False)

    @property
    def sense(self) -> str:
        """Either "min" or "max"."""
        return self.problem.sense

    @property
    def assignment(self) -> dict[Hashable, int]:
        """The values by label."""
        return dict(zip(self.problem.labels, self.values.tolist(), strict=True))

    @property
    def answer(self) -> Any:
        """In the problem's own terms: a tour's cities, the nodes of each color, and so on."""
        return self.problem.answer(self.values)

    @property
    def violations(self) -> dict[str, float]:
        """The constraints that the answer breaks, and by how much."""
        return self.problem.violations(self.values)

    @property
    def unpolished(self) -> float | None:
        """For a constrained problem, the best feasible objective that the network reached alone."""
        return self.network_history[-1][1] if self.network_history else None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a table of variables and values if the name ends in `.csv`, and otherwise everything, as JSON."""
        reports.save_solution(self, Path(path))

    def plot(self, path: str | os.PathLike[str] | None = None, title: str | None = None) -> Any:
        """A Matplotlib figure of the objective against time, and of a ready problem's answer; saved too, to a path."""
        return reports.plot_convergence(self, path, title)
