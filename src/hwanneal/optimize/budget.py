"""Filling in the budget that a caller left open, and starting the search that fits it."""

import math

from hwanneal.optimize.fixed import ENDLESS, run_extras, run_fixed
from hwanneal.optimize.race import Race
from hwanneal.optimize.search import Search

_DEFAULT_WORK = 2e10  # cycles: a few seconds
_WORK_PER_SECOND = 1e9  # a slow machine's, so that a target alone is given several times the default work
_SAMPLER_SWEEPS = 1000  # as in other dimod samplers


def run_search(search: Search) -> None:
    request, watch = search.request, search.watch
    reads, sweeps = request.reads, request.sweeps
    if watch.time_limit < math.inf and sweeps is not None:
        run_fixed(search, reads or ENDLESS, sweeps)
    elif watch.time_limit < math.inf and search.annealer.network.cells and (reads is None or request.every_read):
        Race(search).run()
    elif request.every_read:
        run_fixed(search, reads or 1, min(_sweeps_for(search), _SAMPLER_SWEEPS) if sweeps is None else sweeps)
    else:
        _run_by_size(search, reads, sweeps)


def _sweeps_for(search: Search) -> int:
    return min(max(100, 12 * search.annealer.network.cells), 20_000)


def _run_by_size(search: Search, reads: int | None, sweeps: int | None) -> None:
    """Milliseconds for a toy, and seconds from a thousand cells on."""
    cells, ample = search.annealer.network.cells, _sweeps_for(search)
    wiring = search.annealer.wiring(search.regime(ample))
    affordable = int(_DEFAULT_WORK / (wiring.work + 1))
    blocks = min(1 + cells // 24, 8, max(2, affordable // ample))
    fitting = max(min(ample, affordable // blocks), min(ample, 300))
    if search.watch.target > -math.inf and reads is None and sweeps is None and cells:
        search.watch.time_limit = search.watch.elapsed() + 0.1 + blocks * fitting * wiring.work / _WORK_PER_SECOND
        Race(search).run()
        return
    starts = 0 if search.request.starts is None else len(search.request.starts)
    # Under a large penalty the objective moves the cells only a little in each sweep.
    patient = max(min(cells**3 // 2, 50_000, affordable // (8 * blocks)), min(fitting, 100))
    lengths = (fitting, patient) if sweeps is None else (sweeps, sweeps)
    has_extras = search.picks_regime and reads is None and sweeps is None and blocks > 2
    search.watch.sweeps_planned = 2 * fitting if has_extras else 0
    if run_fixed(search, reads or max(blocks * wiring.lanes, starts), *lengths) and has_extras:
        run_extras(search, fitting)
