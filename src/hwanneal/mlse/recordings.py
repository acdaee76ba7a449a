"""Reading recorded samples: SigMF, raw files, NPY and CSV. Binary ones are read in pieces, never whole."""

import hashlib
import io
import json
import math
import os
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hwanneal.support.text import FormatError, Numbers, Row, Text, as_number, read_bytes

_DATATYPE = re.compile(r"([cr])(f32|f64|i32|i16|u32|u16|i8|u8)(_le|_be)?")
_RAW = {
    **dict.fromkeys((".cf32", ".fc32", ".cfile", ".c64", ".complex64", ".raw", ".iq", ".bin", ".dat", ""), "cf32_le"),
    **dict.fromkeys((".ci16", ".cs16", ".sc16"), "ci16_le"),
    **dict.fromkeys((".ci8", ".cs8"), "ci8"),
    ".cu8": "cu8",
    ".f32": "rf32_le",
}
_COLUMNS = {"real": ("i", "re", "real", "inphase"), "imaginary": ("q", "im", "imag", "imaginary", "quadrature")}
_SPACED_PART = re.compile(rb" ([-+]) (?=[\d.,eE+-]+[ijIJ])")  # as in `1 - 2i`
_SINGLES = ("sample", "samples", "value", "values", "tap", "taps", "symbol", "symbols", "received")


class Recording(NamedTuple):
    """`count` samples from byte `offset` of a file, each one or two numbers of a `kind`; or `values` that are read."""

    path: Path
    origin: str
    count: int  # type: ignore[assignment]
    kind: np.dtype
    parts: int = 1
    offset: int = 0
    values: np.ndarray | None = None

    def read(self, start: int = 0, stop: float = math.inf) -> np.ndarray:
        """Whole numbers are scaled so that their full range runs from -1 to 1."""
        count = max(int(min(stop, self.count)) - start, 0)
        if self.values is not None:
            return self.values[start : start + count]
        numbers = np.fromfile(
            self.path, self.kind, count * self.parts, offset=self.offset + start * self.parts * self.kind.itemsize
        )
        if self.kind.kind in "iu":
            half = 2.0 ** (8 * self.kind.itemsize - 1)
            numbers = (numbers.astype(np.float32) - np.float32((half - 0.5) * (self.kind.kind == "u"))) / np.float32(
                half
            )
        if not (is_finite := np.isfinite(numbers)).all():
            raise FormatError(f"{self.path}: sample {start + is_finite.argmin() // self.parts:,} is NaN or infinite")
        return numbers[::2] + 1j * numbers[1::2] if self.parts == 2 else numbers

    def pieces(self, start: int, size: int) -> Iterator[np.ndarray]:
        return (self.read(first, first + size) for first in range(start, self.count, size))


def read_recording(path: str | os.PathLike[str], format: str | None = None) -> np.ndarray:
    """All of a file's samples.

    Args:
        format: "sigmf", "npy", "csv", or a raw file's SigMF datatype such as "cf32_le"; by default from the name.
    """
    return open_recording(Path(path), format).read()


def open_recording(path: Path, format: str | None = None) -> Recording:
    suffix = path.suffix.lower()
    if format is None:
        is_sigmf = suffix.startswith(".sigmf") or (not path.exists() and Path(f"{path}.sigmf-meta").exists())
        format = (
            "sigmf"
            if is_sigmf
            else "npy"
            if suffix == ".npy"
            else "csv"
            if suffix in (".csv", ".tsv", ".txt")
            else _RAW.get(suffix)
        )
    readers = {"sigmf": _sigmf, "npy": _npy, "csv": _csv}
    if format is None or not (format.lower() in readers or _DATATYPE.fullmatch(format.lower())):
        raise FormatError(
            f"{path}: say how it is stored, with --format sigmf, npy, csv, or a raw type such as cf32_le or ci16_le"
        )
    recording = (
        readers[format.lower()](path)
        if format.lower() in readers
        else _raw(path, format.lower(), 0, path.stat().st_size, "raw")
    )
    if not recording.count:
        raise FormatError(f"{path}: it holds no samples")
    return recording


def _raw(path: Path, datatype: str, offset: int, size: int, origin: str) -> Recording:
    found = _DATATYPE.fullmatch(datatype)
    if found is None:
        raise FormatError(f"{path}: its datatype {datatype!r} is not one of SigMF's")
    kind, parts = (
        np.dtype(f"{'>' if found[3] == '_be' else '<'}{found[2][0]}{int(found[2][1:]) // 8}"),
        1 + (found[1] == "c"),
    )
    count, rest = divmod(size, parts * kind.itemsize)
    if rest or count < 0:
        raise FormatError(
            f"{path}: it is truncated, or not {datatype}: {size:,} bytes are no whole number of "
            f"{parts * kind.itemsize}-byte samples"
        )
    return Recording(path, f"{origin} {datatype}", count, kind, parts, offset)


def _sigmf(path: Path) -> Recording:
    try:
        if path.suffix.lower() == ".sigmf":
            with tarfile.open(path, "r:") as archive:
                metas, datas = (
                    [member for member in archive if member.name.endswith(f".sigmf-{end}")] for end in ("meta", "data")
                )
                if len(metas) != 1 or len(datas) != 1:
                    raise ValueError("an archive must hold one recording")
                meta, data, offset, size = (
                    json.load(archive.extractfile(metas[0]) or io.BytesIO()),
                    path,
                    datas[0].offset_data,
                    datas[0].size,
                )
        else:
            base = re.sub(r"(?i)\.sigmf-(meta|data)$", "", str(path))
            meta = json.loads(read_bytes(Path(f"{base}.sigmf-meta")))
            data = path.with_name(Path(meta["global"].get("core:dataset", f"{base}.sigmf-data")).name)
            offset, size = 0, data.stat().st_size
        return _described(meta, data, offset, size)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, tarfile.TarError) as error:
        raise (
            error
            if isinstance(error, FormatError)
            else FormatError(f"{path}: it is truncated, or not a SigMF recording ({error!r})")
        ) from None


