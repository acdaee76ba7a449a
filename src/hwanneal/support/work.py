"""Spreading work over threads. Kernels release the GIL, so plain threads use every core."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

MOST_THREADS = 1024
_TICK_SECONDS = 0.05


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Crew:
    """Runs one function on several threads at once, and stops them all if one fails.

    Args:
        threads: the most threads to use.
        halt: asks the running functions to return soon.
        tick: if given, the calling thread does none of the work but calls this a few times a second, and Ctrl-C
            halts the work and returns normally.
    """

    def __init__(self, threads: int, halt: Callable[[], None], tick: Callable[[], None] | None = None) -> None:
        self.threads, self.halt, self.tick = threads, halt, tick

    def run(self, work: Callable[[], None], most: int = MOST_THREADS) -> None:
        threads = min(self.threads, most)
        if threads == 1 and self.tick is None:
            work()
            return
        with ThreadPoolExecutor(threads, "hwanneal") as pool:
            futures = []
            try:
                for _ in range(threads):
                    futures.append(pool.submit(work))
                while (state := wait(futures, _TICK_SECONDS, FIRST_EXCEPTION)).not_done:
                    for future in state.done:
                        future.result()
                    if self.tick is not None:
                        self.tick()
            except BaseException as error:
                self.halt()
                if self.tick is None or not isinstance(error, KeyboardInterrupt):
                    raise
        for future in futures:
            future.result()

    def each(self, work: Callable[[int], bool], numbers: range) -> None:
        """Call `work` on each number, in order of starting, until it returns False."""
        remaining, lock = iter(numbers), threading.Lock()

        def drain() -> None:
            while True:
                with lock:
                    number = next(remaining, None)
                if number is None or not work(number):
                    return

        if numbers:
            self.run(drain, len(numbers))
