"""Finding a template or a program: by its name in the library, or in a user's file."""

import difflib
import functools
import os
from pathlib import Path
from typing import Any

from hwanneal.cellular.files import Job, read_jobs
from hwanneal.cellular.programs import Program
from hwanneal.cellular.templates import Template


@functools.cache
def _library() -> dict[str, Job]:
    return read_jobs(Path(__file__).with_name("library.toml"), _named)


def _named(name: str) -> Job:
    key = "_".join(name.lower().replace("-", " ").split())
    if key not in _library():
        containing = [known for known in _library() if key in known]
        nearest = [*dict.fromkeys(difflib.get_close_matches(key, _library(), 4) + containing)][:5]
        nearest = nearest or difflib.get_close_matches(key, _library(), 3, 0)
        raise ValueError(
            f"there is no template {name!r}; the nearest are {', '.join(_library()[near].name for near in nearest)}"
        )
    return _library()[key]


def names() -> list[str]:
    """Those of the library's templates, and then of its programs."""
    return [job.name for job in _library().values()]


def template(source: Any, name: str | None = None) -> Any:
    """The library's `Template` or `Program` of this name, or that of a file. A list of them makes a program.

    Args:
        name: which of a file's entries; by default its last program, or its only template.

    >>> template("hole_fill").B.item()
    4.0
    """
    if isinstance(source, Template | Program):
        return source
    if isinstance(source, list | tuple):
        return Program(source)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"template must be a Template, a Program, a name or a file; got a {type(source).__name__}")
    if isinstance(source, str) and not any(mark in source for mark in "./\\"):
        return _named(source)
    jobs = read_jobs(Path(source), _named)
    last = list(jobs.values())[-1]
    if name is None and (len(jobs) == 1 or isinstance(last, Program)):
        return last
    if name is None or name.lower() not in jobs:
        raise ValueError(f"{source} holds {', '.join(job.name for job in jobs.values())}; give one of these names")
    return jobs[name.lower()]
