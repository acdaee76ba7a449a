"""A lattice on a card: a thread for each cell, and a launch for each stage. Arrays are [layer, cell]."""

from typing import Any

import numpy as np
from numba import cuda, float32, int32

from hwanneal.engine.cuda.runtime import block_size, launch, on_device, require_memory
from hwanneal.engine.lattice.evolution import Evolution
from hwanneal.engine.lattice.stages import INTEGRATORS, allowance, bend, move, output_of, stage_at, unrest
from hwanneal.engine.lattice.tiles import Round
from hwanneal.model.lattice import FIRST_RAMP, INPUT, LAST_RAMP, MINUS, NOTHING, OUTPUT, READS, SHIFT, SOURCE
from hwanneal.model.neurons import piecewise_linear
from hwanneal.model.stencil import within

_ROUND_STAGES = 96
_stage_at, _move, _output_of, _bend, _unrest, _within, _clip = map(
    on_device, (stage_at, move, output_of, bend, unrest, within, piecewise_linear)
)


@cuda.jit
def take_stage(
    stages: Any,
    turn: Any,
    neuron: Any,
    rule: Any,
    outside: Any,
    sides: Any,
    reach: Any,
    paces: Any,
    spans: Any,
    taps: Any,
    shifts: Any,
    weights: Any,
    ramps: Any,
    drives: Any,
    frozen: Any,
    inputs: Any,
    states: Any,
    rates: Any,
    read: Any,
    written: Any,
) -> None:
    """Turn 0 only gives the outputs. `frozen`, `inputs` and `rates` are empty where they are not needed."""
    stage, depths, height, width = _stage_at(stages, turn), sides[0], sides[1], sides[2]
    for cell in range(cuda.grid(1), states.shape[1], cuda.gridsize(1)):
        line, column = int32(cell) // width, int32(cell) % width
        depth, row = line // height, line % height
        is_inner = (
            reach[0] <= depth < depths - reach[0]
            and reach[1] <= row < height - reach[1]
            and reach[2] <= column < width - reach[2]
        )
        for layer in range(len(states)):
            before, current = states[layer, cell], drives[layer, cell]
            for tap in range(spans[layer], spans[layer + 1] if turn else 0):
                source = cell + shifts[tap]
                if not is_inner:
                    deep = _within(depth + taps[tap, SHIFT], depths, rule)
                    down, across = (
                        _within(row + taps[tap, SHIFT + 1], height, rule),
                        _within(column + taps[tap, SHIFT + 2], width, rule),
                    )
                    source = -1 if min(deep, down, across) < 0 else (deep * height + down) * width + across
                signal = (
                    outside
                    if source < 0
                    else inputs[0, source]
                    if taps[tap, READS] == INPUT
                    else read[taps[tap, SOURCE], source]
                )
                if taps[tap, LAST_RAMP] > taps[tap, FIRST_RAMP]:
                    minus = taps[tap, MINUS]
                    if minus != NOTHING:
                        signal -= (
                            read[layer, cell] if minus == OUTPUT else inputs[0, cell] if minus == INPUT else before
                        )
                    signal = _bend(ramps, taps[tap, FIRST_RAMP], taps[tap, LAST_RAMP], signal)
                current += weights[tap, row % 2, column % 2] * signal
            if len(frozen) and frozen[layer % len(frozen), cell % frozen.shape[1]] > 0:
                written[layer, cell] = _clip(before)
                continue
            state = before
            if turn:
                carried = rates[layer, cell] if stage.carry != 0 else float32(0)
                state, rate = _move(stage, paces[layer], before, carried, current)
                states[layer, cell] = state
                if rates.shape[1]:
                    rates[layer, cell] = rate
            written[layer, cell] = _output_of(stage, neuron, state)


