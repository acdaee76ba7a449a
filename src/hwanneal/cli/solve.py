"""`hwanneal solve`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import hwanneal as hw
from hwanneal.cli.options import Device, Quiet, Scheduler, Threads
from hwanneal.cli.progress import compile_notice, progress_bar
from hwanneal.cli.text import labelled_lines, parse_numbers
from hwanneal.support.files import check_distinct, check_writable
from hwanneal.support.plots import check_plot_path
from hwanneal.support.workers import connected

if TYPE_CHECKING:
    from hwanneal.optimize.solution import Progress, Solution

_FORMAT_HELP = (
    "Needed only where a file has two readings. gset, biqmac, orlib, qbsolv, qplib, coo, bqm, lp, tsplib, dimacs, "
    "metis or qaplib; or what a graph or a matrix means: maxcut, qubo, ising, coloring, partition, independent-set or "
    "assignment."
)
_METHOD_HELP = "auto, inertial, hardware, simulated-annealing, boltzmann or mean-field."
_GAIN_HELP = "A gain schedule, as gains spread over each run: 0.2,0.6,1. A method's own ends at 1."
_STOPS = {
    "budget": "finished",
    "time limit": "time limit",
    "target": "target reached",
    "interrupt": "interrupted",
    "bound": "no answer can be better",
}
NOT_FEASIBLE = 3  # the exit status
_SHOWN_VIOLATIONS, _SHOWN_VALUES = 8, 30


def solve(
    file: Annotated[Path, Argument(help="A problem, plain or gzipped.", metavar="FILE")],
    time_limit: Annotated[float | None, Option(help="Seconds to search. By default, work to suit the size.")] = None,
    target: Annotated[float | None, Option(help="Stop at this objective or a better one.")] = None,
    seed: Annotated[int | None, Option(help="Repeats a search that has no time limit or target.")] = None,
    format: Annotated[str | None, Option(help=_FORMAT_HELP)] = None,
    sense: Annotated[str | None, Option(help="min or max, in place of the format's own.")] = None,
    instance: Annotated[int | None, Option(help="Which problem of an OR-Library file, from 1.")] = None,
    colors: Annotated[int | None, Option(help="Color a graph with at most this many; by default the fewest.")] = None,
    parts: Annotated[int | None, Option(help="Cut a graph into this many parts; by default 2.")] = None,
    imbalance: Annotated[float | None, Option(help="Between the heaviest and lightest part; by default 0.01.")] = None,
    polish: Annotated[bool, Option(help="Finish the network's answers with a local search.")] = True,
    method: Annotated[str, Option(help=_METHOD_HELP)] = "auto",
    reads: Annotated[int | None, Option(help="How many replicas to anneal.")] = None,
    sweeps: Annotated[int | None, Option(help="Updates of each variable in a read.")] = None,
    gain: Annotated[str | None, Option(help=_GAIN_HELP)] = None,
    start: Annotated[Path | None, Option(help="A solution file to start from; the answer is never worse.")] = None,
    checkpoint: Annotated[
        Path | None, Option(help="A solution file that is kept up to date, and resumed from.")
    ] = None,
    threads: Threads = None,
    device: Device = "cpu",
    scheduler: Scheduler = None,
    output: Annotated[Path | None, Option(help="Write the solution: a table if it ends in .csv, else JSON.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the search and its answer: .png, .svg or .pdf.")] = None,
    json: Annotated[bool, Option("--json", help="Print one JSON object, values included.")] = False,
    quiet: Quiet = False,
) -> None:
    """Solve the problem in FILE. Ctrl-C stops early with the best answer so far."""
    from hwanneal.optimize.reports import as_json

    check_distinct(file, output, plot)
    check_distinct(file, checkpoint, plot)
    if output is not None:
        check_writable(output)
    if plot is not None:
        check_plot_path(plot)
    gains = None if gain is None else parse_numbers("--gain", gain, float)
    problem = hw.read(file, format, sense=sense, instance=instance, colors=colors, parts=parts, imbalance=imbalance)
    with connected(scheduler) as executor:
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
            start=start,
            polish=polish,
            threads=threads,
            device=device.lower(),
            executor=executor,
            checkpoint=checkpoint,
        )
    try:  # neither a full disk nor a closed pipe may lose the answer
        if output is not None:
            solution.save(output)
    finally:
        print(as_json(solution) if json else summary(str(file), solution, target))
    if plot is not None:
        solution.plot(plot, title=file.name)
    if not solution.feasible:
        broken = [f"{name} (off by {amount:.6g})" for name, amount in solution.violations.items()]
        more = f"; and {len(broken) - _SHOWN_VIOLATIONS:,} more" * (len(broken) > _SHOWN_VIOLATIONS)
        shown = "; ".join(broken[:_SHOWN_VIOLATIONS])
        print(f"hwanneal: no feasible answer was found; the nearest breaks: {shown}{more}", file=sys.stderr)
        raise Exit(NOT_FEASIBLE)


def solve_in_view(problem: "hw.Problem", quiet: bool, **options: Any) -> "Solution":
    with compile_notice(), progress_bar(not quiet) as show:

        def report(progress: "Progress") -> None:
            show(
                progress.seconds,
                progress.share,
                "" if progress.objective is None else f"best {progress.objective:.12g}",
            )

        return hw.solve(problem, progress=report, **options)


def _shown_values(solution: "Solution") -> list[Any]:
    problem = solution.problem
    if hasattr(problem, "cities"):
        return list(solution.answer)
    if problem.kind == "integer program":
        others = [] if solution.values.all() else ["(others 0)"]
        return [f"{label}={value}" for label, value in solution.answer.items() if value] + others
    values = solution.values[: _SHOWN_VALUES + 1].tolist()
    if hasattr(problem, "places"):
        values = [problem.places[place] for place in values]
    is_named = len(problem) and isinstance(problem.labels[0], str)
    return [f"{label}={value}" for label, value in zip(problem.labels, values, strict=False)] if is_named else values


def summary(name: str, solution: "Solution", target: float | None = None) -> str:
    problem, plan = solution.problem, solution.plan
    shortfall = 0 if target is None else (solution.objective - target) * (1 if solution.sense == "min" else -1)
    missed = ", target not reached" if shortfall > 0 and solution.stopped_by != "target" else ""
    shown = _shown_values(solution)
    verdict = (
        "NOT FEASIBLE" if not solution.feasible else "optimal" if solution.stopped_by == "bound" else "the best found"
    )
    schedule = f"gain {plan.first_gain:.2g} to {plan.last_gain:.2g} in {plan.sweeps:,} sweeps"
    effort = f"reads {plan.reads:,}, restarts {plan.restarts:,}, threads {plan.threads}, seed {plan.seed}"
    lines = {
        "input": f"{name} ({problem.origin})",
        "problem": f"{problem.kind}, {problem.size}",
        "method": f"{plan.method}: {plan.regime}{' regime' * (' ' not in plan.regime)}, {schedule}",
        "effort": f"{effort}; {plan.kernel}",
        "time": f"{solution.seconds:.3g} s ({_STOPS[solution.stopped_by]}{missed})",
        "values": " ".join(map(str, shown[:_SHOWN_VALUES]))
        + " ... (all with --output or --json)" * (len(shown) > _SHOWN_VALUES),
        **({} if solution.unpolished is None else {"network": f"{solution.unpolished:.15g} before any polish"}),
        "objective": f"{solution.objective:.15g} ({solution.sense}imized; {verdict})",
    }
    return labelled_lines(lines)
