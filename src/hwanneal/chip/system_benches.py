"""Test benches for the circuits that work in time: the digital interface and the receiver."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from hwanneal.chip.benches import BLOCKS, TRANSCONDUCTANCE, Bench, Reading, beta, reading, simulated
from hwanneal.chip.circuits import receiver
from hwanneal.chip.circuits.neuron import BIAS, REFERENCE, RESISTOR_SIZE, SUPPLY
from hwanneal.chip.circuits.parts import Part, steps
from hwanneal.chip.circuits.synapses import bus, code_nodes
from hwanneal.chip.decks import build
from hwanneal.chip.description import Chip, read_chip
from hwanneal.chip.ngspice import run_deck
from hwanneal.chip.processes import Process
from hwanneal.chip.transistors import Array, read_times
from hwanneal.engine.simulation.simulate import simulate
from hwanneal.model.network import Network
from hwanneal.model.stencil import stencil
from hwanneal.support.checks import one_of

# The receiver's units: a state of 1 and an output of 1, in volts; the leak's control at a gain of 1; a weight's of 1.
_STATE, _OUTPUT, _LEAK = BIAS / (1.5 * TRANSCONDUCTANCE), 2 * BIAS * receiver.LOAD, 0.2
_WEIGHT = _LEAK * beta(RESISTOR_SIZE) * _STATE / (beta(receiver.SYNAPSE_SIZE) * _OUTPUT)
_CONSTANT, _SLOT = receiver.INTEGRATOR / (beta(RESISTOR_SIZE) * _LEAK), 5e-5  # seconds


def _interface(process: Process) -> Iterator[Reading]:
    """Bistable cells keep the states that are loaded, so those are the word that is read."""
    states = np.array([[1, -1, -1], [-1, -1, 1]], float)
    network = Network(stencil([[0.125, -0.25, 0.125], [-0.25, 3.25, -0.25], [0.125, -0.25, 0.125]], (2, 3)), input=0.2)
    deck = build(network, "transistor", 1.0, 10.0, states, Chip(process=process), None, True, True, "test bench")
    codes = {"a0": 9, "a1": -2, "a2": 1, "b0": 8}
    probes = (
        "".join(f".save v({node})\n" for name in codes for node in bus(name).split())
        + ".save v(xcell0.xcore.kept) v(xcell1.xcore.kept)\n"
    )
    found, timing, scales = run_deck(deck.text.replace("\n.end\n", f"\n{probes}.end\n")), deck.timing, deck.scales

    def at(time: Any, *nodes: str) -> np.ndarray:
        return np.array([np.interp(time, found["time"], found[node]) for node in nodes])

    wanted = [SUPPLY * (node == "vdd") for code in codes.values() for node in code_nodes(code).split()]
    yield reading(
        "registers, after the buses fall", range(20), at(timing.stop, *" ".join(map(bus, codes)).split()), wanted
    )
    loaded, idle = (
        (at(0.9 * timing.start, *nodes) - scales.rest) / scales.unit / scales.resistance
        for nodes in (("xcell0.xcore.kept", "xcell1.xcore.kept"), ("x0", "x1"))
    )
    yield reading("starting states", (0, 1), loaded, states[0, :2])
    yield reading("state nodes while the synapses float, plus 1", (0, 1), 1 + idle, 1.0)
    times = read_times(Array(2, 3, codes), timing)
    yield reading(
        "outputs, read by column",
        range(6),
        at((times[1:] + times[:-1]) / 2, "row0", "row1").ravel(),
        SUPPLY * (states.ravel() > 0),
    )


def _weight(name: str, weight: float) -> list[Part]:
    return [
        f"V{name}_high vdd {name}_high {max(-weight, 0) * _WEIGHT:.6g}",
        f"V{name}_low vdd {name}_low {max(weight, 0) * _WEIGHT:.6g}",
    ]


def _controls(own: float, near: float, leak: str, release: str) -> list[Part]:
    """A synapse's current leaves the summing node for a positive weight, and its own output counts from both sides."""
    return [
        f"Vfeed vdd feed {_WEIGHT:.6g}",
        f"Vw0 vdd w0 {own / 2 * _WEIGHT:.6g}",
        *_weight("w1", -near),
        f"Vleak vdd leak {leak}",
        f"Vreset reset 0 {release}",
    ]


