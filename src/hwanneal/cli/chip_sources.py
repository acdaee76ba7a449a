"""What the chip's commands run: a network file, a problem, a template on an image, or a receiver."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Argument, Option

import hwanneal as hw
from hwanneal.cli.signals import MODULATION_HELP, is_name, samples_from

Source = Annotated[
    Path | None,
    Argument(help="A network file, a problem, or an image for --template. By default, a 4 x 4 array.", metavar="FILE"),
]
Template = Annotated[str | None, Option(help="Run this cellular template on FILE.")]
Channel = Annotated[str | None, Option(help="In place of FILE, a receiver for this channel: a name, or taps.")]
Modulation = Annotated[str, Option(help=f"With --channel: {MODULATION_HELP}")]
Ebn0 = Annotated[float, Option(help="With --channel, in dB.")]
ChipFile = Annotated[str, Option("--chip", help="A chip file, or the preset default or thesis.")]
Gf180 = Annotated[Path | None, Option(help="Use GF180MCU's transistors, from its file sm141064.ngspice.")]

_EXAMPLE = [[0, -0.5, 0], [-0.5, 2, -0.5], [0, -0.5, 0]]
ANNEAL = 40.0


class Job(NamedTuple):
    """`subject` is what a study takes. `options` are those of one run, for `network`."""

    name: str
    subject: Any
    network: Any
    options: dict[str, Any]


def job_of(file: Path | None, template: str | None, channel: str | None, modulation: str, ebn0: float) -> Job:
    import numpy as np

    if (channel is not None and (file or template)) or (template is not None and file is None):
        raise ValueError("give a FILE, a FILE with --template, or --channel")
    annealed = {"gain": hw.ramp(ANNEAL, start=0.1)}
    if channel is not None:
        mapping = hw.mlse.mapping(
            channel if is_name(channel) else samples_from("--channel", channel), modulation, ebn0, block=16
        )
    elif file is None:
        network = hw.cellular.network(
            hw.cellular.Template(_EXAMPLE, 1), np.random.default_rng(0).uniform(-1, 1, (4, 4))
        )
        return Job("a 4 x 4 array", network, network, annealed)
    elif template is not None:
        mapping, annealed = hw.cellular.mapping(template, file), {}
    elif file.suffix.lower() == ".toml":
        network, options = hw.read_network(file)
        network = network.replace(input=options["input"]) if "input" in options else network
        return Job(
            file.name, network, network, {key: options[key] for key in ("state", "gain", "duration") if key in options}
        )
    elif hasattr(problem := hw.read(file), "mapping"):
        mapping = problem.mapping()
    else:
        raise ValueError(f"{file} is read as {problem.kind}; a chip runs Ising, QUBO and Max-Cut problems")
    network, state = mapping.case(0)
    return Job(
        f"a receiver for {channel}" if file is None else file.name, mapping, network, {"state": state, **annealed}
    )


def chip_of(source: str, gf180: Path | None) -> Any:
    chip = hw.chip.read_chip(source)
    return chip if gf180 is None else chip.replace(process=hw.chip.gf180(gf180))
