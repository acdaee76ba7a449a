"""How a network's numbers become a circuit's currents and voltages, and measuring that on one cell."""

import functools
from typing import NamedTuple

import numpy as np

from hwanneal.chip.circuits.neuron import BIAS, CONVEYOR_BIAS, SUPPLY, supplies, variable_gain
from hwanneal.chip.circuits.parts import Part, deck_text, steps
from hwanneal.chip.circuits.synapses import code_nodes, synapse
from hwanneal.chip.ngspice import run_deck
from hwanneal.chip.processes import Process

ZEROING_GAIN = 0.4  # near where networks decide, since the amplifier's offset current changes with the gain
_DWELL, _DROPS = 1e-5, np.geomspace(2.1, 0.04, 9)


class Scales(NamedTuple):
    """`unit` is the current of a saturated output through a weight of 1, and `rest` the voltage of a state of zero.

    Attributes:
        gains: where the gain control stands each of `_DROPS` below the supply.
    """

    unit: float
    resistance: float
    rest: float
    gains: tuple[float, ...]

    def control(self, gain: np.ndarray | float) -> np.ndarray:
        return SUPPLY - np.exp(np.interp(np.log(gain), np.log(self.gains), np.log(_DROPS)))


# What `measured_scales` gives for the built-in models, so that their decks can be written without ngspice.
BUILT_IN = {
    1: Scales(4.9444e-06, 11643, 1.50153, (0.09734, 0.1596, 0.2613, 0.4276, 0.7006, 1.147, 1.874, 3.055, 4.96)),
    3: Scales(4.9895e-06, 14764, 1.50003, (0.108, 0.1882, 0.3189, 0.5316, 0.878, 1.437, 2.331, 3.739, 5.9)),
}


def scales_for(process: Process) -> Scales:
    return BUILT_IN[process.level] if process.models is None else measured_scales(process)


def probe(
    process: Process,
    controls: np.ndarray,
    inputs: np.ndarray,
    rest: float,
    zeroing: float,
    cells: int = 1,
    seed: int | None = None,
    is_zeroed: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Neurons without a capacitor, zeroed at one control voltage and then given others, each with an input current.

    It gives their state voltages and the currents through a weight of 1, as [setting, cell].
    """
    times = _DWELL * np.arange(len(inputs) + 1)
    parts: list[Part] = [
        *supplies(rest),
        f"Vzero zero 0 {steps([0, _DWELL / 2], [SUPPLY, 0], _DWELL / 50)}",
        f"Vcontrol control 0 {steps(times, [zeroing, *controls], _DWELL / 10)}",
        f"Vinput input 0 {steps(times, [0, *inputs * 1e6], _DWELL / 10)}",
    ]
    for k in range(cells):
        parts += [f"G{k} 0 x{k} input 0 1u", variable_gain(is_zeroed)(f"x{k} control zero plus{k} minus{k}")]
        parts += [
            synapse(1)(f"plus{k} minus{k} {code_nodes(8)} vdd out{k}"),
            f"Vout{k} out{k} mid 0",
            f".save v(x{k}) i(vout{k})",
        ]
    stop = times[-1] + _DWELL
    found = run_deck(deck_text("calibration", [*parts, f".tran {_DWELL / 10:g} {stop:g}"], process, seed), stop)
    states, outputs = (
        np.array([np.interp(times[1:] + 0.98 * _DWELL, found["time"], found[name.format(k)]) for k in range(cells)]).T
        for name in ("x{}", "i(vout{})")
    )
    return states, outputs


@functools.cache
def measured_scales(process: Process) -> Scales:
    """Twice: the first time finds where to zero the neuron."""
    drops, rest, zeroing = _DROPS, CONVEYOR_BIAS / 2, SUPPLY - 0.55
    for _ in range(2):
        inputs = np.append(np.outer(np.minimum(drops / 0.2, 3), [-1, 1]) * BIAS, np.array([-4, 4, 0]) * 2 * BIAS)
        states, outputs = (
            each[:, 0]
            for each in probe(process, SUPPLY - np.append(drops.repeat(2), [0.15] * 3), inputs, rest, zeroing)
        )
        unit, slopes = (outputs[-2] - outputs[-3]) / 2, np.diff(outputs[:-3])[::2] / np.diff(inputs[:-3])[::2]
        if not (
            BIAS < unit < 4 * BIAS and (np.diff(slopes) > 0).all() and 0 < slopes[0] < ZEROING_GAIN and slopes[-1] > 1
        ):
            raise ValueError(
                "with these models the neuron does not work; they must be enhancement devices for a 5 V supply"
            )
        resistance, rest = (states[-2] - states[-3]) / (inputs[-2] - inputs[-3]), float(states[-1])
        scales = Scales(float(unit), float(resistance), rest, tuple(slopes.tolist()))
        zeroing = float(scales.control(ZEROING_GAIN))
    return scales
