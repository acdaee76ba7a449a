"""The fast model of a chip, measured on its transistors."""

from typing import Any

import numpy as np

from hwanneal.chip.description import Chip, read_chip
from hwanneal.chip.scales import ZEROING_GAIN, probe, scales_for
from hwanneal.support.checks import whole_number

_CURVE = np.array([-3, -1.3, -1.1, -1, -0.9, -0.6, -0.3, 0, 0.3, 0.6, 0.9, 1, 1.1, 1.3, 3])
_DECIDING_GAINS = (0.28, 0.36)  # where a network with a self-feedback of about 2 settles on its pattern


def calibrate(
    chip: Any = "default", *, mismatch: bool = True, zeroing: bool = True, cells: int = 48, seed: int = 0
) -> Chip:
    """The chip with the neuron curve and the least gain that ngspice finds for its transistors; and with `mismatch`,
    with the random errors of that many `cells`."""
    chip, cells = read_chip(chip), whole_number("cells", cells, 2, 1000)
    scales, seed = scales_for(chip.process), whole_number("seed", seed, 0)

    def outputs(gains: Any, states: Any, count: int, seed: int | None) -> np.ndarray:
        controls, inputs = scales.control(np.broadcast_to(gains, len(states))), scales.unit * np.array(states)
        return (
            probe(
                chip.process, controls, inputs, scales.rest, float(scales.control(ZEROING_GAIN)), count, seed, zeroing
            )[1]
            / scales.unit
        )

    curve = outputs(ZEROING_GAIN, _CURVE / ZEROING_GAIN, 1, None)[:, 0]
    points = np.column_stack([_CURVE, np.maximum.accumulate(curve).round(4)])
    chip = chip.replace(curve=points, least_gain=max(chip.least_gain, round(scales.gains[0], 3)))
    if not mismatch:
        return chip
    gains = np.array(_DECIDING_GAINS)
    low, high, below, above, *resting = outputs([1, 1, *gains[:1].repeat(2), *gains], [-6, 6, -1, 1, 0, 0], cells, seed)
    own, weights = (high + low) / 2, (high - low) / 2
    slopes = (above - below) / 2 / weights
    spreads = (
        weights.std(ddof=1),
        slopes.std(ddof=1) / slopes.mean(),
        ((resting - own) / gains[:, None]).std(),
        own.std(ddof=1),
    )
    names = "mismatch", "gain_mismatch", "offset", "synapse_offset"
    return chip.replace(**{name: round(float(spread), 5) for name, spread in zip(names, spreads, strict=True)})
