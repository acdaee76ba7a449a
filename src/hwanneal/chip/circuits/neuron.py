"""The analog blocks of a neuron."""

import functools

from hwanneal.chip.circuits.parts import Block, Part, nmos, pmos

SUPPLY, BIAS, TAIL, CONVEYOR_BIAS, REFERENCE = 5.0, 2.5e-6, 5e-6, 3.0, 1.6  # volts and amperes
CONVEYOR_SIZE, RESISTOR_SIZE, PAIR_SIZE = (6, 20), (20, 12), (16, 8)
_MIRROR = 12, 16  # long, so that its thresholds matter little


@functools.cache
def source(copies: int = 1) -> Block:
    parts = pmos("top gate vdd", 24, 12, copies), pmos("out vcp top", 20, 2, copies)
    return Block(
        f"source{copies}", "out gate", "A cascoded current source; with its ports joined, it makes a line", parts
    )


@functools.cache
def sink(copies: int = 1) -> Block:
    parts = nmos("low gate 0", *_MIRROR, copies), nmos("out vcn low", 20, 2, copies)
    return Block(f"sink{copies}", "out gate", "A cascoded current sink", parts)


def supplies(rest: float) -> list[Part]:
    """Biases are ideal sources. States rest at the voltage `mid`."""
    return [
        ".global vdd vcp vcn v2 vb mid bias tail amp",
        f"Vdd vdd 0 {SUPPLY}",
        "Vcp vcp 0 3.1",
        "Vcn vcn 0 1.85",
        f"V2 v2 0 {CONVEYOR_BIAS}",
        f"Vb vb 0 {REFERENCE}",
        f"Vmid mid 0 {rest:.7g}",
        f"Ibias bias 0 {BIAS:g}",
        source()("bias bias"),
        f"Itail vdd tail {TAIL:g}",
        nmos("tail tail 0", 20, 12),
        "Iamp amp 0 20u",
        pmos("amp amp vdd", 40, 3),
    ]


def _mirror(*drains: str) -> list[Part]:
    """The first drain is the input."""
    return [nmos(f"{drain} {drains[0]} 0", *_MIRROR) for drain in drains]


_CLAMP = nmos("vdd mid in", 40, 2)  # supplies an input that draws more than the bias

DIFFERENCE = Block(
    "difference",
    "plus minus out",
    "The difference of two lines, as a current",
    (source()("out plus"), source()("taken minus"), sink()("taken taken"), sink()("out taken")),
)
LIMITER = Block(
    "limiter",
    "in out",
    "Two current limiters in cascade: the output follows the input up to the bias current, either way",
    (
        source()("in bias"),
        _CLAMP,
        *_mirror("in", "rest"),
        source(2)("rest bias"),
        *_mirror("rest", "out"),
        source()("out bias"),
    ),
)
LINE_LIMITER = Block(
    "line_limiter",
    "in plus minus",
    "The same limiters, with their output as a pair of lines",
    (
        source()("in bias"),
        _CLAMP,
        *_mirror("in", "rest"),
        source(2)("rest bias"),
        *_mirror("rest", "other"),
        sink()("minus rest"),
        source(2)("other bias"),
        *_mirror("other"),
        sink()("plus other"),
        source()("plus plus"),
        source()("minus minus"),
    ),
)


@functools.cache
def conveyor(share: int = 4) -> Block:
    """The two gate voltages add up to `v2`, so the difference of the square-law currents is linear in the input."""
    parts = (
        nmos("in in 0", *CONVEYOR_SIZE, 4),
        nmos("upper v2 in in", *CONVEYOR_SIZE, 4),
        source(8)("upper upper"),
        source(8 // share)("out upper"),
        nmos("out in 0", *CONVEYOR_SIZE, 4 // share),
    )
    return Block(
        f"conveyor{share}",
        "in out",
        f"A constant input resistance; the output is the input current over -{share}",
        parts,
    )


@functools.cache
def double_mos(width: float = RESISTOR_SIZE[0], length: float = RESISTOR_SIZE[1]) -> Block:
    pins = "a high first", "b low first", "a low second", "b high second"
    note = "Four triode devices: first minus second carries beta (high - low) (a - b)"
    return Block(
        f"double_mos_{width:g}_{length:g}",
        "a b high low first second",
        note,
        tuple(nmos(each, width, length) for each in pins),
    )


AMPLIFIER = Block(
    "amplifier",
    "plus minus out",
    "A two-stage operational amplifier",
    (
        pmos("common amp vdd", 40, 3),
        pmos("left minus common common", 60, 2, 2),
        pmos("right plus common common", 60, 2, 2),
        nmos("left left 0", 15, 3),
        nmos("right left 0", 15, 3),
        nmos("out right 0", 15, 3, 10),
        pmos("out amp vdd", 40, 3, 5),
        "Cc right out 0.4p",
    ),
)
MULTIPLIER = Block(
    "multiplier",
    "in control out",
    "A transresistance of 1 / (beta (vdd - control))",
    (
        double_mos()("out vb vdd control in twin"),
        AMPLIFIER("twin in out"),
        f".nodeset v(in)={REFERENCE} v(out)={REFERENCE}",
    ),
)


@functools.cache
def pair(feedback: int = 1) -> Block:
    crossed = [pmos("right left vdd", 6, 6, feedback), pmos("left right vdd", 6, 6, feedback)] if feedback else []
    parts = (
        nmos("common tail 0", 20, 12),
        nmos("left plus common", *PAIR_SIZE),
        nmos("right minus common", *PAIR_SIZE),
        pmos("left left vdd", 6, 6, 3),
        pmos("right right vdd", 6, 6, 3),
        *crossed,
        pmos("out left vdd", 6, 6, 3),
        pmos("taken right vdd", 6, 6, 3),
        *_mirror("taken", "out"),
    )
    return Block(
        f"pair{feedback}", "plus minus out", f"A transconductor with a positive feedback of {feedback}/3", parts
    )


INVERTER = Block("inverter", "in out", "An inverter", (nmos("out in 0", 3, 2), pmos("out in vdd", 7, 2)))
COMPARATOR = Block(
    "comparator", "in out", "High for a current into it", (INVERTER("in between"), INVERTER("between out"))
)
ZEROING = Block(
    "zeroing",
    "plus minus zero out",
    "While zero is high, finds the current that balances the lines; then a capacitor keeps it",
    (
        DIFFERENCE("minus plus imbalance"),
        nmos("imbalance zero held", 2, 2),
        "Chold held 0 20p",
        source(2)("out bias"),
        nmos("out held 0", 8, 20),
        ".nodeset v(held)=1.45 v(imbalance)=1.45",
    ),
)


@functools.cache
def variable_gain(is_zeroed: bool = True) -> Block:
    parts = (
        conveyor()("state current"),
        MULTIPLIER("current control amplified"),
        pair()("amplified vb bent"),
        LINE_LIMITER("bent plus minus"),
        *([ZEROING("plus minus zero current")] if is_zeroed else []),
    )
    return Block(
        "neuron" if is_zeroed else "bare_neuron",
        "state control zero plus minus",
        "The leak, the gain and the limit",
        parts,
    )
