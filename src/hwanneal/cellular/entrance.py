"""`hw.cellular.run`."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from hwanneal.cellular import library
from hwanneal.cellular.film import MOST_FRAMES
from hwanneal.cellular.programs import run_any
from hwanneal.cellular.result import Progress, Result, no_state
from hwanneal.cellular.running import Options
from hwanneal.cellular.values import cell_values
from hwanneal.engine.devices import check_device
from hwanneal.engine.lattice.stages import INTEGRATORS
from hwanneal.support.checks import duration_or_none, one_of, positive_number, whole_number
from hwanneal.support.work import Crew, in_order, thread_count
from hwanneal.support.workers import Workers, as_workers

_FRAMES = 100


def run(
    template: Any,
    image: Any,
    *,
    state: Any = None,
    bias: Any = None,
    frozen: Any = None,
    gain: Any = 1.0,
    duration: float | None = None,
    method: str = "auto",
    step: float | None = None,
    record: bool | int = False,
    threads: int | None = None,
    device: str = "cpu",
    executor: Any = None,
    output: Any = None,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Run a template or a program on an image.

    Args:
        template: a `Template`, a `Program`, a name from the library, a template file, or a list of those to chain.
        image: floats are cell values, where +1 is black; True is +1; uint8 and uint16 are pixels, where 0 is black.
            Or a Pillow image, or an image file. A Dask or Zarr array is run block by block, and may exceed memory.
        state: in place of the template's: a number, or a second image.
        bias: a number or an image, added to the template's `z`.
        frozen: an image whose black cells keep their first state and output.
        gain: a number, or a schedule such as `hw.ramp(50)` to anneal.
        duration: by default the template's own, or until the array has settled.
        method: "rk3" or "euler", to take steps even where the end is known without them.
        step: a fixed step, of Euler's method unless another is named.
        record: True or the most frames to keep, for a `trajectory` of outputs.
        device: "cpu", or "cuda", which always takes steps.
        executor: a Dask client or a `concurrent.futures` executor, to run the image or a large one's blocks.
        output: where a large image's result is stored, as a new Zarr array; by default a temporary folder.
        progress: called now and then with a `Progress`.

    >>> ring = [[False] * 5, [False, True, True, True, False], [False, True, False, True, False]]
    >>> run("hole_fill", ring + ring[1::-1]).output[2].tolist()
    [-1.0, 1.0, 1.0, 1.0, -1.0]
    """
    with Crew(thread_count(threads)) as crew:
        options = Options(
            gain,
            duration_or_none(duration),
            one_of("method", method, ("auto", *INTEGRATORS)),
            None if step is None else positive_number("step", step),
            _FRAMES * record if isinstance(record, bool) else whole_number("record", record, 2, MOST_FRAMES),
            check_device(device, executor),
            crew,
            progress,
        )
        job, pictures = library.template(template), (image, state, bias, frozen)
        if hasattr(image, "chunks") and image.chunks is not None:
            from hwanneal.cellular.large.rounds import run_in_blocks

            return run_in_blocks(job, pictures, options, as_workers(threads, executor), output)
        if output is not None:
            raise ValueError("output is for Dask and Zarr arrays; write other results with `write_image`")
        if executor is None:
            return run_any(job, *pictures, options)
        workers = as_workers(threads, executor)
        loaded = [
            cell_values("image", each, job.binary and place < 2) if isinstance(each, str | os.PathLike) else each
            for place, each in enumerate(pictures)
        ]
        return workers.call(_run_elsewhere, workers.share(job), loaded, options._replace(crew=Crew(1), progress=None))


def _run_elsewhere(job: Any, pictures: Any, options: Options) -> Result:
    image, state, bias, frozen = pictures
    return dataclasses.replace(run_any(job, image, state, bias, frozen, options), find_state=no_state)


def run_all(
    template: Any, images: Iterable[Any], *, threads: int | None = None, executor: Any = None, **options: Any
) -> Iterator[Result]:
    """`run` on each image, several at once, with results in order. Images are taken only as they are needed."""
    workers, job = Workers(threads, executor), library.template(template)
    return in_order(partial(run, job, threads=1, executor=executor and workers, **options), images, workers.count)
