"""Spreading work over threads. Kernels release the GIL, so plain threads use every core."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

Result = TypeVar("Result")

MOST_THREADS = 1024
_TICK_SECONDS = 0.05


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
