"""`hw.cellular.run`."""

from collections.abc import Callable
from typing import Any

from hwanneal.cellular import library
from hwanneal.cellular.film import MOST_FRAMES
from hwanneal.cellular.programs import run_any
from hwanneal.cellular.result import Progress, Result
from hwanneal.cellular.running import Options
from hwanneal.engine.lattice.stages import INTEGRATORS
from hwanneal.support.checks import duration_or_none, one_of, positive_number, whole_number
from hwanneal.support.work import Crew, thread_count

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
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Run a template or a program on an image.

    Args:
        template: a `Template`, a `Program`, a name from the library, a template file, or a list of those to chain.
        image: floats are cell values, where +1 is black; True is +1; uint8 and uint16 are pixels, where 0 is black.
            Or a Pillow image, or an image file.
        state: in place of the template's: a number, or a second image.
        bias: a number or an image, added to the template's `z`.
        frozen: an image whose black cells keep their first state and output.
        gain: a number, or a schedule such as `hw.ramp(50)` to anneal.
        duration: by default the template's own, or until the array has settled.
        method: "rk3" or "euler", to take steps even where the end is known without them.
        step: a fixed step, of Euler's method unless another is named.
        record: True or the most frames to keep, for a `trajectory` of outputs.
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
            crew,
            progress,
        )
        return run_any(library.template(template), image, state, bias, frozen, options)
