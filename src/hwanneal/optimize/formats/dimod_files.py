"""dimod's two formats: COO text and the binary BQM."""

import io
import re
import struct

import numpy as np

from hwanneal.optimize.formats.benchmarks import LARGEST_LABEL, numbered_entries
from hwanneal.optimize.problems import BinaryProblem, Ising, Qubo, as_binary_problem
from hwanneal.optimize.terms import check_size
from hwanneal.support.text import FormatError, Text

BQM_MARK = b"DIMODBQM"


def coo_vartype(text: Text) -> str | None:
    found = re.search(rb"^\W*#.*?vartype\s*[=:]\s*(\w+)", text.content[:65536], re.IGNORECASE | re.MULTILINE)
    return None if found is None else found[1].decode().upper()


def read_coo(text: Text) -> BinaryProblem:
    vartype = coo_vartype(text)
    if vartype not in ("BINARY", "SPIN"):
        raise text.error(
            "expected `# vartype=BINARY` or `# vartype=SPIN`; without it, use --format qubo or --format ising"
        )
    text.skip_titles()
    table = text.table("i j bias")
    entries = numbered_entries(
        table.indices(0, 0, LARGEST_LABEL), table.indices(1, 0, LARGEST_LABEL), table.values[:, 2]
    )
    return (Qubo if vartype == "BINARY" else Ising).from_terms(entries.fold_diagonal(), "min", "dimod COO file")


def read_bqm(name: str, content: bytes) -> BinaryProblem:
    import dimod

    try:
        _check_bqm(content)
        problem = as_binary_problem(dimod.BinaryQuadraticModel.from_file(content))
    except (
        ValueError,
        TypeError,
        KeyError,
        IndexError,
        OverflowError,
        RecursionError,
        SyntaxError,
        struct.error,
    ) as error:
        raise FormatError(f"{name}: this dimod BQM file is truncated or damaged ({error})") from None
    problem.origin = "dimod BQM file"
    return problem


def _check_bqm(content: bytes) -> None:
    """dimod trusts a file's sizes and indices, and would allocate whatever a damaged one names."""
    from dimod.serialization.fileview import read_header

    file = io.BytesIO(content)
    header = read_header(file, BQM_MARK).data
    size, pairs = header["shape"]
    check_size(size, pairs)
    bias = np.dtype(header["dtype"])
    start = file.tell() + bias.itemsize
    linear = np.frombuffer(content, [("start", header["ntype"]), ("bias", bias)], size, start)
    quadratic = np.frombuffer(content, [("source", header["itype"]), ("bias", bias)], 2 * pairs, start + linear.nbytes)
    degrees = np.diff(linear["start"].astype(np.int64), prepend=0, append=2 * pairs)
    if degrees[0] != 0 or degrees.min() < 0 or not ((quadratic["source"] >= 0) & (quadratic["source"] < size)).all():
        raise ValueError("an index is out of range")
