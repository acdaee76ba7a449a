"""A deck of transistors for a fitted network: a cellular array if it is one, and otherwise a cell for each row."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hwanneal.chip.circuits.digital import READOUT, REGISTER
from hwanneal.chip.circuits.neuron import INVERTER, SUPPLY, supplies
from hwanneal.chip.circuits.parts import Block, Part, curve, steps, transistors
from hwanneal.chip.circuits.synapses import BITS, STEP, bus, code_nodes, core, input_lines, synapse
from hwanneal.chip.fitting import Fit
from hwanneal.chip.scales import ZEROING_GAIN, Scales
from hwanneal.chip.timing import Timing
from hwanneal.model.network import Network
from hwanneal.model.stencil import FIXED, Stencil

MOST_TRANSISTORS, _TOP = 150_000, 2 ** (BITS - 1) - 1
_SIDES, _CORNERS = ((0, 1), (0, -1), (1, 0), (-1, 0)), ((1, 1), (1, -1), (-1, 1), (-1, -1))
_CLOCKS = "control zero reset run"


class Array(NamedTuple):
    """A grid whose cells share the codes a0, a1, a2 and b0."""

    rows: int
    columns: int
    codes: dict[str, int]

    def neighbors(self, cell: int, offsets: tuple[tuple[int, int], ...]) -> list[int | None]:
        row, column = divmod(cell, self.columns)
        places = ((row + down, column + across) for down, across in offsets)
        return [r * self.columns + c if 0 <= r < self.rows and 0 <= c < self.columns else None for r, c in places]


def as_array(network: Network, fit: Fit) -> Array | None:
    grid = network.feedback
    if not isinstance(grid, Stencil) or grid.axes != 2 or grid.rule != FIXED or min(network.shape) < 2:
        return None
    control = network.control
    direct = control.weights[~control.offsets.any(axis=1)].sum() if isinstance(control, Stencil) else control is None
    direct = fit.scale * float(direct) * max(abs(network.input).max(), 1)
    codes = {
        "a0": fit.self_codes[0],
        "a1": fit.codes[0, 1],
        "a2": fit.codes[0, network.shape[1] + 1],
        "b0": np.clip(round(direct / STEP), -_TOP, _TOP),
    }
    array = Array(network.shape[0], network.shape[1], {name: int(code) for name, code in codes.items()})
    offsets = {
        tuple(offset[1:]): weight for offset, weight in zip(grid.offsets.tolist(), grid.weights.tolist(), strict=True)
    }
    is_even = all(len({offsets.get(offset, 0) for offset in group}) == 1 for group in (_SIDES, _CORNERS))
    return array if is_even and abs(grid.offsets).max(initial=0) <= 1 and np.ptp(fit.self_codes) == 0 else None


def _array_cell(capacitance: float, is_zeroed: bool, has_own_synapse: bool) -> Block:
    sides, corners = (" ".join(f"{name}{place}" for place in range(4)) for name in ("side", "corner"))
    parts = (
        core(capacitance, is_zeroed)(f"state start {_CLOCKS} plus minus logic", "core"),
        synapse(1, has_own_synapse)(f"plus minus {bus('a0')} run state", "a0"),
        synapse(4)(f"plus minus {bus('a1')} run {sides}", "a1"),
        synapse(4)(f"plus minus {bus('a2')} run {corners}", "a2"),
        synapse(1)(f"u_plus u_minus {bus('b0')} run state", "b0"),
    )
    ports = (
        f"state start logic u_plus u_minus {_CLOCKS} {' '.join(map(bus, ('a0', 'a1', 'a2', 'b0')))} {sides} {corners}"
    )
    return Block("cell", ports, "A cell of the array, with its four programmable synapses", parts)


class Layout(NamedTuple):
    """`has_own_synapse`: the self-feedback goes through the synapse that is made for it."""

    network: Network
    fit: Fit
    has_own_synapse: bool
    is_zeroed: bool
    has_interface: bool

    def check_size(self) -> None:
        """From the counts of cells and weights alone, before any text is made."""
        array, codes = as_array(self.network, self.fit), self.fit.codes.tocoo()
        if array is not None:
            count = self.network.cells * (transistors(_array_cell(1.0, self.is_zeroed, True).parts) + 4)
        else:
            groups = len(np.unique((codes.col.astype(np.int64) * 4 * _TOP + codes.data)[codes.data != 0]))
            bare, one = (transistors(synapse(outputs).parts) for outputs in (0, 1))
            count = self.network.cells * (transistors(core(1.0, self.is_zeroed).parts) + one) + groups * bare
            count += int(np.count_nonzero(codes.data)) * (one - bare)
        if count > MOST_TRANSISTORS:
            raise ValueError(
                f"this network needs about {count:,} transistors, and the limit is {MOST_TRANSISTORS:,}; use the "
                "behavioral level"
            )
        if self.has_interface and array is None:
            raise ValueError("only a cellular array, with a symmetric 3 x 3 template, has the digital interface")


def transistor_parts(layout: Layout, states: np.ndarray, timing: Timing, scales: Scales) -> list[Part]:
    """Cell k has the state `xk` and the logic output `qk`. A drive that no synapse gives is a bias current."""
    network, fit = layout.network, layout.fit
    array, capacitance, drives = as_array(network, fit), timing.unit / scales.resistance, fit.network.bias.copy()
    parts = [*supplies(scales.rest), "", *_clocks(timing, scales), ""]
    if array is None:
        parts += _general_cells(layout, capacitance)
    else:
        inputs = network.input / max(abs(network.input).max(), 1)
        drives -= array.codes["b0"] * STEP * inputs
        cell = _array_cell(capacitance, layout.is_zeroed, layout.has_own_synapse)
        codes = " ".join(bus(name) if layout.has_interface else code_nodes(code) for name, code in array.codes.items())
        for k in range(network.cells):
            fed = " ".join("mid" if other is None else f"x{other}" for other in array.neighbors(k, _SIDES + _CORNERS))
            parts += [
                *input_lines(f"u{k}", inputs[k]),
                cell(f"x{k} start{k} q{k} u{k}_plus u{k}_minus {_CLOCKS} {codes} {fed}", f"cell{k}"),
            ]
        parts += _interface(array, timing) if layout.has_interface else []
    parts += ["", "* Starting states, and bias currents"]
    for k, (state, drive) in enumerate(zip(states, drives, strict=True)):
        parts += [
            f"Vstart{k} start{k} 0 {scales.rest + state * scales.unit * scales.resistance:.7g}",
            f".nodeset v(x{k})={scales.rest:.4g}",
        ]
        parts += [f"G{k} 0 x{k} run 0 {drive * scales.unit / SUPPLY:.7g}"] if abs(drive) > 1e-9 else []
    step = min(timing.unit / 2, timing.stop / 100)
    return [*parts, "", ".save i(vdd)", f".tran {step:.6g} {timing.stop:.9g} 0 {step:.6g}"]


def _clocks(timing: Timing, scales: Scales) -> list[Part]:
    """Reset zeroes the neurons at a middle gain, goes to the first gain, and lets go."""
    start, (times, gains), edge = timing.start, timing.gains(41), timing.unit / 50
    controls = scales.control(np.r_[ZEROING_GAIN, ZEROING_GAIN, gains[0], gains])
    return [
        f"Vzero zero 0 {steps([0, 0.3 * start], [SUPPLY, 0], edge)}",
        f"Bcontrol control 0 V={curve('time', np.r_[0, 0.4 * start, 0.6 * start, start + times], controls)}",
        f"Vreset reset 0 {steps([0, start - 2 * edge], [SUPPLY, 0], edge)}",
        f"Vrun run 0 {steps([0, start - edge / 2], [0, SUPPLY], edge)}",
    ]


def _general_cells(layout: Layout, capacitance: float) -> Iterator[Part]:
    """A cell's outputs of one weight share a synapse."""
    columns = layout.fit.codes.tocsc()
    for k, own in enumerate(layout.fit.self_codes.tolist()):
        lines = f"plus{k} minus{k}"
        yield core(capacitance, layout.is_zeroed)(f"x{k} start{k} {_CLOCKS} {lines} q{k}", f"core{k}")
        yield synapse(1, layout.has_own_synapse)(f"{lines} {code_nodes(own)} run x{k}", f"self{k}")
        fed, codes = (values[columns.indptr[k] : columns.indptr[k + 1]] for values in (columns.indices, columns.data))
        for number, code in enumerate(np.unique(codes[codes != 0]).tolist()):
            outputs = [f"x{cell}" for cell in fed[codes == code]]
            yield synapse(len(outputs))(f"{lines} {code_nodes(code)} run {' '.join(outputs)}", f"from{k}_{number}")


