"""Rounds over all blocks, until the whole array has come to rest or its time is up."""

import math
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from hwanneal.cellular.large.mosaic import Mosaic, open_store
from hwanneal.cellular.result import Progress, Result, no_state
from hwanneal.cellular.running import Options, new_evolution, timing_of, wants_steps
from hwanneal.cellular.setup import check_shape
from hwanneal.cellular.templates import Template
from hwanneal.engine.lattice.course import bounded_stability
from hwanneal.engine.lattice.sheet import Sheet
from hwanneal.engine.lattice.stages import INTEGRATORS
from hwanneal.support.work import Crew
from hwanneal.support.workers import Workers


def _straight_to_rest(mosaic: Mosaic, options: Options, result: Any) -> tuple[str, str] | None:
    """Each block runs to rest against its neighbors as they stand, in turns. For a one-way wave that is exact."""
    shared, timing = (
        mosaic.workers.share((mosaic.template, options._replace(crew=Crew(1), progress=None))),
        (0, 0, None, True),
    )
    moved, fell, rose, is_stable = [], False, False, True
    is_coupled = mosaic.template.lattice.other_weights > 0
    for place, done in mosaic.run(shared, mosaic.places, mosaic.reach, None, result, *timing):
        fell, rose, is_stable = fell or done.fell, rose or done.rose, is_stable and bool(done.least)
        if done.values is None or (is_coupled and fell and rose):
            return None
        moved += [place] * (is_coupled and (done.fell or done.rose))
    while moved:
        if options.progress is not None:
            options.progress(Progress(0.0, 1 - len(moved) / len(mosaic.places)))
        results = mosaic.run(shared, mosaic.around(moved, False), mosaic.reach, result, result, *timing)
        moved = [place for place, done in results if done.fell or done.rose]
    return "settled" if is_stable else "unstable", "wave" if is_coupled else "closed form"


def _in_step(mosaic: Mosaic, options: Options, result: Any) -> tuple[str, str, float, int]:
    """All blocks take the same steps, behind halos that are wide enough for a whole round."""
    template, (duration, schedule) = mosaic.template, timing_of(mosaic.template, options)
    cell = np.zeros((template.layers, 1), np.float32)
    model = new_evolution(
        Sheet(template.lattice, (1, 1, 1), Crew(1)), cell, cell, schedule, duration, options._replace(device="cpu")
    )
    own = options._replace(method=model.method, step=model.step, gain=schedule, crew=Crew(1), progress=None)
    shared, stages = mosaic.workers.share((template, own)), len(INTEGRATORS[model.method]) * mosaic.reach
    length, limit = (
        max(mosaic.side // 16 // stages, 1),
        duration if duration is not None else schedule.duration + 2000 + 50 * max(mosaic.shape),
    )
    total = math.ceil(limit / model.step - 1e-6) if model.step != 1 else math.floor(limit)
    stores, states, awake, done = [mosaic.new_store(mosaic.folder / name) for name in "ab"], None, mosaic.places, 0
    while done < total and awake:
        if options.progress is not None:
            options.progress(
                Progress(done * model.step, done / total if duration else 1 - len(awake) / len(mosaic.places))
            )
        steps = min(length, total - done)
        timing = done, steps, min(limit - (done + steps - 1) * model.step, model.step), False
        moved = [
            place
            for place, found in mosaic.run(shared, awake, stages * steps, states, stores[0], *timing)
            if found.fell
        ]
        is_steady = states is not None and schedule.is_constant_from(done * model.step + 1e-300)
        awake, states, stores, done = (
            mosaic.around(moved, True) if is_steady else mosaic.places,
            stores[0],
            stores[::-1],
            done + steps,
        )
    least = min(found.least for _, found in mosaic.run(shared, mosaic.places, 0, states, result, done, 0, None, True))
    status = "unfinished" if awake else bounded_stability(template.lattice, schedule(math.inf), least) or "at rest"
    return status, model.method, min(done * model.step, limit), done


def run_in_blocks(job: Any, pictures: tuple[Any, ...], options: Options, workers: Workers, output: Any) -> Result:
    if not isinstance(job, Template) or job.delayed is not None or options.frames:
        raise ValueError("a Dask or Zarr array takes one template at a time, without delay terms and without `record`")
    shape = tuple(pictures[0].shape)
    check_shape(job, shape)
    for name, picture in zip(("state", "bias", "frozen"), pictures[1:], strict=True):
        if isinstance(picture, str | Path) or np.shape(picture) not in ((), shape, (job.layers, *shape)):
            raise ValueError(
                f"{name} must be an array of the image's shape, {shape}; got {np.shape(picture) or picture}"
            )
    if output is not None and Path(output).exists():
        raise ValueError(f"{output} exists already; a large image's result needs a new folder")
    folder = Path(tempfile.mkdtemp(prefix=".hwanneal-", dir=None if output is None else Path(output).resolve().parent))
    try:
        mosaic = Mosaic(job, pictures, workers, folder)
        result = mosaic.new_store(folder / "result", job.layers > 1)
        rest = None if wants_steps(options, *timing_of(job, options)) else _straight_to_rest(mosaic, options, result)
        status, method, time, steps = _in_step(mosaic, options, result) if rest is None else (*rest, None, 0)
        if output is not None:
            result = open_store((folder / "result").rename(output))
    except BaseException:
        shutil.rmtree(folder)
        raise
    for unneeded in (folder,) if output is not None else (folder / "a", folder / "b"):
        shutil.rmtree(unneeded, ignore_errors=True)
    weakref.finalize(result, shutil.rmtree, folder, True)
    return Result(result, status, method, time, steps, None, no_state)
