"""A search with a fixed number of sweeps. Its result follows from the seed alone, on any number of threads."""

from collections.abc import Callable

from hwanneal.optimize import choice, regimes
from hwanneal.optimize.annealer import Block
from hwanneal.optimize.pool import Run
from hwanneal.optimize.regimes import Regime
from hwanneal.optimize.search import Search
from hwanneal.support.work import share_out

ENDLESS = 2**40  # reads
_PILOTS, _EXTRAS = 2**41, 2**42  # where the numbers of these kinds of run begin
_TOY = 20  # cells, up to which the tabu walk is enough
_WORTH_A_THREAD = 2_000_000  # cycles


def run_fixed(search: Search, reads: int, sweeps: int, penalty_sweeps: int | None = None) -> bool:
    """Run the first choice of regime. If its first block shows penalties, go on with the best of several.

    Args:
        penalty_sweeps: the length of those later runs, if it may differ.

    Returns:
        Whether the first choice was kept.
    """
    regime, watch = search.regime(sweeps), search.watch
    doubted: list[Block] = []

    def is_wanted(number: int, block: Block) -> bool:
        if number == 0 and search.picks_regime and sweeps and choice.looks_penalized(search.annealer, block):
            doubted.append(block)
            return False
        return not doubted or watch.is_over()

    _run_blocks(search, regime, reads, sweeps, is_wanted)
    if not doubted:
        return True
    watch.sweeps_planned = watch.sweeps_done
    winner, block = _compare(search, Run(0, regime, sweeps), doubted[0], penalty_sweeps or sweeps)
    if not watch.is_over():
        search.empty_pool()  # how many blocks finished before the doubt arose depends on the threads
    search.keep(winner._replace(number=0), search.improve(winner, block, penalized=True), reads)
    if not watch.is_over():
        _run_blocks(search, winner.regime, reads, penalty_sweeps or sweeps, None)
    return False


def run_extras(search: Search, sweeps: int) -> None:
    """Add a few shorter and hotter runs: long, calm ones can all agree on one minimum that is not the lowest."""
    extras = [(regimes.HOT_GLASS, sweeps // 4)] * 4 + [(search.regime(sweeps // 16), sweeps // 16)] * 16

    def run_extra(index: int) -> bool:
        run = Run(_EXTRAS + index, *extras[index])
        search.keep(run, search.improve(run, search.anneal(run, None), penalized=False), 32)
        return not search.watch.is_over()

    if not search.watch.is_over():
        share_out(run_extra, range(len(extras)), search.threads, search.watch.stop)


def _run_blocks(
    search: Search, regime: Regime, reads: int, sweeps: int, is_wanted: Callable[[int, Block], bool] | None
) -> None:
    """With no `is_wanted` the model is known to have penalties, and its first block is done."""
    wiring, watch, starts = search.annealer.wiring(regime), search.watch, search.request.starts
    numbers = range(is_wanted is None, -(-reads // wiring.lanes))
    watch.sweeps_planned += len(numbers) * sweeps

    def run_block(number: int) -> bool:
        run, earlier = Run(number, regime, sweeps), number * wiring.lanes
        block = search.anneal(run, None if starts is None else starts[earlier:])
        if is_wanted is not None and not is_wanted(number, block):
            return False
        search.keep(run, search.improve(run, block, penalized=is_wanted is None), reads - earlier)
        return not watch.is_over()

    share_out(run_block, numbers, _threads(search, len(numbers) * sweeps * wiring.work), watch.stop)


def _compare(search: Search, first: Run, first_block: Block, sweeps: int) -> tuple[Run, Block]:
    rivals = choice.for_penalties(search.annealer) if search.annealer.network.cells > _TOY else []
    results = {0: (first, first_block)}

    def run_pilot(index: int) -> bool:
        if search.watch.is_over():
            return False
        run = Run(_PILOTS + index, rivals[index], sweeps)
        results[index + 1] = run, search.anneal(run, search.request.starts)
        return True

    search.watch.sweeps_planned += len(rivals) * sweeps
    work = len(rivals) * sweeps * search.annealer.wiring(first.regime).work
    share_out(run_pilot, range(len(rivals)), _threads(search, work), search.watch.stop)
    in_order = (results[index] for index in sorted(results))
    return min(in_order, key=lambda result: (result[1].lowest, result[1].energies.mean()))


def _threads(search: Search, work: int) -> int:
    return min(search.threads, 1 + work // _WORTH_A_THREAD)
