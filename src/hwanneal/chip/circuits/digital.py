"""The digital interface: weight registers on a bus, and output latches that are read by column."""

from hwanneal.chip.circuits.neuron import INVERTER
from hwanneal.chip.circuits.parts import Block, nmos, pmos

GATE = Block(
    "pass_gate", "in on off out", "A switch for logic levels", (nmos("in on out", 4, 2), pmos("in off out", 8, 2))
)
LATCH = Block(
    "latch",
    "in open shut out",
    "Follows its input while open is high, and holds it otherwise",
    (GATE("in open shut kept"), INVERTER("kept inverted"), INVERTER("inverted out"), GATE("out shut open kept")),
)
REGISTER = Block(
    "register",
    " ".join(f"{name}_{bit}" for name in ("bus", "d") for bit in range(5)) + " write",
    "Five latches, for one weight's code",
    (INVERTER("write hold"), *(LATCH(f"bus_{bit} write hold d_{bit}") for bit in range(5))),
)
READOUT = Block(
    "readout",
    "logic capture keep select skip row",
    "A cell's output latch, which drives its row's line while its column is selected",
    (LATCH("logic capture keep word"), GATE("word select skip row")),
)
