"""A square matrix as spreadsheets save it: with or without titles, a size, column names and row names."""

import itertools

import numpy as np

from hwanneal.optimize.terms import Terms, terms_of
from hwanneal.support.text import Numbers, Row, Text, as_number


def read_grid(text: Text) -> Terms:
    """An empty cell is zero."""
    heading: Row | None = None
    for first in text.rows():
        if _is_mostly_numbers(first) and not _is_title(text, first):
            break
        heading = first
        text.skip(first)
    else:
        raise text.error("it holds no rows of numbers")
    start = text.position
    values = text.clean_table(len(first.cells))
    if values is not None and len(values) == len(first.cells) and not _has_corner(heading):
        return _labelled(text, values, heading.fields if heading else [], heading)
    text.position = start
    leading = [row.fields[0] for row in text.rows()]
    if _is_numbered_heading(first, leading[1:]):
        heading, leading = first, leading[1:]
        text.skip(first)
    return _read_irregular(text, heading, leading)


def _is_mostly_numbers(row: Row) -> bool:
    """Apart from a first field, which may be a name. One damaged number does not make a row a title."""
    filled = [field for field in row.fields[1:] if field] or row.fields
    return 2 * sum(as_number(field) is not None for field in filled) >= len(filled)


def _is_title(text: Text, row: Row) -> bool:
    """A line such as "Instance 12", or the matrix's size alone, above wider rows."""
    below = next(itertools.islice(text.rows(row.position), 1, None), None)
    return below is not None and len(row.cells) < min(len(below.cells) - 1, 3) + (len(row.cells) == 1)


def _has_corner(heading: Row | None) -> bool:
    return heading is not None and not heading.fields[0]


def _is_numbered_heading(row: Row, names_below: list[str]) -> bool:
    """Columns named 0, 1, 2 or 1, 2, 3; or named as the rows are, after a corner."""
    numbers, size = [as_number(field) for field in row.fields], len(names_below)
    counts = any(numbers == list(range(first, first + size)) for first in (0, 1))
    return size > 0 and (counts or (numbers[0] is None and sorted(row.fields[1:]) == sorted(names_below)))


def _read_irregular(text: Text, heading: Row | None, leading: list[str]) -> Terms:
    size, numbers = len(leading), Numbers(text)
    has_corner = _has_corner(heading) or (heading is not None and sorted(heading.fields[1:]) == sorted(leading))
    has_names = has_corner or all(name and as_number(name) is None for name in leading)
    for row in text.rows():
        if len(row.fields) > size + has_names or len(row.cells) < size + has_names:
            found = len(row.fields) - has_names
            raise text.error(f"a matrix of {size} rows needs {size} columns, found {found}; is it truncated?", row)
        numbers.extend(row, [cell or "0" for cell in row.cells[has_names : size + has_names]])
    values, columns = numbers.finish().reshape(size, size), heading.fields[has_corner:] if heading else []
    if has_names and sorted(columns) == sorted(leading):
        place = {name: column for column, name in enumerate(columns)}
        values = values[:, [place[name] for name in leading]]  # columns follow their names
    elif has_corner and (len(columns) != size or set(columns) & set(leading)):
        raise text.error("the columns' names do not match the rows' names", heading)
    return _labelled(text, values, leading if has_names else columns, heading)


def _labelled(text: Text, values: np.ndarray, names: list[str], heading: Row | None) -> Terms:
    terms = terms_of("the matrix", values)
    if len(names) != len(values):
        return terms
    if len(set(names)) < len(names):
        raise text.error("the names of a matrix's rows and columns must differ from one another", heading)
    return terms._replace(labels=names)
