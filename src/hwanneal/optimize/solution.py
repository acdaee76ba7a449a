"""What a solve gives back."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hwanneal.optimize import reports
from hwanneal.optimize.problems import Problem
from hwanneal.optimize.search import Plan


class Progress(NamedTuple):
    """A running solve: its time, the share of its budget spent, and the best objective, if there is one yet."""

    seconds: float
    share: float
    objective: float | None


@dataclass(frozen=True, eq=False)
class Solution:
    """The best answer found. It is not proven to be optimal.

    Attributes:
        objective: in the problem's own sense and units.
        values: one for each variable, in the order of `problem.labels`.
        feasible: whether the problem's constraints hold. A penalty that is part of the objective is not one.
        seconds: set-up and search, without compilation.
        stopped_by: "budget", "time limit", "target" or "interrupt".
        history: seconds and objective, each time that the answer improved.
    """

    objective: float
    values: np.ndarray
    feasible: bool
    seconds: float
    stopped_by: str
    plan: Plan
    problem: Problem
    history: list[tuple[float, float]] = field(repr=False)

    @property
    def sense(self) -> str:
        """Either "min" or "max"."""
        return self.problem.sense

    @property
    def assignment(self) -> dict[Hashable, int]:
        """The values by label."""
        return dict(zip(self.problem.labels, self.values.tolist(), strict=True))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a table of variables and values if the name ends in `.csv`, and otherwise everything, as JSON."""
        reports.save_solution(self, Path(path))

    def plot(self, path: str | os.PathLike[str] | None = None, title: str | None = None) -> Any:
        """The best objective against time, as a Matplotlib figure; saved too, if a PNG, SVG or PDF path is given."""
        return reports.plot_convergence(self, path, title)
