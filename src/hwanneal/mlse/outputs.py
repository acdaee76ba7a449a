"""Writing detected symbols or their bits, piece by piece."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from hwanneal.mlse.modulations import Modulation
from hwanneal.support.files import check_writable

TEXTS = (".csv", ".txt")
SYMBOL_SUFFIXES, BIT_SUFFIXES = (*TEXTS, ".npy", ".cf32", ".cfile"), (*TEXTS, ".npy", ".bin")


def check_output(path: Path, as_bits: bool) -> None:
    allowed = BIT_SUFFIXES if as_bits else SYMBOL_SUFFIXES
    if path.suffix.lower() not in allowed:
        raise ValueError(f"a file of {'bits' if as_bits else 'symbols'} must end in {', '.join(allowed)}; got {path}")
    check_writable(path)


def write_symbols(
    file: BinaryIO, suffix: str, pieces: Iterable[np.ndarray], count: int, modulation: Modulation, as_bits: bool
) -> None:
    """Text has a row for each symbol or bit; binary files have a byte for each bit."""
    table = modulation.labels if as_bits else modulation.points
    if suffix in TEXTS:
        rows = ["".join(f"{bit}\n" for bit in label) for label in modulation.labels]
        if not as_bits:
            rows = [
                f"{point.real:+.9f}" + f",{point.imag:+.9f}" * (modulation.axes == 2) + "\n"
                for point in modulation.points
            ]
        table = np.array(rows, "S")
    elif suffix == ".npy":
        shape = (count * (modulation.bits if as_bits else 1),)
        np.lib.format.write_array_header_1_0(file, {"descr": table.dtype.str, "fortran_order": False, "shape": shape})
    elif not as_bits:
        table = table.astype("<c8")
    for symbols in pieces:
        file.write(table[modulation.nearest(symbols)].tobytes())
