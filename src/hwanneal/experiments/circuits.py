"""Chapter 6. The thesis's schematics are lost, so these are our circuits after its equations, on generic models."""

import numpy as np

import hwanneal as hw
from hwanneal.experiments import grids
from hwanneal.experiments.findings import Chapter, Claim, Findings, always, curves

CHAPTER = Chapter(6, "The chip")
_SWEPT = {"multiplier": "amperes", "limiter": "amperes", "pair": "volts", "synapse": "code", "self-synapse": "code"}


def _benches(method: str, *names: str) -> Findings:
    claims, figures = [], []
    for name in names:
        readings = hw.chip.bench(name)
        ours = f"within {max(reading.error for reading in readings):.1%} of full scale"
        claims.append(Claim(name.capitalize(), "its design equation", ours, all(each.passes for each in readings)))
        figure = curves(name, _SWEPT.get(name, "state"), "measured (dots) and designed (line)", [], {})
        for reading in readings:
            (line,) = figure.axes[0].plot(reading.inputs, reading.designed, linewidth=1, label=reading.name)
            figure.axes[0].plot(reading.inputs, reading.measured, ".", color=line.get_color(), markersize=4)
        figure.axes[0].legend(fontsize="x-small")
        figures.append(figure)
    return Findings(method, claims, figures)


@CHAPTER.experiment("Figure 6-7", "The fixed-weight cell")
def fixed_cell(_: bool) -> Findings:
    return _benches("A neuron with its synapses, swept in ngspice.", "fixed-cell")


@CHAPTER.experiment("Figure 6-14", "A 4 x 4 array of transistors")
def transistor_array(quick: bool) -> Findings:
    cases = np.random.default_rng(1).uniform(-1, 1, (1 if quick else 4, 4, 4))
    ramp = hw.ramp(37.5, start=0.1)
    runs = {
        chip: [
            hw.chip.verify(grids.array(grids.cross(-0.5), each), "transistor", ramp, 52.5, chip=chip) for each in cases
        ]
        for chip in ("thesis", "default")
    }
    titles = {"thesis": "a ramp of 4.5 µs, as in the thesis", "default": "a ramp of 225 µs"}
    claims = []
    for chip, title in titles.items():
        claim = always(
            f"The circuit gives the equation's word with {title}", [run.agreement == 1 for run in runs[chip]]
        )
        deviation = max(run.deviation for run in runs[chip])
        claims.append(claim._replace(ours=f"{claim.ours}; states differ by up to {deviation:.0%} of full scale"))
    return Findings(
        f"Template (6.20) on random inputs, with {runs['thesis'][0].transistors:,} transistors. Solid lines are "
        "ngspice's and dashed ones the equation's. Our large, exact mirrors are slower than the thesis's; the "
        "benchmarks count the words that this costs.",
        claims,
        [runs[chip][0].plot(title=title) for chip, title in titles.items()],
    )


@CHAPTER.experiment("Figure 6-15", "The variable-gain neuron")
def variable_gain(_: bool) -> Findings:
    return _benches("Each stage, and the whole neuron.", "multiplier", "pair", "limiter", "variable-gain")


@CHAPTER.experiment("Figure 6-16", "Programmable synapses")
def synapses(_: bool) -> Findings:
    return _benches("Every code of both synapses; each must be within half a step.", "synapse", "self-synapse")


@CHAPTER.experiment("Section 6.4", "How low the gain must go")
def least_gain(quick: bool) -> Findings:
    states, inputs = np.random.default_rng(1).uniform(-1, 1, (2, 200 if quick else 2000, 4, 4))
    network, gains = grids.array(grids.cross(-0.5)), [0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5]
    ideal, *words = (
        np.sign(hw.simulate(network, 5 * states, hw.ramp(37.5, start=gain), input=inputs).output)
        for gain in [0, *gains]
    )
    energies = [hw.simulate(network, word, 1.0, 0.01, input=inputs).energy.mean() for word in (ideal, *words)]
    losses = 100 * (1 - np.array(energies[1:]) / energies[0])
    return Findings(
        "The array's equation, from states of up to 5, against a ramp from zero. This needs no ngspice.",
        [Claim("Energy lost with a least gain of 0.02", "none to speak of", f"{losses[0]:.2f}%", losses[0] < 0.5)],
        [curves("", "least gain", "mean energy lost (%)", gains, {"": losses}, "o-")],
    )
