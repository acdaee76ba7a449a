"""QPLIB files with binary variables and no constraints."""

import itertools
import re

import numpy as np

from hwanneal.optimize.formats.benchmarks import entries_of
from hwanneal.optimize.problems import BinaryProblem, Qubo
from hwanneal.optimize.terms import MOST_TERMS, MOST_VARIABLES
from hwanneal.support.text import Row, Text


def qplib_header(text: Text) -> tuple[Row, Row] | None:
    """The rows of the three-letter type and of the sense."""
    rows = text.peek(20)
    for kind, sense in itertools.pairwise(rows):
        if re.fullmatch("[LDCQ][CBMIG][NBLDCQ]", kind.fields[0].upper()) and re.match(
            "(min|max)imi[sz]e$", sense.fields[0].lower()
        ):
            return kind, sense
    return None


def read_qplib(text: Text) -> BinaryProblem:
    text.ignore_lines("!")
    header = qplib_header(text)
    if header is None:
        raise text.error("expected a QPLIB header: a name, a type such as QBN, and minimize or maximize")
    objective, variables, constraints = list(header[0].fields[0].upper())
    if variables != "B" or constraints not in "NB":
        raise text.error(
            f"type {header[0].fields[0]} has constraints, or variables that are not binary; QBN and QBB can be solved",
            header[0],
        )
    text.skip(header[1])

    def number(what: str) -> float:
        row = text.take(what)
        return text.number(row, row.fields[0])

    def count(what: str, most: int) -> int:
        row = text.take(what)
        return text.count(row, row.fields[0], what, most)

    size = count("the number of variables", MOST_VARIABLES)
    pairs = 0 if objective == "L" else count("the number of quadratic terms", MOST_TERMS)
    entries = entries_of(text.table("i j weight", pairs), size)
    linear = np.full(size, number("the default linear coefficient"))
    listed = text.table("i weight", count("the number of linear coefficients", size))
    linear[listed.indices(0, 1, size)] = listed.values[:, 1]
    terms = entries._replace(linear=linear, weights=entries.weights / 2, offset=number("the objective's constant"))
    text.take("the value for infinity")  # so a cut through the constant cannot pass
    return Qubo.from_terms(
        terms.fold_diagonal(), header[1].fields[0][:3].lower(), "QPLIB file, quadratic entries halved"
    )
