"""`hwanneal chip` and its commands."""

import time
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import hwanneal as hw
from hwanneal.cli.chip_sources import (
    ANNEAL,
    Channel,
    ChipFile,
    Ebn0,
    Gf180,
    Job,
    Modulation,
    Source,
    Template,
    chip_of,
    job_of,
)
from hwanneal.cli.options import Json, Quiet, Scheduler, Threads
from hwanneal.cli.progress import compile_notice, progress_bar
from hwanneal.cli.text import json_report, labelled_lines, parse_range
from hwanneal.support.files import check_distinct, check_writable, write_whole
from hwanneal.support.plots import check_plot_path
from hwanneal.support.workers import connected

DISAGREES = 3  # the exit status
commands = Typer(
    help="Fit a network to a chip, study its yield, and run its circuits in ngspice.", no_args_is_help=True
)

Level = Annotated[str, Option(help="transistor or behavioral.")]
Anneal = Annotated[
    float | None, Option(help="Time constants in which the gain rises, in place of FILE's own; 0 for none.")
]
Duration = Annotated[float | None, Option(help="In time constants; by default 15 past the ramp.")]
Mismatch = Annotated[int | None, Option(help="A seed, for random errors in the transistors' thresholds.")]
Zeroing = Annotated[bool, Option(help="Cancel each neuron's offset during reset.")]
Interface = Annotated[bool, Option("--interface", help="Add an array's weight registers and output latches.")]
Plot = Annotated[Path | None, Option(help="Draw it: .png, .svg or .pdf.")]


def _check_outputs(inputs: list[Any], output: Path | None, plot: Path | None = None) -> None:
    for given in inputs:
        check_distinct(None if given is None else Path(given), output, plot)
    if output is not None:
        check_writable(output)
    if plot is not None:
        check_plot_path(plot)


def _run_options(job: Job, anneal: float | None, duration: float | None) -> dict[str, Any]:
    options = dict(job.options)
    if anneal is not None:
        options |= {"gain": hw.ramp(anneal, start=0.1) if anneal else 1.0, "duration": None}
    return options if duration is None else options | {"duration": duration}


def _emit(text: str, output: Path | None) -> None:
    print(text, end="") if output is None else write_whole(output, text.encode())


@commands.command()
def netlist(
    file: Source = None,
    template: Template = None,
    channel: Channel = None,
    modulation: Modulation = "bpsk",
    ebn0: Ebn0 = 7.0,
    chip: ChipFile = "default",
    gf180: Gf180 = None,
    level: Level = "transistor",
    anneal: Anneal = None,
    duration: Duration = None,
    mismatch: Mismatch = None,
    zeroing: Zeroing = True,
    interface: Interface = False,
    output: Annotated[Path | None, Option(help="Write the deck. By default it is printed.")] = None,
) -> None:
    """Write a deck for ngspice."""
    _check_outputs([file, chip, gf180], output)
    with compile_notice():
        job = job_of(file, template, channel, modulation, ebn0)
        circuit = {"chip": chip_of(chip, gf180), "mismatch": mismatch, "zeroing": zeroing, "interface": interface}
        _emit(
            hw.chip.netlist(
                job.network, level.lower(), title=job.name, **circuit, **_run_options(job, anneal, duration)
            ),
            output,
        )


