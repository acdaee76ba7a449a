"""`hwanneal simulate`."""

import math
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import hwanneal as hw
from hwanneal.cli.progress import compile_notice
from hwanneal.cli.text import json_report, labelled_lines, parse_numbers
from hwanneal.support.files import check_distinct
from hwanneal.support.plots import ANIMATION_SUFFIXES, check_plot_path

if TYPE_CHECKING:
    from hwanneal import Run

_SHOWN_VALUES = 16


def simulate(
    file: Annotated[Path, Argument(help="A network file, in TOML.", metavar="FILE")],
    duration: Annotated[float | None, Option(help="In place of the file's. With neither, until it settles.")] = None,
    seed: Annotated[int | None, Option(help="Of the noise.")] = None,
    output: Annotated[Path | None, Option(help="Write the trace: .csv or .npz.")] = None,
    samples: Annotated[int | None, Option(help="How many moments the trace and the plots hold.")] = None,
    cells: Annotated[str | None, Option(help="Record only these cells, from 0: 0,5,6.")] = None,
    plot: Annotated[Path | None, Option(help="Draw states, outputs, gain and energy: .png, .svg or .pdf.")] = None,
    landscape: Annotated[Path | None, Option(help="Draw the energy over two cells' outputs, with their paths.")] = None,
    animation: Annotated[Path | None, Option(help="The same as the gain rises: .gif.")] = None,
    pair: Annotated[str, Option(help="The two cells of --landscape and --animation.")] = "0,1",
    json: Annotated[bool, Option("--json", help="Print one JSON object, states and outputs included.")] = False,
) -> None:
    """Simulate the network in FILE, and say how the run ended."""
    from hwanneal.model.energy import require_energy
    from hwanneal.networks.files import check_trace_path

    check_distinct(file, output, plot, landscape, animation)
    for path, check in ((output, check_trace_path), (plot, check_plot_path), (landscape, check_plot_path)):
        if path is not None:
            check(path)
    if animation is not None:
        check_plot_path(animation, ANIMATION_SUFFIXES)
    chosen, two = None if cells is None else parse_numbers("--cells", cells, int), parse_numbers("--pair", pair, int)
    with compile_notice():
        network, options = hw.read_network(file)
        if landscape or animation:
            require_energy(network)
        options |= {name: value for name, value in (("duration", duration), ("seed", seed)) if value is not None}
        record = bool(output or plot or landscape or animation) and (True if samples is None else samples)
        try:
            run = hw.simulate(network, record=record, cells=chosen, **options)
        except TypeError as error:  # a wrong kind of value in the file
            raise hw.FormatError(f"{file}: {error}") from None
        report = _report(run)
        print(json_report("run", report) if json else _summary(str(file), run, report))
        if output is not None:
            hw.save_trace(run, output)
        if plot is not None:
            hw.plot_run(run, plot, title=file.name)
        if landscape is not None:
            hw.plot_landscape(run, landscape, cells=two)
        if animation is not None:
            hw.animate_landscape(run, animation, cells=two)


def _report(run: "Run") -> dict[str, Any]:
    import numpy as np

    has_gain = run.method not in ("serial", "parallel")
    is_exact = run.network.cells <= 10_000
    gains = {
        "critical_gain": hw.critical_gain(run.network, exact=is_exact) if has_gain else math.inf,
        "saturation_gain": hw.saturation_gain(run.network) if has_gain else math.inf,
    }
    return {
        "status": np.asarray(run.status).tolist(),
        **{name: getattr(run, name) for name in ("time", "gain", "method", "steps", "seed")},
        **{name: gain if gain < math.inf else None for name, gain in gains.items()},
        "critical_gain_is_exact": is_exact,
        "energy": np.asarray(run.energy).tolist() if run.network.has_energy else None,
        "state": run.state.tolist(),
        "output": run.output.tolist(),
    }


def _summary(name: str, run: "Run", report: dict[str, Any]) -> str:
    network = run.network
    statuses = Counter(report["status"] if run.is_batch else ())
    outputs = (run.output[0] if run.is_batch else run.output).ravel()
    shown = " ".join(f"{output:.4g}" for output in outputs[:_SHOWN_VALUES])
    critical, saturation = (
        "none" if report[key] is None else f"{report[key]:.4g}" for key in ("critical_gain", "saturation_gain")
    )
    bound = "" if report["critical_gain_is_exact"] else " or more"
    lines = {
        "input": name,
        "network": f"{network.cells:,} cells, {'symmetric' if network.is_symmetric else 'asymmetric'} weights",
        "gains": f"critical {critical}{bound}, saturation {saturation}",
        "method": f"{run.method}, {run.steps:,} steps to time {run.time:.6g}, last gain {run.gain:.4g}",
        "status": ", ".join(f"{count} {status}" for status, count in statuses.items()) or report["status"],
        "output": shown
        + " ..." * (len(outputs) > _SHOWN_VALUES)
        + " (the first run's; all with --json)" * run.is_batch,
    }
    if report["energy"] is not None:
        lines["energy"] = f"{run.energy.min():.9g} to {run.energy.max():.9g}" if run.is_batch else f"{run.energy:.9g}"
    return labelled_lines(lines)
