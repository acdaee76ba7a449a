"""Improving a block's best replica, by a walk or with what the others have found. The others stay as they are."""

import numpy as np

from hwanneal.engine.contraction import contract
from hwanneal.engine.merging import merge_into
from hwanneal.engine.tabu import walk
from hwanneal.model.couplings import Sparse
from hwanneal.optimize.annealer import STRETCH_WORK, VERY_MANY_CELLS, Annealer, Block
from hwanneal.optimize.regimes import UNEVEN

_LONG_RUN = 2000  # sweeps, beside which recombining costs little on any sparse network
_SWEEPS_PER_DONOR = 8
_FEWEST_CELLS, _MANY_CELLS = 24, 50_000
_LEAST_GAIN = 2e-5


def walk_on(annealer: Annealer, block: Block, work: int, number: int) -> Block:
    """Spend about `work` cycles on a tabu walk from the best replica."""
    network, best, signs = annealer.network, int(block.energies.argmin()), block.signs.copy()
    # Each leg begins by adding up every input.
    step_work, leg_work = 3 * network.cells + 30, STRETCH_WORK + 4 * len(network.rows.weights)
    for leg in range(0, work, leg_work):
        if annealer.watch.is_over():
            break
        walk(network, signs, best, min(work - leg, leg_work) // step_work, annealer.seed + 7919 * number + leg)
    return _updated(annealer, block, signs)


def recombine(annealer: Annealer, block: Block, sweeps: int, number: int, relatives: int = 32) -> Block:
    """Spend on this about as much as the `sweeps` before it, where the network's shape makes it pay."""
    network, watch, shape = annealer.network, annealer.watch, annealer.shape
    is_sparse = isinstance(network.rows, Sparse)
    is_long = is_sparse and sweeps >= _LONG_RUN
    if network.cells < _FEWEST_CELLS or not (shape.is_thin or is_long) or watch.is_over():
        return block
    best, *others = block.ranking().tolist()
    signs = block.signs.copy()
    # On a large network a merge is slow and its gain is steady, so one that gains little is the last.
    worthwhile = _LEAST_GAIN * annealer.figures.norm.sum() if network.cells > _MANY_CELLS else 0.0
    for donor in others[: sweeps // _SWEEPS_PER_DONOR] if is_sparse else ():
        if watch.is_over() or merge_into(network, signs, best, donor) < worthwhile:
            break
    has_regions = is_long or (shape.is_uneven and sweeps >= 32)
    if has_regions and relatives > 2 and network.cells <= VERY_MANY_CELLS and not watch.is_over():
        _anneal_regions(annealer, signs, best, others[:relatives], min(sweeps, _LONG_RUN // 2), number)
    return _updated(annealer, block, signs)


def _updated(annealer: Annealer, block: Block, signs: np.ndarray) -> Block:
    return block if np.array_equal(signs, block.signs) else block.keeping_better(annealer.settled(signs))


def _anneal_regions(
    annealer: Annealer, signs: np.ndarray, best: int, others: list[int], sweeps: int, number: int
) -> None:
    """Solve for the best mixture of several replicas, as a smaller network with a cell for each of their regions."""
    lanes = sum(1 << lane for lane in others)
    small, regions = contract(annealer.network.rows, annealer.figures, signs, best, lanes)
    if small.cells < 3 or annealer.watch.is_over():
        return
    inner = Annealer(small, annealer.seed, annealer.watch)
    block = inner.run(UNEVEN, sweeps, number)
    block.signs[:] |= 1  # replica 0 flips nothing, so the result is never worse
    block = recombine(inner, inner.settled(block.signs), sweeps, number, len(others) // 2)
    flipped = ~block.signs >> int(block.energies.argmin()) & 1
    signs ^= flipped.astype(signs.dtype)[regions] << best
