"""Reading rows of numbers and names from text, as people and spreadsheets save it."""

import array
import csv
import gzip
import io
import itertools
import re
import unicodedata
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hwanneal.support.checks import LARGEST_MAGNITUDE, first_unusable

LARGEST_FILE = 2 * 2**30  # bytes, after unpacking

_TRAILING_COMMENT = re.compile(r"\s#(\s.*)?$")
_SPACED_NUMBERS = re.compile(r"[-+\d.eE]+(,[\deE+-]+)?( +[-+\d.eE]+(,[\deE+-]+)?)+")
_COMMA_NUMBER = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_CELL_ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)")
_SPOILED = re.compile(rf"(?i)|n/?a|null|none|{_CELL_ERROR.pattern}|[^\w]*\d[\d.,]*(e[-+]?\d+)?[^\w]*")


class FormatError(ValueError):
    """A file cannot be read, or can be read in more than one way."""


class Row(NamedTuple):
    """One line's fields. `cells` keeps the empty ones at its end, and `position` is its offset in the file."""

    position: int
    fields: list[str]
    cells: list[str]


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    with path.open("rb") as file:
        source = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        content = io.BytesIO()
        try:
            while chunk := source.read(2**20):
                content.write(chunk)
                if content.tell() > LARGEST_FILE:
                    raise FormatError(f"{path}: it holds more than {LARGEST_FILE / 2**30:g} GiB, which is the limit")
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise FormatError(f"{path}: the gzip data is truncated or damaged ({error})") from None
    return content.getvalue()


