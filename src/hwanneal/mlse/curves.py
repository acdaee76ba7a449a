"""Measured error rates, as a table, a file and a plot."""

import itertools
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hwanneal.support.files import write_table
from hwanneal.support.plots import Destination, finish_plot, new_panels

CURVES_VERSION = 1


class Point(NamedTuple):
    """`low` and `high` bound the `rate` with 95% confidence, allowing for errors that come in bursts.

    Attributes:
        theory: the rate under white noise alone, and `bound` the matched-filter bound.
        seconds: that detection took, added over threads.
    """

    method: str
    ebn0: float
    bits: int
    errors: int
    rate: float
    low: float
    high: float
    theory: float
    bound: float
    seconds: float


@dataclass(frozen=True)
class Curves:
    """A `Point` for each method and Eb/N0. Printed, it is a table."""

    channel: str
    modulation: str
    block: int
    seed: int
    points: list[Point]

    def crossing(self, rate: float, method: str | None = None) -> float | None:
        """The Eb/N0 at which a method's curve, by default the first, falls through a rate; None if it does not."""
        own = sorted(point for point in self.points if point.method == (method or self.points[0].method))
        for above, below in itertools.pairwise(own):
            if above.rate >= rate > below.rate > 0:
                return float(np.interp(np.log(rate), np.log([below.rate, above.rate]), [below.ebn0, above.ebn0]))
        return None

    def __str__(self) -> str:
        width = max((len(point.method) for point in self.points), default=0) + 2
        lines = [f"{'method':<{max(width, 8)}}Eb/N0 dB         bits   errors      rate     95% interval       bound"]
        lines += [
            f"{point.method:<{max(width, 8)}}{point.ebn0:8.4g} {point.bits:12,} {point.errors:8,}  {point.rate:.2e}  "
            f"{point.low:.1e} to {point.high:.1e}  {point.bound:.2e}"
            for point in self.points
        ]
        return "\n".join(lines)

    def as_json(self) -> str:
        points = [point._asdict() for point in self.points]
        return json.dumps({"format": "hwanneal-error-rates", "version": CURVES_VERSION, **vars(self), "points": points})

    def save(self, path: str | os.PathLike[str]) -> None:
        """JSON if the name ends in `.json`, and otherwise a CSV table of the points."""
        write_table(Path(path), [Point._fields, *self.points], self.as_json())

    def plot(self, path: Destination = None) -> Any:
        """A Matplotlib figure; saved too, to a path. A triangle is the upper limit of a point without errors."""
        (axes,) = new_panels(f"{self.modulation}, {self.channel}", "Eb/N0 (dB)", "bit error rate", size=(7, 5))
        for method in dict.fromkeys(point.method for point in self.points):
            own = np.array([(p.ebn0, p.rate, p.low, p.high) for p in sorted(self.points) if p.method == method])
            ebn0, rate, low, high = own[own[:, 1] > 0].T
            color = axes.errorbar(
                ebn0, rate, [rate - low, high - rate], marker="o", markersize=4, capsize=2, label=method
            )[0].get_color()
            axes.plot(*own[own[:, 1] == 0][:, [0, 3]].T, "v", color=color, fillstyle="none")
        if self.points:
            ebn0, theory, bound = np.unique(
                [(point.ebn0, point.theory, point.bound) for point in self.points], axis=0
            ).T
            if not np.array_equal(theory, bound):
                axes.plot(ebn0, theory, ":", color="gray", label="white noise alone")
            axes.plot(ebn0, bound, "--", color="black", linewidth=1, label="matched-filter bound")
            axes.set(yscale="log", ylim=(min(point.low or point.high for point in self.points) / 3, 1))
            axes.legend(loc="lower left")
        return finish_plot(axes, path)
