"""`hw.read`: problems from files."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hwanneal.optimize.formats import benchmarks, dimod_files, edges, matrices
from hwanneal.optimize.formats.detection import declared_format, layout_of, read_unnamed
from hwanneal.optimize.formats.meanings import MEANINGS
from hwanneal.optimize.formats.qplib import read_qplib
from hwanneal.optimize.problems import Problem
from hwanneal.support.checks import one_of, whole_number
from hwanneal.support.text import FormatError, Text, read_bytes

_LAYOUTS = {"edges": edges.read_edges, "matrix": matrices.read_matrix}
_READERS: dict[str, Callable[[Text], Problem]] = {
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
FORMATS = (*MEANINGS, "bqm", *_READERS)


def read(
    path: str | os.PathLike[str], format: str | None = None, *, sense: str | None = None, instance: int | None = None
) -> Problem:
    """Read a problem from a file, plain or gzipped. The problem's `origin` says how it was read.

    Args:
        format: needed only where the content allows two readings; the error then names them.
        sense: "min" or "max", in place of the format's own.
        instance: which problem of an OR-Library file, counting from 1.

    Raises:
        FormatError: the file is damaged or ambiguous.
    """
    if format is not None:
        format = one_of("format", format.lower() if isinstance(format, str) else format, FORMATS)
    if sense is not None:
        one_of("sense", sense, ("min", "max"))
    if instance is not None:
        whole_number("instance", instance, 1)
    problem = _parse(str(path), read_bytes(Path(path)), format, instance)
    problem.sense = sense or problem.sense
    return problem


def _parse(name: str, content: bytes, format: str | None, instance: int | None) -> Problem:
    if format == "bqm" or (format is None and content.startswith(dimod_files.BQM_MARK)):
        _refuse_instance(name, instance)
        return dimod_files.read_bqm(name, content)
    text = Text(name, content)
    if format is None:
        format = declared_format(text)
    elif format in MEANINGS:
        format = f"{layout_of(text)}-{format}"
    if format == "orlib":
        return benchmarks.read_orlib(text, instance)
    _refuse_instance(name, instance)
    return read_unnamed(text) if format is None else _READERS[format](text)


def _refuse_instance(name: str, instance: int | None) -> None:
    if instance not in (None, 1):
        raise FormatError(f"{name}: it holds one problem, so there is no instance {instance}")