def _described(meta: Any, data: Path, offset: int, size: int) -> Recording:
    facts, headers = (
        meta["global"],
        [int(capture.get("core:header_bytes", 0)) for capture in meta.get("captures") or [{}]],
    )
    if facts.get("core:num_channels", 1) != 1 or any(headers[1:]) or headers[0] < 0:
        raise FormatError(
            f"{data}: recordings with several channels, or with headers between their samples, are not supported"
        )
    length = size - headers[0] - max(int(facts.get("core:trailing_bytes", 0)), 0)
    recording = _raw(data, facts["core:datatype"].lower(), offset + headers[0], length, "SigMF")
    ends = [note.get("core:sample_start", 0) + note.get("core:sample_count", 0) for note in meta.get("annotations", [])]
    if max(ends, default=0) - facts.get("core:offset", 0) > recording.count:
        raise FormatError(
            f"{data}: it is truncated: its notes reach sample {max(ends):,}, but it has {recording.count:,}"
        )
    if "core:sha512" in facts:
        digest = hashlib.sha512()
        for start in range(0, size, 2**22):
            digest.update(np.fromfile(data, np.uint8, min(2**22, size - start), offset=offset + start).data)
        if digest.hexdigest() != facts["core:sha512"].lower():
            raise FormatError(f"{data}: it is truncated or damaged: its checksum is not the one in its metadata")
    return recording


def _npy(path: Path) -> Recording:
    try:
        array = np.lib.format.open_memmap(path, "r")
    except OSError:
        raise
    except Exception as error:  # NumPy's header parser raises all kinds
        raise FormatError(f"{path}: it is truncated, or not an NPY file of numbers ({error})") from None
    is_paired = array.ndim == 2 and array.shape[1] == 2 and array.dtype.kind != "c" and len(array) > 1
    if array.dtype.kind not in "iufc" or not (is_paired or array.size == max(array.shape, default=1)):
        raise FormatError(
            f"{path}: it must hold a list of numbers, or two columns of real ones; got {array.dtype} of shape "
            f"{array.shape}"
        )
    if array.dtype.kind in "iu" or (is_paired and np.isfortran(array)):
        values = array[:, 0] + 1j * array[:, 1] if is_paired else array.ravel().astype(float)
        return Recording(path, "NPY", len(values), array.dtype, values=values)
    return Recording(path, "NPY", array.size // (1 + is_paired), array.dtype, 1 + is_paired, array.offset)


def as_complex(field: str) -> complex | None:
    """A number, or one such as `1+2j`, `(1+2j)` or `1,5 - 2i`."""
    try:
        return complex(
            re.sub(
                r"(?<=[\d.])[iI](?=\)?$)", "j", field.replace(" ", "").replace(",", ".").replace("\N{MINUS SIGN}", "-")
            )
        )
    except ValueError:
        return None


def _csv(path: Path) -> Recording:
    """One column, real or complex; two, in-phase and quadrature; or any, under a header that names those."""
    text, header = Text(str(path), _SPACED_PART.sub(rb"\1", read_bytes(path))), None
    for row in text.rows():
        if any(as_complex(field) is not None and field.lower() != "j" for field in row.fields[-1:]) and (
            as_complex(row.fields[0]) is not None or (header is not None and len(row.fields) > 2)
        ):
            break
        header = row
        text.skip(row)
    head = text.peek(2)
    width = len(head[0].fields) if head else 1
    if width > 2 and len(head) == 1 and header is None:  # all in one row
        values = np.array([_complex(text, head[0], field) for field in head[0].fields])
    else:
        columns, table = _columns(text, header, width), text.clean_table(width)
        table = _table(text, _columns(text, header, width), width) if table is None else table[:, columns]
        values = table[:, 0] if len(columns) == 1 else table[:, 0] + 1j * table[:, 1]
        is_count = (
            header is None
            and len(columns) == 2
            and len(table) > 3
            and np.array_equal(np.diff(table[:, 0]), np.ones(len(table) - 1))
        )
        values = table[:, 1] if is_count else values
    return Recording(path, "CSV", len(values), values.dtype, values=values if values.imag.any() else values.real)


def _columns(text: Text, header: Row | None, width: int) -> list[int]:
    names = (
        [re.sub(r"\(.*\)|[^a-z]", "", name.lower()) for name in header.cells[:width]]
        if header and len(header.fields) == width
        else []
    )
    pair = [[place for place, name in enumerate(names) if name in words] for words in _COLUMNS.values()]
    if pair[0] and pair[1]:
        return [pair[0][-1], pair[1][-1]]
    if width == 1 or (width == 2 and names and names[0] in ("", "n", "k", "t", "index", "time", "sample")):
        return [width - 1]
    if single := [place for place, name in enumerate(names) if name in _SINGLES]:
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
        if len(row.fields) != width:
            raise text.error(
                f"expected {width} fields, as in the first row, found {len(row.fields)}; is it truncated?", row
            )
        for field in (row.fields[column] for column in columns):
            value = 0j if as_number(field) is not None else _complex(text, row, field)
            numbers.extend(row, [field if as_number(field) is not None else f"{value.real:.17e}"])
            imaginary.append(value.imag)
    return (numbers.finish() + 1j * np.array(imaginary)).reshape(-1, len(columns))
