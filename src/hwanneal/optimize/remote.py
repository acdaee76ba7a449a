"""Taking a search's steps on an executor's workers, under the search's own clock."""

import contextlib
import copy
import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

from hwanneal.model.network import Network
from hwanneal.optimize.annealer import Block
from hwanneal.optimize.pool import Run
from hwanneal.optimize.request import Request
from hwanneal.optimize.search import Search
from hwanneal.optimize.watch import Watch
from hwanneal.support.workers import Flag, Workers

_TRAVEL, _GRACE = 0.05, 1.0  # seconds kept back for an answer's way home; and to wait for it once the search is over


class _FlaggedWatch(Watch):
    def __init__(self, seconds: float, target: float, flag: Flag) -> None:
        super().__init__(seconds)
        self.target, self.flag = target, flag

    def is_over(self) -> bool:
        if self.stopped_by is None and self.flag.is_raised():
            self.stop()
        return super().is_over()


def _under_watch(
    model: Any, step: Callable[..., Any], terms: tuple[float, float, Flag], *arguments: Any
) -> tuple[Any, int, bool]:
    watch = _FlaggedWatch(*terms)
    return step(model, watch, *arguments), watch.sweeps_done, watch.stopped_by == "time limit"


class Remote:
    """Calls `step(model, watch, ...)` on workers. Their start-up, like compilation, is not counted in a time limit."""

    def __init__(self, workers: Workers, watch: Watch, model: Any, warm_up: Callable[..., Any]) -> None:
        self.workers, self.watch, self.flag, began = workers, watch, workers.new_flag(), watch.elapsed()
        self.shared = workers.share(model)
        if watch.time_limit < math.inf:
            with contextlib.closing(workers.in_order(warm_up_with, self.shared, [warm_up] * workers.count)) as done:
                list(done)
            watch.began += watch.elapsed() - began

    def call(self, step: Callable[..., Any], *arguments: Any) -> Any:
        """None if the search is over, and no answer has come."""
        watch, deadline = self.watch, math.inf

        def is_wanted() -> bool:
            nonlocal deadline
            if watch.is_over() and deadline == math.inf:
                self.flag.raise_it()
                deadline = watch.elapsed() + min(_GRACE, watch.time_limit / 10)
            return watch.elapsed() < deadline

        terms = max(watch.remaining() - _TRAVEL, 1e-3), watch.target, self.flag
        found = (
            None
            if watch.is_over()
            else self.workers.call(_under_watch, self.shared, step, terms, *arguments, is_wanted=is_wanted)
        )
        if found is None:
            return None
        answer, sweeps, was_cut_short = found
        watch.sweeps_done += sweeps
        if was_cut_short:
            watch.stop("time limit")
        return answer


def warm_up_with(model: Any, warm_up: Callable[..., Any]) -> None:
    warm_up(model, Watch())


@dataclasses.dataclass
class _Site:
    """A worker's copy of a search, which lays the network out once."""

    network: Network
    request: Request

    @functools.cached_property
    def search(self) -> Search:
        return Search(self.network, self.request, Watch())


def _take_step(site: _Site, watch: Watch, step: Callable[..., Block], *arguments: Any) -> Block:
    search = copy.copy(site.search)
    search.annealer = copy.copy(search.annealer)
    search.watch = search.annealer.watch = watch
    return step(search, *arguments)


def _warm_up(site: _Site, _: Watch) -> None:
    run = Run(0, site.search.regime(1), 1)
    site.search.improve(run, site.search.anneal(run, None), False)


class RemoteSearch(Search):
    def __init__(self, network: Network, request: Request, watch: Watch, workers: Workers) -> None:
        self.remote = Remote(
            workers, watch, _Site(network, dataclasses.replace(request, interrupt=None, starts=None)), _warm_up
        )
        super().__init__(network, dataclasses.replace(request, threads=workers.count), watch)

    def perform(self, step: Callable[..., Block], *arguments: Any) -> Block:
        # Once the search is over, a step taken here returns at once.
        return self.remote.call(_take_step, step, *arguments) or step(self, *arguments)


def new_search(network: Network, request: Request, watch: Watch, workers: Workers) -> Search:
    return (
        Search(network, request, watch) if workers.executor is None else RemoteSearch(network, request, watch, workers)
    )
