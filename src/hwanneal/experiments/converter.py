"""Chapter 3."""

import numpy as np

import hwanneal as hw
from hwanneal.experiments.findings import Chapter, Claim, Findings, curves, same_numbers

CHAPTER = Chapter(3, "The multi-level A/D converter")
_CONVERTER = hw.Converter(neurons=3, levels=4)
_AT_EIGHT = _CONVERTER.network.replace(input=8.0)


@CHAPTER.experiment("Figures 3-1, 3-2, 3-6 and 3-7", "Multi-level neurons")
def multi_level_neurons(_: bool) -> Findings:
    neuron = _CONVERTER.network.neuron
    assert isinstance(neuron, hw.MultiLevel)
    figures, outputs, gains = [], np.linspace(0, 3, 121), (10, 50, 250)
    for name, thresholds in (("first", neuron.thresholds[0]), ("third", neuron.thresholds[2])):
        cell, states = hw.Network([[0]], neuron=hw.MultiLevel(thresholds)), thresholds[0] * np.linspace(-1, 5, 601)
        transfers = {f"gain {gain}": cell.neuron.output(states[:, None], gain)[:, 0] for gain in gains}
        energies = {f"gain {gain}": hw.energy(cell, outputs[:, None], gain) for gain in gains}
        figures += [
            curves(f"The {name} neuron", "state", "output", states, transfers),
            curves(f"The {name} neuron", "output", "energy", outputs, energies),
        ]
    return Findings(
        "The least and the most significant of three neurons with four levels.",
        [same_numbers("Their first thresholds, 1/21 and 8/3", [0.0476, 2.6667], neuron.thresholds[[0, 2], 0], 1e-4)],
        figures,
    )


@CHAPTER.experiment("Figure 3-4", "Every stable code")
def stable_codes(_: bool) -> Findings:
    ranges = _CONVERTER.stable_ranges().clip(-1, 64)
    figure = curves("", "input", "stable code", [0, 63], {"": [0, 63]}, ":")
    figure.axes[0].hlines(range(64), *ranges.T, linewidth=1.6)
    return Findings(
        "The inputs at which each code is stable, at infinite gain.",
        [
            same_numbers(f"Stable codes at an input of {value}", codes, _CONVERTER.stable_codes(value), 0)
            for value, codes in ((8, [7, 8]), (20, [15, 19, 20]))
        ],
        [figure],
    )


@CHAPTER.experiment("Figures 3-5, 3-11 and 3-12", "The converter's landscape")
def converter_landscape(_: bool) -> Findings:
    whole, lower = _AT_EIGHT, np.arange(2)
    pair = hw.Network(
        whole.matrix[:2, :2],
        whole.drive()[0, :2],
        neuron=whole.neuron.for_cells(lower),
        conductance=whole.conductance[:2],
    )
    minima = {gain: np.sort(hw.stable_states(pair, gain).round() @ [1, 4]) for gain in (10, 100, 10_000)}
    shapes = {gain: hw.landscape(pair, gain) for gain in (10, 100)}
    return Findings(
        "An input of 8, with the highest digit held at 0. The shape is judged where the neurons are steepest.",
        [
            same_numbers("Minima at a very high gain", [7, 8], minima[10_000], 0),
            Claim("Minima at a gain of 10", "one", str(len(minima[10])), len(minima[10]) == 1),
            Claim("Shape at a gain of 10", "convex", shapes[10], shapes[10] == "convex"),
            Claim("Shape at a gain of 100", "indefinite", shapes[100], shapes[100] == "indefinite"),
        ],
        [hw.plot_landscape(pair, gain=gain) for gain in minima],
    )


@CHAPTER.experiment("Figures 3-9 and 3-10", "One conversion")
def one_conversion(_: bool) -> Findings:
    plain = _CONVERTER.run(8, annealed=False)
    run = hw.simulate(_AT_EIGHT, 0.0, hw.hold(1, 250) + hw.ramp(2, stop=250), 3, record=1001)
    return Findings(
        "An input of 8: one time unit at a gain of 250, then a linear rise from 0 over two.",
        [
            same_numbers("Digits without annealing", [0, 1, 3], plain.output[::-1].round(), 0),
            same_numbers("Digits after it", [0, 2, 0], run.output[::-1].round(), 0),
        ],
        [hw.plot_run(run, title="plain, then annealed"), hw.plot_landscape(run)],
    )


@CHAPTER.experiment("Figures 3-13 to 3-15", "Transfer curves")
def transfer_curves(_: bool) -> Findings:
    errors, figures, whole = {}, [], np.arange(64)
    for offset in (0, 0.49):
        codes = {kind: _CONVERTER.transfer_curve(offset, kind == "annealed")[1] for kind in ("plain", "annealed")}
        errors[offset] = {kind: found - whole for kind, found in codes.items()}
        title = f"Whole inputs + {offset}" if offset else "Whole inputs"
        figures += [
            curves(title, "input", "code", whole + offset, codes, ".-"),
            curves(title, "input", "error", whole + offset, errors[offset], ".-"),
        ]

    def right(offset: float, kind: str) -> str:
        return f"{(errors[offset][kind] == 0).sum()} of 64"

    largest = abs(errors[0.49]["annealed"]).max()
    return Findings(
        "All 64 inputs from a zero state. The gain rises geometrically, so that each digit has time to harden.",
        [
            Claim("Right codes without annealing", "not all", right(0, "plain"), errors[0]["plain"].any()),
            Claim("Right codes with it", "all", right(0, "annealed"), not errors[0]["annealed"].any()),
            Claim("Largest error near halfway", "1", f"{largest}; {right(0.49, 'annealed')} are right", largest <= 1),
        ],
        figures,
    )
