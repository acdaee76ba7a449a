"""A search against the clock: runs of growing length, with most of the time for the regime that is ahead."""

import math
import threading
from dataclasses import dataclass

import numpy as np

from hwanneal.optimize import choice, regimes
from hwanneal.optimize.annealer import Block
from hwanneal.optimize.pool import Leader, Run
from hwanneal.optimize.regimes import Regime
from hwanneal.optimize.search import Search
from hwanneal.support.work import share_out

_FIRST_SWEEPS = 32
_GROWTH, _SLOW_GROWTH = 3.0, 1.25  # of a regime's runs, after one that beat its record and after one that did not
_PATIENCE = 4  # runs without a better answer, after which the lead counts for little
_LEAST_PASSES = 20  # over the weights: what even the shortest run takes
_ROOM_TO_ENTER = 100  # sweeps
_ROOM_FOR_RIVALS = 2000  # sweeps; with less time than this a spin glass is better served by one regime


@dataclass
class _Entrant:
    regime: Regime | None  # None is the search's own choice, which depends on a run's length
    sweeps: float = _FIRST_SWEEPS
    record: float = math.inf
    improving: bool = True
    seconds: float = 0.0
    seconds_per_sweep: float = 0.0
    finishing: float = 0.0  # seconds that its last run took after the sweeps


class Race:
    def __init__(self, search: Search) -> None:
        self.search, self.watch = search, search.watch
        self.entrants = [_Entrant(None)]
        self.idle_runs, self.penalized = 0, False
        self._lock = threading.Lock()

    def run(self) -> None:
        share_out(self._run_next, range(2**40), self.search.threads, self.watch.stop)
        self.watch.stop("time limit")

    def _run_next(self, number: int) -> bool:
        search, watch = self.search, self.watch
        with self._lock:
            entrant = self._most_deserving()
            sweeps = self._length(entrant)
            booked = sweeps * entrant.seconds_per_sweep
            entrant.seconds += booked
        is_too_late = watch.is_over() or watch.remaining() < _LEAST_PASSES * search.annealer.pass_seconds
        if number and (sweeps < _FIRST_SWEEPS // 4 or is_too_late):
            return False
        run = Run(number, entrant.regime or search.regime(sweeps), sweeps)
        search.annealer.wiring(run.regime)  # made once, so not part of a run's time
        began = watch.elapsed()
        block = search.anneal(run, search.request.starts)
        annealing = watch.elapsed() - began
        leader = search.pool.leader if search.is_auto else None
        improved = search.improve(run, block if leader is None else _joined_by(block, leader), self.penalized)
        is_better = leader is None or improved.lowest < leader.energy
        search.keep(run, improved if is_better else block, search.pool.capacity if search.request.every_read else 32)
        seconds = watch.elapsed() - began
        with self._lock:
            entrant.seconds += seconds - booked
            entrant.seconds_per_sweep, entrant.finishing = max(annealing, 1e-6) / sweeps, seconds - annealing
            entrant.improving = block.lowest < entrant.record
            entrant.record = min(entrant.record, block.lowest)
            entrant.sweeps = max(entrant.sweeps, sweeps * (_GROWTH if entrant.improving else _SLOW_GROWTH))
            self.idle_runs = 0 if is_better else self.idle_runs + 1
            if search.picks_regime and len(self.entrants) == 1 and not watch.is_over():
                self._admit_rivals(block)
        return not watch.is_over()

    def _most_deserving(self) -> _Entrant:
        # A new entrant must lay the network out first, which cannot be hurried.
        can_enter = self.watch.remaining() > _ROOM_TO_ENTER * self.entrants[0].seconds_per_sweep
        running = [entrant for entrant in self.entrants if can_enter or entrant.seconds_per_sweep] or self.entrants[:1]
        ranked = sorted(running, key=lambda entrant: entrant.record)
        handicap = 4.0 if self.idle_runs < _PATIENCE * len(ranked) else 1.3
        records = [entrant.record for entrant in ranked]
        return min(ranked, key=lambda entrant: entrant.seconds * handicap ** min(records.index(entrant.record), 2))

    def _length(self, entrant: _Entrant) -> int:
        if not entrant.seconds_per_sweep:
            return int(entrant.sweeps)
        seconds = 0.97 * self.watch.remaining()
        affordable = max(seconds - 2 * entrant.finishing, seconds / 2) / entrant.seconds_per_sweep
        # One long run beats two short ones while longer runs still do better.
        far_from_ample = 10 * entrant.sweeps < self.search.annealer.network.cells
        is_last = entrant.improving and len(self.entrants) == 1
        is_last &= affordable < (12 if far_from_ample else 3) * entrant.sweeps
        return int(affordable if is_last else min(entrant.sweeps, affordable))

    def _admit_rivals(self, block: Block) -> None:
        annealer = self.search.annealer
        has_room = self.watch.remaining() > _ROOM_FOR_RIVALS * self.entrants[0].seconds_per_sweep
        in_doubt = self.idle_runs >= _PATIENCE or annealer.figures.bias.any()
        self.penalized = choice.looks_penalized(annealer, block)
        if self.penalized or (has_room and in_doubt):
            other_glass = regimes.HOT_GLASS if annealer.shape.is_thin or annealer.shape.is_crowded else regimes.GLASS
            self.entrants += [_Entrant(regime) for regime in (*choice.for_penalties(annealer), other_glass)]


def _joined_by(block: Block, leader: Leader) -> Block:
    """The block with the best answer so far in place of its worst, so that the two can be recombined."""
    lane, energies = int(block.energies.argmax()), block.energies.copy()
    energies[lane] = leader.energy
    bit = block.signs.dtype.type(1 << lane)
    return Block(np.where(leader.high, block.signs | bit, block.signs & ~bit), energies)
