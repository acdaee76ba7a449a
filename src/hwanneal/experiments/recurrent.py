"""Chapter 2."""

from typing import Any

import numpy as np

import hwanneal as hw
from hwanneal.experiments import grids
from hwanneal.experiments.findings import Chapter, Claim, Findings, always, curves, listed, same_numbers, titled

CHAPTER = Chapter(2, "Recurrent associative networks")
_PAIR, _BEST = hw.Network([[2, -0.5], [-0.5, 2]], input=[0.2, -0.5]), [1, -1]
_STARTS = {"a": (0.4, 0.6), "b": (-0.3, -0.1), "c": (-0.8, -0.7), "d": (-0.6, 0.7)}


@CHAPTER.experiment("Figures 2-2, 2-5, 2-9 and 4-2", "Neurons and their energy")
def neurons(_: bool) -> Findings:
    cells = {name: hw.Network([[0]], neuron=name) for name in ("piecewise-linear", "sigmoid")}
    states, outputs = np.linspace(-4, 4, 161), np.linspace(-1, 1, 101)
    energies = {name: hw.energy(cell, outputs[:, None]) for name, cell in cells.items()}
    transfers = {
        f"{name}, gain {gain}": cell.neuron.output(states, gain) for name, cell in cells.items() for gain in (1, 0.3)
    }
    return Findings(
        "One cell without weights.",
        [same_numbers("Energy of a saturated cell", [0.5, 0.7], [energy[-1] for energy in energies.values()], 0.01)],
        [curves("", "state", "output", states, transfers), curves("", "output", "energy", outputs, energies)],
    )


@CHAPTER.experiment("Figure 2-6", "Hopfield and cellular landscapes")
def landscapes(_: bool) -> Findings:
    # A Hopfield network has no self-feedback, and so high a gain that its leak vanishes.
    kinds = {"Hopfield": (grids.array(grids.cross(center=0)), 1e6), "cellular": (grids.array(grids.cross()), 1.0)}
    shapes = {name: hw.landscape(*kind) for name, kind in kinds.items()}
    return Findings(
        "A 4 x 4 array with template (2.33), without and with its self-feedback, over two cells of its second row.",
        [
            Claim(f"The {name} energy", claimed, shape, shape == claimed)
            for (name, shape), claimed in zip(shapes.items(), ("indefinite", "concave"), strict=True)
        ],
        [
            titled(hw.plot_landscape(network, gain=gain, cells=grids.MIDDLE_PAIR), name)
            for name, (network, gain) in kinds.items()
        ],
    )


@CHAPTER.experiment("Table 2.1", "Eigenvalues of a concave array")
def concave_spectrum(_: bool) -> Findings:
    table = {1.0: 4, 1.25: 2, 0.75: 2, 0.441: 2, 1.559: 2, 0.691: 1, 1.309: 1, 0.191: 1, 1.809: 1}
    return grids.spectrum_findings(grids.cross(), table)


def _four_runs(gain: Any, duration: float) -> tuple[hw.Run, list[Any]]:
    run = hw.simulate(_PAIR, list(_STARTS.values()), gain, duration, record=True)
    assert run.trajectory is not None
    energies = dict(zip(_STARTS, np.where(run.trajectory.gains > 0, run.trajectory.energies, np.nan), strict=True))
    return run, [hw.plot_landscape(run), curves("", "time", "energy", run.trajectory.times, energies)]


def _reaches_the_best(gain: Any) -> np.ndarray:
    starts = np.mgrid[-1:1:20j, -1:1:20j].reshape(2, -1).T
    return (hw.simulate(_PAIR, starts, gain).output == _BEST).all(axis=1)


@CHAPTER.experiment("Figure 2-8", "Two cells, without annealing")
def two_cells_plain(_: bool) -> Findings:
    minima, share = hw.stable_states(_PAIR), _reaches_the_best(1.0).mean()
    energies = hw.energy(_PAIR, minima)
    return Findings(
        "Self-feedback 2, a weight of -0.5 and inputs of 0.2 and -0.5. The thesis does not give its four starts.",
        [
            same_numbers("The global minimum", _BEST, minima[0], 0),
            Claim("Energies of the local minima", "two, equal", listed(energies[1:]), np.ptp(energies[1:]) < 1e-9),
            Claim("Starts that reach the global one", "some", f"{share:.0%} of a grid", 0 < share < 1),
        ],
        _four_runs(1.0, 5)[1],
    )


@CHAPTER.experiment("Figures 2-10 to 2-12", "From convex to concave")
def rising_gain(_: bool) -> Findings:
    gains = np.linspace(0.002, 1, 500)
    path = hw.equilibrium_path(_PAIR, gains)
    shown = np.where(abs(path) < 4, path, np.nan)
    limits = hw.critical_gain(_PAIR), hw.saturation_gain(_PAIR, exact=False)
    direction = np.sign(path[gains < limits[0]][-1])
    return Findings(
        "The same two cells. The equilibrium of the linear region runs off to infinity at each change of shape.",
        [
            same_numbers("Convex below, and concave above, the gains", [0.4, 0.667], limits, 1e-3),
            same_numbers("The corner that the equilibrium heads for", _BEST, direction, 0),
        ],
        [
            curves("The equilibrium", "gain", "output", gains, {"cell 0": shown[:, 0], "cell 1": shown[:, 1]}),
            *(hw.plot_landscape(_PAIR, gain=gain) for gain in (0.2, 0.5, 0.8)),
        ],
    )


@CHAPTER.experiment("Figure 2-13", "Two cells, annealed")
def two_cells_annealed(_: bool) -> Findings:
    return Findings(
        "A ramp of 10 time constants, from each start of a 20 x 20 grid.",
        [always("Annealing reaches the global minimum", _reaches_the_best(hw.ramp(10)))],
        _four_runs(hw.ramp(10), 12)[1],
    )


@CHAPTER.experiment("Figure 2-14", "A frozen start")
def frozen_start(_: bool) -> Findings:
    plain, annealed = (hw.simulate(_PAIR, [-1.5, 1.2], gain, 14, record=True) for gain in (1.0, hw.ramp(10)))
    assert plain.trajectory is not None
    moved = np.ptp(plain.trajectory.outputs, axis=0)
    return Findings(
        "The two cells start at -1.5 and 1.2, outside the range that the theory allows.",
        [
            same_numbers("How far the plain network's outputs move", [0, 0], moved, 0),
            same_numbers("Where the annealed one ends", _BEST, annealed.output, 0),
        ],
        [hw.plot_run(plain, title="plain"), hw.plot_run(annealed, title="annealed")],
    )
