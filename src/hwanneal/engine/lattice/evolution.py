"""A lattice's states as they move through time, round by round."""

import math
from collections import deque

import numpy as np

from hwanneal.engine.lattice.sheet import Sheet
from hwanneal.engine.lattice.stages import INTEGRATORS, stage_table
from hwanneal.engine.lattice.tiles import Grids, Round
from hwanneal.engine.lattice.tiling import with_neighbors
from hwanneal.model.lattice import DISCRETE_TIME, FULL_SIGNAL_RANGE, Lattice
from hwanneal.model.schedules import Schedule

MOST_DELAYED = 500_000_000  # past outputs that are kept: 2 GB
_AT_REST = 1e-6  # relative change in a time constant
_ROUNDING = 3e-7


def default_step(lattice: Lattice, schedule: Schedule, method: str, is_timed: bool) -> float:
    """A share of the fastest mode's time constant: smaller where the answer is the path, and not only its end."""
    if lattice.cell == DISCRETE_TIME:
        return 1.0
    gain = schedule.highest
    fastest = max(abs(gain * lattice.self_weights - 1).max() + gain * lattice.other_weights, 2.0)
    share = (0.25 if is_timed else 1.0) / (1 if method == "rk3" else 4)
    step = share * lattice.time_constants.min() / fastest
    if lattice.delayed is None:
        return float(step)
    return lattice.delay / math.ceil(2 * lattice.delay / step)


class Evolution:
    """Tiles at rest sleep until a neighbor moves. `states` is taken over, and changed."""

    def __init__(
        self, sheet: Sheet, states: np.ndarray, drives: np.ndarray, schedule: Schedule, method: str, step: float
    ) -> None:
        self.sheet, self.lattice, self.drives = sheet, sheet.lattice, drives
        self.schedule, self.method, self.step = schedule, method, step
        self.states, self.spare = states, sheet.new_grid()
        self.time, self.steps = 0.0, 0
        if self.lattice.cell == FULL_SIGNAL_RANGE and schedule(0.0) > 0:
            np.clip(
                states,
                -1 / schedule(0.0),
                1 / schedule(0.0),
                out=states,
                where=sheet.frozen == 0 if len(sheet.frozen) else True,
            )
        stages = len(INTEGRATORS[method])
        self.tiling = sheet.tiling(self.lattice.feedback_links, stages, 1000 if self.lattice.delayed is None else 1)
        self.round_steps = self.tiling.stages // stages
        self.awake = np.ones(len(self.tiling.boxes), bool)
        self._moved_at = math.inf
        self._steady_rounds: dict[tuple[int, float], Round] = {}
        self._past: deque[np.ndarray] = deque()
        if self.lattice.delayed is not None:
            kept = math.ceil(self.lattice.delay / step - 1e-9) + 1
            if kept * states.size > MOST_DELAYED:
                raise ValueError(
                    f"a delay of {kept - 1:,} steps on {states.size:,} cells needs more than {MOST_DELAYED:,} past "
                    "outputs; take a longer step, a shorter delay or a smaller image"
                )
            self._past = deque([self.outputs()], kept)

    @property
    def is_at_rest(self) -> bool:
        return self.time > self._moved_at + self.lattice.delay * (self.lattice.delayed is not None)

    @property
    def has_moved(self) -> bool:
        return self._moved_at > 0

    def restart_from(self, states: np.ndarray) -> None:
        self.states, self.awake[:], self._moved_at = states, True, self.time

    def outputs(self, is_last: bool = False) -> np.ndarray:
        stage = stage_table(self.lattice, self.schedule, self.method, self.time, np.empty(0))[0]
        return self.sheet.outputs(self.states, stage, self.spare if is_last else None)

    def advance(self, steps: int, step: float | None = None) -> None:
        """One round, of at most `round_steps` steps."""
        step = step or self.step
        moved = self._sweep(self._round(steps, step), step)
        began, self.time, self.steps = self.time, self.steps * self.step + steps * step, self.steps + steps
        self._moved_at = self.time if moved.any() else min(self._moved_at, began)
        if self._past:
            self._past.append(self.outputs())
        else:
            self.awake = with_neighbors(self.tiling, moved)

    def sample(self, cells: np.ndarray) -> np.ndarray:
        return self.states.reshape(-1)[cells]

    def _sweep(self, plan: Round, step: float) -> np.ndarray:
        """Leave the states of before in `spare`, and say which tiles have moved."""
        grids = Grids(self.states, self._drives_now(step), self.sheet.frozen, self.sheet.inputs, self.spare)
        moved = self.sheet.sweep(self.tiling, self.lattice.feedback_links, plan, grids, np.flatnonzero(self.awake))
        self.states, self.spare = self.spare, self.states
        return moved

    def _round(self, steps: int, step: float) -> Round:
        if (steps, step) in self._steady_rounds:
            return self._steady_rounds[steps, step]
        lattice, is_steady = self.lattice, self.schedule.is_constant_from(self.time + 1e-300)
        tolerance = max(_AT_REST * steps * step / lattice.time_constants.max(), _ROUNDING) if is_steady else -1
        is_bistable = lattice.is_plain and bool(lattice.self_weights[0] * self.schedule(math.inf) > 1)
        stages = stage_table(lattice, self.schedule, self.method, self.time, np.full(steps, step))
        plan = self.sheet.round_of(stages, tolerance, is_bistable)
        if is_steady and self.time > 0:
            self._steady_rounds[steps, step] = plan
        return plan

    def _drives_now(self, step: float) -> np.ndarray:
        """A delayed term is a drive that holds for one step: its value at the start for Euler, else in the middle."""
        if not self._past:
            return self.drives
        back = max(self.lattice.delay - (0 if self.method == "euler" else step / 2), 0) / self.step
        later, earlier = (self._past[max(len(self._past) - 1 - int(back) - more, 0)] for more in (0, 1))
        outputs = later + np.float32(back % 1) * (earlier - later)
        return self.sheet.weigh(self.lattice.delayed_links, outputs, self.drives)
