"""The reads that a search keeps."""

import threading
from typing import NamedTuple

import numpy as np

from hwanneal.engine.replicas import unpack
from hwanneal.optimize.annealer import Block
from hwanneal.optimize.regimes import Regime


class Run(NamedTuple):
    """What made a block. Its number breaks ties, so that the timing of threads never does."""

    number: int
    regime: Regime
    sweeps: int


class Reads(NamedTuple):
    high: np.ndarray  # a row of booleans for each read
    energies: np.ndarray
    numbers: np.ndarray


class Leader(NamedTuple):
    """The best read so far."""

    energy: float
    high: np.ndarray
    run: Run


class Pool:
    """Keeps the `capacity` best reads. Threads may share it."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.leader: Leader | None = None
        self._parts: dict[int, Reads] = {}
        self._held = 0
        self._lock = threading.Lock()

    def add(self, run: Run, block: Block, lanes: np.ndarray) -> None:
        part = Reads(unpack(block.signs, lanes), block.energies[lanes], np.full(len(lanes), run.number))
        row = int(part.energies.argmin())
        with self._lock:
            energy, leader = float(part.energies[row]), self.leader
            if leader is None or (energy, run.number) < (leader.energy, leader.run.number):
                self.leader = Leader(energy, part.high[row], run)
            self._parts[run.number] = part
            self._held += len(lanes)
            if self._held > 2 * self.capacity:
                self._parts, self._held = {run.number: self.reads()}, self.capacity

    def reads(self) -> Reads:
        """In the order of their runs if all fit; else the best, best first."""
        parts = [self._parts[number] for number in sorted(self._parts)]
        reads = parts[0] if len(parts) == 1 else Reads(*map(np.concatenate, zip(*parts, strict=True)))
        if len(reads.energies) <= self.capacity:
            return reads
        kept = np.lexsort((reads.numbers, reads.energies))[: self.capacity]
        return Reads(*(column[kept] for column in reads))
