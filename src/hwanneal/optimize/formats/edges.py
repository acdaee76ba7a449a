"""Edge lists: rows of two nodes and an optional weight, with numbers or names for nodes."""

import itertools
import re
from typing import NamedTuple

import numpy as np

from hwanneal.optimize.formats.benchmarks import numbered_entries, take_only_counted
from hwanneal.optimize.formats.meanings import interpret
from hwanneal.optimize.problems import BinaryProblem
from hwanneal.optimize.terms import Terms, labelled_terms
from hwanneal.support.text import Numbers, Row, Text, all_numbers, as_number

_HEADINGS = (
    r"source|src|from|u|i|row|head|start|origin|first|node|region|country|(node|vertex|var|variable|v|id|n)[1a]|(source|from)(node|id)",
    r"target|dst|dest|to|v|j|col|column|tail|end|destination|second|neighbou?r|(node|vertex|var|variable|v|id|n)[2b]|(target|to)(node|id)",
    r"weights?|w|value|val|cost|bias|coupling|coefficient|coeff?|strength|capacity|distance|q|j|[wqj]ij",
)


class Columns(NamedTuple):
    first: int = 0
    second: int = 1
    weight: int | None = 2
    width: int = 3


def named_columns(row: Row) -> Columns | None:
    """The columns, if the row is a header with usual names for the two nodes."""
    names = [re.sub(r"[\W_]", "", field.lower()) for field in row.fields]
    found: list[int | None] = []
    for pattern in _HEADINGS:
        free = (column for column, name in enumerate(names) if column not in found and re.fullmatch(pattern, name))
        found.append(next(free, None))
    first, second, weight = found
    if first is None or second is None or any(as_number(field) is not None for field in row.fields):
        return None
    if weight is None and (first, second, len(names)) == (0, 1, 3):
        weight = 2
    return Columns(first, second, weight, len(names))


def has_header(text: Text) -> bool:
    """Whether a row above the numbers names the columns."""
    return any(map(named_columns, _top_rows(text)))


def _top_rows(text: Text) -> list[Row]:
    return list(itertools.takewhile(lambda row: not all_numbers(row.fields), text.peek(10)))


def numeric_rows(text: Text, count: int) -> list[Row]:
    """The first rows below any titles, in a file of numbers."""
    rows = itertools.dropwhile(lambda row: not all_numbers(row.fields[:2]), text.peek(100))
    return list(itertools.islice(rows, count))


def is_counted(text: Text) -> bool:
    """Whether the first numbers are a header `n m`: above rows of three, or above nothing."""
    rows = numeric_rows(text, 4)
    has_gaps = any("" in row.fields for row in rows)  # as a matrix may
    if not rows or len(rows[0].fields) != 2 or has_gaps or has_header(text):
        return False
    return len(rows) == 1 or any(len(row.fields) == 3 for row in rows[1:])


def read_edges(text: Text, meaning: str, twice: bool = False) -> BinaryProblem:
    """With `twice`, every edge is listed in both directions and counts once."""
    entries = take_only_counted(text)[0] if is_counted(text) else take_edges(text)
    if twice:
        if not entries.is_symmetric():
            raise text.error("not every edge is listed in both directions with one weight; use --format maxcut")
        entries = entries.where(entries.first < entries.second)
    return interpret(entries, meaning, "edge list")


def take_edges(text: Text) -> Terms:
    columns, passed = _take_heading(text)
    start = text.position
    values = text.clean_table(columns.width)
    if values is not None and len(values) and _are_whole(values[:, [columns.first, columns.second]]):
        weights = np.ones(len(values)) if columns.weight is None else values[:, columns.weight]
        first, second = (values[:, column].astype(np.int64) for column in (columns.first, columns.second))
        return numbered_entries(first, second, weights)
    text.position = start
    entries = _take_named(text, columns)
    if not len(entries.weights):
        raise text.error("it holds no edges")
    is_named = isinstance(entries.labels[0], str)
    if passed is not None and columns.width == 2 and is_named and _begins_apart(entries):
        raise text.error("is this a header or an edge? Begin the file with the header source,target", text.peek(1)[0])
    for row in passed or ():
        if len(row.fields) == columns.width and row.fields[0] in entries.labels and row.fields[1] in entries.labels:
            text.number(row, row.fields[-1])  # not a title after all, but an edge with a bad weight
    return entries


