"""What a simulation gives back."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hwanneal.model.energy import energy_of
from hwanneal.model.network import Network
from hwanneal.model.schedules import Schedule


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Samples of a run. `states` and `outputs` are [sample, cell], after a first axis of runs for a batch.

    Attributes:
        cells: the recorded cells' numbers, counted row by row from 0.
    """

    times: np.ndarray
    cells: np.ndarray
    states: np.ndarray
    network: Network = field(repr=False)
    schedule: Schedule = field(repr=False)
    drives: np.ndarray = field(repr=False)

    @functools.cached_property
    def gains(self) -> np.ndarray:
        return self.schedule(self.times)

    @functools.cached_property
    def outputs(self) -> np.ndarray:
        neuron = self.network.neuron.for_cells(self.cells)
        return np.stack([neuron.output(self.states[..., k, :], gain) for k, gain in enumerate(self.gains)], axis=-2)

    @functools.cached_property
    def energies(self) -> np.ndarray:
        """At each sample's own gain."""
        if not np.array_equal(self.cells, np.arange(self.network.cells)):
            raise ValueError("the energy needs every cell, in order; record without `cells`")
        outputs = self.outputs.reshape(-1, *self.outputs.shape[-2:])
        energies = [energy_of(self.network, outputs[:, k], gain, self.drives) for k, gain in enumerate(self.gains)]
        return np.stack(energies, axis=-1).reshape(self.outputs.shape[:-1])


@dataclass(frozen=True, eq=False)
class Run:
    """The end of a simulation. For a batch, each array and verdict has a first axis of runs.

    Attributes:
        state: in the network's shape, as is `output`.
        time: when the run ended, and `gain` the gain then.
        method: the integrator, or the kind of update.
        steps: the most steps that any run took.
        trajectory: None, unless it was recorded.
    """

    state: np.ndarray
    time: float
    gain: float
    method: str
    steps: int
    seed: int
    trajectory: Trajectory | None
    network: Network = field(repr=False)
    schedule: Schedule = field(repr=False)
    drives: np.ndarray = field(repr=False)
    judge: Callable[[], np.ndarray] = field(repr=False)

    @property
    def is_batch(self) -> bool:
        return self.state.ndim > len(self.network.shape)

    @functools.cached_property
    def output(self) -> np.ndarray:
        return self.network.neuron.output(self.state.reshape(-1, self.network.cells), self.gain).reshape(
            self.state.shape
        )

    @functools.cached_property
    def energy(self) -> Any:
        """That of the last outputs, at the last gain."""
        energies = energy_of(self.network, self.output.reshape(-1, self.network.cells), self.gain, self.drives)
        return energies if self.is_batch else float(energies[0])

    @functools.cached_property
    def status(self) -> Any:
        """One of these, worked out when first asked for:

        - "settled": at a stable equilibrium, and the gain changes no more;
        - "unstable": at an equilibrium that the least push would leave;
        - "oscillating": it goes on swinging without dying down;
        - "unfinished": it ran out of time;
        - "noisy": with noise a state never rests.
        """
        verdicts = np.where(self.network.noise > 0, "noisy", self.judge())
        return verdicts if self.is_batch else str(verdicts[0])

    @property
    def settled(self) -> Any:
        """Whether the `status` is settled."""
        return self.status == "settled"
