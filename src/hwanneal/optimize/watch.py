"""What all of a search's threads share: the clock, the best energy so far, and the decision to stop."""

import math
import threading
from collections.abc import Callable
from typing import Any

from hwanneal.support import compiling


class Watch:
    """Keeps the time from its own creation on, without the time spent compiling."""

    def __init__(self, time_limit: float | None = None) -> None:
        self.began = compiling.working_time()
        self.time_limit = math.inf if time_limit is None else time_limit
        self.reserve = 0.0  # seconds kept back for the work that follows the search
        self.target = -math.inf
        self.energy = math.inf
        self.history: list[tuple[float, float]] = []  # seconds and energy at each improvement
        self.stopped_by: str | None = None
        self.sweeps_planned, self.sweeps_done = 0, 0
        self.keeps_answer = False
        self.answer: Any = None  # the best so far, for checkpoints
        self._lock = threading.Lock()

    def elapsed(self) -> float:
        return compiling.working_time() - self.began

    def remaining(self) -> float:
        return self.time_limit - self.reserve - self.elapsed()

    def share_done(self) -> float:
        by_sweeps = self.sweeps_done / self.sweeps_planned if self.sweeps_planned else 0.0
        return min(1.0, max(by_sweeps, self.elapsed() / self.time_limit))

    def stop(self, reason: str = "interrupt") -> None:
        self.stopped_by = self.stopped_by or reason

    def is_over(self) -> bool:
        if self.stopped_by is None and self.remaining() <= 0:
            self.stop("time limit")
        return self.stopped_by is not None

    def note(self, energy: float, answer: Callable[[], Any]) -> None:
        with self._lock:
            if energy < self.energy:
                self.energy, self.answer = energy, answer() if self.keeps_answer else None
                self.history.append((self.elapsed(), energy))
        if energy <= self.target:
            self.stopped_by = "target"
