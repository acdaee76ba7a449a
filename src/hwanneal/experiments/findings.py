"""What an experiment is, and what it finds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from hwanneal.support.plots import new_panels


class Claim(NamedTuple):
    """`holds` is worked out from our figures."""

    what: str
    thesis: str
    ours: str
    holds: Any


@dataclass
class Findings:
    """`method` says in a sentence or two what was run. `table` has its headings as the first row."""

    method: str
    claims: list[Claim]
    figures: list[Any] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)


class Experiment(NamedTuple):
    """`run` is told whether to take fewer trials. `covers` names the thesis's tables and figures."""

    name: str
    chapter: int
    title: str
    covers: str
    run: Callable[[bool], Findings]


class Chapter:
    def __init__(self, number: int, title: str) -> None:
        self.number, self.title = number, title
        self.experiments: list[Experiment] = []

    def experiment(self, covers: str, title: str) -> Callable[[Callable[[bool], Findings]], None]:
        def add(run: Callable[[bool], Findings]) -> None:
            self.experiments.append(Experiment(run.__name__.replace("_", "-"), self.number, title, covers, run))

        return add


def listed(values: Any, form: str = ".3g") -> str:
    return ", ".join(format(value, form) for value in np.ravel(values).tolist())


def same_numbers(what: str, thesis: Any, ours: Any, tolerance: float) -> Claim:
    holds = np.shape(thesis) == np.shape(ours) and np.allclose(thesis, ours, rtol=0, atol=tolerance)
    return Claim(what, listed(thesis, "g"), listed(np.round(ours, 4), ".5g"), holds)


def always(what: str, successes: Any) -> Claim:
    return Claim(what, "always", f"{np.sum(successes)} of {np.size(successes)}", np.all(successes))


def curves(title: str, across: str, up: str, x: Any, lines: Mapping[str, Any], style: str = "-", **scales: Any) -> Any:
    """A figure with a line for each label. `scales` are settings of its axes."""
    (axes,) = new_panels(title, across, up, size=(6, 4))
    for label, y in lines.items():
        axes.plot(x, y, style, label=label, linewidth=1.4, markersize=4)
    axes.set(**scales)
    if len(lines) > 1:
        axes.legend(fontsize="small")
    return axes.figure


def titled(figure: Any, title: str) -> Any:
    figure.axes[0].set_title(title)
    return figure
