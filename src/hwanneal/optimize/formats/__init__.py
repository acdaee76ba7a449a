"""`hw.read`: problems from files."""

import copy
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from hwanneal.optimize.formats import benchmarks, constrained, dimod_files, edges, matrices
from hwanneal.optimize.formats.detection import declared_format, layout_of, read_unnamed
from hwanneal.optimize.formats.meanings import MEANINGS
from hwanneal.optimize.formats.qplib import read_qplib
from hwanneal.optimize.problems import BinaryProblem, Problem
from hwanneal.support.checks import one_of, whole_number
from hwanneal.support.text import FormatError, Text, read_bytes

_LAYOUTS = {"edges": edges.read_edges, "matrix": matrices.read_matrix}
_READERS: dict[str, Callable[[Text], BinaryProblem]] = {
    "gset": benchmarks.read_gset,
    "rudy": benchmarks.read_gset,
    "biqmac": benchmarks.read_biqmac,
    "orlib": benchmarks.read_orlib,
    "qbsolv": benchmarks.read_qbsolv,
    "qplib": read_qplib,
    "coo": dimod_files.read_coo,
    **{
        f"{layout}-{meaning}": partial(reader, meaning=meaning)
        for layout, reader in _LAYOUTS.items()
        for meaning in MEANINGS
    },
    "edges-twice": partial(edges.read_edges, meaning="maxcut", twice=True),
}
FORMATS = (*MEANINGS, "bqm", *_READERS, *constrained.FORMATS)
_REVERSIBLE = ("integer program", "assignment")


def read(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    sense: str | None = None,
    instance: int | None = None,
    colors: int | None = None,
    parts: int | None = None,
    imbalance: float | None = None,
) -> Problem:
    """Read a problem from a file, plain or gzipped. The problem's `origin` says how it was read.

    Args:
        format: needed only where the content allows two readings; the error then names them.
        sense: "min" or "max", in place of the format's own.
        instance: which problem of an OR-Library file, counting from 1.
        colors: color a graph with at most this many.
        parts: cut a graph into this many, with an `imbalance`.

    Raises:
        FormatError: the file is damaged or ambiguous.
    """
    if format is not None:
        format = one_of("format", format.lower() if isinstance(format, str) else format, FORMATS)
    if sense is not None:
        one_of("sense", sense, ("min", "max"))
    if instance is not None:
        whole_number("instance", instance, 1)
    options = {
        name: value
        for name, value in (("colors", colors), ("parts", parts), ("imbalance", imbalance))
        if value is not None
    }
    try:
        problem = _parse(str(path), read_bytes(Path(path)), format, instance, options)
    except ValueError as error:
        raise error if isinstance(error, FormatError) else FormatError(f"{path}: {error}") from None
    for name in options:
        raise ValueError(f"{name} does not apply to {path}, which is read as {problem.kind}")
    if sense not in (None, problem.sense) and not (isinstance(problem, BinaryProblem) or problem.kind in _REVERSIBLE):
        raise ValueError(f"the sense of {path} cannot be changed, since it is read as {problem.kind}")
    problem.sense = sense or problem.sense
    return problem


def _parse(name: str, content: bytes, format: str | None, instance: int | None, options: dict[str, Any]) -> Problem:
    """Options that apply are taken out of `options`."""
    if format == "bqm" or (format is None and content.startswith(dimod_files.BQM_MARK)):
        _refuse_instance(name, instance)
        return dimod_files.read_bqm(name, content)
    text = Text(name, content)
    format = format or constrained.marked_format(text)
    if format is None and options:
        format = "coloring" if "colors" in options else "partition"

    def read_as(format: str) -> Problem:
        _refuse_instance(name, instance)
        return constrained.read_constrained(
            copy.copy(text), format, options, lambda text: _read_binary(text, "maxcut", None)
        )

    if format is not None:
        return read_as(format) if format in constrained.FORMATS else _read_binary(text, format, instance)
    # Formats without a mark are each strict enough to tell whether a file is theirs.
    named, possible = constrained.likely_formats(text)
    readers: list[Callable[[], Problem]] = [
        lambda: _read_binary(copy.copy(text), None, instance),
        lambda: read_as(named or possible),
    ]
    errors = []
    for reader in readers[:: -1 if named else 1]:
        try:
            return reader()
        except ValueError as error:
            errors.append(error)
    raise errors[0]


def _read_binary(text: Text, format: str | None, instance: int | None) -> BinaryProblem:
    if format is None:
        format = declared_format(text)
    elif format in MEANINGS:
        format = f"{layout_of(text)}-{format}"
    if format == "orlib":
        return benchmarks.read_orlib(text, instance)
    _refuse_instance(text.name, instance)
    return read_unnamed(text) if format is None else _READERS[format](text)


def _refuse_instance(name: str, instance: int | None) -> None:
    if instance not in (None, 1):
        raise FormatError(f"{name}: it holds one problem, so there is no instance {instance}")
