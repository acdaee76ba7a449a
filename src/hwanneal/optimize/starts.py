"""Starting states: from a caller's values, or from a solution file."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hwanneal.optimize.problems import Problem
from hwanneal.optimize.reports import SOLUTION_VERSION, cell_of, plain_label
from hwanneal.support.text import FormatError, Text, is_meant_as_number, read_bytes


def as_starts(problem: Problem, start: Any) -> np.ndarray:
    """Checked rows, from values by label, values in order, several rows of those, or a solution file."""
    if isinstance(start, str | os.PathLike):
        start = read_start(Path(start), problem)
    if isinstance(start, Mapping):
        if missing := [label for label in problem.labels if label not in start]:
            raise ValueError(f"start has no value for the variable {missing[0]!r}")
        start = [start[label] for label in problem.labels]
    rows = np.atleast_2d(problem.check_values("start", start))
    if not len(rows):
        raise ValueError("start must hold at least one row of values; got none")
    return rows


def read_start(path: Path, problem: Problem) -> list[Any]:
    """The values of a solution file of either kind, in the problem's order."""
    content = read_bytes(path)
    if content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        saved, names = _from_json(path, content), [json.dumps(plain_label(label)) for label in problem.labels]
    else:
        saved, names = _from_table(Text(str(path), content)), [cell_of(label) for label in problem.labels]
    if odd := saved.keys() ^ set(names):
        raise FormatError(
            f"{path}: it is not a solution of this problem; only one of the two has the variable {min(odd)}"
        )
    return [saved[name] for name in names]


def _from_json(path: Path, content: bytes) -> dict[str, Any]:
    try:
        record = json.loads(content)
        if record["version"] > SOLUTION_VERSION:
            raise ValueError(f"its version is {record['version']}, and this hwanneal reads up to {SOLUTION_VERSION}")
        return dict(zip(map(json.dumps, record["labels"]), record["values"], strict=True))
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise FormatError(f"{path}: it cannot be read as a solution file ({type(error).__name__}: {error})") from None


def _from_table(text: Text) -> dict[str, Any]:
    saved: dict[str, Any] = {}
    name, value, width = 0, 1, 2
    for row in text.rows():
        words = [field.lower() for field in row.fields]
        if not saved and {"variable", "value"} <= set(words):
            name, value, width = words.index("variable"), words.index("value"), len(words)
            continue
        is_whole = max(name, value) < len(words) <= width
        if not saved and not (is_whole and is_meant_as_number(words[value])):
            continue  # a title
        if not is_whole or row.fields[name] in saved:
            raise text.error("expected a variable that is not listed above, and its value", row)
        saved[row.fields[name]] = text.number(row, row.fields[value])
    return saved
