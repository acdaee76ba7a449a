"""A solution as a JSON object, as a file and as a plot."""

import csv
import dataclasses
import io
import json
from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hwanneal.optimize.problems import BinaryProblem
from hwanneal.support.files import write_whole
from hwanneal.support.plots import ACCENT, INK, Destination, finish_plot, new_panels, side_panel
from hwanneal.support.text import as_number

if TYPE_CHECKING:
    from hwanneal.optimize.solution import Solution

SOLUTION_VERSION = 1


def plain_label(label: Any) -> Any:
    if isinstance(label, tuple | list):
        return [plain_label(part) for part in label]
    label = label.item() if isinstance(label, np.generic) else label
    return label if isinstance(label, str | int | float) else str(label)


def _constrained_keys(solution: "Solution") -> dict[str, Any]:
    answer = solution.answer
    named = {str(key): plain_label(value) for key, value in answer.items()} if isinstance(answer, dict) else None
    return {
        "answer": named or plain_label(answer),
        "violations": solution.violations,
        "unpolished": solution.unpolished,
    }


def as_json(solution: "Solution") -> str:
    problem = solution.problem
    return json.dumps(
        {
            "format": "hwanneal-solution",
            "version": SOLUTION_VERSION,
            "problem": problem.kind,
            "read_as": problem.origin,
            "sense": solution.sense,
            "objective": solution.objective,
            "feasible": solution.feasible,
            "seconds": solution.seconds,
            "stopped_by": solution.stopped_by,
            "plan": dataclasses.asdict(solution.plan),
            "labels": list(problem.labels)
            if isinstance(problem.labels, range)
            else list(map(plain_label, problem.labels)),
            "values": solution.values.tolist(),
            **({} if isinstance(problem, BinaryProblem) else _constrained_keys(solution)),
        }
    )


def cell_of(label: Hashable) -> str:
    """A spreadsheet would run a name that begins like a formula; an apostrophe keeps it text."""
    name = str(label)
    return (
        f"'{name}"
        if name.startswith(("=", "+", "-", "@", "\t", "\r", "'", "#", "%")) and as_number(name) is None
        else name
    )


def as_csv(solution: "Solution") -> str:
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(["variable", "value"])
    writer.writerows(zip(map(cell_of, solution.problem.labels), solution.values.tolist(), strict=True))
    return table.getvalue()


def save_solution(solution: "Solution", path: Path) -> None:
    text = as_csv(solution) if path.suffix.lower() == ".csv" else as_json(solution) + "\n"
    write_whole(path, text.encode())


def plot_convergence(solution: "Solution", path: Destination, title: str | None) -> Any:
    problem = solution.problem
    (axes,) = new_panels(
        title or f"{problem.kind}, {problem.size}", "seconds", f"best objective ({solution.sense}imized)"
    )
    if solution.network_history:
        seconds, objectives = zip(*solution.network_history, strict=True)
        label = f"network alone: {objectives[-1]:.15g}"
        axes.step(
            [*seconds, solution.seconds], [*objectives, objectives[-1]], "--", where="post", color="gray", label=label
        )
    seconds, objectives = zip(*solution.history or [(solution.seconds, solution.objective)], strict=True)
    axes.step([*seconds, solution.seconds], [*objectives, solution.objective], where="post", color=INK)
    axes.plot(seconds, objectives, ".", color=INK)
    label = f"{solution.objective:.15g} after {seconds[-1]:.3g} s" + ", not feasible" * (not solution.feasible)
    axes.plot(seconds[-1], objectives[-1], "o", color=ACCENT, label=label)
    axes.ticklabel_format(axis="y", useOffset=False)
    if solution.seconds > 10 * seconds[0] > 0:
        axes.set_xscale("log")
    axes.legend(loc="lower right" if solution.sense == "max" else "upper right")
    if hasattr(problem, "draw"):
        problem.draw(side_panel(axes), solution.values)
    return finish_plot(axes, path)
