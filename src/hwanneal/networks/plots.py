"""Pictures of runs and of energy landscapes. Each function returns its Matplotlib figure, and saves it to `path`."""

import dataclasses
import itertools
import os
from pathlib import Path
from typing import Any

import numpy as np

from hwanneal.engine.simulation.run import Run, Trajectory
from hwanneal.model.cells import Threshold
from hwanneal.model.energy import energy_of, require_energy
from hwanneal.model.network import Network
from hwanneal.model.spectrum import critical_gain, landscape, saturation_gain
from hwanneal.support.checks import positive_number, whole_number
from hwanneal.support.plots import ACCENT, INK, Destination, finish_plot, new_panels, save_animation

_MOST_LINES = 32
_PHASES = {"search": "#dce9f7", "attraction": "#fdeccf", "completion": "#dff0da"}


def _recorded(run: Run) -> Trajectory:
    if run.trajectory is None:
        raise ValueError("this run has no trajectory to plot; simulate with record=True")
    return run.trajectory


def _as_batch(run: Run, values: np.ndarray) -> np.ndarray:
    return values if run.is_batch else values[None]


def plot_run(run: Run, path: Destination = None, *, index: int = 0, title: str | None = None) -> Any:
    """States, outputs, gain and energy against time, with the three phases of annealing shaded.

    Search ends at the critical gain, and attraction at the saturation gain. Of a batch, run `index` is drawn; of many
    cells, 32 spread evenly.
    """
    trajectory, network = _recorded(run), run.network
    states, outputs = _as_batch(run, trajectory.states), _as_batch(run, trajectory.outputs)
    index = whole_number("index", index, 0, len(states) - 1)
    shown = np.unique(np.linspace(0, len(trajectory.cells) - 1, _MOST_LINES).astype(int))
    curves = {"state": states[index][:, shown], "output": outputs[index][:, shown], "gain": trajectory.gains}
    if network.has_energy and np.array_equal(trajectory.cells, np.arange(network.cells)):
        one = dataclasses.replace(trajectory, states=states[index], drives=run.drives[[index % len(run.drives)]])
        curves["energy"] = np.where(trajectory.gains > 0, one.energies, np.nan)
    is_discrete = isinstance(network.neuron, Threshold)
    if is_discrete:
        del curves["gain"]
    panels = new_panels(title or f"{network.cells:,} cells", "update" if is_discrete else "time", *curves)
    for axes, values in zip(panels, curves.values(), strict=True):
        color = {"color": INK} if values.ndim == 1 else {}
        axes.plot(
            trajectory.times, values, linewidth=1.3, drawstyle="steps-post" if is_discrete else "default", **color
        )
        axes.margins(x=0)
    if len(shown) <= 6:
        panels[0].legend([f"cell {cell}" for cell in trajectory.cells[shown]], fontsize="small", ncols=len(shown))
    if not is_discrete and (np.diff(trajectory.gains) > 0).any():
        _shade_phases(network, trajectory, panels)
    return finish_plot(panels[0], path)


def _shade_phases(network: Network, trajectory: Trajectory, panels: list[Any]) -> None:
    critical = critical_gain(network)
    phases = np.searchsorted([critical, max(critical, saturation_gain(network))], trajectory.gains, side="right")
    first = int((np.diff(trajectory.gains) > 0).argmax())  # a plain run before the annealing stays unshaded
    edges = [first, *(first + 1 + np.flatnonzero(np.diff(phases[first:]))), len(phases) - 1]
    patches = {}
    for start, stop in itertools.pairwise(edges):
        name, color = list(_PHASES.items())[phases[start]]
        for axes in panels:
            patches[name] = axes.axvspan(*trajectory.times[[start, stop]], color=color, linewidth=0, zorder=0)
    panels[2].legend(patches.values(), patches.keys(), fontsize="small", loc="lower right")


