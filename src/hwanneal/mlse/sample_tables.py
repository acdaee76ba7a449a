"""Samples in a text table: one column, real or complex; I and Q; or any columns, under a header that names those."""

import re
from pathlib import Path

import numpy as np

from hwanneal.support.text import Numbers, Row, Text, as_number, is_meant_as_number, read_bytes

_COLUMNS = {"real": ("i", "re", "real", "inphase"), "imaginary": ("q", "im", "imag", "imaginary", "quadrature")}
_SPACED_PART = re.compile(rb" ([-+]) (?=[\d.,eE+-]+[ijIJ])")  # as in `1 - 2i`
_SINGLES = ("sample", "samples", "value", "values", "tap", "taps", "symbol", "symbols", "received")


def as_complex(field: str) -> complex | None:
    """A number, or one such as `1+2j`, `(1+2j)` or `1,5 - 2i`. To an accountant `(1.5)` is negative, so it is none."""
    plain = field.replace(" ", "").replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if not re.search(r"[\d.][ijIJ]\)?$", plain):
        return as_number(field)
    try:
        return complex(re.sub(r"[iI](?=\)?$)", "j", plain))
    except ValueError:
        return None


def read_sample_table(path: Path) -> np.ndarray:
    text = Text(str(path), _SPACED_PART.sub(rb"\1", read_bytes(path)))
    header, head = _take_heading(text), text.peek(2)
    width = len(head[0].fields) if head else 1
    if width > 2 and len(head) == 1 and header is None:  # all in one row
        values = np.array([_complex(text, head[0], field) for field in head[0].fields])
        return values if values.imag.any() else values.real
    if header is not None and _pair_in(header) and head and len(header.fields) <= len(head[0].cells):
        width = len(header.fields)
    columns, table = _columns(text, header, width), text.clean_table(width)
    table = _table(text, columns, width) if table is None else table[:, columns]
    is_counted = header is None and len(table) > 3 and (np.diff(table[:, 0]) == 1).all()
    values = table[:, -1] if len(columns) == 1 or is_counted else table[:, 0] + 1j * table[:, 1]
    return values if values.imag.any() else values.real


def _take_heading(text: Text) -> Row | None:
    """Move past titles and headers, and give the header. A row with a damaged sample is neither."""
    passed: list[Row] = []
    for row in text.rows():
        numeric = [as_complex(field) is not None or is_meant_as_number(field) for field in row.fields if field]
        if all(numeric) or (any(numeric) and text.separator is not None and _has_numbers_below(text)):
            break
        passed.append(row)
        text.skip(row)
    return next((row for row in passed if _pair_in(row)), passed[-1] if passed else None)


def _has_numbers_below(text: Text) -> bool:
    return any(as_complex(field) is not None for field in text.peek(2)[-1].fields)


def _names_in(header: Row) -> list[str]:
    return [re.sub(r"\(.*\)|[^a-z]", "", name.lower()) for name in header.fields]


def _pair_in(header: Row) -> list[int]:
    pair = [[place for place, name in enumerate(_names_in(header)) if name in words] for words in _COLUMNS.values()]
    return [places[-1] for places in pair] if all(pair) else []


def _columns(text: Text, header: Row | None, width: int) -> list[int]:
    names = _names_in(header) if header and len(header.fields) == width else []
    if header and names and (pair := _pair_in(header)):
        return pair
    single = [place for place, name in enumerate(names) if name in _SINGLES]
    is_indexed = width == 2 and names and names[0] in ("", "n", "k", "t", "index", "time", "sample")
    if width == 1 or (is_indexed and as_complex(text.peek(1)[0].fields[1]) is not None):
        return [width - 1]
    if single:
        return single[-1:]
    if width == 2:
        return [0, 1]
    raise text.error(f"it has {width} columns; name the samples' `I` and `Q` in a header, or keep only those")


def _complex(text: Text, row: Row, field: str) -> complex:
    value = as_complex(field)
    if value is None or not np.isfinite(value):
        raise text.error(f"expected a finite number, found {field[:40]!r}", row)
    return value


def _table(text: Text, columns: list[int], width: int) -> np.ndarray:
    numbers, imaginary = Numbers(text), []
    for row in text.rows():
        if not len(row.fields) <= width <= len(row.cells):
            raise text.error(
                f"expected {width} fields, as in the first row, found {len(row.fields)}; is it truncated?", row
            )
        for field in (row.cells[column] for column in columns):
            value = 0j if as_number(field) is not None else _complex(text, row, field)
            numbers.extend(row, [field if as_number(field) is not None else f"{value.real:.17e}"])
            imaginary.append(value.imag)
    return (numbers.finish() + 1j * np.array(imaginary)).reshape(-1, len(columns))
