"""Templates in sequence."""

import dataclasses
import hashlib
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from hwanneal.cellular.film import Film
from hwanneal.cellular.result import Progress, Result
from hwanneal.cellular.running import Options, run_template
from hwanneal.cellular.templates import Template
from hwanneal.cellular.values import cell_values


@dataclass(frozen=True, eq=False)
class Step:
    """A template or a program, with the pictures that it takes.

    Args:
        image: "previous", the last step's output; "image" or "state", as the program got them; or a kept output's name.
        state: likewise; by default the template's own.
        keep: a name under which later steps find this one's output.
    """

    template: Any
    image: str = "previous"
    state: str | None = None
    keep: str | None = None


@dataclass(frozen=True, eq=False)
class Program:
    """Steps, or just templates and their names. With `repeat`, all of them again until a pass changes nothing."""

    steps: Any
    _: KW_ONLY
    repeat: bool = False
    name: str = "program"
    description: str = ""

    def __post_init__(self) -> None:
        from hwanneal.cellular.library import template

        if not isinstance(self.steps, list | tuple) or not self.steps or not isinstance(self.repeat, bool):
            raise ValueError("a program needs a list of one or more steps, and `repeat` true or false")
        steps, known = [], ["previous", "image", "state"]
        for given in self.steps:
            step = given if isinstance(given, Step) else Step(given)
            steps.append(dataclasses.replace(step, template=template(step.template)))
            if isinstance(steps[-1].template, Template) and steps[-1].template.layers > 1:
                raise ValueError(f"a program's templates must have one layer; step {len(steps)} has more")
            for source in (step.image, step.state or "state"):
                if source not in known:
                    raise ValueError(f"step {len(steps)} can take {', '.join(known)}; got {source!r}")
            known += [] if step.keep is None else [str(step.keep)]
        vars(self)["steps"] = tuple(steps)

    @property
    def binary(self) -> bool:
        return bool(self.steps[0].template.binary)

    @property
    def duration(self) -> float | None:
        """The longest that one of its templates carries."""
        return max((step.template.duration or 0 for step in self.steps), default=0) or None

    def replace(self, **changes: Any) -> "Program":
        """With these arguments changed in each of its templates."""
        steps = [dataclasses.replace(step, template=step.template.replace(**changes)) for step in self.steps]
        return dataclasses.replace(self, steps=steps)


def run_any(job: Template | Program, image: Any, state: Any, bias: Any, frozen: Any, options: Options) -> Result:
    """A program's time, for its trajectory and progress, is the number of its steps that are done."""
    if isinstance(job, Template):
        return run_template(job, image, state, bias, frozen, options)
    first = cell_values("image", image, job.binary)
    pictures = {"image": first, "previous": first, "state": state}
    film = Film(options.frames, first.shape, first.ndim) if options.frames else None
    status, steps, done = "settled", 0, 0
    seen: set[bytes] = set()
    while True:
        before = pictures["previous"]
        for step in job.steps:
            if film is not None:
                film.offer(done, done, lambda: pictures["previous"])
            if state is None and "state" in (step.image, step.state):
                raise ValueError(f"{job.name} needs a second picture as its `state`")
            wants_state = isinstance(step.template, Program) or step.template.state == "given"
            start = pictures[step.state] if step.state else state if wants_state else None
            result = run_any(step.template, pictures[step.image], start, bias, frozen, options._replace(frames=0))
            pictures["previous"] = pictures[step.keep or "previous"] = result.output
            status, steps, done = result.status if status == "settled" else status, steps + result.steps, done + 1
        if not job.repeat or np.array_equal(before, result.output):
            break
        if options.progress is not None:
            options.progress(Progress(done, float((before == result.output).mean())))
        mark = hashlib.sha256(
            np.packbits(result.output > 0).tobytes() + result.output.sum(dtype=float).tobytes()
        ).digest()
        if mark in seen or len(seen) > 1000 + before.size:
            status = "oscillating" if mark in seen else "unfinished"
            break
        seen.add(mark)
    trajectory = None if film is None else film.finish(done, done, result.output)
    return Result(result.output, status, "program", None, steps, trajectory, result.find_state)