def plot_landscape(
    source: Network | Run, path: Destination = None, *, gain: float | None = None, cells: Any = (0, 1)
) -> Any:
    """The energy over the outputs of two cells, with the paths of a recorded run or batch.

    Other cells are held at the first run's last outputs, or at zero if only a network is given.
    """
    run = source if isinstance(source, Run) else None
    gain = positive_number("gain", (run.gain if run else 1.0) if gain is None else gain)
    held = None if run is None else run.output.reshape(-1, run.network.cells)[0]
    return finish_plot(_draw_landscape(source, gain, cells, held, None), path)


def animate_landscape(
    source: Network | Run, path: str | os.PathLike[str], *, cells: Any = (0, 1), frames: int = 40
) -> None:
    """Save a GIF of the landscape as the gain rises: along a recorded run, or for a network up to a gain of 1."""
    frames = whole_number("frames", frames, 2, 1000)
    if isinstance(source, Run):
        trajectory = _recorded(source)
        if len(trajectory.cells) != source.network.cells:
            raise ValueError("an animation needs every cell; record without `cells`")
        outputs, least = _as_batch(source, trajectory.outputs)[0], 1e-3 * trajectory.gains.max() or 1e-3
        samples = np.unique(np.linspace(0, len(trajectory.times) - 1, frames).astype(int))
        drawn = (_draw_landscape(source, max(trajectory.gains[k], least), cells, outputs[k], k) for k in samples)
    else:
        drawn = (_draw_landscape(source, gain, cells, None, None) for gain in np.arange(1, frames + 1) / frames)
    save_animation((axes.figure for axes in drawn), Path(path))


def _draw_landscape(source: Network | Run, gain: float, cells: Any, held: np.ndarray | None, sample: int | None) -> Any:
    run = source if isinstance(source, Run) else None
    network = source.network if isinstance(source, Run) else source
    require_energy(network)
    pair = [whole_number("cells", cell, 0, network.cells - 1) for cell in np.ravel(cells)]
    if len(set(pair)) != 2 or len(pair) != 2:
        raise ValueError(f"cells must be two different cells; got {cells!r}")
    least, most = network.neuron.levels[[0, -1]]
    others = np.full(network.cells, np.clip(0, least, most)) if held is None else held.copy()
    drive = (network.drive() if run is None else run.drives)[:1]
    axis = np.linspace(least, most, 61)
    across, up = np.meshgrid(axis, axis)
    # Two cells with the rest as their bias have the same landscape, at a cost that the network's size does not touch.
    others[pair] = 0
    small = Network(
        network.matrix[pair][:, pair],
        (drive[0] + network.matrix @ others)[pair],
        neuron=network.neuron.for_cells(np.array(pair)),
        conductance=network.conductance[pair],
    )
    energies = energy_of(small, np.column_stack([across.ravel(), up.ravel()]), gain, small.drive())
    energies += energy_of(network, others[None], gain, drive)
    shape = "" if isinstance(network.neuron, Threshold) else f"gain {gain:.3g}: {landscape(small, gain)}"
    (axes,) = new_panels(shape, f"output of cell {pair[0]}", f"output of cell {pair[1]}", size=(6, 5))
    filled = axes.contourf(across, up, energies.reshape(across.shape), 24, cmap="Blues_r")
    axes.figure.colorbar(filled, label="energy", format="{x:7.3g}")
    axes.set_aspect("equal")
    if run is not None and run.trajectory is not None and set(pair) <= set(run.trajectory.cells.tolist()):
        columns = [run.trajectory.cells.tolist().index(cell) for cell in pair]
        for outputs in _as_batch(run, run.trajectory.outputs)[:100, : None if sample is None else sample + 1]:
            axes.plot(*outputs[:, columns].T, color=ACCENT, linewidth=1.3, clip_on=False)
            axes.plot(*outputs[0, columns], "o", color=ACCENT, markerfacecolor="white", markersize=5, clip_on=False)
            axes.plot(*outputs[-1, columns], "o", color=ACCENT, clip_on=False)
    return axes
