"""Programmable synapses, and the cell that they surround."""

import functools

from hwanneal.chip.circuits.neuron import (
    BIAS,
    COMPARATOR,
    DIFFERENCE,
    INVERTER,
    LINE_LIMITER,
    conveyor,
    sink,
    source,
    variable_gain,
)
from hwanneal.chip.circuits.parts import Block, Part, nmos

BITS, STEP, SELF_STEP = 5, 1 / 8, 1 / 4
_LEG, _SWITCH = (4, 16), (4, 2)


def code_nodes(code: int) -> str:
    """A synapse's register, wired for good: four bits of size from the lowest, and the sign."""
    return " ".join("vdd" if is_set else "0" for is_set in (*(abs(code) >> bit & 1 for bit in range(4)), code < 0))


def bus(name: str) -> str:
    return " ".join(f"{name}_{bit}" for bit in range(BITS))


@functools.cache
def synapse(outputs: int, is_self: bool = False) -> Block:
    """Both lines are scaled by binary-weighted mirrors, and each output is their difference."""
    parts: list[Part] = [source()("first plus"), source()("second minus")]
    if not is_self:
        parts += [INVERTER("d_4 positive")]
        parts += [
            nmos(pins, *_SWITCH) for pins in ("first positive a", "second positive b", "first d_4 b", "second d_4 a")
        ]
    for side, gate in zip("ab", ("first", "second") if is_self else "ab", strict=True):
        parts += [nmos(f"{gate} {gate} 0", *_LEG, 4 if is_self else 8), nmos(f"line_{side} vcn sum_{side}", 40, 2)]
        parts += [source(1 + is_self)(f"line_{side} line_{side}")]
        # The same trickle on both sides keeps the lines defined at a code of zero.
        parts += [nmos(f"sum_{side} {gate} 0", *_LEG, 4) if is_self else nmos(f"sum_{side} tail 0", 2, 40)]
        for bit in range(4):
            parts += [nmos(f"{side}{bit} {gate} 0", *_LEG, 2**bit), nmos(f"sum_{side} d_{bit} {side}{bit}", *_SWITCH)]
    copies = 1 + is_self
    parts += [source(copies)("taken line_b"), sink(2 * copies)("taken taken")]
    for output in range(outputs):
        parts += [
            source(copies)(f"own{output} line_a"),
            sink(2 * copies)(f"own{output} taken"),
            nmos(f"own{output} run out{output}", 10, 2),
        ]
    ports = f"plus minus {bus('d')} run " + " ".join(f"out{output}" for output in range(outputs))
    weight = "1 + code / 4" if is_self else "code / 8, negative if d_4 is high"
    return Block(
        f"{'self_' * is_self}synapse{outputs}",
        ports,
        f"A weight of {weight}; its outputs float unless run is high",
        tuple(parts),
    )


def input_lines(name: str, value: float) -> list[Part]:
    """An input from -1 to 1, as the lines `name_plus` and `name_minus`."""
    parts: list[Part] = []
    for side, sign in (("plus", 1), ("minus", -1)):
        parts += [
            f"I{name}_{side} {name}_{side} 0 {BIAS * (1 + sign * value) + 1e-8:.7g}",
            source()(f"{name}_{side} {name}_{side}"),
        ]
    return parts


@functools.cache
def core(capacitance: float, is_zeroed: bool = True) -> Block:
    parts = (
        f"Cstate kept mid {capacitance:.6g}",
        nmos("kept run state", 100, 2),
        nmos("kept reset start", 100, 2),
        variable_gain(is_zeroed)("state control zero plus minus"),
        DIFFERENCE("plus minus sign"),
        COMPARATOR("sign logic"),
    )
    note = "A neuron with its capacitor, which takes the starting state during reset, and its logic output"
    return Block("core", "state start control zero reset run plus minus logic", note, parts)


FIXED_CELL = Block(
    "fixed_cell",
    "state logic east west north south",
    "A cell without annealing, whose sizes give it a self-feedback of 2 and weights of -0.5; its unit current is "
    "the bias",
    (
        conveyor(1)("state negated"),
        LINE_LIMITER("negated minus plus"),
        DIFFERENCE("plus minus state"),
        source()("half plus"),
        sink(4)("half half"),
        source()("pulled minus"),
        sink(4)("pulled pulled"),
        sink()("line pulled"),
        source()("line line"),
        *(
            part
            for side in ("east", "west", "north", "south")
            for part in (source()(f"{side} line"), sink()(f"{side} half"))
        ),
        DIFFERENCE("plus minus sign"),
        COMPARATOR("sign logic"),
    ),
)
