"""Telling the formats of constrained problems apart, and reading a graph file as one of its meanings."""

import copy
import re
from collections.abc import Callable
from typing import Any

from hwanneal.optimize.formats.detection import suffix_of
from hwanneal.optimize.formats.edges import numeric_rows
from hwanneal.optimize.problems import BinaryProblem, Problem
from hwanneal.support.text import FormatError, Text, as_number

GRAPH_MEANINGS = ("coloring", "independent-set", "partition")
FORMATS = ("lp", "tsplib", "qaplib", "assignment", "dimacs", "metis", *GRAPH_MEANINGS)
_MARKS = {
    "tsplib": rb"(?im)^\W*(node_coord_section|edge_weight_section|edge_weight_type)\b",
    "dimacs": rb"(?im)^\W*p[\s,;|\"]+(edges?|col)[\s,;|\"]+\d",
    "lp": rb"(?ims)^\s*(minimi[sz]e|maximi[sz]e|min|max)\b.*"
    # The second way is for an objective that fills all that is searched.
    rb"(^\s*(subject\s+to|such\s+that|s\.t\.|st|bounds|binary|binaries|generals?)\s*:?\s*$"
    rb"|(\s[-+] [\d.]* ?[a-z_][^\s,]*){3})",
}
_SUFFIXES = {
    ".lp": "lp",
    ".tsp": "tsplib",
    ".atsp": "tsplib",
    ".col": "dimacs",
    ".qap": "qaplib",
    ".graph": "metis",
    ".metis": "metis",
}


def marked_format(text: Text) -> str | None:
    """One that the content itself shows."""
    return next((format for format, mark in _MARKS.items() if re.search(mark, text.content[:65536])), None)


def likely_formats(text: Text) -> tuple[str | None, str]:
    """The one that a file's name suggests, and the one without a mark that it might have."""
    head = numeric_rows(text, 1)
    has_size = bool(head) and len(head[0].fields) == 1 and (as_number(head[0].fields[0]) or 0) > 1
    named = _SUFFIXES.get(suffix_of(text), "qaplib" if has_size and suffix_of(text) == ".dat" else None)
    return named, "qaplib" if has_size else "metis"


def read_constrained(
    text: Text, format: str, options: dict[str, Any], read_graph: Callable[[Text], BinaryProblem]
) -> Problem:
    if format == "lp":
        from hwanneal.optimize.formats.lp import read_lp

        return read_lp(text)
    if format == "tsplib":
        from hwanneal.optimize.formats.tsplib import read_tsplib

        return read_tsplib(text)
    if format in ("qaplib", "assignment"):
        from hwanneal.optimize.formats.qaplib import read_assignment, read_qaplib

        return read_qaplib(text) if format == "qaplib" else read_assignment(text)
    return _graph_problem(text, format, options, read_graph)


def _graph_problem(
    text: Text, format: str, options: dict[str, Any], read_graph: Callable[[Text], BinaryProblem]
) -> Problem:
    from hwanneal.optimize.constrained.coloring import Coloring
    from hwanneal.optimize.constrained.independent_set import IndependentSet
    from hwanneal.optimize.constrained.partition import Partition
    from hwanneal.optimize.formats.graphs import GraphFile, read_dimacs, read_metis

    if format == "dimacs" or (format != "metis" and marked_format(text) == "dimacs"):
        graph = read_dimacs(text)
    else:
        try:
            graph = read_metis(copy.copy(text))
        except FormatError:
            if format == "metis" or likely_formats(text)[0] == "metis":
                raise
            listed = read_graph(text)
            graph = GraphFile(listed.terms, None, str(listed.origin))
    asked = "coloring" if "colors" in options else "partition" if options else None
    meaning = format if format in GRAPH_MEANINGS else asked or ("coloring" if format == "dimacs" else "partition")
    problem: Problem
    if meaning == "coloring":
        problem = Coloring(graph.edges, options.pop("colors", None))
    elif meaning == "partition":
        own = {name: options.pop(name) for name in ("parts", "imbalance") if name in options}
        problem = Partition(graph.edges, weights=graph.weights, **own)
    else:
        problem = IndependentSet(graph.edges, graph.weights)
    problem.origin = graph.origin
    return problem
