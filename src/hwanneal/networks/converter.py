"""The multi-level A/D converter: a network whose energy is the squared error between its input and its digits."""

from typing import Any

import numpy as np

from hwanneal.engine.simulation.run import Run
from hwanneal.engine.simulation.simulate import simulate
from hwanneal.model.cells import MultiLevel
from hwanneal.model.network import Network
from hwanneal.model.schedules import Schedule, hold, schedule
from hwanneal.support.checks import finite_number, real_array, whole_number

MOST_CODES = 2**20


class Converter:
    """`neurons` digits in base `levels`. Cell i holds the digit worth `levels**i`.

    Attributes:
        network: feed it the input on every cell.
        high_gain: the gain of a plain run, at which the narrowest step is sharp.
        annealing: a geometric rise to `high_gain`, and a rest there.

    >>> converter = Converter(neurons=3, levels=4)
    >>> int(converter.convert(8, annealed=False)), int(converter.convert(8))
    (7, 8)
    """

    def __init__(self, neurons: int = 3, levels: int = 4) -> None:
        self.neurons, self.levels = whole_number("neurons", neurons, 1, 20), whole_number("levels", levels, 2, 1024)
        self.codes = self.levels**self.neurons
        if self.codes > MOST_CODES:
            raise ValueError(f"a converter may have {MOST_CODES:,} codes; got {levels}**{neurons}")
        self.worths = worths = float(levels) ** np.arange(neurons)
        weights = np.diag(worths**2) - np.outer(worths, worths)
        conductance = worths + abs(weights).sum(axis=1)
        spacing = worths**2 / conductance
        neuron = MultiLevel(np.outer(spacing, np.arange(1, levels)))
        self.network = Network(weights, worths**2 / 2, neuron=neuron, control=np.diag(worths), conductance=conductance)
        # At the high gain the least digit's steps are as sharp as the 3 by 4 converter's at 250.
        self.high_gain, constant = float(250 / 21 / spacing[0]), float(1 / conductance[0])
        # Each digit hardens at a gain in inverse proportion to its steps, so equal ratios get equal time.
        rise = schedule(np.geomspace(0.3 / spacing[-1], self.high_gain, 200), 200 * constant)
        self.annealing: Schedule = rise + hold(20 * constant, self.high_gain)

    def run(self, input: Any, annealed: bool = True, **options: Any) -> Run:
        """Simulate one input or a list of them from a zero state. `options` go to `simulate`."""
        inputs = real_array("input", input)
        if inputs.ndim > 1:
            raise ValueError(f"input must be a number or a list of numbers; got shape {inputs.shape}")
        gain = self.annealing if annealed else self.high_gain
        return simulate(
            self.network, input=np.multiply.outer(inputs, np.ones(self.neurons)), **{"gain": gain, **options}
        )

    def decode(self, output: np.ndarray) -> Any:
        """The code that the nearest digits spell."""
        return (np.rint(output) @ self.worths).astype(int)

    def convert(self, input: Any, annealed: bool = True, **options: Any) -> Any:
        """The code for an input, or for each of several."""
        return self.decode(self.run(input, annealed, **options).output)

    def transfer_curve(
        self, offset: float = 0.0, annealed: bool = True, **options: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each whole input plus `offset`, and its code."""
        inputs = np.arange(self.codes) + finite_number("offset", offset)
        return inputs, self.convert(inputs, annealed, **options)

    def stable_ranges(self) -> np.ndarray:
        """For each code, the lowest and the highest input at which it is stable at infinite gain."""
        digits = np.arange(self.codes)[:, None] // self.worths % self.levels
        centers = np.arange(self.codes)[:, None] + np.zeros(self.neurons)  # the input at which a digit sits mid-step
        lowest = np.where(digits > 0, centers - self.worths / 2, -np.inf).max(axis=1)
        highest = np.where(digits < self.levels - 1, centers + self.worths / 2, np.inf).min(axis=1)
        return np.column_stack([lowest, highest])

    def stable_codes(self, input: float) -> list[int]:
        """All codes that are stable at this input, at infinite gain."""
        lowest, highest = self.stable_ranges().T
        return np.flatnonzero((lowest < finite_number("input", input)) & (input <= highest)).tolist()
