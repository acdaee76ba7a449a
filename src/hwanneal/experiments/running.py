"""Running every experiment, and keeping its plots."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from hwanneal.chip import SpiceError
from hwanneal.experiments import arrays, circuits, converter, optimization, receiver, recurrent
from hwanneal.experiments.findings import Experiment, Findings
from hwanneal.support.plots import finish_plot

CHAPTERS = [module.CHAPTER for module in (optimization, recurrent, converter, arrays, receiver, circuits)]
EXPERIMENTS = [experiment for chapter in CHAPTERS for experiment in chapter.experiments]


def _attempt(experiment: Experiment, quick: bool) -> tuple[Findings, float]:
    began = time.perf_counter()
    try:
        findings = experiment.run(quick)
    except SpiceError as error:
        findings = Findings(f"{error}.", [])
    return findings, time.perf_counter() - began


def _verdict(findings: Findings) -> str:
    held = {bool(claim.holds) for claim in findings.claims}
    return (
        "not run" if not held else "holds in part" if len(held) == 2 else "holds" if True in held else "does not hold"
    )


def _record(experiment: Experiment, findings: Findings, seconds: float, folder: Path) -> dict[str, Any]:
    plots = [f"{experiment.name}-{number + 1}.png" for number in range(len(findings.figures))]
    for figure, name in zip(findings.figures, plots, strict=True):
        finish_plot(figure.axes[0], folder / name)
    return {
        **{key: getattr(experiment, key) for key in ("name", "chapter", "title", "covers")},
        "verdict": _verdict(findings),
        "method": findings.method,
        "claims": [claim._asdict() | {"holds": bool(claim.holds)} for claim in findings.claims],
        "table": findings.table,
        "plots": plots,
        "seconds": seconds,
    }


def run_all(
    experiments: list[Experiment], quick: bool, folder: Path, progress: Callable[[float, str], None]
) -> list[dict[str, Any]]:
    """A record for each experiment. Their plots go into `folder`."""
    records: list[dict[str, Any]] = []
    beside = ThreadPoolExecutor(2)
    try:
        # ngspice is a process of its own, so it works while the other chapters do.
        spice = {each: beside.submit(_attempt, each, quick) for each in experiments if each.chapter == 6}
        for experiment in experiments:
            progress(len(records) / len(experiments), experiment.title)
            found = spice[experiment].result() if experiment in spice else _attempt(experiment, quick)
            records.append(_record(experiment, *found, folder))
    finally:
        beside.shutdown(wait=False, cancel_futures=True)
    return records
