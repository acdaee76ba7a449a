"""The template file, in TOML."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from hwanneal.cellular.grids import as_written
from hwanneal.cellular.programs import Program, Step
from hwanneal.cellular.templates import Nonlinear, Template
from hwanneal.support.documents import as_toml, document_at, table_of
from hwanneal.support.files import check_writable, write_whole

TEMPLATE_VERSION = 1
_FIELDS: dict[str, Any] = {field.name.lower(): field for field in dataclasses.fields(Template)}
_TEXTS = ("name", "description")

Job = Template | Program


def read_jobs(path: Path, look_up: Callable[[str], Job]) -> dict[str, Job]:
    """A file's templates and then its programs, by name. Steps may name earlier ones, or what `look_up` finds."""
    jobs: dict[str, Job] = {}
    with document_at(path, TEMPLATE_VERSION, ("template", "program")) as document:
        for kind in ("template", "program"):
            for table in _tables(document.get(kind, [])):
                if kind == "template":
                    job: Job = _template(table, path.stem)
                else:
                    job = _program(table, path.stem, lambda name: jobs.get(name) or look_up(name))
                if jobs.setdefault(job.name.lower(), job) is not job:
                    raise ValueError(f"two entries are called {job.name!r}; give each its own `name`")
        if not jobs:
            raise ValueError("a template file needs a [template] or a [program] table")
    return jobs


def _tables(entry: Any) -> list[Any]:
    return entry if isinstance(entry, list) else [entry]


def _template(table: Any, name: str) -> Template:
    given = {"name": name, **table_of(table, "[template]", _FIELDS, _TEXTS)}
    terms = [
        table_of(term, "[[template.nonlinear]]", ("weights", "curve", "of", "minus"))
        for term in _tables(given.get("nonlinear", []))
    ]
    if not all({"weights", "curve"} <= term.keys() for term in terms):
        raise ValueError("a [[template.nonlinear]] needs weights and a curve")
    given["nonlinear"] = [Nonlinear(**term) for term in terms]
    return Template(**{_FIELDS[key].name: value for key, value in given.items()})


def _program(table: Any, name: str, look_up: Callable[[str], Job]) -> Program:
    given, steps = {"name": name, **table_of(table, "[program]", ("steps", "repeat", *_TEXTS), _TEXTS)}, []
    for entry in _tables(given.pop("steps", [])):
        step = table_of(
            {"template": entry} if isinstance(entry, str) else entry, "a step", ("template", "image", "state", "keep")
        )
        if "template" not in step:
            raise ValueError("each step needs a template: a name, or a table")
        chosen = step.pop("template")
        steps.append(Step(look_up(chosen) if isinstance(chosen, str) else _template(chosen, name), **step))
    return Program(steps, **given)


def as_text(job: Job) -> str:
    """A template file's content, without what is as by default."""
    return "\n".join([f"version = {TEMPLATE_VERSION}", *_lines(job, job.name)]) + "\n"


def _lines(job: Job, name: str) -> list[str]:
    if isinstance(job, Template):
        return _template_lines(job.replace(name=name))
    lines, steps = [], []
    for number, step in enumerate(job.steps, 1):
        part = f"{name} {number}"
        lines += _lines(step.template, part)
        keys = {"template": part, "image": step.image, "state": step.state, "keep": step.keep}
        steps.append("    { " + ", ".join(_assignments(keys)) + " },")
    keys = {"name": name, "description": job.description or None, "repeat": job.repeat}
    return [*lines, "", "[[program]]", *_assignments(keys), "steps = [", *steps, "]"]


def _assignments(keys: dict[str, Any]) -> list[str]:
    return [f"{key} = {as_toml(value)}" for key, value in keys.items() if value is not None]


def _template_lines(template: Template) -> list[str]:
    def written(key: str, value: Any) -> Any:
        depth = {"A": 2, "delayed": 2, "weights": 2, "B": 1}.get(key)
        if depth is None:
            return value if isinstance(value, str) else np.array(value).tolist()
        return as_written(value, template.grid, depth * (template.layers > 1))

    fields = [_FIELDS[key] for key in dict.fromkeys((*_TEXTS, *_FIELDS)) if key != "nonlinear"]
    changed = [field.name for field in fields if np.array(getattr(template, field.name)).tolist() != field.default]
    lines = ["", "[[template]]", *_assignments({key: written(key, getattr(template, key)) for key in changed})]
    for term in template.nonlinear:
        lines += [
            "",
            "[[template.nonlinear]]",
            *_assignments({key: written(key, part) for key, part in vars(term).items()}),
        ]
    return lines


def save_template(template: Job, path: str | os.PathLike[str]) -> None:
    """Write a template or a program as a file that `template` reads."""
    if not isinstance(template, Job):
        raise TypeError(f"template must be a Template or a Program; got a {type(template).__name__}")
    check_writable(Path(path))
    write_whole(Path(path), as_text(template).encode())
