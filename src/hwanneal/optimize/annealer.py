"""Running one block of replicas through one regime, on time."""

import math
import threading
from typing import NamedTuple

import numpy as np

from hwanneal.engine.descent import MOST_PASSES, descend
from hwanneal.engine.dynamics import Analog, Stretch
from hwanneal.engine.replicas import Wiring, new_replicas, unpack, wire
from hwanneal.engine.survey import shape_of, survey
from hwanneal.model.network import Network
from hwanneal.optimize.regimes import Regime
from hwanneal.optimize.scaling import Scaling
from hwanneal.optimize.watch import Watch

STRETCH_WORK = 10_000_000  # cycles between looks at the clock: a few milliseconds
VERY_MANY_CELLS = 300_000  # past this, memory counts for more than time
_CLOSING_PASSES = 4  # what descent and read-out take, in passes over the weights
_SLOW_PASS = 200_000  # weights, from which descent too must mind the clock


class Block(NamedTuple):
    """The answers of one run: a bit for each replica in each cell's signs, and each replica's energy."""

    signs: np.ndarray
    energies: np.ndarray

    @property
    def lowest(self) -> float:
        return float(self.energies.min())

    def ranking(self) -> np.ndarray:
        """The lanes, best first."""
        return self.energies.argsort(kind="stable")

    def best(self) -> np.ndarray:
        """The lowest replica, as booleans."""
        return unpack(self.signs, self.ranking()[:1])[0]

    def keeping_better(self, other: "Block") -> "Block":
        """Replica by replica, the lower of two answers."""
        better = np.packbits(other.energies <= self.energies, bitorder="little").view(self.signs.dtype)
        return Block(self.signs & ~better | other.signs & better, np.minimum(self.energies, other.energies))


class Annealer:
    """A network, with its layouts for the kernels made as they are needed. Threads may share it."""

    def __init__(self, network: Network, seed: int, watch: Watch, device: str = "cpu") -> None:
        self.network, self.seed, self.watch, self.device = network, seed, watch, device
        began = watch.elapsed()
        self.figures = survey(network)
        # A pass of descent reads the same weights. The bound keeps one stall from passing for a slow machine.
        slowest = 2e-8 * (len(network.rows.weights) + network.cells)
        self.pass_seconds = min(1.5 * (watch.elapsed() - began), slowest)
        self.shape = shape_of(self.figures)
        self._scales: dict[Scaling, np.ndarray] = {}
        self._wirings: dict[tuple[Scaling, bool], Wiring] = {}
        self._lock = threading.Lock()

    def wiring(self, regime: Regime) -> Wiring:
        key = regime.scaling, regime.narrow
        if (wiring := self._wirings.get(key)) is not None:
            return wiring
        with self._lock:
            if key not in self._wirings:
                if self.network.cells > VERY_MANY_CELLS:
                    self._wirings.clear()
                if regime.scaling not in self._scales:
                    self._scales[regime.scaling] = regime.scaling(self.network, self.figures)
                self._wirings[key] = wire(
                    self.network, self.figures, self._scales[regime.scaling], regime.narrow, self.device
                )
            return self._wirings[key]

    def run(
        self,
        regime: Regime,
        sweeps: int,
        number: int,
        starts: np.ndarray | None = None,
        *,
        settle: bool = True,
        remember: bool = False,
    ) -> Block:
        """Anneal block `number`. If time runs short the schedule is hurried, and if the search stops it is cut off.

        Args:
            starts: rows of booleans for the first replicas to start from.
            settle: end with threshold neurons, in a state that no single flip improves.
            remember: look at a long run now and then, tell the watch, and return each replica's best state.
        """
        wiring, watch = self.wiring(regime), self.watch
        replicas = new_replicas(wiring, self.seed, number, 0.3 if isinstance(regime.rule, Analog) else 1e9)
        if starts is not None:
            replicas.start_from(starts)
        pace = (len(regime.knots) - 1) / max(sweeps - 1, 1)
        between_looks = max(sweeps // 32, 500 if wiring.work < 1_000_000 else 100) if remember else sweeps
        at_once = max(1, STRETCH_WORK // (wiring.work + 100))
        best: Block | None = None
        sweep, taken, stride, began = 0, 0, 1, watch.elapsed()
        while sweep < sweeps and not watch.is_over():
            look = min((sweep // between_looks + 1) * between_looks, sweeps)
            count = min(at_once, math.ceil((look - sweep) / stride))
            replicas.advance(
                regime.rule, Stretch(regime.knots, pace, sweep, min(sweep + count * stride, sweeps), stride)
            )
            sweep, taken = sweep + count * stride, taken + count
            watch.sweeps_done += count * stride
            if sweep >= sweeps:
                break
            if sweep >= look:
                seen = self.settled(replicas.signs(), settle)
                watch.note(seen.lowest, seen.best)
                best = seen if best is None else best.keeping_better(seen)
            if (spent := watch.elapsed() - began) > 0:
                affordable = (watch.remaining() - _CLOSING_PASSES * self.pass_seconds) / spent * taken
                if affordable < 1:
                    watch.stop("time limit")
                else:
                    stride = max(1, int((sweeps - sweep) / affordable + 0.8))
        signs = replicas.signs()
        del replicas  # the largest arrays of all
        last = self.settled(signs, settle and sweeps > 0)
        return last if best is None else best.keeping_better(last)

    def block_of(self, high: np.ndarray) -> Block:
        """Up to 32 rows of booleans as a block, repeated to fill it."""
        signs = np.zeros(self.network.cells, np.uint32)
        for lane in range(32):
            signs |= high[lane % len(high)].astype(np.uint32) << lane
        return self.settled(signs, settle=False)

    def settled(self, signs: np.ndarray, settle: bool = True) -> Block:
        """`signs` with their energies, after flipping in place whatever lowers them."""
        passes = MOST_PASSES if settle else 0
        if settle and len(self.network.rows.weights) > _SLOW_PASS and self.pass_seconds > 0:
            seconds = 0 if self.watch.is_over() else self.watch.remaining()
            passes = int(min(max(seconds / self.pass_seconds - 1, 1), passes))
        return Block(signs, descend(self.network, signs, passes))
