"""What a chip can and cannot do, and its file."""

import dataclasses
import functools
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hwanneal.chip.fitting import Fit, fit
from hwanneal.chip.processes import Process
from hwanneal.model.cells import Measured
from hwanneal.model.imperfections import Spread, imperfect
from hwanneal.model.network import Network
from hwanneal.model.schedules import Phase, Schedule, as_schedule
from hwanneal.support.checks import finite_number, positive_number, seed_or_new, whole_number
from hwanneal.support.documents import as_toml, document_at, table_of
from hwanneal.support.files import check_writable, write_whole

CHIP_VERSION = 1
_SPREADS = ("mismatch", "gain_mismatch", "offset", "synapse_offset")


@dataclass(frozen=True)
class Chip:
    """By default the thesis's, with a slower clock and no random errors. Currents are in units of a saturated output.

    Args:
        bits: of a synapse, its sign included, for weights up to `largest_weight`.
        self_bits: of the self-feedback synapse, which spans `self_range`; 0 if it is a synapse like the others.
        mismatch: the deviation of each weight, and `gain_mismatch` of each neuron's slope, as shares.
        offset: the deviation of a current into each cell; each synapse adds `synapse_offset` times its weight.
        noise: the strength of a white noise current.
        time_constant: of a cell, in seconds.
        curve: the neuron's measured points (x, y) at a gain of 1; by default, each network keeps its own neuron.
    """

    name: str = "chip"
    bits: int = 5
    largest_weight: float = 1.875
    self_bits: int = 4
    self_range: tuple[float, float] = (1.0, 4.75)
    mismatch: float = 0.0
    gain_mismatch: float = 0.0
    offset: float = 0.0
    synapse_offset: float = 0.0
    noise: float = 0.0
    least_gain: float = 0.1
    state_limit: float = 11.0
    time_constant: float = 6e-6
    curve: tuple[tuple[float, float], ...] | None = field(default=None, repr=False)
    process: Process = field(default_factory=Process)

    def __post_init__(self) -> None:
        whole_number("bits", self.bits, 2, 32), whole_number("self_bits", self.self_bits, 0, 32)
        for name in ("largest_weight", "state_limit", "time_constant"):
            positive_number(name, getattr(self, name))
        for name in (*_SPREADS, "noise", "least_gain"):
            if not 0 <= finite_number(name, getattr(self, name)) <= 10:
                raise ValueError(
                    f"{name} must be from 0 to 10, as a share and not in percent; got {getattr(self, name)}"
                )
        vars(self)["self_range"] = ends = tuple(
            finite_number("self_range", end) for end in np.ravel(self.self_range).tolist()
        )
        if len(ends) != 2 or ends[0] >= ends[1]:
            raise ValueError(f"self_range must be two rising numbers; got {self.self_range}")
        if self.curve is not None:
            vars(self)["curve"] = tuple(map(tuple, Measured(self.curve).points.tolist()))
        if not isinstance(self.name, str) or not isinstance(self.process, Process):
            raise TypeError("name must be text, and process a Process")

    def replace(self, **changes: Any) -> "Chip":
        """A copy with other values for some keys."""
        return dataclasses.replace(self, **changes)

    @property
    def spread(self) -> Spread:
        return Spread(*(getattr(self, name) for name in _SPREADS))

    def fit(self, network: Network) -> Fit:
        """The network as this chip is programmed for it: scaled into range and rounded, without random errors."""
        if not isinstance(network, Network):
            raise TypeError(f"network must be a hw.Network; got a {type(network).__name__}")
        found = fit(network, self.bits, self.largest_weight, self.self_bits, self.self_range, self.state_limit)
        neuron = network.neuron if self.curve is None else _measured(self.curve)
        return found._replace(
            network=found.network.replace(neuron=neuron, noise=float(np.hypot(self.noise, found.network.noise)))
        )

    def apply(self, network: Network, seed: int | None = None) -> Network:
        """The network as one copy of this chip runs it. Run it under `schedule`, since the gain has a least value."""
        return imperfect(self.fit(network).network, self.spread, np.random.default_rng(seed_or_new(seed)))

    def schedule(self, gain: Any, duration: float | None = None) -> Schedule:
        """A gain as this chip can give it."""
        phases = []
        for phase in as_schedule(gain, duration).phases:
            gains = np.interp(np.linspace(0, 1, 1025), np.linspace(0, 1, len(phase.gains)), phase.gains)
            is_low = phase.gains.min() < self.least_gain
            phases.append(Phase(phase.duration, phase.power, np.maximum(gains, self.least_gain)) if is_low else phase)
        return Schedule(tuple(phases))

    def as_text(self) -> str:
        """Its file's content."""
        lines, process = [f"version = {CHIP_VERSION}", "", "[chip]"], vars(self.process) | {"parameters": None}
        for table in (vars(self) | {"process": None}, process):
            lines += [
                f"{key} = {as_toml(np.array(value).tolist() if isinstance(value, tuple) else value)}"
                for key, value in table.items()
                if value is not None
            ]
            lines += ["", "[process.parameters]" if table is process else "[process]"]
        return "\n".join([*lines, *(f"{name} = {as_toml(value)}" for name, value in self.process.parameters)]) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a chip file."""
        check_writable(Path(path))
        write_whole(Path(path), self.as_text().encode())


@functools.lru_cache(8)
def _measured(curve: tuple[tuple[float, float], ...]) -> Measured:
    return Measured(curve)


PRESETS = {"default": Chip("default"), "thesis": Chip("thesis", time_constant=1.2e-7)}


def read_chip(source: Any) -> Chip:
    """A chip as it is, a preset ("default" or "thesis") or a chip file."""
    if isinstance(source, Chip):
        return source
    if isinstance(source, str) and source.lower() in PRESETS:
        return PRESETS[source.lower()]
    if not isinstance(source, str | os.PathLike) or not Path(source).exists():
        raise ValueError(f"chip must be a Chip, a chip file, or one of {', '.join(PRESETS)}; got {source!r}")
    with document_at(Path(source), CHIP_VERSION, ("chip", "process")) as document:
        own, process = (
            table_of(
                document.get(name, {}),
                f"[{name}]",
                [key for key in vars(kind()) if key != "process"],
                ("name", "models"),
            )
            for name, kind in (("chip", Chip), ("process", Process))
        )
        if "models" in process:
            process["models"] = Path(source).parent / process["models"]
        return Chip(**{"name": Path(source).stem, **own}, process=Process(**process))
