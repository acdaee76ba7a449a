"""Writing files whole or not at all."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO


def check_writable(path: Path) -> None:
    """Refuse now what `write_whole` would refuse only after the work is done."""
    if path.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    folder = path.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(path if path.exists() else folder, os.W_OK):
        raise ValueError(f"cannot write {path}: permission denied")


def check_distinct(*paths: Path | None) -> None:
    places = [path.resolve() for path in paths if path is not None]
    if len(set(places)) < len(places):
        raise ValueError("the input and each output must be different files")


@contextlib.contextmanager
def writing_whole(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    draft = path.with_name(f".hwanneal-{secrets.token_hex(6)}.part")
    try:
        with draft.open("wb") as file:
            yield file
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with writing_whole(path) as file:
        file.write(content)


def write_table(path: Path, rows: Iterable[Iterable[object]], as_json: str) -> None:
    """The JSON if the name ends in `.json`, and otherwise the rows as CSV. They must hold no text of a user's."""
    text = as_json if path.suffix.lower() == ".json" else "\n".join(",".join(map(str, row)) for row in rows)
    write_whole(path, (text + "\n").encode())
