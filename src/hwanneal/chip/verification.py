"""Running a deck beside the simulator."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hwanneal.chip.circuits.neuron import SUPPLY
from hwanneal.chip.decks import Deck, build
from hwanneal.chip.description import read_chip
from hwanneal.chip.ngspice import run_deck
from hwanneal.engine.simulation.simulate import MOST_RECORDED, simulate
from hwanneal.model.network import Network
from hwanneal.support.checks import positive_number
from hwanneal.support.plots import Destination, finish_plot, new_panels

_SAMPLES, _SHOWN_CELLS, _SETTLED = 401, 16, 0.05


@dataclass(frozen=True, eq=False)
class Verification:
    """Waveforms are [sample, cell], in the network's units. A word has +1 or -1 for each cell.

    Attributes:
        times: seconds from the run's start.
        settling: seconds until the circuit's outputs stay within 0.05 of their last; None if they still move.
        power: mean watts from the supply, and `energy` the joules for reset and run; None without transistors.
        notes: what was changed to fit the network to the chip.
    """

    word: np.ndarray
    simulated_word: np.ndarray
    settling: float | None
    power: float | None
    energy: float | None
    transistors: int
    notes: list[str]
    times: np.ndarray = field(repr=False)
    gains: np.ndarray = field(repr=False)
    states: np.ndarray = field(repr=False)
    simulated_states: np.ndarray = field(repr=False)
    deck: str = field(repr=False)

    @property
    def agreement(self) -> float:
        """The share of cells whose logic output is the simulator's."""
        return float((self.word == self.simulated_word).mean())

    @property
    def deviation(self) -> float:
        """The largest difference between the two runs' states, as a share of the simulator's largest or of 1."""
        return float(abs(self.states - self.simulated_states).max() / max(abs(self.simulated_states).max(), 1))

    def plot(self, path: Destination = None, title: str = "") -> Any:
        """The circuit's states over the simulator's, for the cells that differ the most."""
        states, gains = new_panels(
            title or "ngspice (solid) and the simulator (dashed)", "microseconds", "state", "gain"
        )
        differences = abs(self.states - self.simulated_states).max(axis=0)
        for cell in np.argsort(-differences)[:_SHOWN_CELLS]:
            (line,) = states.plot(1e6 * self.times, self.states[:, cell], linewidth=1)
            states.plot(1e6 * self.times, self.simulated_states[:, cell], "--", color=line.get_color(), linewidth=1)
        gains.plot(1e6 * self.times, self.gains, color="black")
        gains.get_gridspec().set_height_ratios((4, 1))
        return finish_plot(states, path)


def verify(
    network: Network,
    level: str = "transistor",
    gain: Any = 1.0,
    duration: float | None = None,
    *,
    state: Any = 0.0,
    chip: Any = "default",
    mismatch: int | None = None,
    zeroing: bool = True,
    interface: bool = False,
    time_limit: float = 600.0,
) -> Verification:
    """Run `netlist`'s deck in ngspice, for at most `time_limit` seconds, and the same network in the simulator."""
    deck = build(network, level, gain, duration, state, read_chip(chip), mismatch, zeroing, interface, "hwanneal")
    return compare(deck, run_deck(deck.text, deck.timing.stop, positive_number("time_limit", time_limit)))


def compare(deck: Deck, found: dict[str, np.ndarray]) -> Verification:
    network, timing, scales = deck.network.replace(noise=0.0), deck.timing, deck.scales
    run = simulate(
        network,
        deck.states,
        timing.schedule,
        timing.duration,
        record=min(_SAMPLES, MOST_RECORDED // network.cells),
        tolerance=1e-7,
    )
    assert run.trajectory is not None
    times, gains, cells = run.trajectory.times * timing.unit, run.trajectory.gains, range(network.cells)
    moments = timing.start + np.maximum(times, timing.start / 100)  # until then the capacitors are switched off
    volts = np.array([np.interp(moments, found["time"], found[f"x{k}"]) for k in cells]).T
    states = (volts - scales.rest) / (scales.unit * scales.resistance)
    outputs = np.array([network.neuron.output(row, gain) for row, gain in zip(states, gains, strict=True)])
    last_moving = np.flatnonzero(np.append(True, abs(outputs - outputs[-1]).max(axis=1) > _SETTLED))[-1]
    energy = -SUPPLY * float(np.trapezoid(found["i(vdd)"], found["time"])) if deck.transistors else None
    return Verification(
        np.array([1 if found[f"q{k}"][-1] > SUPPLY / 2 else -1 for k in cells]),
        np.where(run.output.ravel() > network.neuron.levels[[0, -1]].mean(), 1, -1),
        float(times[last_moving]) if last_moving < 0.95 * len(times) else None,
        None if energy is None else energy / timing.stop,
        energy,
        deck.transistors,
        deck.notes,
        times,
        gains,
        states,
        run.trajectory.states,
        deck.text,
    )
