"""Chapter 4."""

import functools
from typing import Any

import numpy as np

import hwanneal as hw
from hwanneal.experiments import grids
from hwanneal.experiments.findings import Chapter, Claim, Findings, always, curves, listed, same_numbers, titled

CHAPTER = Chapter(4, "Annealed cellular networks")
_PLAIN, _RAMP = 20, 100  # time constants


@CHAPTER.experiment("Figures 4-4 and 4-5", "Eigenvalues under a rising gain")
def rising_eigenvalues(_: bool) -> Findings:
    cell, outputs = hw.Network([[2]], 0.3), np.linspace(-1, 1, 101)
    energies = {f"gain {gain}": hw.energy(cell, outputs[:, None], gain) for gain in (0.25, 0.4, 0.6, 1)}
    network, gains = grids.array(grids.cross()), np.linspace(0.001, 1, 500)
    spectra = np.array([np.sort(hw.eigenvalues(network, gain))[[-1, 0]] for gain in gains])
    exponents = np.cumsum(gains[:, None] * spectra, axis=0) * _RAMP * (gains[1] - gains[0])
    names, top = ("largest", "least"), spectra[-1, 0] + 1
    return Findings(
        f"One cell's energy, and the array with template (2.33) under a ramp of {_RAMP}.",
        [
            same_numbers("Critical gain, by (2.42)", round(1 / top, 4), hw.critical_gain(network), 1e-4),
            same_numbers(
                "The gain until which every mode has shrunk, by (4.30)",
                round(2 / top, 4),
                gains[(exponents[:, 0] > 0).argmax()],
                0.005,
            ),
        ],
        [
            curves("One cell", "output", "energy", outputs, energies),
            curves("Eigenvalues", "gain", "", gains, dict(zip(names, spectra.T, strict=True)), ylim=(-6, 3)),
            curves("Their exponents", "time", "", _RAMP * gains, dict(zip(names, exponents.T, strict=True))),
        ],
    )


@CHAPTER.experiment("Table 4.1", "Eigenvalues of an indefinite array")
def indefinite_spectrum(_: bool) -> Findings:
    twice = dict.fromkeys((0.618, 1.0, -0.2361, -1.0, -1.618, 4.2361), 2)
    return grids.spectrum_findings(grids.FULL, twice | dict.fromkeys((0.382, 0.1459, 2.618, 6.8541), 1))


@functools.cache
def _trapped() -> tuple[hw.Network, np.ndarray, int]:
    """The thesis does not give its start and input. Ours are the first random ones that end as its plain run does."""
    for seed in range(1000):
        state, inputs = np.random.default_rng(seed).uniform(-1, 1, (2, 4, 4))
        network, pair = grids.array(grids.FULL, inputs, "sigmoid"), list(grids.MIDDLE_PAIR)
        is_low = (hw.simulate(network, state, 1.0, _PLAIN).output.ravel()[pair] < 0).all()
        if is_low and (hw.optimum(grids.array(grids.FULL, inputs)).output.ravel()[pair] > 0).all():
            return network, state, seed + 1
    raise AssertionError("no start is trapped")


def _plain_then_annealed(shape: str = "linear", **options: Any) -> hw.Run:
    network, state, _ = _trapped()
    gain = hw.hold(_PLAIN) + hw.ramp(_RAMP, shape=shape)
    return hw.simulate(network, state, gain, gain.duration + 10, record=1001, **options)


@CHAPTER.experiment("Figures 4-6, 4-7 and 4-9", "Out of a local minimum")
def escape(_: bool) -> Findings:
    network, state, tries = _trapped()
    plain = hw.simulate(network, state, record=True)
    annealed = hw.simulate(network, plain.state, hw.ramp(_RAMP), record=True)
    least = hw.simulate(network, hw.optimum(network.replace(neuron="piecewise-linear")).output).energy
    ends = np.sign(annealed.output.ravel()[list(grids.MIDDLE_PAIR)])
    return Findings(
        f"Sigmoid cells with template (4.48). Random starts and inputs were drawn until, at draw {tries}, the two "
        "middle cells of the second row were trapped at -1, as in the thesis.",
        [
            same_numbers("Where annealing takes the two", [1, 1], ends, 0),
            Claim(
                "The energy that it reaches",
                "the global minimum",
                f"{annealed.energy:.2f}, from {plain.energy:.2f}; the lowest corner has {least:.2f}",
                annealed.energy < least + 1e-3,
            ),
        ],
        [
            titled(hw.plot_landscape(plain, cells=grids.MIDDLE_PAIR), "plain"),
            titled(hw.plot_landscape(annealed, cells=grids.MIDDLE_PAIR), "annealed"),
            hw.plot_run(_plain_then_annealed(cells=grids.SECOND_ROW), title="the second row"),
        ],
    )


@CHAPTER.experiment("Figure 4-8", "Three schedules")
def schedules(_: bool) -> Findings:
    runs = {shape: _plain_then_annealed(shape) for shape in ("square", "linear", "square-root")}
    paths = {shape: run.trajectory for shape, run in runs.items() if run.trajectory is not None}
    energies = {shape: np.where(path.gains > 0, path.energies, np.nan) for shape, path in paths.items()}
    ends = [run.energy for run in runs.values()]
    states, inputs = np.random.default_rng(1).uniform(-1, 1, (2, 50, 4, 4))
    claims = [Claim("Final energies", "the same", listed(ends, ".2f"), np.ptp(ends) < 1e-2)]
    for ramp in (10, 1):
        others = hw.simulate(grids.array(grids.FULL), states, hw.ramp(ramp), ramp, input=inputs, record=True).trajectory
        assert others is not None
        rises = np.diff(others.energies[:, others.gains >= hw.critical_gain(others.network)]).max(axis=1)
        claims.append(always(f"Past the critical gain the energy only falls, with a ramp of {ramp}", rises < 1e-4))
    return Findings(
        f"The same trapped array. Annealing begins at time {_PLAIN}. That the energy falls, (4.36), is tried on 50 "
        "random runs of its template.",
        claims,
        [curves("", "time", "energy", paths["linear"].times, energies)],
    )


