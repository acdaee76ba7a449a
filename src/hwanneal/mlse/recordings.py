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

from hwanneal.mlse.sample_tables import read_sample_table
from hwanneal.support.text import FormatError, read_bytes

_DATATYPE = re.compile(r"([cr])(f32|f64|i32|i16|u32|u16|i8|u8)(_le|_be)?")
_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), "csv"),
    ".npy": "npy",
    **dict.fromkeys((".cf32", ".fc32", ".cfile", ".c64", ".complex64", ".raw", ".iq", ".bin", ".dat", ""), "cf32_le"),
    **dict.fromkeys((".ci16", ".cs16", ".sc16"), "ci16_le"),
    **dict.fromkeys((".ci8", ".cs8"), "ci8"),
    ".cu8": "cu8",
    ".f32": "rf32_le",
}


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
        format = "sigmf" if is_sigmf else _FORMATS.get(suffix)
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
            cased = str.upper if path.suffix.isupper() else str.lower
            meta = json.loads(read_bytes(Path(base + cased(".sigmf-meta"))))
            data = path.with_name(Path(meta["global"].get("core:dataset", base + cased(".sigmf-data"))).name)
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


def _csv(path: Path) -> Recording:
    values = read_sample_table(path)
    return Recording(path, "CSV", len(values), values.dtype, values=values)
