"""Subcircuits as data, and their text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hwanneal.chip.processes import Process


class Mos(NamedTuple):
    """`pins` are the drain, the gate, the source and perhaps the bulk, which is otherwise the rail."""

    kind: str
    pins: str
    width: float
    length: float
    copies: int


class Use(NamedTuple):
    block: "Block"
    nodes: str
    name: str = ""


Part = Mos | Use | str


def nmos(pins: str, width: float, length: float, copies: int = 1) -> Mos:
    return Mos("n", pins, width, length, copies)


def pmos(pins: str, width: float, length: float, copies: int = 1) -> Mos:
    return Mos("p", pins, width, length, copies)


@dataclass(frozen=True, eq=False)
class Block:
    """A subcircuit. A part that is text goes into the deck as it is."""

    name: str
    ports: str
    note: str
    parts: tuple[Part, ...]

    def __call__(self, nodes: str, name: str = "") -> Use:
        assert len(nodes.split()) == len(self.ports.split()), (self.name, nodes)
        return Use(self, nodes, name)


def transistors(parts: Iterable[Part]) -> int:
    """Parallel copies count as one."""
    return sum(transistors(part.block.parts) if isinstance(part, Use) else isinstance(part, Mos) for part in parts)


def comment(text: str) -> str:
    """Any text as one line that is no command, also as a deck's title."""
    return "* " + re.sub(r"[^A-Za-z0-9 ,.:()=/%+_-]", "_", " ".join(text.split()))[:400]


def waveform(times: Iterable[float], values: Iterable[float]) -> str:
    pairs = [f"{time:.9g} {value:.7g}" for time, value in zip(times, values, strict=True)]
    return "PWL(" + "\n+ ".join(" ".join(pairs[start : start + 5]) for start in range(0, len(pairs), 5)) + ")"


def curve(argument: str, inputs: Iterable[float], outputs: Iterable[float]) -> str:
    """An expression. Unlike a waveform's, its corners force no time steps; beyond its ends it goes on straight."""
    pairs = [f"{x:.9g},{y:.7g}" for x, y in zip(inputs, outputs, strict=True)]
    return f"pwl({argument}," + ",".join("\n+ " * (place % 5 == 0) + pair for place, pair in enumerate(pairs)) + ")"


def steps(times: Iterable[float], values: Iterable[float], edge: float) -> str:
    """A waveform that takes each value from its time on, after an edge; the first time is 0."""
    moments, levels = np.array(list(times), float), np.array(list(values), float)
    return waveform(
        np.column_stack([moments, moments + edge]).ravel(), np.repeat(levels, 2)[np.r_[0, : 2 * len(levels) - 1]]
    )


def deck_text(title: str, parts: list[Part], process: Process | None, seed: int | None = None) -> str:
    """With a seed, each transistor's threshold is off by a random amount."""
    lines = [comment(title), ".options noinit", *([] if process is None else process.lines())]
    lines += [] if seed is None else [f".options seed={seed % (2**31 - 2) + 1}"]
    for block in {block.name: block for block in _blocks(parts)}.values():
        lines += [
            "",
            comment(block.note),
            f".subckt {block.name} {block.ports}",
            *_lines(block.parts, process, seed),
            ".ends",
        ]
    return "\n".join([*lines, "", *_lines(parts, process, seed), ".end", ""])


def _blocks(parts: Iterable[Part]) -> Iterator[Block]:
    for block in dict.fromkeys(part.block for part in parts if isinstance(part, Use)):
        yield from _blocks(block.parts)
        yield block


def _lines(parts: Iterable[Part], process: Process | None, seed: int | None) -> Iterator[str]:
    counts = {"M": 0, "X": 0}
    for part in parts:
        if isinstance(part, str):
            yield part
        elif isinstance(part, Use):
            counts["X"] += 1
            yield f"X{part.name or counts['X']} {part.nodes} {part.block.name}"
        else:
            assert process is not None
            counts["M"] += 1
            yield from _transistor(f"M{counts['M']}", part, process, seed is not None)


def _transistor(name: str, mos: Mos, process: Process, has_mismatch: bool) -> Iterator[str]:
    pins, model = (
        [*mos.pins.split(), "0" if mos.kind == "n" else "vdd"][:4],
        process.nmos if mos.kind == "n" else process.pmos,
    )
    sizes = f"w={mos.width:g}u l={mos.length:g}u" + f" m={mos.copies}" * (mos.copies > 1)
    if has_mismatch:
        shift = f"agauss(0,{process.matching[mos.kind == 'p'] / (mos.width * mos.length * mos.copies) ** 0.5:.4g},1)"
        if process.models is None:  # levels 1 and 3 have no `delvto`
            model = f"model_of_{name}"
            yield f".model {model} {process.card(mos.kind, shift)}"
        else:
            sizes += f" delvto={{{shift}}}"
    yield f"{name} {' '.join(pins)} {model} {sizes}"
