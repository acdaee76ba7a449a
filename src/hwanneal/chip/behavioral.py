"""A deck of ideal parts that obeys a network's equation, at a volt and a microampere for each unit."""

import numpy as np
import scipy.sparse

from hwanneal.chip.circuits.neuron import SUPPLY
from hwanneal.chip.circuits.parts import Block, Part, curve, waveform
from hwanneal.chip.timing import Timing
from hwanneal.model.cells import MultiLevel, PiecewiseLinear, Sampled, Sigmoid
from hwanneal.model.network import WALL, Network

MOST_SYNAPSES, _SIEMENS = 1_000_000, 1e-6


def _formula(network: Network, cell: int) -> str:
    neuron, amplified = network.neuron, "v(gain)*v(x)"
    if isinstance(neuron, PiecewiseLinear):
        return f"max(-1,min(1,{amplified}))"
    if isinstance(neuron, Sigmoid):
        return f"tanh({amplified})"
    if isinstance(neuron, MultiLevel):
        stairs = zip(np.diff(neuron.levels) / 2, neuron.thresholds[cell % len(neuron.thresholds)], strict=True)
        return f"{neuron.levels[0]:.9g}" + "".join(
            f"+{rise:.9g}*(1+tanh(v(gain)*(v(x)-({at:.9g}))/2))" for rise, at in stairs
        )
    if isinstance(neuron, Sampled):
        inputs = getattr(neuron, "points", np.sinh(np.linspace(-5, 5, 401))[:, None])[:, 0]
        return curve(f"max({inputs[0]:.9g},min({inputs[-1]:.9g},{amplified}))", inputs, neuron.output(inputs, 1.0))
    raise ValueError("threshold neurons move in whole updates, so no circuit follows them; use piecewise-linear ones")


def behavioral_parts(network: Network, states: np.ndarray, timing: Timing) -> list[Part]:
    """Cell k has the state `xk`, the output `yk` and the logic output `qk`. Noise is left out."""
    weights, drives = scipy.sparse.coo_array(network.matrix), network.drive()[0]
    if weights.nnz + network.cells > MOST_SYNAPSES:
        raise ValueError(f"this deck would have {weights.nnz + network.cells:,} parts; the limit is {MOST_SYNAPSES:,}")
    middle, neurons = network.neuron.levels[[0, -1]].mean(), dict[str, Block]()
    parts: list[Part] = [".global gain", f"Vgain gain 0 {waveform(*timing.gains(65))}"]
    for k in range(network.cells):
        formula = _formula(network, k)
        lines = f"By y 0 V={formula}", f"Bq q 0 V={SUPPLY / 2}*(1+tanh(50*(v(y)-{middle:.9g})))"
        neuron = neurons.setdefault(
            formula, Block(f"neuron{len(neurons)}", "x y q", "The output, and its logic level", lines)
        )
        parts += ["", neuron(f"x{k} y{k} q{k}", f"cell{k}"), *_membrane(network, k, drives[k], states[k], timing.unit)]
    parts += ["", "* Synapses: Gi_j feeds cell i from cell j"]
    parts += [
        f"G{i}_{j} 0 in{i} y{j} 0 {_SIEMENS * weight:.9g}"
        for i, j, weight in zip(*weights.coords, weights.data, strict=True)
    ]
    fastest = ((abs(weights).sum(axis=1) * timing.schedule.highest + network.conductance) / network.capacitance).max()
    step = min(timing.unit / max(60, 12 * fastest), timing.stop / 100)
    return [
        *parts,
        "",
        ".options reltol=1e-5 vntol=1e-9 abstol=1e-15",
        f".tran {step:.6g} {timing.stop:.9g} 0 {step:.6g} uic",
    ]


def _membrane(network: Network, k: int, drive: float, state: float, unit: float) -> list[str]:
    """The currents into node `ink` charge the state."""
    leak, farads = _SIEMENS * network.conductance[k], _SIEMENS * unit * network.capacitance[k]
    lines = [f"I{k} 0 in{k} {_SIEMENS * drive:.9g}", f".ic v(x{k})={state:.9g}"]
    if network.inertia[k]:  # the node is then the state's speed
        lines += [
            f"Cspeed{k} in{k} 0 {_SIEMENS * unit * network.inertia[k]:.9g}",
            f"Gleak{k} in{k} 0 x{k} 0 {leak:.9g}",
        ]
        lines += [f"R{k} in{k} 0 {unit / farads:.9g}", f"Gspeed{k} 0 x{k} in{k} 0 {farads / unit:.9g}"]
    elif (limit := network.state_limit) is not None:
        walls = (f"{WALL * leak:.9g}*({end:.9g}-v(x{k}))" for end in (-limit, limit))
        lines += [
            f"Vin{k} in{k} 0 0",
            "Bwall{0} 0 x{0} I=max({2},min({3},i(vin{0})-{1:.9g}*v(x{0})))".format(k, leak, *walls),
        ]
    else:
        lines += [f"Vin{k} in{k} x{k} 0", f"R{k} x{k} 0 {1 / leak:.9g}"]
    return [*lines, f"C{k} x{k} 0 {farads:.9g} ic={state:.9g}"]