@commands.command()
def run(
    file: Source = None,
    template: Template = None,
    channel: Channel = None,
    modulation: Modulation = "bpsk",
    ebn0: Ebn0 = 7.0,
    chip: ChipFile = "default",
    gf180: Gf180 = None,
    level: Level = "transistor",
    anneal: Anneal = None,
    duration: Duration = None,
    mismatch: Mismatch = None,
    zeroing: Zeroing = True,
    interface: Interface = False,
    time_limit: Annotated[float, Option(help="Seconds for ngspice.")] = 600.0,
    output: Annotated[Path | None, Option(help="Keep the deck.")] = None,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Run the circuit in ngspice, beside the simulator."""
    _check_outputs([file, chip, gf180], output, plot)
    with compile_notice():
        job = job_of(file, template, channel, modulation, ebn0)
        circuit = {"chip": chip_of(chip, gf180), "mismatch": mismatch, "zeroing": zeroing, "interface": interface}
        found = hw.chip.verify(
            job.network, level.lower(), time_limit=time_limit, **circuit, **_run_options(job, anneal, duration)
        )
    report = {
        name: getattr(found, name)
        for name in ("agreement", "deviation", "settling", "power", "energy", "transistors", "notes")
    }
    report |= {"word": found.word.tolist(), "simulated_word": found.simulated_word.tolist()}
    lines = {
        "network": f"{job.name}, {len(found.word):,} cells"
        + f", {found.transistors:,} transistors" * bool(found.transistors),
        **({"fit": "; ".join(found.notes)} if found.notes else {}),
        "word": "".join("+" if output > 0 else "-" for output in found.word[:64]) + " ..." * (len(found.word) > 64),
        "agreement": f"{found.agreement:.1%} of the cells; states within {found.deviation:.2%} of full scale",
        "settling": "not settled at the end" if found.settling is None else f"{1e6 * found.settling:.3g} us",
    }
    if found.power is not None and found.energy is not None:
        lines |= {"power": f"{1e3 * found.power:.3g} mW", "energy": f"{1e6 * found.energy:.3g} uJ an answer"}
    print(json_report("verification", report) if json else labelled_lines(lines))
    if output is not None:
        _emit(found.deck, output)
    if plot is not None:
        found.plot(plot)


@commands.command()
def fit(
    file: Source = None,
    template: Template = None,
    channel: Channel = None,
    modulation: Modulation = "bpsk",
    chip: ChipFile = "default",
    output: Annotated[Path | None, Option(help="Write each synapse's code, as CSV.")] = None,
    json: Json = False,
) -> None:
    """Scale and round the weights, and say what does not fit."""
    _check_outputs([file, chip], output)
    with compile_notice():
        found = chip_of(chip, None).fit(job_of(file, template, channel, modulation, 7.0).network)
    codes = found.codes.tocoo()
    used = {"codes": sorted(set(codes.data.tolist())), "self": sorted(set(found.self_codes.tolist()))}
    report = {"scale": float(found.scale), "rounding": float(found.rounding), **used, "misfits": found.misfits}
    lines = {"scale": f"{found.scale:.6g}", "rounding": f"{found.rounding:.2%} of the weights"}
    lines |= {name: " ".join(map(str, values[:32])) or "none" for name, values in used.items()}
    lines["misfits"] = "; ".join(found.misfits) or "none"
    print(json_report("fit", report) if json else labelled_lines(lines))
    if output is not None:
        rows = [
            *zip(*codes.coords, codes.data, strict=True),
            *((k, k, code) for k, code in enumerate(found.self_codes)),
        ]
        _emit("to,from,code\n" + "".join(f"{to},{source},{code}\n" for to, source, code in sorted(rows)), output)


@commands.command("yield")
def yields(
    file: Source = None,
    template: Template = None,
    channel: Channel = None,
    modulation: Modulation = "bpsk",
    ebn0: Ebn0 = 7.0,
    chip: ChipFile = "default",
    bits: Annotated[str | None, Option(help="A list such as 3,5,8, or first:last:step. By default the chip's.")] = None,
    mismatch: Annotated[str | None, Option(help="Deviations of the weights, as shares: 0,0.02,0.05.")] = None,
    offset: Annotated[str | None, Option(help="Deviations of a current into each cell.")] = None,
    anneal: Annotated[
        str | None, Option(help="Annealing times, in time constants; by default 40, or 0 for a template.")
    ] = None,
    trials: Annotated[int, Option(help="Copies of the chip, for each row.")] = 200,
    seed: Annotated[int | None, Option(help="Repeats a study, on any number of threads.")] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    output: Annotated[Path | None, Option(help="Write the rows: JSON if it ends in .json, else CSV.")] = None,
    plot: Plot = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Measure success and error rates on imperfect chips. Ctrl-C stops early with the rows so far."""
    _check_outputs([file, chip], output, plot)
    given = {"bits": bits, "mismatch": mismatch, "offset": offset, "anneal": anneal or f"{0 if template else ANNEAL}"}
    settings: dict[str, Any] = {
        name: parse_range(f"--{name}", text) for name, text in given.items() if text is not None
    }
    began = time.perf_counter()
    with compile_notice(), progress_bar(not quiet) as show, connected(scheduler) as executor:
        job = job_of(file, template, channel, modulation, ebn0)
        settings |= {"trials": trials, "seed": seed, "threads": threads, "executor": executor}
        study = hw.chip.study(
            job.subject, chip, progress=lambda share: show(time.perf_counter() - began, share, ""), **settings
        )
        is_about_bits = not json and 1 < len(study.rows) == len({row.bits for row in study.rows})
        settings |= {"bits": 32, "seed": study.seed}
        exact = hw.chip.study(job.subject, chip, **settings).rows if is_about_bits else []
    print(study.as_json() if json else f"{job.name} on the chip {study.chip!r}, seed {study.seed}\n{study}")
    for row in exact:
        bits_needed = study.enough_bits(row)
        print(f"Exact weights give {row.success:.1%} success and an error of {row.error:.2e}.", end=" ")
        print(
            f"From {bits_needed} bits on, the error is no higher, within sampling error."
            if bits_needed
            else "More bits would lower it."
        )
    if output is not None:
        study.save(output)
    if plot is not None:
        study.plot(plot)


@commands.command()
def describe(
    chip: ChipFile = "default",
    gf180: Gf180 = None,
    calibrate: Annotated[bool, Option("--calibrate", help="With the curve and errors that ngspice finds.")] = False,
    output: Annotated[Path | None, Option(help="Write the chip file. By default it is printed.")] = None,
) -> None:
    """Write a chip file, to edit or to run."""
    _check_outputs([gf180], output)
    _emit((hw.chip.calibrate(chip_of(chip, gf180)) if calibrate else chip_of(chip, gf180)).as_text(), output)


@commands.command()
def bench(
    names: Annotated[list[str] | None, Argument(help="By default, all.", metavar="NAME ...")] = None,
    chip: ChipFile = "default",
    gf180: Gf180 = None,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Measure each circuit beside its design equation, which is written for the level 1 models."""
    from hwanneal.chip.benches import plot_readings

    _check_outputs([chip, gf180], None, plot)
    readings, rows = {}, []
    with compile_notice():
        for name in map(str.lower, names or hw.chip.BENCHES):
            for reading in hw.chip.bench(name, chip_of(chip, gf180)):
                readings[f"{name}\n{reading.name}"] = reading
                rows.append({"bench": name, "reading": reading.name, "error": reading.error, "passes": reading.passes})
                if not json:
                    verdict = "ok " if reading.passes else "OFF"
                    print(f"{name:<17}{reading.error:6.1%}  {verdict}  {reading.name}", flush=True)
    if json:
        print(json_report("benches", {"readings": rows}))
    if plot is not None:
        plot_readings(readings, plot)
    raise Exit(0 if all(reading.passes for reading in readings.values()) else DISAGREES)
