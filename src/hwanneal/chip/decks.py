"""`hw.chip.netlist`."""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.chip.behavioral import behavioral_parts
from hwanneal.chip.circuits.parts import comment, deck_text, transistors
from hwanneal.chip.description import Chip, read_chip
from hwanneal.chip.scales import Scales, scales_for
from hwanneal.chip.timing import RESET, Timing
from hwanneal.chip.transistors import Layout, transistor_parts
from hwanneal.model.cells import PiecewiseLinear
from hwanneal.model.network import Network
from hwanneal.model.schedules import as_schedule
from hwanneal.support.checks import one_of, positive_number, whole_number

LEVELS = ("behavioral", "transistor")
_REST, _LONGEST = 15.0, 1e6  # time constants after the schedule, and in all


class Deck(NamedTuple):
    """`network` is what the circuit is meant to follow from `states`: for transistors, with rounded weights."""

    text: str
    network: Network
    states: np.ndarray
    timing: Timing
    scales: Scales
    transistors: int
    notes: list[str]


def netlist(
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
    title: str = "hwanneal",
) -> str:
    """A deck for `ngspice -b -r out.raw deck.cir`. Cell k's state is node `xk`, and its logic output `qk`, high for +1.

    Args:
        level: "behavioral" follows the network as it is. "transistor" fits it to the chip, as the deck's comments say.
        gain: with `duration`, in the network's time constants. By default a run lasts 15 past the schedule.
        chip: a `Chip`, a preset or a chip file; a deck takes its time constant, least gain and transistor models.
        mismatch: a seed, from which each transistor's threshold gets a random error.
        zeroing: cancel each neuron's offset during reset.
        interface: give a cellular array its weight registers and output latches. Otherwise its codes are wired.
    """
    return build(network, level, gain, duration, state, read_chip(chip), mismatch, zeroing, interface, title).text


def build(
    network: Network,
    level: str,
    gain: Any,
    duration: float | None,
    state: Any,
    chip: Chip,
    mismatch: int | None,
    zeroing: bool,
    interface: bool,
    title: str,
) -> Deck:
    if not isinstance(network, Network):
        raise TypeError(f"network must be a hw.Network; got a {type(network).__name__}")
    schedule = as_schedule(gain, None if duration is None else positive_number("duration", duration))
    duration = schedule.duration + _REST if duration is None else float(duration)
    states, is_batch = network.per_cell("state", state)
    if is_batch or duration > _LONGEST:
        raise ValueError(f"a deck holds one run, from one state, of at most {_LONGEST:g} time constants")
    saves = [f".save v(x{k}) v(q{k})" for k in range(min(network.cells, 10**6))]
    if one_of("level", level, LEVELS) == "behavioral":
        if mismatch is not None or interface:
            raise ValueError(
                "mismatch and interface belong to the transistor level; for random errors here, use chip.apply"
            )
        timing, notes = (
            Timing(schedule, duration, chip.time_constant, 0.0),
            ["its noise is left out"] * bool(network.noise),
        )
        parts = [*map(comment, notes), *behavioral_parts(network, states[0], timing), *saves]
        return Deck(deck_text(title, parts, None), network, states[0], timing, Scales(1.0, 1.0, 0.0, ()), 0, notes)
    layout, notes = _layout(network, chip, bool(zeroing), bool(interface))
    scales = scales_for(chip.process)
    if schedule.highest > scales.gains[-1]:
        raise ValueError(f"the circuit's gain reaches {scales.gains[-1]:.2g}; got {schedule.highest:g}")
    floored = chip.replace(least_gain=max(chip.least_gain, scales.gains[0])).schedule(schedule)
    timing = Timing(floored, duration, chip.time_constant, RESET * chip.time_constant)
    start = states[0].clip(-chip.state_limit, chip.state_limit)
    parts = [*map(comment, notes), *transistor_parts(layout, start, timing, scales), *saves]
    text = deck_text(title, parts, chip.process, None if mismatch is None else whole_number("mismatch", mismatch, 0))
    return Deck(text, layout.fit.network, start, timing, scales, transistors(parts), notes)


def _layout(network: Network, chip: Chip, is_zeroed: bool, has_interface: bool) -> tuple[Layout, list[str]]:
    built = Chip()
    if any(
        getattr(chip, name) != getattr(built, name) for name in ("bits", "largest_weight", "self_bits", "self_range")
    ):
        raise ValueError(
            "the transistor synapses have the thesis's bits and ranges; for others, use the behavioral level"
        )
    ideal = chip.replace(curve=None, noise=0.0)
    notes = ["the circuit's neurons are piecewise-linear"] * (not isinstance(network.neuron, PiecewiseLinear))
    has_own_synapse = bool((network.matrix.diagonal() >= network.conductance).all())
    fit = (ideal if has_own_synapse else ideal.replace(self_bits=0)).fit(network)
    fit = fit._replace(network=fit.network.replace(neuron="piecewise-linear", noise=0.0))
    layout = Layout(network, fit, has_own_synapse, is_zeroed, has_interface)
    layout.check_size()
    notes += [f"the energy is scaled by {fit.scale:.4g}"] * (fit.scale != 1)
    notes += [f"rounding changes the weights by {fit.rounding:.1%}"] * (fit.rounding > 1e-9)
    return layout, notes + fit.misfits
