"""Improving a block's best replica with what the others have found. The others stay as they are."""

import numpy as np

from hwanneal.engine.contraction import contract
from hwanneal.engine.descent import descend
from hwanneal.engine.merging import merge_into
from hwanneal.model.couplings import Sparse
from hwanneal.optimize.annealer import Annealer, Block
from hwanneal.optimize.choice import is_thin, is_uneven
from hwanneal.optimize.regimes import UNEVEN

_LONG_RUN = 2000  # sweeps, beside which recombining costs little on any sparse network
_SWEEPS_PER_DONOR = 8
_FEWEST_CELLS = 48


def recombine(annealer: Annealer, block: Block, sweeps: int, number: int, relatives: int = 32) -> Block:
    """Spend on this about as much as the `sweeps` before it, where the network's shape makes it pay."""
    network, watch = annealer.network, annealer.watch
    if not isinstance(network.feedback, Sparse) or network.cells < _FEWEST_CELLS:
        return block
    if not (is_thin(annealer) or sweeps >= _LONG_RUN) or watch.is_over():
        return block
    best, *others = block.energies.argsort(kind="stable").tolist()
    signs = block.signs.copy()
    for donor in others[: sweeps // _SWEEPS_PER_DONOR]:
        if watch.is_over():
            break
        merge_into(network, signs, best, donor)
    if relatives > 2 and (sweeps >= _LONG_RUN or (sweeps >= 64 and is_uneven(annealer))) and not watch.is_over():
        _anneal_regions(annealer, signs, best, others[:relatives], min(sweeps, _LONG_RUN // 2), number)
    return block.keeping_better(Block(signs, descend(network, signs)))


def _anneal_regions(
    annealer: Annealer, signs: np.ndarray, best: int, others: list[int], sweeps: int, number: int
) -> None:
    """Solve for the best mixture of several replicas, as a smaller network with a cell for each of their regions."""
    network = annealer.network
    assert isinstance(network.feedback, Sparse)
    small, regions = contract(network.feedback, annealer.figures.bias, signs, best, sum(1 << lane for lane in others))
    if small.cells < 3 or annealer.watch.is_over():
        return
    inner = Annealer(small, annealer.seed, annealer.watch)
    block = inner.run(UNEVEN, sweeps, number)
    block.signs[:] |= 1  # replica 0 flips nothing, so the result is never worse
    block = recombine(inner, Block(block.signs, descend(small, block.signs)), sweeps, number, len(others) // 2)
    flipped = ~block.signs >> int(block.energies.argmin()) & 1
    signs ^= flipped.astype(signs.dtype)[regions] << best