def _begins_apart(entries: Terms) -> bool:
    """Whether the first row's two names occur nowhere else, as a header's would not."""
    return len(entries.weights) > 2 and min(entries.first[1:].min(), entries.second[1:].min()) > 1


def _are_whole(numbers: np.ndarray) -> bool:
    return bool((np.abs(numbers) < 2**53).all() and (numbers == np.rint(numbers)).all())


def _take_heading(text: Text) -> tuple[Columns, list[Row] | None]:
    """Move past titles and the header, and return the columns; with no header, also the rows taken for titles."""
    rows = text.peek(50)
    for row in _top_rows(text):
        if (columns := named_columns(row)) is not None:
            text.skip(row)
            if columns.weight is None and columns.width > 2:
                _refuse_unnamed_weight(text, row, columns)
            return columns, None
    widths = [len(row.fields) for row in rows] or [3]
    width = max(reversed(widths), key=widths.count)
    if width not in (2, 3):
        raise text.error(
            f"an edge list has two nodes and a weight, or a header that names them; found {width} fields",
            rows[widths.index(width)],
        )
    numbered = all(all_numbers(row.fields[:2]) for row in rows[len(rows) // 2 :]) and len(rows) > 1
    passed = []
    for row in rows:
        is_edge = len(row.fields) == width and all_numbers(row.fields[2:]) and not numbered
        if (
            is_edge
            or as_number(row.fields[0]) is not None
            or (len(row.fields) == width and as_number(row.fields[1]) is not None)
        ):
            break
        passed.append(row)
        text.skip(row)
    return Columns(weight=2 if width == 3 else None, width=width), passed


def _refuse_unnamed_weight(text: Text, header: Row, columns: Columns) -> None:
    for row in text.peek(1):
        for name, field in list(zip(header.fields, row.fields, strict=False))[max(columns.first, columns.second) + 1 :]:
            if as_number(field) is not None and name.lower() != "id":
                raise text.error(
                    f"is the column {name!r} the weight? Name the weight's column `weight`, or remove it", header
                )


def _take_named(text: Text, columns: Columns) -> Terms:
    if text.separator and (
        tag := re.search(rb"^[#%]\w+" + re.escape(text.separator.encode()), text.content[text.position :], re.MULTILINE)
    ):
        row = Row(text.position + tag.start(), [], [])
        raise text.error(
            "is this a comment or an edge? Put a space after a comment's mark, or quotes around the name", row
        )
    numbers, first, second, names = Numbers(text), [], [], dict[str, str]()
    needed = [column for column in columns[:3] if column is not None]
    for row in text.rows():
        if not max(needed) < len(row.fields) <= columns.width or not all(row.fields[column] for column in needed):
            raise text.error(f"expected {columns.width} fields, found {sum(map(bool, row.fields))}", row)
        first.append(names.setdefault(row.fields[columns.first], row.fields[columns.first]))
        second.append(names.setdefault(row.fields[columns.second], row.fields[columns.second]))
        numbers.extend(row, ["1" if columns.weight is None else row.fields[columns.weight]])
    as_numbers = {name: as_number(name) for name in names}
    if names and None not in as_numbers.values() and _are_whole(np.array(list(as_numbers.values()))):
        ends = (np.array([as_numbers[name] for name in column]).astype(np.int64) for column in (first, second))
        return numbered_entries(next(ends), next(ends), numbers.finish())
    if None not in as_numbers.values():
        for name in (name for name, number in as_numbers.items() if not float(number or 0).is_integer()):
            row = next(row for row in text.rows() if name in row.fields)
            raise text.error(f"a node must be a whole number or a name, found {name}", row)
    return labelled_terms("weights", (), zip(first, second, numbers.finish().tolist(), strict=True))
