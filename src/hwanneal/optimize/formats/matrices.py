"""Square matrices: Matrix Market files, and grids as spreadsheets save them."""

import itertools
import re
from collections.abc import Hashable, Sequence

import numpy as np

from hwanneal.optimize.formats.benchmarks import entries_of
from hwanneal.optimize.formats.meanings import interpret
from hwanneal.optimize.problems import Problem
from hwanneal.optimize.terms import MOST_TERMS, MOST_VARIABLES, Terms, edges_of_matrix, pair_terms, terms_of
from hwanneal.support.text import Numbers, Row, Text, all_numbers, as_number


def market_banner(text: Text) -> list[str] | None:
    found = re.search(rb"^\W*%MatrixMarket(.*)", text.content[:65536], re.IGNORECASE | re.MULTILINE)
    return None if found is None else re.findall(r"[\w-]+", found[1].decode(errors="replace").lower())


def read_matrix(text: Text, meaning: str) -> Problem:
    banner = market_banner(text)
    entries = _read_grid(text) if banner is None else _read_market(text, banner)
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


def _is_numeric(row: Row) -> bool:
    """Whether a row holds numbers and gaps only, after a first field that may be its name."""
    filled = [field for field in row.fields[1:] if field]
    return all_numbers(filled) and (bool(filled) or all_numbers(row.fields))


def _read_grid(text: Text) -> Terms:
    """Numbers in a square, with or without titles, a size, column names and row names. An empty cell is zero."""
    heading: Row | None = None
    for row in text.rows():
        if _is_numeric(row) and not _is_title(text, row):
            break
        heading = row
        text.skip(row)
    else:
        raise text.error("it holds no rows of numbers")
    start = text.position
    values = text.clean_table(len(row.cells))
    if values is not None and len(values) == len(row.cells):
        return _labelled(text, values, heading and heading.fields, heading)
    text.position = start
    count = sum(1 for _ in text.rows())
    if count > 1 and _is_numbered_heading(row, count - 1):
        heading, count = row, count - 1
        text.skip(row)
    return _read_irregular(text, heading, count)


def _is_title(text: Text, row: Row) -> bool:
    """A line such as "Instance 12", or the matrix's size alone, above wider rows."""
    below = next(itertools.islice(text.rows(row.position), 1, None), None)
    return below is not None and len(row.cells) < min(len(below.cells) - 1, 3) + (len(row.cells) == 1)


def _is_numbered_heading(row: Row, size: int) -> bool:
    """Columns named 0, 1, 2 or 1, 2, 3, or named by any numbers after a corner that is not one."""
    numbers = [as_number(field) for field in row.fields]
    counts = any(numbers == list(range(first, first + size)) for first in (0, 1))
    return counts or (len(numbers) == size + 1 and numbers[0] is None)


def _read_irregular(text: Text, heading: Row | None, size: int) -> Terms:
    numbers, names = Numbers(text), []
    first = text.peek(1)[0]
    has_corner = heading is not None and len(heading.fields) == size + 1
    has_names = has_corner or (bool(first.fields[0]) and as_number(first.fields[0]) is None)
    width = size + has_names
    for row in text.rows():
        if len(row.fields) > width or len(row.cells) < width:
            found = len(row.fields) - has_names
            raise text.error(
                f"a matrix of {size} rows needs {size} columns, found {found}; is it truncated, or a row empty?",
                row,
            )
        names.append(row.fields[0])
        numbers.extend(row, [cell or "0" for cell in row.cells[has_names:width]])
    columns = None if heading is None else heading.fields[has_corner:]
    values = numbers.finish().reshape(size, size)
    if has_names and columns is not None and len(columns) == size and sorted(columns) == sorted(names):
        place = {name: column for column, name in enumerate(columns)}
        values = values[:, [place[name] for name in names]]  # columns follow their names
    return _labelled(text, values, names if has_names else columns, heading)


def _labelled(text: Text, values: np.ndarray, names: list[str] | None, heading: Row | None) -> Terms:
    labels: Sequence[Hashable] = range(len(values))
    if names is not None and len(names) == len(values) and (text.separator or len(names) > 1):
        if len(set(names)) < len(names):
            raise text.error("the names of a matrix's rows and columns must differ from one another", heading)
        labels = names
    return terms_of("the matrix", values)._replace(labels=labels)
