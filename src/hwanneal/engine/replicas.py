"""One block of replicas of a network, annealed side by side in vector lanes."""

import hashlib
from typing import Any, Protocol

import numpy as np

from hwanneal.engine.dense import wire_dense
from hwanneal.engine.dynamics import Rule, Stretch
from hwanneal.engine.lanes import FIXED_ONE, load, store
from hwanneal.engine.lanes.memory import mask_to_bits
from hwanneal.engine.lanes.noise import draw
from hwanneal.engine.sparse import wire_sparse
from hwanneal.engine.survey import Survey
from hwanneal.model.couplings import Dense
from hwanneal.model.network import Network
from hwanneal.model.neurons import piecewise_linear
from hwanneal.support.compiling import kernel


class Wiring(Protocol):
    """A network laid out for one kernel. One that keeps its cells elsewhere has `new_replicas` in place of the
    last two methods."""

    @property
    def order(self) -> np.ndarray:
        """The network's cell at each place of a sweep."""

    @property
    def lanes(self) -> int:
        """The replicas in a block."""

    @property
    def description(self) -> str:
        """The kernel and its arithmetic, for reports."""

    @property
    def work(self) -> int:
        """Roughly the processor cycles of one sweep."""

    def new_cells(self) -> np.ndarray:
        """Zeroed states, speeds and outputs: [3, place, lane]."""

    def sweep(self, rule: Rule, stretch: Stretch, cells: np.ndarray, generators: np.ndarray) -> None:
        """Advance `cells` and `generators` through a stretch of a run."""


def wire(network: Network, figures: Survey, scales: np.ndarray, narrow: bool, device: str = "cpu") -> Any:
    """Lay a network out as spins with each row divided by its scale; in 16 or 8 bits if `narrow`."""
    # Past the sum of its weights a bias decides its cell alone, and more of it could only overflow.
    limit = figures.absolute + 1e6 * scales
    bias = np.minimum(np.maximum(figures.bias, -limit), limit)
    if device == "cuda":
        from hwanneal.engine.cuda.search import wire_on_device

        return wire_on_device(network.rows, bias, scales)
    if isinstance(network.rows, Dense):
        return wire_dense(network.rows, bias, scales, figures.peak, narrow)
    return wire_sparse(network.rows, bias, scales, narrow)


class Replicas:
    """States start at random, at most `spread` from zero, and all randomness follows from `seed` and `block`."""

    def __init__(self, wiring: Wiring, seed: int, block: int, spread: float) -> None:
        self.wiring, self.cells = wiring, wiring.new_cells()
        self.generators = np.frombuffer(hashlib.blake2b(b"%x %x" % (seed, block)).digest(), "<u4").copy()
        _scatter(spread, self.cells[0], self.cells[2], self.generators)

    def start_from(self, high: np.ndarray) -> None:
        """Saturate the first replicas as the rows of `high` say."""
        one = FIXED_ONE if self.cells.dtype == np.int16 else 1
        corners = np.array([-one, one], self.cells.dtype)[high.T[self.wiring.order].view(np.uint8)]
        self.cells[0::2, : len(corners), : len(high)] = corners

    def advance(self, rule: Rule, stretch: Stretch) -> None:
        self.wiring.sweep(rule, stretch, self.cells, self.generators)

    def states(self) -> np.ndarray:
        """As [place, replica]."""
        return self.cells[0, : len(self.wiring.order)] / (FIXED_ONE if self.cells.dtype == np.int16 else 1)

    def signs(self) -> np.ndarray:
        """For each cell an unsigned integer, whose bit k is set where replica k's state is positive."""
        signs = np.empty(len(self.wiring.order), f"u{self.wiring.lanes // 8}")
        _read_signs(self.cells[0], self.wiring.order, signs)
        return signs


def new_replicas(wiring: Any, seed: int, block: int, spread: float) -> Any:
    return getattr(type(wiring), "new_replicas", Replicas)(wiring, seed, block, spread)


def unpack(signs: np.ndarray, lanes: np.ndarray) -> np.ndarray:
    """The chosen replicas as rows of booleans."""
    high = np.empty((len(lanes), len(signs)), np.bool_)
    _unpack(signs, lanes, high)
    return high


@kernel
def _unpack(signs: np.ndarray, lanes: np.ndarray, high: np.ndarray) -> None:
    for row in range(len(lanes)):
        bit = np.uint32(1 << lanes[row])
        for cell in range(len(signs)):
            high[row, cell] = signs[cell] & bit != 0


@kernel
def _scatter(spread: float, states: np.ndarray, outputs: np.ndarray, generators: np.ndarray) -> None:
    stream = load(generators, 0)
    for place in range(len(states)):
        stream, uniform = draw(stream, load(states, place))
        state = piecewise_linear(spread * uniform)
        store(states, place, state)
        store(outputs, place, state)
    store(generators, 0, stream)


@kernel
def _read_signs(states: np.ndarray, order: np.ndarray, signs: np.ndarray) -> None:
    for place in range(len(order)):
        signs[order[place]] = mask_to_bits(load(states, place) > 0)
