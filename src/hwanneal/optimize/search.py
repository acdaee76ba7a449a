"""What every way of searching shares: the regime that a request asks for, one run of it, and the report."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from hwanneal.model.network import Network
from hwanneal.optimize import choice, regimes, scaling
from hwanneal.optimize.annealer import Annealer, Block
from hwanneal.optimize.pool import Pool, Run
from hwanneal.optimize.recombine import recombine, walk_on
from hwanneal.optimize.regimes import Regime
from hwanneal.optimize.request import Request
from hwanneal.optimize.solution import Plan
from hwanneal.optimize.watch import Watch
from hwanneal.support.work import available_cores

_ELITE = 8  # runs whose best reads are recombined at the end
_LEAST_WALK = 100_000  # cycles
_BYTES_PER_CELL = 200  # for each thread
_DEFAULT_MEMORY = 4 * 2**30


class Search:
    def __init__(self, network: Network, request: Request, watch: Watch) -> None:
        self.request, self.watch = request, watch
        self.annealer = Annealer(network, request.seed, watch, request.device)
        watch.reserve = min(4 * self.annealer.pass_seconds, watch.time_limit / 4)
        self.is_auto = request.method == "auto"
        self.picks_regime = self.is_auto and request.gains is None
        affordable = max(1, _DEFAULT_MEMORY // (_BYTES_PER_CELL * network.cells + 1))
        self.threads = request.threads or min(available_cores(), affordable)
        if request.device == "cuda" and request.threads is None:
            from hwanneal.engine.cuda.runtime import stream_count

            self.threads = min(stream_count(), affordable)
        self._lanes_run: list[int] = []
        self._asking = threading.Lock()
        self.empty_pool()

    def empty_pool(self) -> None:
        """Start with no reads; but a search for one best answer counts its starts as answers."""
        request = self.request
        self.pool = Pool((request.reads or 1) if request.every_read else _ELITE)
        if request.starts is not None and not request.every_read:
            for first in range(0, len(request.starts), 32):
                block = self.annealer.block_of(request.starts[first : first + 32])
                self.pool.add(Run(-1 - first, self.regime(0), 0), block, block.ranking()[:1])
                self.watch.note(block.lowest, block.best)

    def regime(self, sweeps: int) -> Regime:
        """The regime of the requested method; for `auto`, the one to try first."""
        request, figures = self.request, self.annealer.figures
        if request.method in ("auto", "inertial"):
            regime = choice.first_choice(self.annealer, sweeps)
        else:
            regime = regimes.PLAIN if request.method == "hardware" else regimes.statistical(request.method, figures)
        if request.betas is not None:
            unit = scaling.common_scale(figures) * ((1 - self.annealer.network.low) / 2) ** 2
            with np.errstate(divide="ignore", over="ignore"):
                return regimes.at_temperatures(regime, 1 / (request.betas * unit))
        return regime if request.gains is None else regimes.with_gain(regime, request.gains)

    def perform(self, step: Callable[..., Block], *arguments: Any) -> Block:
        """Take one of the steps that cost time. They follow from their arguments alone, so another process may too."""
        return step(self, *arguments)

    def _annealed(self, run: Run, starts: np.ndarray | None) -> Block:
        settle = self.request.betas is None
        return self.annealer.run(run.regime, run.sweeps, run.number, starts, settle=settle, remember=self.is_auto)

    def _improved(self, run: Run, block: Block, penalized: bool) -> Block:
        if choice.is_worth_a_walk(self.annealer, run.sweeps, penalized):
            work = max(run.sweeps * self.annealer.wiring(run.regime).work // 6, _LEAST_WALK)
            block = walk_on(self.annealer, block, work, run.number)
        return recombine(self.annealer, block, run.sweeps, run.number)

    def anneal(self, run: Run, starts: np.ndarray | None) -> Block:
        """One run, whose first replicas begin at as many of `starts` as fit."""
        lanes = self.annealer.wiring(run.regime).lanes
        block = self.perform(Search._annealed, run, None if starts is None or not len(starts) else starts[:lanes])
        self._lanes_run.append(lanes)
        self.watch.note(block.lowest, block.best)
        return block

    def improve(self, run: Run, block: Block, penalized: bool) -> Block:
        """`auto`'s finish, for the block's best replica."""
        if self.is_auto and self.request.polish and run.sweeps:
            block = self.perform(Search._improved, run, block, penalized)
            self.watch.note(block.lowest, block.best)
        return block

    def keep(self, run: Run, block: Block, wanted: int) -> None:
        """Add `wanted` reads of a block to the pool. `auto` takes the best ones, a named method the first."""
        lanes = np.arange(min(wanted, len(block.energies)))
        if self.is_auto and run.sweeps and len(lanes) < len(block.energies):
            lanes = block.ranking()[: len(lanes)]
        if not self.request.every_read:
            lanes = lanes[block.energies[lanes].argmin(), None]
        if self.request.interrupt is not None:
            lanes = lanes[: self._reads_before_interrupt(self.request.interrupt, len(lanes))]
        if len(lanes):
            self.pool.add(run, block, lanes)

    def _reads_before_interrupt(self, interrupt: Callable[[], bool], reads: int) -> int:
        with self._asking:
            if self.watch.stopped_by == "interrupt":
                return 0
            for read in range(1, reads + 1):
                if interrupt():
                    self.watch.stopped_by = "interrupt"
                    return read
        return reads

    def plan(self) -> Plan:
        assert self.pool.leader is not None
        run, gains = self.pool.leader.run, self.request.gains
        first, last = run.regime.knots[0, 0], run.regime.knots[-1, 0]
        return Plan(
            method=self.request.method,
            regime=run.regime.name,
            first_gain=float(last / first if gains is None else gains[0]),
            last_gain=1.0 if gains is None else float(gains[-1]),
            sweeps=run.sweeps,
            restarts=len(self._lanes_run),
            reads=sum(self._lanes_run),
            kernel=self.annealer.wiring(run.regime).description,
            threads=self.threads,
            seed=self.request.seed,
        )