def as_number(field: str) -> float | None:
    """The value of a field, with a decimal point or comma; None if it is not a number."""
    if _COMMA_NUMBER.fullmatch(field):
        field = field.replace(",", ".")
    try:
        return None if "_" in field else float(field.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def all_numbers(fields: list[str]) -> bool:
    return all(as_number(field) is not None for field in fields)


def is_meant_as_number(field: str) -> bool:
    """A number, or what stands in for one: an empty cell, `n/a`, `#DIV/0!`, `(1.5)`. No title is made of those."""
    return as_number(field) is not None or bool(_SPOILED.fullmatch(field))


def _separator_of(line: str) -> str | None:
    line = re.sub(r'"[^"]*"', "0", line)
    for separator in ";\t|":
        if separator in line:
            return separator
    return "," if "," in line and not _SPACED_NUMBERS.fullmatch(line.strip()) else None


class Text:
    """A cursor over the rows of a file. Empty rows and comments are passed over, and errors carry the line."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.content = content.removeprefix(b"\xef\xbb\xbf")
        if b"\0" in self.content:
            raise self.error("it is not UTF-8 text; if it is UTF-16, a workbook or an archive, save it as plain text")
        if b"\r" in self.content:
            self.content = self.content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        self.position = 0
        self.comments: tuple[str, ...] = ()
        self.separator: str | None = None
        self.ignore_lines("#", "%")

    def ignore_lines(self, *marks: str) -> None:
        """Take lines that begin with one of these for comments too, and let the others vote on the separator."""
        self.comments += marks
        lines = [line for _, line in itertools.islice(self._lines(0), 100) if line.strip(" \t,;|")]
        votes = Counter(_separator_of(line) for line in lines if len(line.split(None, 1)) > 1 or _separator_of(line))
        self.separator = max(votes, key=lambda mark: (votes[mark], mark is not None), default=None)

    def error(self, message: str, row: Row | None = None) -> FormatError:
        line = "" if row is None else ", line " + str(self.content.count(b"\n", 0, row.position) + 1)
        return FormatError(f"{self.name}{line}: {message}")

    def _lines(self, position: int) -> Iterator[tuple[int, str]]:
        stream = io.BytesIO(self.content)
        stream.seek(position)
        for raw in stream:
            line = unicodedata.normalize("NFC", raw.decode(errors="backslashreplace"))
            if line.strip() and (not line.lstrip().startswith(self.comments) or _CELL_ERROR.match(line)):
                yield position, (_TRAILING_COMMENT.sub("", line) if "#" in line else line).rstrip("\n")
            position += len(raw)

    def rows(self, position: int | None = None) -> Iterator[Row]:
        """The rows from the cursor, or from `position`, on. The cursor does not move."""
        for start, line in self._lines(self.position if position is None else position):
            separated = self.separator is not None and self.separator in line
            if '"' in line:
                try:
                    cells = next(csv.reader([line], delimiter=self.separator or " ", skipinitialspace=True))
                except csv.Error as error:
                    raise self.error(str(error), Row(start, [], [])) from None
            else:
                cells = line.split(self.separator if separated else None)
            cells = [cell.strip() for cell in cells]
            if separated and any(" " in cell for cell in cells) and _SPACED_NUMBERS.fullmatch(" ".join(line.split())):
                cells = line.split() if self.separator == "\t" else cells  # tabs and spaces, mixed by hand
            fields = list(cells)
            while fields and not fields[-1]:
                fields.pop()
            if fields:
                yield Row(start, fields, cells)

    def peek(self, count: int) -> list[Row]:
        return list(itertools.islice(self.rows(), count))

    def skip(self, row: Row) -> None:
        """Move the cursor past a row."""
        self.position = self.content.find(b"\n", row.position) + 1 or len(self.content)

    def skip_titles(self) -> None:
        """Move the cursor to the first row that begins with numbers."""
        for row in self.rows():
            if all_numbers(row.fields[:2]):
                return
            self.skip(row)

    def take(self, what: str) -> Row:
        row = next(self.rows(), None)
        if row is None:
            raise self.error(f"the file ends before {what}; is it truncated?")
        self.skip(row)
        return row

    def number(self, row: Row, field: str) -> float:
        value = as_number(field)
        if value is None:
            raise self.error(f"expected a number, found {field[:40]!r}", row)
        if not abs(value) <= LARGEST_MAGNITUDE:
            raise self.error(
                f"numbers must be finite and at most {LARGEST_MAGNITUDE:g} in size, found {field[:40]}", row
            )
        return value

    def count(self, row: Row, field: str, what: str, most: int) -> int:
        value = self.number(row, field)
        if not (0 <= value <= most and value.is_integer()):
            raise self.error(f"{what} must be a whole number from 0 to {most:,}, found {field[:40]}", row)
        return int(value)

    def expect_end(self, after: str) -> None:
        for row in self.peek(1):
            raise self.error(f"the file goes on after {after}", row)

    def table(self, columns: str, count: int | None = None) -> "Table":
        """Take `count` rows of numbers, or all that are left. `columns` names them, such as "i j weight"."""
        start, width = self.position, len(columns.split())
        values = self.clean_table(width, count)
        if values is None:
            numbers = Numbers(self)
            for row in itertools.islice(self.rows(), count):
                if len(row.fields) != width:
                    raise self.error(f"expected {width} fields ({columns}), found {len(row.fields)}", row)
                numbers.extend(row, row.fields)
                self.skip(row)
            values = numbers.finish().reshape(-1, width)
        if count is not None and len(values) < count:
            raise self.error(f"the header announces {count:,} rows but {len(values):,} follow; is the file truncated?")
        return Table(self, start, values)

    def clean_table(self, width: int, count: int | None = None) -> np.ndarray | None:
        """Take a table at NumPy's speed, if it holds plain, usable numbers only."""
        if count is not None and count * width > len(self.content):
            count = None  # NumPy would set aside room for them all
        stream = io.BytesIO(self.content)
        stream.seek(self.position)
        try:
            with warnings.catch_warnings(action="ignore"):  # about empty rows
                values = np.loadtxt(stream, delimiter=self.separator, comments=None, max_rows=count, ndmin=2)
        except ValueError:
            return None
        if values.shape[1] != width or first_unusable(values) is not None:
            return None
        self.position = stream.tell()
        return values


class Numbers:
    """Collects a table's numbers, and refuses it where a comma or a point might group thousands."""

    def __init__(self, text: Text) -> None:
        self.text, self.values = text, array.array("d")
        self.doubtful: dict[str, tuple[Row, str]] = {}
        self.decimal_marks: set[str] = set()

    def extend(self, row: Row, fields: list[str]) -> None:
        for field in fields:
            self.values.append(self.text.number(row, field))
            if mark := "," if "," in field else "." if "." in field else "":
                if _GROUPED.fullmatch(field):
                    self.doubtful.setdefault(mark, (row, field))
                else:
                    self.decimal_marks.add(mark)

    def finish(self) -> np.ndarray:
        for mark, (row, field) in self.doubtful.items():
            if mark not in self.decimal_marks and (mark == "," or "," in self.decimal_marks):
                raise self.text.error(
                    f"{field} may be a decimal or a count of thousands; use points, and no grouping", row
                )
        return np.array(self.values)


class Table(NamedTuple):
    """Rows of numbers that remember where in the file they came from."""

    text: Text
    position: int
    values: np.ndarray

    def error(self, message: str, index: int) -> FormatError:
        return self.text.error(message, next(itertools.islice(self.text.rows(self.position), index, None)))

    def indices(self, column: int, least: int, most: int) -> np.ndarray:
        """A column of whole numbers from `least` to `most`, counted from zero."""
        numbers = self.values[:, column]
        wrong = (numbers < least) | (numbers > most) | (numbers != np.rint(numbers))
        if wrong.any():
            index = int(wrong.argmax())
            raise self.error(f"index {numbers[index]:.15g} is not a whole number from {least} to {most}", index)
        return (numbers - least).astype(np.int32)
