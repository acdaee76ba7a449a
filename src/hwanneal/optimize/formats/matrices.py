"""Square matrices: Matrix Market files, and grids as spreadsheets save them."""

import re

import numpy as np

from hwanneal.optimize.formats.benchmarks import entries_of
from hwanneal.optimize.formats.grids import read_grid
from hwanneal.optimize.formats.meanings import interpret
from hwanneal.optimize.problems import BinaryProblem
from hwanneal.optimize.terms import MOST_TERMS, MOST_VARIABLES, Terms, edges_of_matrix, pair_terms
from hwanneal.support.text import Text


def market_banner(text: Text) -> list[str] | None:
    found = re.search(rb"^\W*%MatrixMarket(.*)", text.content[:65536], re.IGNORECASE | re.MULTILINE)
    return None if found is None else re.findall(r"[\w-]+", found[1].decode(errors="replace").lower())


def read_matrix(text: Text, meaning: str) -> BinaryProblem:
    banner = market_banner(text)
    entries = read_grid(text) if banner is None else _read_market(text, banner)
    if meaning == "maxcut":
        try:
            entries = edges_of_matrix(entries)
        except ValueError as error:
            raise text.error(str(error)) from None
    return interpret(entries, meaning, "matrix" if banner is None else "Matrix Market file")


# SciPy's reader takes "1,5" for 1 and has no limit on sizes, so the rows go through the common table reader.
def _read_market(text: Text, banner: list[str]) -> Terms:
    _, storage, field, symmetry = [*banner, "", "", "", ""][:4]
    if (
        storage not in ("coordinate", "array")
        or field not in ("real", "double", "integer", "pattern")
        or symmetry not in ("general", "symmetric")
    ):
        raise text.error(f"a Matrix Market matrix must be real, and general or symmetric; found {' '.join(banner)!r}")
    text.skip_titles()
    header = text.take("the matrix's size")
    if len(header.fields) != (3 if storage == "coordinate" else 2):
        raise text.error(f"expected the size of a {storage} matrix, found {len(header.fields)} fields", header)
    size, columns = (text.count(header, number, "the matrix's size", MOST_VARIABLES) for number in header.fields[:2])
    if size != columns:
        raise text.error(f"the matrix must be square, but it is {size} by {columns}", header)
    if storage == "coordinate":
        count = text.count(header, header.fields[2], "the number of entries", MOST_TERMS)
        table = text.table("i j" if field == "pattern" else "i j value", count)
        entries = entries_of(table, size)
        entries = entries._replace(weights=np.ones(count)) if field == "pattern" else entries
        if symmetry == "symmetric" and (mirrored := entries.first_mirrored()) is not None:
            raise table.error(
                "a symmetric matrix lists one triangle, but this entry's mirror image is listed too", mirrored
            )
    else:
        values = text.table("value", size * size if symmetry == "general" else size * (size + 1) // 2).values[:, 0]
        second, first = np.divmod(np.arange(size * size), size) if symmetry == "general" else np.triu_indices(size)
        entries = pair_terms(range(1, size + 1), first, second, values)
    text.expect_end("the entries that its header announces")
    entries = entries.where(entries.weights != 0)
    if symmetry == "general":
        return entries
    twins = entries.off_diagonal()
    return pair_terms(
        entries.labels,
        np.concatenate([entries.first, twins.second]),
        np.concatenate([entries.second, twins.first]),
        np.concatenate([entries.weights, twins.weights]),
    )
