"""What all of a search's threads share: the clock, the best answer so far, and the decision to stop."""

import math
import threading

import numpy as np

from hwanneal.engine.replicas import unpack
from hwanneal.support import compiling


class Watch:
    """Keeps the time from its own creation on, without the time spent compiling."""

    def __init__(self, time_limit: float | None = None) -> None:
        self.began = compiling.working_time()
        self.time_limit = math.inf if time_limit is None else time_limit
        self.target = -math.inf
        self.energy = math.inf
        self.high: np.ndarray | None = None
        self.history: list[tuple[float, float]] = []  # seconds and energy at each improvement
        self.stopped_by: str | None = None
        self.sweeps_planned, self.sweeps_done = 0, 0
        self._rank = 0
        self._lock = threading.Lock()

    def elapsed(self) -> float:
        return compiling.working_time() - self.began

    def remaining(self) -> float:
        return self.time_limit - self.elapsed()

    def share_done(self) -> float:
        by_sweeps = self.sweeps_done / self.sweeps_planned if self.sweeps_planned else 0.0
        return min(1.0, max(by_sweeps, self.elapsed() / self.time_limit))

    def stop(self, reason: str) -> None:
        self.stopped_by = self.stopped_by or reason

    def is_over(self) -> bool:
        if self.stopped_by is None and self.remaining() <= 0:
            self.stop("time limit")
        return self.stopped_by is not None

    def offer(self, signs: np.ndarray, energies: np.ndarray, rank: int) -> None:
        """Keep the best replica if it is the best so far. The lower `rank` wins a tie, so thread timing never does."""
        lane = int(energies.argmin())
        energy = float(energies[lane])
        with self._lock:
            if (energy, rank) >= (self.energy, self._rank):
                return
            if energy < self.energy:
                self.history.append((self.elapsed(), energy))
            self.energy, self._rank, self.high = energy, rank, unpack(signs, np.array([lane]))[0]
        if energy <= self.target:
            self.stop("target")
