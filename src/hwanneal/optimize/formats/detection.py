"""Telling a text file's format from its content, and asking where it allows two readings."""

import copy
import unicodedata
from pathlib import Path

from hwanneal.optimize.formats import edges
from hwanneal.optimize.formats.benchmarks import gset_problem, qbsolv_header, take_only_counted
from hwanneal.optimize.formats.dimod_files import coo_vartype
from hwanneal.optimize.formats.matrices import market_banner
from hwanneal.optimize.formats.meanings import interpret
from hwanneal.optimize.formats.qplib import qplib_header
from hwanneal.optimize.problems import BinaryProblem
from hwanneal.support.text import Text, all_numbers, as_number

_ASK_MEANING = "say what it means with --format maxcut, --format qubo or --format ising"
_GRAPH_SUFFIXES = (".csv", ".tsv", ".edges", ".edgelist", ".el")


def read_unnamed(text: Text) -> BinaryProblem:
    """A file that names no format: a graph, unless something in it suggests a matrix."""
    if layout_of(text) == "matrix":
        raise text.error(f"a matrix does not say what problem it states; {_ASK_MEANING}")
    if edges.is_counted(text):
        entries, table = take_only_counted(text)
        if (loops := entries.first == entries.second).any():
            message = "a diagonal entry: use --format gset for a graph with loops, or --format biqmac for a QUBO"
            raise table.error(message, int(loops.argmax()))
        return gset_problem(entries)
    head, has_header = edges.numeric_rows(text, 1), edges.has_header(text)
    is_edge_list = has_header or text.separator or suffix_of(text) in _GRAPH_SUFFIXES
    if not (is_edge_list or head):
        raise text.error("its format is none that is known; see --help for the formats")
    entries = edges.take_edges(text)
    if (
        not has_header
        and head
        and len(head[0].fields) == 2
        and as_number(head[0].fields[1]) == len(entries.weights) - 1
    ):
        raise text.error(
            "the first row may be a header `n m` or an edge; use --format gset or --format maxcut", head[0]
        )
    if not is_edge_list:
        raise text.error(f"its rows have no header, so they may be a graph or a model's terms; {_ASK_MEANING}")
    if (entries.first == entries.second).any():
        raise text.error(f"a row joins a node to itself, so these may be a model's terms; {_ASK_MEANING}")
    if len(entries.weights) and entries.is_symmetric():
        raise text.error(
            "every edge is listed in both directions; "
            "use --format edges-twice to count it once, or --format maxcut to add the two"
        )
    spellings: dict[str, str] = {}
    for name in entries.labels:
        if isinstance(name, str) and (other := spellings.setdefault(_folded(name), name)) != name:
            raise text.error(f"are {other!r} and {name!r} one node? Spell them alike, or use --format maxcut for two")
    return interpret(entries, "maxcut", "edge list")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def suffix_of(text: Text) -> str:
    return Path(text.name.lower().removesuffix(".gz")).suffix


def declared_format(text: Text) -> str | None:
    """The format of a file that names it, by a header or by its suffix."""
    if market_banner(text) is not None:
        return None
    if coo_vartype(text) is not None:
        return "coo"
    for format, marks, header_of in (("qbsolv", ("c", "C"), qbsolv_header), ("qplib", ("!",), qplib_header)):
        trial = copy.copy(text)
        trial.ignore_lines(*marks)
        if header_of(trial) is not None:
            return format
    if [len(row.fields) for row in edges.numeric_rows(text, 3)] == [1, 2, 3]:
        return "orlib"
    return {".sparse": "biqmac", ".qplib": "qplib"}.get(suffix_of(text))


def layout_of(text: Text) -> str:
    """Either "matrix" or "edges"."""
    if market_banner(text) is not None:
        return "matrix"
    rows = text.peek(12)
    if not rows:
        raise text.error("it holds no data")
    if edges.has_header(text):
        return "edges"
    # Titles and a size may stand above the data, and the last row may be cut short.
    widths = sorted(len(row.fields) for row in rows if as_number(row.fields[-1]) is not None)
    widths = widths or [2]
    if edges.is_counted(text):
        return "edges"
    if widths[len(widths) // 2] not in (2, 3) or any(not row.fields[0] for row in rows):
        return "matrix"
    numeric = [row for row in rows if all_numbers(row.fields)]
    if numeric and all(len(row.fields) == len(numeric) for row in numeric):
        raise text.error(
            f"its {len(numeric)} rows may be edges or a matrix; use --format edges-maxcut or matrix-maxcut, "
            "or the same with qubo or ising"
        )
    return "edges"
