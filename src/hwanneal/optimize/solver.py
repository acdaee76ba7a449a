"""`hw.solve`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from hwanneal.engine.devices import check_device
from hwanneal.optimize.budget import run_search
from hwanneal.optimize.monitor import Monitor
from hwanneal.optimize.problems import BinaryProblem, Problem, as_binary_problem
from hwanneal.optimize.recombine import recombine
from hwanneal.optimize.remote import new_search
from hwanneal.optimize.request import Request, check_request
from hwanneal.optimize.search import Search
from hwanneal.optimize.solution import Progress, Solution
from hwanneal.optimize.starts import as_starts
from hwanneal.optimize.terms import is_instance_of
from hwanneal.optimize.watch import Watch
from hwanneal.support.checks import finite_number
from hwanneal.support.workers import Workers


def solve(
    problem: Any,
    *,
    time_limit: float | None = None,
    target: float | None = None,
    reads: int | None = None,
    sweeps: int | None = None,
    method: str = "auto",
    gain: Any = None,
    start: Any = None,
    polish: bool = True,
    seed: int | None = None,
    threads: int | None = None,
    device: str = "cpu",
    executor: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Solution:
    """Search for the best values of a problem's variables. Ctrl-C returns the best answer so far.

    Args:
        problem: `Qubo`, `Ising`, `MaxCut`, what `read` returns, a networkx graph (as Max-Cut), a dimod BQM, CQM or
            DQM, or a ready problem such as `TravelingSalesman`.
        time_limit: seconds for set-up and search. With no budget, one is picked from the problem's size.
        target: stop at this objective or a better one.
        reads: how many replicas to anneal, at most.
        sweeps: how often each cell is updated in a read.
        method: "auto", "inertial", "hardware", "simulated-annealing", "boltzmann" or "mean-field".
        gain: a schedule, stretched over each run: a `ramp`, a list, or a function of the share of the run that has
            passed. Every method's own schedule ends at 1, whatever the scale of the problem.
        start: values to start from, by label or in order, or several rows of them; or a solution file.
            The answer is never worse.
        polish: finish the network's answers with a local search.
        seed: makes a search without a time limit or a target repeatable, on any number of threads.
        threads: by default, one for each core.
        device: "cpu" or "cuda".
        executor: a Dask client or a `concurrent.futures` executor, over whose workers the reads are spread.
        checkpoint: a solution file that gets the best answer every few seconds. A search starts from it if it exists.
        progress: called several times a second, on the calling thread.

    >>> from hwanneal import Qubo
    >>> solve(Qubo([[-1, 2], [0, -3]])).values.tolist()
    [0, 1]
    """
    request = check_request(method, reads, sweeps, time_limit, seed, threads, gain)
    request.polish, request.device, workers = bool(polish), check_device(device, executor), Workers(threads, executor)
    watch = Watch(request.time_limit)
    problem, saved = as_problem(problem), None if checkpoint is None else Path(checkpoint)
    given = [source for source in (start, saved if saved and saved.exists() else None) if source is not None]
    if given:
        request.starts = np.vstack([as_starts(problem, source) for source in given])
    if target is not None:
        target = finite_number("target", target)
    monitor = Monitor(problem, watch, request.seed, progress, saved)
    if isinstance(problem, BinaryProblem):
        return monitor.finish(_solve_binary(problem, request, watch, target, workers, monitor))
    from hwanneal.optimize.constrained.attempts import solve_constrained

    return monitor.finish(solve_constrained(problem, request, watch, target, workers, monitor))


def as_problem(model: Any) -> Any:
    if any(is_instance_of(model, "dimod", f"{kind}QuadraticModel") for kind in ("Constrained", "Discrete", "")):
        from hwanneal.optimize.constrained.from_dimod import from_dimod

        return from_dimod(model)
    return model if isinstance(model, Problem) else as_binary_problem(model)


def _solve_binary(
    problem: BinaryProblem,
    request: Request,
    watch: Watch,
    target: float | None,
    workers: Workers,
    monitor: Monitor,
) -> Solution:
    request.starts = None if request.starts is None else request.starts > 0
    network, factor, constant = problem.threshold_network()
    if target is not None:
        # The last term forgives the rounding of sums taken in another order.
        watch.target = (target - constant) / factor + 1e-13 * (abs(target) + abs(constant))

    search, high, energy = monitor.follow(
        lambda: _find_best(new_search(network, request, watch, workers)), factor, constant, problem.decode
    )
    values = problem.decode(high)
    objective = problem.objective(values)
    # Blocks that were set aside may have been seen to do better than the answer.
    earlier = [(seconds, factor * seen + constant) for seconds, seen in watch.history if seen > energy]
    found = next((seconds for seconds, seen in watch.history if seen <= energy), watch.elapsed())
    history = [*earlier, (found, objective)]
    return Solution(
        objective, values, True, watch.elapsed(), watch.stopped_by or "budget", search.plan(), problem, history
    )


def _find_best(search: Search) -> tuple[Search, np.ndarray, float]:
    annealer, watch = search.annealer, search.watch
    run_search(search)
    leader = search.pool.leader
    assert leader is not None
    elite = search.pool.reads().high
    if not (search.is_auto and search.request.polish and len(elite) > 1 and annealer.shape.is_thin) or watch.is_over():
        return search, leader.high, leader.energy
    block = recombine(annealer, annealer.block_of(elite), leader.run.sweeps, 0)
    watch.note(block.lowest, block.best)
    return search, block.best(), block.lowest
