"""Spreading work over threads. Kernels release the GIL, so plain threads use every core."""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

from hwanneal.support.checks import whole_number

Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_THREADS = 1024
_TICK_SECONDS = 0.05


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count(threads: Any) -> int:
    """A user's `threads`, checked; by default one for each core."""
    return available_cores() if threads is None else whole_number("threads", threads, 1, MOST_THREADS)


class Crew:
    """Threads that stay for many short rounds of work. The caller takes a share of each."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool: ThreadPoolExecutor | None = None

    def run(self, work: Callable[[int], None], shares: int) -> None:
        """Call `work` on each share's number, all at once."""
        if shares == 1:
            return work(0)
        self._pool = self._pool or ThreadPoolExecutor(self.threads - 1, "hwanneal")
        others = [self._pool.submit(work, share) for share in range(1, shares)]
        work(0)
        for other in others:
            other.result()
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown()


def share_out(work: Callable[[int], bool], numbers: range, threads: int, halt: Callable[[], None]) -> None:
    """Call `work` on each number in turn, from several threads. A thread leaves when its call returns False.

    After an error or Ctrl-C, `halt` must make the running calls return False soon.
    """
    remaining, lock = iter(numbers), threading.Lock()

    def drain() -> None:
        while True:
            with lock:
                number = next(remaining, None)
            if number is None or not work(number):
                return

    threads = min(threads, len(numbers))
    if threads <= 1:
        drain()
        return
    with ThreadPoolExecutor(threads, "hwanneal") as pool:
        try:
            futures = [pool.submit(drain) for _ in range(threads)]
            while (state := wait(futures, _TICK_SECONDS, FIRST_EXCEPTION)).done or state.not_done:
                for future in state.done:
                    future.result()
                futures = list(state.not_done)
        except BaseException:
            halt()
            raise


def in_order(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int, halt: Callable[[], None] = lambda: None
) -> Generator[Result, None, None]:
    """Each task's result in turn, while the next few are worked on. Closing drops those not begun, and calls `halt`."""
    if threads == 1:
        yield from map(work, tasks)
        return
    remaining = iter(tasks)
    with ThreadPoolExecutor(threads, "hwanneal") as pool:
        pending = deque(pool.submit(work, task) for task in itertools.islice(remaining, threads + 1))
        try:
            while pending:
                yield pending.popleft().result()
                pending.extend(pool.submit(work, task) for task in itertools.islice(remaining, 1))
        finally:
            halt()
            for future in pending:
                future.cancel()


def supervise(work: Callable[[], Result], tick: Callable[[], None], halt: Callable[[], None]) -> Result:
    """Run `work` aside and call `tick` meanwhile. Ctrl-C calls `halt`, and `work`'s result is still returned."""
    with ThreadPoolExecutor(1, "hwanneal") as pool:
        future = None
        try:
            future = pool.submit(work)
            while wait([future], _TICK_SECONDS).not_done:
                tick()
        except BaseException as error:
            halt()
            if future is None or not isinstance(error, KeyboardInterrupt):
                raise
        return future.result()