def _receiver_neuron(process: Process) -> Iterator[Reading]:
    """Its neighbors stand at 0.5 and 1, and its input at 0.9."""
    volts = {"input": 0.9, "near": 0.5, "far": -1.0}
    parts = [
        *_controls(1.5, -0.4, f"{_LEAK}", steps([0, _SLOT], [SUPPLY, 0], 1e-8)),
        *(f"V{name} {name} vb {value * _OUTPUT:g}" for name, value in volts.items()),
    ]
    parts += [receiver.receiver_neuron(1)("input feed w0 leak reset high low near far w1_high w1_low", "neuron")]
    found = simulated(process, parts, f".tran {_CONSTANT / 20:g} {_SLOT + 8 * _CONSTANT:g}")
    path = simulate(Network([[1.5]], 0.9 - 0.4 * 1.5), duration=8, record=33).trajectory
    assert path is not None
    states, highs, lows = (
        np.interp(_SLOT + path.times * _CONSTANT, found["time"], found[node]) - REFERENCE
        for node in ("xneuron.out", "high", "low")
    )
    yield reading("state", path.times, states / _STATE, path.states[:, 0])
    yield reading("balanced outputs", path.times, (highs - lows) / 2 / _OUTPUT, path.outputs[:, 0])


def _line(signal: np.ndarray, taps: int) -> list[Part]:
    """Frames of `taps` samples go to the two banks in turn, and each is used during the next frame."""
    slots = np.arange(len(signal) + taps)
    parts: list[Part] = [f"Vsignal signal vb {steps(_SLOT * slots, [*_OUTPUT * signal, *[0] * taps], _SLOT / 20)}"]
    halves = _SLOT * np.column_stack([slots + 0.1, slots + 0.8]).ravel()
    for bank, name in enumerate("ab"):
        is_used = slots // taps % 2 != bank
        levels = np.column_stack([is_used & (np.roll(is_used, 1) | (slots == 0)), is_used])  # break before make
        moments = _SLOT * np.column_stack([slots, slots + 0.03])
        parts += [f"Vuse_{name} use_{name} 0 {steps(moments.ravel(), SUPPLY * levels.ravel(), _SLOT / 100)}"]
        for tap in range(taps):
            is_taken = np.column_stack([slots % (2 * taps) == bank * taps + tap, 0 * slots]).ravel()
            parts += [
                f"Vtake_{name}{tap} take_{name}{tap} 0 "
                f"{steps([0, _SLOT / 50, *halves], [SUPPLY, 0, *SUPPLY * is_taken], _SLOT / 50)}"
            ]
    return parts


def _delay_line(process: Process) -> Iterator[Reading]:
    signal, taps = np.random.default_rng(0).uniform(-1.5, 1.5, 12), 4
    parts = _line(signal, taps) + [
        receiver.SAMPLER(f"signal take_a{tap} take_b{tap} use_a use_b out{tap}") for tap in range(taps)
    ]
    found = simulated(process, parts, f".tran {_SLOT / 20:g} {_SLOT * (len(signal) + taps):g}")
    held = [
        np.interp(_SLOT * ((place // taps + 2) * taps - 0.1), found["time"], found[f"out{place % taps}"])
        for place in range(len(signal))
    ]
    yield reading(
        "each sample, at the end of the next frame", range(len(signal)), (np.array(held) - REFERENCE) / _OUTPUT, signal
    )


def _modules(process: Process) -> Iterator[Reading]:
    """Two modules detect a block of the channel (1, 0.5). Across their seam, the samples' signs alone are wrong."""
    inputs, size, frame = np.array([0.9, -0.9, -0.1, -1.3, -0.7, 0.8]), 3, 6 * _SLOT
    ramp = np.linspace(0, 1, 21)
    leaks = " ".join(f"{frame * (1.05 + 0.6 * share):.6g} {_LEAK / (0.12 + 0.88 * share):.6g}" for share in ramp)
    parts = [
        *_line(inputs, 2 * size),
        *_controls(1.25, -0.4, f"PWL({leaks})", steps([0, 1.05 * frame], [SUPPLY, 0], 1e-8)),
    ]
    for first, before, after in ((0, "vb", f"low{size}"), (size, f"high{size - 1}", "vb")):
        each = " ".join(f"take_a{k} take_b{k} high{k} low{k}" for k in range(first, first + size))
        parts += [
            receiver.module(size)(f"signal use_a use_b feed w0 w1_high w1_low leak reset {before} {after} {each}")
        ]
    found = simulated(process, parts, f".tran {_SLOT / 20:g} {1.99 * frame:g}")
    words = np.array(list(itertools.product((-1, 1), repeat=2 * size)))
    likeliest = words[(0.4 * (words[:, 1:] * words[:, :-1]).sum(axis=1) - words @ inputs).argmin()]
    yield reading(
        "the likeliest word",
        range(2 * size),
        [(found[f"high{k}"][-1] - REFERENCE) / _OUTPUT for k in range(2 * size)],
        likeliest,
    )


BENCHES: dict[str, Bench] = {
    **BLOCKS,
    "interface": _interface,
    "receiver-neuron": _receiver_neuron,
    "delay-line": _delay_line,
    "modules": _modules,
}


def bench(name: str, chip: Any = "default") -> list[Reading]:
    """Measure one of `BENCHES` in ngspice, with a chip's transistors."""
    return list(BENCHES[one_of("name", name, BENCHES)](read_chip(chip).process))
