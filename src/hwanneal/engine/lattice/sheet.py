"""A lattice on a grid of a given size, and the threads and work arrays that sweep it."""

import math

import numpy as np

from hwanneal.engine.lanes import allocate
from hwanneal.engine.lattice.stages import LINEAR, ONE_SUM, SMOOTH, UNBOUNDED
from hwanneal.engine.lattice.tiles import PLANES, Grids, Round, run_tiles
from hwanneal.engine.lattice.tiling import LINE, Sides, Tiling, tiling_of
from hwanneal.model.lattice import Lattice, Links
from hwanneal.support.work import Crew

ABSENT = np.empty((0, 0), np.float32)
_WORTH_A_THREAD = 400_000  # cell stages
_NO_TOLERANCE = np.float32(-1)


class Sheet:
    """All its arrays are float32, as [layer, cell]; `frozen` is 1 for a cell that keeps its state and output."""

    def __init__(self, lattice: Lattice, sides: Sides, crew: Crew, frozen: np.ndarray = ABSENT) -> None:
        self.lattice, self.sides, self.crew, self.frozen = lattice, sides, crew, frozen
        self.cells = math.prod(sides)
        self.inputs = ABSENT
        self._work: dict[tuple[int, int], np.ndarray] = {}
        self._plan = Round(
            ONE_SUM,
            False,
            np.ones(lattice.layers, np.float32),
            SMOOTH if lattice.is_smooth else LINEAR,
            lattice.rule,
            np.float32(lattice.outside),
            _NO_TOLERANCE,
            False,
        )

    def new_grid(self) -> np.ndarray:
        return np.empty((self.lattice.layers, self.cells), np.float32)

    def drives(self, inputs: np.ndarray, bias: np.ndarray) -> np.ndarray:
        """The constant current into each cell."""
        self.inputs = inputs if self.lattice.reads_inputs else ABSENT
        return self.weigh(self.lattice.control_links, inputs, bias)

    def weigh(self, links: Links, signals: np.ndarray, added: np.ndarray) -> np.ndarray:
        grids = Grids(signals, added, ABSENT, ABSENT, self.new_grid())
        self.sweep(self.tiling(links), links, self._plan._replace(neuron=UNBOUNDED), grids)
        return grids.results

    def outputs(self, states: np.ndarray, stage: np.ndarray, results: np.ndarray | None = None) -> np.ndarray:
        """At the gain of one row of a stage table."""
        links = self.lattice.feedback_links
        grids = Grids(states, ABSENT, self.frozen, ABSENT, self.new_grid() if results is None else results)
        self.sweep(self.tiling(links), links, self._plan._replace(stages=stage[None]), grids)
        return grids.results

    def tiling(self, links: Links, stages_a_step: int = 1, most_stages: int = 1) -> Tiling:
        return tiling_of(self.sides, links.reach, links.is_staggered, stages_a_step, most_stages)

    def round_of(self, stages: np.ndarray, tolerance: float, is_bistable: bool) -> Round:
        return self._plan._replace(
            stages=stages,
            carries=bool(stages[:, 0].any()),
            paces=(1 / self.lattice.time_constants).astype(np.float32),
            tolerance=np.float32(tolerance),
            is_bistable=is_bistable,
        )

    def sweep(
        self, tiling: Tiling, links: Links, plan: Round, grids: Grids, tiles: np.ndarray | None = None
    ) -> np.ndarray:
        """Take some tiles, or all, through a round, and say which of all have moved."""
        chosen = np.arange(len(tiling.boxes)) if tiles is None else tiles
        moved, taken = np.zeros(len(tiling.boxes), bool), np.zeros(1, np.int64)
        effort = len(chosen) * tiling.plane * (len(plan.stages) + 2)
        shares = max(min(self.crew.threads, len(chosen), effort // _WORTH_A_THREAD), 1)

        def take(share: int) -> None:
            if (key := (share, tiling.plane)) not in self._work:
                lines = (2 + PLANES * self.lattice.layers) * tiling.plane // LINE
                self._work[key] = allocate((lines,), np.float32).reshape(-1)
            run_tiles(
                tiling, links, plan, grids, chosen, taken, moved, self._work[key], np.empty(len(links.taps), np.int64)
            )

        self.crew.run(take, shares)
        return moved
