"""`hwanneal solve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import hwanneal as hw
from hwanneal.cli.progress import compile_notice, progress_bar
from hwanneal.cli.text import labelled_lines, parse_numbers
from hwanneal.support.files import check_distinct, check_writable
from hwanneal.support.plots import check_plot_path

if TYPE_CHECKING:
    from hwanneal.optimize.solution import Progress, Solution

_FORMAT_HELP = (
    "Needed only where a file has two readings. gset, biqmac, orlib, qbsolv, qplib, coo or bqm; for a matrix or an "
    "edge list, what it means: maxcut, qubo or ising."
)
_METHOD_HELP = "auto, inertial, hardware, simulated-annealing, boltzmann or mean-field."
_GAIN_HELP = "A gain schedule, as gains spread over each run: 0.2,0.6,1. A method's own ends at 1."
_STOPS = {"budget": "finished", "time limit": "time limit", "target": "target reached", "interrupt": "interrupted"}


def solve(
    file: Annotated[Path, Argument(help="An Ising, QUBO or Max-Cut problem, plain or gzipped.", metavar="FILE")],
    time_limit: Annotated[float | None, Option(help="Seconds to search. By default, work to suit the size.")] = None,
    target: Annotated[float | None, Option(help="Stop at this objective or a better one.")] = None,
    seed: Annotated[int | None, Option(help="Repeats a search that has no time limit or target.")] = None,
    format: Annotated[str | None, Option(help=_FORMAT_HELP)] = None,
    sense: Annotated[str | None, Option(help="min or max, in place of the format's own.")] = None,
    instance: Annotated[int | None, Option(help="Which problem of an OR-Library file, from 1.")] = None,
    method: Annotated[str, Option(help=_METHOD_HELP)] = "auto",
    reads: Annotated[int | None, Option(help="How many replicas to anneal.")] = None,
    sweeps: Annotated[int | None, Option(help="Updates of each variable in a read.")] = None,
    gain: Annotated[str | None, Option(help=_GAIN_HELP)] = None,
    start: Annotated[Path | None, Option(help="A solution file to start from; the answer is never worse.")] = None,
    threads: Annotated[int | None, Option(help="By default, one for each core.")] = None,
    output: Annotated[Path | None, Option(help="Write the solution: a table if it ends in .csv, else JSON.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the best objective against time: .png, .svg or .pdf.")] = None,
    json: Annotated[bool, Option("--json", help="Print one JSON object, values included.")] = False,
    quiet: Annotated[bool, Option("--quiet", help="Show no progress bar.")] = False,
) -> None:
    """Solve the problem in FILE. Ctrl-C stops early with the best answer so far."""
    from hwanneal.optimize.reports import as_json
    from hwanneal.optimize.starts import read_start

    check_distinct(file, output, plot)
    if output is not None:
        check_writable(output)
    if plot is not None:
        check_plot_path(plot)
    gains = None if gain is None else parse_numbers("--gain", gain, float)
    problem = hw.read(file, format, sense=sense, instance=instance)
    solution = solve_in_view(
        problem,
        quiet,
        time_limit=time_limit,
        target=target,
        seed=seed,
        method=method.lower(),
        reads=reads,
        sweeps=sweeps,
        gain=gains,
        start=None if start is None else read_start(start, problem),
        threads=threads,
    )
    try:  # neither a full disk nor a closed pipe may lose the answer
        if output is not None:
            solution.save(output)
    finally:
        print(as_json(solution) if json else summary(str(file), solution, target))
    if plot is not None:
        solution.plot(plot, title=file.name)


def solve_in_view(problem: "hw.Problem", quiet: bool, **options: Any) -> "Solution":
    with compile_notice(), progress_bar(not quiet) as show:

        def report(progress: "Progress") -> None:
            show(
                progress.seconds,
                progress.share,
                "" if progress.objective is None else f"best {progress.objective:.12g}",
            )

        return hw.solve(problem, progress=report, **options)


def summary(name: str, solution: "Solution", target: float | None = None) -> str:
    problem, plan = solution.problem, solution.plan
    shortfall = 0 if target is None else (solution.objective - target) * (1 if solution.sense == "min" else -1)
    missed = ", target not reached" if shortfall > 0 and solution.stopped_by != "target" else ""
    shown = " ".join(map(str, solution.values[:30].tolist()))
    schedule = f"gain {plan.first_gain:.2g} to {plan.last_gain:.2g} in {plan.sweeps:,} sweeps"
    effort = f"reads {plan.reads:,}, restarts {plan.restarts:,}, threads {plan.threads}, seed {plan.seed}"
    lines = {
        "input": f"{name} ({problem.origin})",
        "problem": f"{problem.kind}, {len(problem):,} variables, {len(problem.terms.weights):,} couplings",
        "method": f"{plan.method}: {plan.regime} regime, {schedule}",
        "effort": f"{effort}; {plan.kernel}",
        "time": f"{solution.seconds:.3g} s ({_STOPS[solution.stopped_by]}{missed})",
        "values": shown if len(problem) <= 30 else f"{shown} ... (all with --output or --json)",
        "objective": f"{solution.objective:.15g} ({solution.sense}imized; the best found)",
    }
    return labelled_lines(lines)
