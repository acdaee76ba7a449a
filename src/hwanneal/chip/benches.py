"""A test bench for each circuit, which measures it beside its design equation for the level 1 models."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from hwanneal.chip.circuits import neuron
from hwanneal.chip.circuits.neuron import BIAS, CONVEYOR_BIAS, REFERENCE, SUPPLY, TAIL
from hwanneal.chip.circuits.parts import Part, deck_text
from hwanneal.chip.circuits.synapses import FIXED_CELL, SELF_STEP, STEP, code_nodes, input_lines, synapse
from hwanneal.chip.ngspice import run_deck
from hwanneal.chip.processes import GAIN_FACTORS, THRESHOLD, Process
from hwanneal.chip.scales import probe, scales_for
from hwanneal.support.plots import ACCENT, INK, Destination, finish_plot, new_grid


class Reading(NamedTuple):
    """A measured curve beside the designed one. It passes if they differ by at most `allowed`."""

    name: str
    inputs: np.ndarray
    measured: np.ndarray
    designed: np.ndarray
    allowed: float

    @property
    def error(self) -> float:
        """As a share of the largest designed value."""
        return float(abs(self.measured - self.designed).max() / abs(self.designed).max())

    @property
    def passes(self) -> bool:
        return bool(abs(self.measured - self.designed).max() <= self.allowed)


def reading(name: str, inputs: Any, measured: Any, designed: Any, allowed: float | None = None) -> Reading:
    """By default, 5% of the largest designed value is allowed."""
    designed = np.broadcast_to(np.asarray(designed, float), np.shape(measured))
    return Reading(
        name,
        np.asarray(inputs, float),
        np.asarray(measured, float),
        designed,
        allowed or 0.05 * float(abs(designed).max()),
    )


def plot_readings(readings: dict[str, Reading], path: Destination = None) -> Any:
    panels = new_grid("measured (dots) and designed (line)", len(readings), 5, (2.9, 2.3))
    for axes, (title, each) in zip(panels, readings.items(), strict=True):
        axes.plot(each.inputs, each.designed, color=ACCENT, linewidth=1)
        axes.plot(each.inputs, each.measured, ".", color=INK, markersize=4)
        axes.set_title(title, fontsize=8)
        axes.tick_params(labelsize=7)
    return finish_plot(panels[0], path)


def beta(size: tuple[float, float]) -> float:
    return GAIN_FACTORS["n"] * size[0] / size[1]


RESISTANCE = 1 / (4 * beta(neuron.CONVEYOR_SIZE) * (CONVEYOR_BIAS - 2 * THRESHOLD))
TRANSCONDUCTANCE = (beta(neuron.PAIR_SIZE) * TAIL) ** 0.5


def simulated(process: Process, parts: Sequence[Any], analysis: str) -> dict[str, np.ndarray]:
    return run_deck(deck_text("test bench", [*neuron.supplies(scales_for(process).rest), *parts, analysis], process))


def _swept(
    process: Process, source: str, reach: float, parts: Sequence[Any]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    found = simulated(process, parts, f".dc {source} {-reach:g} {reach:g} {reach / 20:g}")
    return next(iter(found.values())), found


def _limiter(process: Process) -> Iterator[Reading]:
    x, found = _swept(process, "Iin", 4 * BIAS, ["Iin 0 in 0", neuron.LIMITER("in out"), "Vout out mid 0"])
    yield reading("output current", x, found["i(vout)"], x.clip(-BIAS, BIAS))


def _line_limiter(process: Process) -> Iterator[Reading]:
    parts = ["Iin 0 in 0", neuron.LINE_LIMITER("in plus minus"), neuron.DIFFERENCE("plus minus out"), "Vout out mid 0"]
    x, found = _swept(process, "Iin", 4 * BIAS, parts)
    yield reading("difference of the lines", x, found["i(vout)"], 2 * x.clip(-BIAS, BIAS))


def _conveyor(process: Process) -> Iterator[Reading]:
    x, found = _swept(process, "Iin", 22 * BIAS, ["Iin 0 in 0", neuron.conveyor(1)("in out"), "Vout out mid 0"])
    yield reading("input voltage", x, found["in"] - CONVEYOR_BIAS / 2, RESISTANCE * x)
    yield reading("output current", x, found["i(vout)"], -x)


def _comparator(process: Process) -> Iterator[Reading]:
    x, found = _swept(
        process,
        "Iin",
        BIAS / 10,
        ["Iin 0 in 0", f"Vhalf half 0 {SUPPLY / 2}", "Rin in half 20meg", neuron.COMPARATOR("in out")],
    )
    is_clear = abs(x) > BIAS / 100
    yield reading("logic level", x[is_clear], found["out"][is_clear], SUPPLY * (x[is_clear] > 0))


def _fixed_cell(process: Process) -> Iterator[Reading]:
    parts = ["Vin in mid 0", FIXED_CELL("in logic east mid mid mid"), "Veast east mid 0"]
    volts, found = _swept(process, "Vin", 4 * BIAS * RESISTANCE, parts)
    x = volts / scales_for(process).resistance / BIAS
    yield reading("net current into the state", x, found["i(vin)"] / BIAS, 2 * x.clip(-1, 1) - x)
    yield reading("current into a neighbor", x, found["i(veast)"] / BIAS, -0.5 * x.clip(-1, 1))


def _double_mos(process: Process) -> Iterator[Reading]:
    for drop in (0.2, 1.0, 2.0):
        parts = [
            "Vin in vb 0",
            f"Vlow vdd low {drop}",
            neuron.double_mos()("in vb vdd low first second"),
            "V1 first vb 0",
            "Vsecond second vb 0",
        ]
        x, found = _swept(process, "Vin", 0.2, parts)
        yield reading(
            f"current at a control of {drop:g} V",
            x,
            found["i(v1)"] - found["i(vsecond)"],
            beta(neuron.RESISTOR_SIZE) * drop * x,
        )


def _multiplier(process: Process) -> Iterator[Reading]:
    for drop in (0.1, 0.5, 2.0):
        conductance = beta(neuron.RESISTOR_SIZE) * drop
        x, found = _swept(
            process, "Iin", 0.15 * conductance, ["Iin 0 in 0", f"Vlow vdd low {drop}", neuron.MULTIPLIER("in low out")]
        )
        yield reading(f"output at a control of {drop:g} V", x, found["out"] - REFERENCE, -x / conductance)


def _pair(process: Process) -> Iterator[Reading]:
    for feedback in (0, 1, 2):
        x, found = _swept(process, "Vin", 0.02, ["Vin in vb 0", neuron.pair(feedback)("in vb out"), "Vout out mid 0"])
        currents = found["i(vout)"] - found["i(vout)"][len(x) // 2]
        yield reading(
            f"current with a feedback of {feedback}/3", x, currents, TRANSCONDUCTANCE / (1 - feedback / 3) * x
        )


def _variable_gain(process: Process) -> Iterator[Reading]:
    x, scales = np.linspace(-8, 8, 33), scales_for(process)
    for gain in (0.125, 0.4, 1.0):
        drop = 1.5 * TRANSCONDUCTANCE / (2 * beta(neuron.RESISTOR_SIZE) * gain)
        outputs = probe(process, np.full(len(x), SUPPLY - drop), 2 * BIAS * x, scales.rest, SUPPLY - drop)[1][:, 0]
        yield reading(f"output at a gain of {gain:g}", x, outputs / (2 * BIAS), (gain * x).clip(-1, 1))


def _synapses(process: Process, is_self: bool) -> Iterator[Reading]:
    codes, step = np.arange(0 if is_self else -15, 16), SELF_STEP if is_self else STEP
    parts: list[Part] = []
    for number, value in enumerate((1.0, -0.5)):
        parts += input_lines(f"y{number}", value)
        for place, code in enumerate(codes.tolist()):
            parts += [synapse(1, is_self)(f"y{number}_plus y{number}_minus {code_nodes(code)} vdd out{number}_{place}")]
            parts += [f"Vout{number}_{place} out{number}_{place} mid 0"]
    found = simulated(process, parts, ".op")
    for number, value in enumerate((1.0, -0.5)):
        currents = np.array([found[f"i(vout{number}_{place})"][0] for place in range(len(codes))])
        yield reading(
            f"every code's weight, at an output of {value:g}",
            codes,
            currents / (2 * BIAS * value),
            is_self + step * codes,
            step / 2,
        )


Bench = Callable[[Process], Iterator[Reading]]
BLOCKS: dict[str, Bench] = {
    "limiter": _limiter,
    "line-limiter": _line_limiter,
    "conveyor": _conveyor,
    "comparator": _comparator,
    "fixed-cell": _fixed_cell,
    "double-mos": _double_mos,
    "multiplier": _multiplier,
    "pair": _pair,
    "variable-gain": _variable_gain,
    "synapse": lambda process: _synapses(process, False),
    "self-synapse": lambda process: _synapses(process, True),
}
