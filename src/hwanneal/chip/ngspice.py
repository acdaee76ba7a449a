"""Running a deck in ngspice, and not trusting its exit status."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

_FAULT = re.compile(
    r"(?im)^.*(\berror\b|aborted|too small|can't find|could not find|unknown (?:sub|model|param)|not find)"
    r".*(?:\n +\S.*){0,2}"
)


class SpiceError(ValueError):
    """ngspice is missing, has failed, or has run out of time."""


def run_deck(deck: str, stop: float | None = None, time_limit: float = 600.0) -> dict[str, np.ndarray]:
    """Its saved vectors, by names such as "time", "q0" and "i(vdd)". The sweep must have reached `stop`."""
    program = shutil.which("ngspice")
    if program is None:
        raise SpiceError(
            "ngspice is not on the PATH; get it with `apt install ngspice` or `conda install -c conda-forge ngspice`"
        )
    with tempfile.TemporaryDirectory(prefix="hwanneal-") as folder:
        Path(folder, "deck.cir").write_text(deck, encoding="utf-8")
        Path(folder, ".spiceinit").write_text("set num_threads=1\nset filetype=binary\n")
        try:
            done = subprocess.run(
                [program, "-b", "-r", "out.raw", "deck.cir"],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=time_limit,
            )
        except subprocess.TimeoutExpired:
            raise SpiceError(f"ngspice did not finish within its time limit of {time_limit:g} s") from None
        fault, raw = (
            _FAULT.search(f"{done.stderr}\n{done.stdout}".replace(deck.partition("\n")[0].lower(), "")),
            Path(folder, "out.raw"),
        )
        if fault or done.returncode or not raw.exists():
            raise SpiceError(
                "ngspice failed: "
                f"{' '.join(fault[0].split())[:300] if fault else f'status {done.returncode}, and no results'}"
            )
        vectors = _vectors(raw.read_bytes())
    swept = next(iter(vectors.values()), np.empty(0))
    if not len(swept) or (stop is not None and abs(swept[-1] - stop) > 1e-3 * abs(stop)):
        raise SpiceError(f"ngspice stopped early, at {swept[-1] if len(swept) else 0:g} of {stop or 0:g}")
    return vectors


def _vectors(content: bytes) -> dict[str, np.ndarray]:
    header, _, body = content.partition(b"Binary:\n")
    names = re.findall(r"(?m)^\t\d+\t(\S+)", header.decode(errors="replace"))
    rows = (
        np.frombuffer(body, float, len(body) // 8 // len(names) * len(names)).reshape(-1, len(names))
        if names
        else np.empty((0, 0))
    )
    return {re.sub(r"^v\((.*)\)$", r"\1", name): column for name, column in zip(names, rows.T, strict=True)}
