"""Spending a budget on attempts at a constrained problem, and keeping the best answer."""

import dataclasses
import math
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hwanneal.optimize.constrained.base import Attempt, ConstrainedProblem
from hwanneal.optimize.monitor import Monitor
from hwanneal.optimize.remote import Remote
from hwanneal.optimize.request import Request
from hwanneal.optimize.solution import Plan, Solution
from hwanneal.optimize.watch import Watch
from hwanneal.support.work import share_out
from hwanneal.support.workers import Workers

_READS, _FEWEST_SWEEPS, _READ_WORK = 12, 16, 3e8  # the work is in nanoseconds
_RESCUES = 4  # further rounds, each three times as long, while a default search has nothing feasible
_LONGEST_SHARE = 0.1  # of a time limit, for one attempt


class _Answer(NamedTuple):
    broken: int
    shortfall: float
    energy: float
    values: np.ndarray
    attempt: Attempt


def _step(problem: ConstrainedProblem, watch: Watch, values: np.ndarray | None, attempt: Attempt) -> tuple[Any, ...]:
    attempt.watch = watch
    values = problem.anneal(attempt) if values is None else problem.polish(values, attempt)
    return values, attempt.rng, attempt.ends, problem.bound


def _warm_up(problem: ConstrainedProblem, watch: Watch) -> None:
    attempt = Attempt(0, 1, np.random.default_rng(0), watch)
    problem.polish(problem.anneal(attempt), attempt)