def _trials(count: int, state_range: float, input_range: float) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Final energies by method, and the cells that annealing turned."""
    states, inputs = np.random.default_rng(1).uniform(-1, 1, (2, count, 4, 4))
    inputs *= input_range
    plain = hw.simulate(grids.array(grids.cross()), state_range * states, input=inputs)
    annealed = hw.simulate(plain.network, plain.state, hw.ramp(_RAMP), input=inputs)
    least = np.array([hw.optimum(grids.array(grids.cross(), each)).energy for each in inputs])
    energies = {"plain": plain.energy, "annealed": annealed.energy, "global minimum": least}
    return energies, (plain.output * annealed.output < 0).reshape(count, 16)


def _is_global(energies: dict[str, np.ndarray], kind: str) -> np.ndarray:
    return energies[kind] < energies["global minimum"] + 1e-6


def _levels(title: str, energies: dict[str, np.ndarray]) -> Any:
    figure = curves(title, "trial", "energy", range(50), {kind: each[:50] for kind, each in energies.items()}, "o")
    figure.axes[0].lines[-1].set(marker="_", markersize=8, color="black")
    figure.axes[0].legend(fontsize="small")
    return figure


@CHAPTER.experiment("Figure 4-10", "Random starts and inputs")
def random_trials(quick: bool) -> Findings:
    energies, turned = _trials(50 if quick else 500, 1, 1)
    is_lower, trapped = energies["annealed"] <= energies["plain"] + 1e-6, 1 - _is_global(energies, "plain").mean()
    return Findings(
        "Template (2.33) and a ramp of 100. The cells are piecewise-linear, so enumeration gives the exact minimum.",
        [
            Claim("Plain runs end in a local minimum", "often", f"{trapped:.0%}", trapped > 0.5),
            always("Annealing ends no higher", is_lower),
            always("Annealing ends in the global minimum", _is_global(energies, "annealed")),
        ],
        [
            _levels("", energies),
            hw.cellular.plot_images({"cells (rows) that annealing turns, in 50 trials": turned[:50].T}),
        ],
    )


@CHAPTER.experiment("Figure 4-10, continued", "A zero start, and a zero input")
def special_trials(quick: bool) -> Findings:
    count = 50 if quick else 500
    (from_zero, _), (undriven, _) = _trials(count, 0, 1), _trials(count, 1, 0)
    corner = hw.optimum(grids.array(grids.cross()))
    sigmoid, share = (
        hw.energy(grids.array(grids.cross(), neuron="sigmoid"), corner.output),
        _is_global(from_zero, "plain"),
    )
    return Findings(
        "As before. The thesis's -10.8 rounds a saturated sigmoid's energy, ln 2, to 0.7.",
        [
            Claim(
                "A zero start finds the minimum by itself", "not always", f"{share.sum()} of {count}", not share.all()
            ),
            always("Without input, annealing finds it", _is_global(undriven, "annealed")),
            same_numbers("That minimum", -14, corner.energy, 1e-9),
            same_numbers("The same corner with sigmoid cells", -10.8, sigmoid, 16 * (0.7 - np.log(2)) + 1e-6),
        ],
        [_levels("Zero start", from_zero), _levels("Zero input", undriven)],
    )


@CHAPTER.experiment("Figure 4-11", "Edges from bad starts")
def edges(_: bool) -> Findings:
    from matplotlib.cbook import get_sample_data
    from PIL import Image

    with Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False)) as photograph:
        image = 1 - np.asarray(photograph.convert("L").crop((0, 0, 512, 512)).resize((64, 64))) / 127.5
    rng, template = np.random.default_rng(1), hw.cellular.template("edge_thesis").replace(neuron="sigmoid")
    noisy = image + rng.normal(0, 0.1, image.shape)
    cases = {
        "from zero": (image, 0.0),
        "from the image": (image, image),
        "from states of 1 to 5": (image, rng.uniform(1, 5, image.shape)),
        "with noise of 0.1": (noisy, noisy),
    }
    pictures = {
        f"{kind}, {name}": hw.cellular.run(template, inputs, state=state, gain=gain).output > 0
        for kind, gain in (("plain", 1.0), ("annealed", hw.ramp(20)))
        for name, (inputs, state) in cases.items()
    }
    claims = []
    for name in cases:
        plain, annealed = (
            (pictures[f"{kind}, {name}"] != pictures["plain, from zero"]).sum() for kind in ("plain", "annealed")
        )
        ours = f"{annealed} of 4096 cells differ; {plain} without annealing"
        claims.append(Claim(f"Annealed edges {name}", "clean", ours, annealed < 0.005 * image.size))
    return Findings(
        "Matplotlib's public-domain portrait of Grace Hopper, at 64 x 64, with sigmoid cells. The thesis gives no "
        "bias; ours is -0.25. Clean means that fewer than 0.5% of the cells differ from a plain run from zero.",
        claims,
        [hw.cellular.plot_images({"the image": image}), hw.cellular.plot_images(pictures)],
    )
