"""The receiver's own circuits: a voltage-mode neuron, its delay line, and modules that can be cascaded.

Signals are voltages around `vb`. A weight is the difference between two control voltages.
"""

import functools

from hwanneal.chip.circuits.neuron import AMPLIFIER, DIFFERENCE, LINE_LIMITER, REFERENCE, double_mos, pair
from hwanneal.chip.circuits.parts import Block, Part, nmos

LOAD, INTEGRATOR, SYNAPSE_SIZE = 40e3, 200e-12, (4, 24)  # ohms and farads
_NEAR_REFERENCE = f".nodeset v(sum)={REFERENCE} v(out)={REFERENCE}"

DRIVER = Block(
    "driver",
    "plus minus out",
    "A pair of lines as a voltage",
    (DIFFERENCE("minus plus sum"), AMPLIFIER("vb sum out"), f"Rload sum out {LOAD:g}", _NEAR_REFERENCE),
)
SAMPLER = Block(
    "sampler",
    "in take_a take_b use_a use_b out",
    "One tap of the pipelined line: one capacitor takes a new sample while the other feeds the network",
    (
        *(
            part
            for side in "ab"
            for part in (
                nmos(f"in take_{side} {side}", 4, 2),
                f"C{side} {side} 0 20p",
                nmos(f"{side} use_{side} held", 2, 2),
            )
        ),
        AMPLIFIER("held out out"),
    ),
)


@functools.cache
def receiver_neuron(reach: int) -> Block:
    """Weight k acts on the difference `near_k - far_k`, so one synapse serves the neighbors on both sides."""
    synapse = double_mos(*SYNAPSE_SIZE)
    parts: list[Part] = [
        synapse("vb input vdd feed sum twin"),
        synapse("low high vdd w0 sum twin"),
        *(synapse(f"near{k} far{k} w{k}_high w{k}_low sum twin") for k in range(1, reach + 1)),
        double_mos()("out vb vdd leak sum twin"),
        AMPLIFIER("twin sum out"),
        f"Cout sum out {INTEGRATOR:g}",
        f"Ctwin twin vb {INTEGRATOR:g}",
        nmos("sum reset out", 20, 2),
        nmos("twin reset vb", 20, 2),
        pair()("out vb bent"),
        LINE_LIMITER("bent plus minus"),
        DRIVER("plus minus high"),
        DRIVER("minus plus low"),
        _NEAR_REFERENCE,
    ]
    neighbors = "".join(f" near{k} far{k} w{k}_high w{k}_low" for k in range(1, reach + 1))
    note = "Double-MOS synapses into a lossy integrator, and a limiter with balanced outputs"
    return Block(f"receiver_neuron{reach}", f"input feed w0 leak reset high low{neighbors}", note, tuple(parts))


@functools.cache
def module(size: int) -> Block:
    """For a channel of two taps. Its ends take the next modules' outputs, or `vb` at the ends of a block."""
    highs, lows = ["before", *(f"high{k}" for k in range(size))], [*(f"low{k}" for k in range(size)), "after"]
    parts: list[Part] = []
    for k in range(size):
        parts += [SAMPLER(f"signal take_a{k} take_b{k} use_a use_b input{k}")]
        parts += [
            receiver_neuron(1)(f"input{k} feed w0 leak reset high{k} low{k} {highs[k]} {lows[k + 1]} w1_high w1_low")
        ]
    each = " ".join(f"take_a{k} take_b{k} high{k} low{k}" for k in range(size))
    ports = f"signal use_a use_b feed w0 w1_high w1_low leak reset before after {each}"
    return Block(f"module{size}", ports, f"{size} neurons with their taps of the delay line", tuple(parts))