class _Search:
    def __init__(self, problem: ConstrainedProblem, request: Request, watch: Watch, workers: Workers) -> None:
        self.problem, self.request, self.watch = problem, request, watch
        self.remote = None if workers.executor is None else Remote(workers, watch, problem, _warm_up)
        self.factor = 1.0 if problem.sense == "min" else -1.0
        self.threads = workers.count
        self.best: _Answer | None = None
        self.network_history: list[tuple[float, float]] = []
        self.attempts, self.done_at = 0, math.inf
        self.seconds_a_sweep = problem.sweep_work * 1e-9
        self._lock = threading.Lock()

    def offer(self, values: np.ndarray, attempt: Attempt, is_from_network: bool = False) -> None:
        shortfalls, energy = self.problem.shortfalls(values), self.factor * self.problem.evaluate(values)
        answer = _Answer(int(np.count_nonzero(shortfalls)), float(shortfalls.sum()), energy, values, attempt)
        with self._lock:
            if self.best is None or self._rank(answer) < self._rank(self.best):
                self.best = answer
            if answer.broken:
                return
            self.watch.note(energy, lambda: values)
            if is_from_network and all(energy < self.factor * seen for _, seen in self.network_history[-1:]):
                self.network_history.append((self.watch.elapsed(), self.factor * energy))
            if self.reaches(energy, self.problem.bound) or self.reaches(energy, self.problem.enough):
                self.done_at = min(self.done_at, attempt.number)
                if self.watch.time_limit < math.inf:  # otherwise earlier attempts finish, as they would on one thread
                    self.watch.stop("target")

    def _rank(self, answer: _Answer) -> tuple[float, ...]:
        """An attempt's number settles ties, so that threads do not. All answers that are good enough tie."""
        is_enough = not answer.broken and self.reaches(answer.energy, self.problem.enough)
        return answer.broken, answer.shortfall, -math.inf if is_enough else answer.energy, answer.attempt.number

    def reaches(self, energy: float, objective: float | None) -> bool:
        return objective is not None and energy <= self.factor * objective

    def new_attempt(self, number: int, sweeps: int) -> Attempt:
        return Attempt(
            number, sweeps, np.random.default_rng([self.request.seed, abs(number)]), self.watch, self.request.gains
        )

    def _perform(self, values: np.ndarray | None, attempt: Attempt) -> np.ndarray:
        """Anneal, or polish `values`; on a worker if there are any, and it answers in time."""
        found = self.remote and self.remote.call(_step, values, dataclasses.replace(attempt, watch=None))  # type: ignore[arg-type]
        values, attempt.rng, attempt.ends, bound = found or _step(self.problem, self.watch, values, attempt)
        if bound != self.problem.bound:
            self.problem.bound = bound
        assert values is not None
        return values

    def attempt(self, number: int, sweeps: int, start: np.ndarray | None = None) -> bool:
        if number > self.done_at or (self.best is not None and self.watch.is_over()):
            return False
        attempt, began = self.new_attempt(number, sweeps), self.watch.elapsed()
        starts = self.request.starts
        if starts is not None and number < len(starts):
            start = starts[number]
        values = self._perform(None, attempt) if start is None else start
        self.offer(values, attempt, start is None)
        if self.request.polish and number < self.done_at and not self.watch.is_over():
            self.offer(self._perform(values, attempt), attempt)
        with self._lock:
            self.attempts += 1
            self.watch.sweeps_done += sweeps
            if start is None:
                self.seconds_a_sweep = (self.watch.elapsed() - began) / max(sweeps, 1)
        return True

    def run(self, has_target: bool) -> None:
        request, watch = self.request, self.watch
        for number, values in enumerate(() if request.starts is None else request.starts):
            self.offer(values, self.new_attempt(number, 0))
        usual = max(
            int(min(200 + 3 * len(self.problem) ** 2, _READ_WORK / self.problem.sweep_work)), 2 * _FEWEST_SWEEPS
        )
        if watch.time_limit < math.inf and request.sweeps is None:
            self._share(self._timed_attempt, range(request.reads or 10**15))
            return
        affordable = min(max(int(_READS * _READ_WORK / (usual * self.problem.sweep_work)), 2), _READS)
        reads = request.reads or (10**15 if watch.time_limit < math.inf else affordable * (1 + 3 * has_target))
        sweeps, done = usual if request.sweeps is None else request.sweeps, 0
        for _ in range(1 + _RESCUES * (request.reads is None and request.sweeps is None)):
            watch.sweeps_planned += reads * sweeps
            self._share(lambda number: self.attempt(number, sweeps), range(done, done + reads))  # noqa: B023
            if self.best is None or not self.best.broken or sweeps * self.problem.sweep_work > 5 * _READ_WORK:
                return
            done, reads, sweeps = done + reads, 4, 3 * sweeps

    def _share(self, work: Callable[[int], bool], numbers: range) -> None:
        share_out(work, numbers, self.threads, self.watch.stop)

    def _timed_attempt(self, number: int) -> bool:
        """Attempts grow to a share of the limit. Every third only polishes the best answer further."""
        watch = self.watch
        seconds = min(_LONGEST_SHARE * watch.time_limit, 0.7 * watch.remaining())
        grown = _FEWEST_SWEEPS * 2 ** min(number / self.threads, 40)
        sweeps = int(max(min(grown, seconds / max(self.seconds_a_sweep, 1e-9)), _FEWEST_SWEEPS))
        is_polish = self.request.polish and self.best is not None and number % 3 == 2
        return self.attempt(number, sweeps, self.best.values if is_polish and self.best else None)


def solve_constrained(
    problem: ConstrainedProblem,
    request: Request,
    watch: Watch,
    target: float | None,
    workers: Workers,
    monitor: Monitor,
) -> Solution:
    if request.method != "auto":
        raise ValueError(
            f"method must be auto for a {problem.kind} problem, which has one network; got {request.method!r}"
        )
    if request.device != "cpu":
        raise ValueError(f"a {problem.kind} problem runs on the processor; CUDA takes Ising, QUBO and Max-Cut problems")
    search = _Search(problem, request, watch, workers)
    if target is not None:
        watch.target = search.factor * target + 1e-13 * abs(target)

    monitor.follow(lambda: search.run(target is not None), search.factor, 0.0, np.asarray)
    best = search.best
    assert best is not None
    stopped_by = "target" if search.done_at < math.inf else watch.stopped_by or "budget"
    effort = best.attempt.sweeps, search.attempts, search.attempts
    kernel = "mean field" + ", polished" * request.polish
    plan = Plan("auto", problem.neurons, *best.attempt.ends, *effort, kernel, search.threads, request.seed)
    return Solution(
        problem.objective(best.values),
        best.values,
        not problem.violations(best.values),
        watch.elapsed(),
        "bound" if not best.broken and search.reaches(best.energy, problem.bound) else stopped_by,
        plan,
        problem,
        [(seconds, search.factor * energy) for seconds, energy in watch.history],
        search.network_history,
    )