@cuda.jit
def measure_unrest(
    tolerance: Any, is_bistable: Any, states: Any, before: Any, outputs: Any, last: Any, found: Any
) -> None:
    """`found` gets the largest unrest, and the largest state."""
    most = largest = float32(0)
    for cell in range(cuda.grid(1), states.shape[1], cuda.gridsize(1)):
        for layer in range(len(states)):
            state = states[layer, cell]
            most = max(
                most,
                _unrest(tolerance, is_bistable, state, before[layer, cell], outputs[layer, cell], last[layer, cell]),
            )
            largest = max(largest, abs(state))
    cuda.atomic.max(found, 0, most)
    cuda.atomic.max(found, 1, largest)


class DeviceEvolution(Evolution):
    """`states` and `spare` are copied from the card only when they are asked for."""

    def __init__(self, sheet: Any, states: np.ndarray, drives: np.ndarray, *timing: Any) -> None:
        if sheet.lattice.delayed is not None:
            raise ValueError("delay terms run on the processor only")
        require_memory(7 * states.nbytes, "this image")
        self._copies: dict[str, np.ndarray] = {}
        self._on_card = {
            name: cuda.device_array(states.shape, np.float32) for name in ("states", "spare", "read", "written")
        }
        super().__init__(sheet, states, drives, *timing)
        stages, links, (_, height, width) = len(INTEGRATORS[self.method]), self.lattice.feedback_links, sheet.sides
        self.round_steps, is_used = _ROUND_STAGES // stages, links.weights.any(axis=(1, 2))
        taps, spans = links.taps[is_used], np.append(0, is_used.cumsum())[np.append(links.spans[:, 0], len(links.taps))]
        numbers = (
            sheet.sides,
            links.reach,
            spans,
            np.vstack([taps, np.zeros(9)]),
            np.append(taps[:, SHIFT : SHIFT + 3] @ [height * width, width, 1], 0),
        )
        sides, reach, spans, taps, shifts = (cuda.to_device(np.array(part, np.int32)) for part in numbers)
        floats = (
            1 / self.lattice.time_constants,
            links.weights[is_used, :, :2],
            links.ramps,
            drives,
            sheet.frozen,
            sheet.inputs,
        )
        paces, *arrays = (cuda.to_device(np.ascontiguousarray(part, np.float32)) for part in floats)
        self._parts = sides, reach, paces, spans, taps, shifts, *arrays
        self._rates = cuda.device_array((len(states), sheet.cells * (stages > 1)), np.float32)
        self._shape = min(-(-sheet.cells // 256), block_size(132 * 32)), block_size(256), 0

    def _on_host(self, name: str) -> np.ndarray:
        if name not in self._copies:
            self._copies[name] = self._on_card[name].copy_to_host()
        return self._copies[name]

    @property
    def states(self) -> np.ndarray:
        return self._on_host("states")

    @states.setter
    def states(self, values: np.ndarray) -> None:
        self._copies["states"], self._is_sent = values, False

    @property
    def spare(self) -> np.ndarray:
        return self._on_host("spare")

    @spare.setter
    def spare(self, values: np.ndarray) -> None:
        self._copies["spare"] = values

    def sample(self, cells: np.ndarray) -> np.ndarray:
        return np.array([self._on_card["states"][divmod(cell, self.sheet.cells)] for cell in cells.tolist()])

    def _sweep(self, plan: Round, step: float) -> np.ndarray:
        states, spare, read, written = self._on_card.values()
        if not self._is_sent:
            states.copy_to_device(self.states)
        spare.copy_to_device(states)
        self._copies, self._is_sent, stages = {}, True, cuda.to_device(plan.stages)
        for turn in range(len(plan.stages)):
            launch(
                take_stage,
                *self._shape,
                stages,
                turn,
                plan.neuron,
                plan.rule,
                plan.outside,
                *self._parts,
                states,
                self._rates,
                read,
                written,
            )
            read, written = written, read
        found = cuda.to_device(np.zeros(2, np.float32))
        launch(measure_unrest, *self._shape, plan.tolerance, plan.is_bistable, states, spare, read, written, found)
        most, largest = found.copy_to_host()
        return np.full(len(self.awake), plan.tolerance < 0 or most > allowance(plan.tolerance, largest))