def read_times(array: Array, timing: Timing) -> np.ndarray:
    """When each column is selected, in the run's last twentieth; and when the last one ends."""
    return timing.stop - np.linspace(0.05, 0, array.columns + 1) * timing.duration * timing.unit


def _interface(array: Array, timing: Timing) -> Iterator[Part]:
    """The codes are written early in the reset, after which the buses fall to zero. Row r is read on `rowr`."""
    edge, times = timing.unit / 100, read_times(array, timing)
    yield f"Vwrite write 0 {steps([0, 0.1 * timing.start], [SUPPLY, 0], edge)}"
    for name, code in array.codes.items():
        for bit, node in enumerate(code_nodes(code).split()):
            level = steps([0, 0.2 * timing.start], [SUPPLY * (node == "vdd"), 0], edge)
            yield f"Vbus_{name}_{bit} bus_{name}_{bit} 0 {level}"
        yield REGISTER(f"{bus(f'bus_{name}')} {bus(name)} write", f"register_{name}")
    yield f"Vcapture capture 0 {steps([0, times[0] - 2 * edge], [SUPPLY, 0], edge)}"
    yield INVERTER("capture keep")
    for column in range(array.columns):
        yield f"Vselect{column} select{column} 0 {steps([0, *times[column : column + 2]], [0, SUPPLY, 0], edge)}"
        yield INVERTER(f"select{column} skip{column}")
        for row in range(array.rows):
            yield READOUT(f"q{row * array.columns + column} capture keep select{column} skip{column} row{row}")
    for row in range(array.rows):
        yield f"Crow{row} row{row} 0 50f\nRrow{row} row{row} 0 100meg\n.save v(row{row})"
