"""The network file, in TOML, and traces as CSV or NPZ."""

import io
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from hwanneal.engine.simulation.run import Run
from hwanneal.model.cells import MultiLevel
from hwanneal.model.couplings import MOST_CELLS
from hwanneal.model.network import Network
from hwanneal.model.schedules import Schedule, hold, ramp, schedule
from hwanneal.model.stencil import stencil
from hwanneal.support.checks import real_array, whole_number
from hwanneal.support.documents import document_at, table_of
from hwanneal.support.files import check_writable, write_whole

NETWORK_VERSION = TRACE_VERSION = 1
_CELL_KEYS = ("bias", "input", "capacitance", "conductance", "inertia", "noise", "state_limit")
_LAYOUT_KEYS = {"weights": (), "links": ("cells",), "template": ("shape", "boundary")}
_RUN_KEYS = ("state", "input", "gain", "duration", "method", "tolerance", "step", "seed")


class Study(NamedTuple):
    """A network file's content. `hw.simulate(study.network, **study.options)` runs it."""

    network: Network
    options: dict[str, Any]


def read_network(path: str | os.PathLike[str]) -> Study:
    """Read a network file.

    Raises:
        FormatError: with the line of a syntax error, or the key of a wrong value.
    """
    with document_at(Path(path), NETWORK_VERSION, ("network", "run", "phase")) as document:
        if "network" not in document:
            raise ValueError("a network file needs a [network] table")
        options = table_of(document.get("run", {}), "[run]", _RUN_KEYS)
        if "phase" in document:
            if "gain" in options or not isinstance(document["phase"], list) or not document["phase"]:
                raise ValueError("give either a gain under [run], or one or more [[phase]] tables, with two brackets")
            options["gain"] = [_phase(table) for table in document["phase"]]
        return Study(_network(document["network"]), options)


def _phase(table: Any) -> Schedule:
    phase = table_of(table, "[[phase]]", ("duration", "gain", "start", "stop", "shape"))
    if "duration" not in phase or ("gain" in phase and len(phase) > 2):
        raise ValueError("a [[phase]] needs a duration, and either a gain or any of start, stop and shape")
    if "gain" not in phase:
        return ramp(**phase)
    return schedule(**phase) if isinstance(phase["gain"], list) else hold(**phase)


def _network(table: Any) -> Network:
    layouts = [key for key in _LAYOUT_KEYS if isinstance(table, dict) and key in map(str.lower, table)]
    own_keys = _LAYOUT_KEYS[layouts[0]] if len(layouts) == 1 else ("cells", "shape", "boundary")
    given = table_of(
        table, "[network]", (*_LAYOUT_KEYS, *own_keys, "control", "neuron", "thresholds", "levels", *_CELL_KEYS)
    )
    if len(layouts) != 1 or not set(own_keys[:1]) <= given.keys():
        raise ValueError("[network] needs just one of: weights; links and cells; template and shape")

    def coupling(name: str) -> Any:
        if layouts == ["template"]:
            return stencil(given[name], given["shape"], given.get("boundary", 0.0))
        return _links(name, given[name], given["cells"]) if layouts == ["links"] else given[name]

    neuron = given.get("neuron", "multi-level" if "thresholds" in given else "piecewise-linear")
    if (neuron == "multi-level") != ("thresholds" in given) or ("levels" in given and neuron != "multi-level"):
        raise ValueError('thresholds, and levels if any, go with neuron = "multi-level"')
    return Network(
        coupling(layouts[0]),
        neuron=MultiLevel(given["thresholds"], given.get("levels")) if neuron == "multi-level" else neuron,
        control=coupling("control") if "control" in given else None,
        **{key: given[key] for key in _CELL_KEYS if key in given},
    )


def _links(name: str, links: Any, cells: Any) -> Any:
    cells, rows = whole_number("cells", cells, 1, MOST_CELLS // 10), real_array(name, links)
    if rows.size and (rows.ndim != 2 or rows.shape[1] != 3):
        raise ValueError(f"{name} must be rows of [to, from, weight]; got shape {rows.shape}")
    ends = rows.reshape(-1, 3)[:, :2]
    if (wrong := (ends < 0) | (ends >= cells) | (ends != np.rint(ends))).any():
        raise ValueError(f"{name} must name cells from 0 to {cells - 1}; got {ends[wrong][0]:g}")
    return scipy.sparse.coo_array((rows.reshape(-1, 3)[:, 2], tuple(ends.T.astype(int))), (cells, cells))


def check_trace_path(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".npz"):
        raise ValueError(f"a trace's name must end in .csv or .npz; got {path}")
    check_writable(path)


def save_trace(run: Run, path: str | os.PathLike[str]) -> None:
    """Write a recorded run's times, gains, states, outputs and, if it has them, energies: as CSV or NPZ."""
    path, trajectory = Path(path), run.trajectory
    check_trace_path(path)
    if trajectory is None:
        raise ValueError("this run has no trajectory to save; simulate with record=True")
    arrays = {name: getattr(trajectory, name) for name in ("times", "gains", "cells", "states", "outputs")}
    if run.network.has_energy and np.array_equal(trajectory.cells, np.arange(run.network.cells)):
        arrays["energies"] = trajectory.energies
    content = io.BytesIO()
    if path.suffix.lower() == ".npz":
        np.savez(content, version=TRACE_VERSION, **arrays)
    else:
        samples = trajectory.states.shape[:-1]
        columns = {"run": np.arange(samples[0])[:, None]} if run.is_batch else {}
        columns |= {"time": trajectory.times, "gain": trajectory.gains}
        columns |= {"energy": arrays["energies"]} if "energies" in arrays else {}
        names = [*columns, *(f"{kind}_{cell}" for kind in ("state", "output") for cell in trajectory.cells)]
        leading = np.stack([np.broadcast_to(column, samples) for column in columns.values()], axis=-1)
        rows = np.concatenate([leading, trajectory.states, trajectory.outputs], axis=-1).reshape(-1, len(names))
        np.savetxt(content, rows, "%.12g", ",", header=",".join(names), comments="")
    write_whole(path, content.getvalue())
