"""Our own human-written files: TOML with a version, in any letter case."""

import contextlib
import difflib
import json
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from hwanneal.support.checks import whole_number
from hwanneal.support.text import FormatError, read_bytes


@contextlib.contextmanager
def document_at(path: Path, version: int, keys: Collection[str]) -> Iterator[dict[str, Any]]:
    """A file's top table. What goes wrong while it is open becomes a `FormatError` that names the file."""
    content = read_bytes(path)
    try:
        document = table_of(tomllib.loads(content.decode("utf-8-sig")), "the file", ("version", *keys))
        if "version" not in document:
            raise ValueError(f"the file needs the line `version = {version}` at its top")
        whole_number("version", document.pop("version"), 1, version)
        yield document
    except (ValueError, TypeError, RecursionError) as error:
        raise FormatError(f"{path}: {error}") from None


def table_of(table: Any, name: str, keys: Collection[str], texts: Collection[str] = ()) -> dict[str, Any]:
    """With keys and words in lower case; the values of `texts` stay as they are."""
    if not isinstance(table, dict):
        raise ValueError(f"{name} must be a table of keys")
    lowered = {
        key.lower(): value.lower() if isinstance(value, str) and key.lower() not in texts else value
        for key, value in table.items()
    }
    if len(lowered) < len(table):
        raise ValueError(f"{name} has a key twice, in different letter case")
    for key in sorted(lowered.keys() - set(keys)):
        nearest = difflib.get_close_matches(key, keys, 1)
        raise ValueError(
            f"{name} has no key {key!r}; "
            + (f"is it {nearest[0]!r}?" if nearest else f"its keys are {', '.join(keys)}")
        )
    return lowered


def as_toml(value: Any) -> str:
    """Text, a number or nested lists of numbers. The rows of a table go on lines of their own."""
    if isinstance(value, list) and value and isinstance(value[0], list):
        return "[\n" + "".join("    " + as_toml(row).replace("\n", "\n    ") + ",\n" for row in value) + "]"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
