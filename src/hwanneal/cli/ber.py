"""`hwanneal ber`."""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

import hwanneal as hw
from hwanneal.cli.options import Json, Quiet, Scheduler, Threads
from hwanneal.cli.progress import compile_notice, progress_bar
from hwanneal.cli.signals import METHOD_HELP, MODULATION_HELP, is_name, samples_from
from hwanneal.cli.text import parse_range
from hwanneal.support.files import check_distinct, check_writable
from hwanneal.support.plots import check_plot_path
from hwanneal.support.workers import connected

_CHANNEL_HELP = (
    "awgn, two-ray, two-ray-late, three-ray, proakis-a, -b or -c; rayleigh:10, gaussian:10 or fading:10 for random "
    "taps; or your own, as numbers or a file."
)


def ber(
    channel: Annotated[str, Option(help=_CHANNEL_HELP)] = "two-ray",
    modulation: Annotated[str, Option(help=MODULATION_HELP)] = "bpsk",
    ebn0: Annotated[str, Option(help="Eb/N0 in dB: a list such as 4,6,7, or first:last:step.")] = "0:10:2",
    method: Annotated[str, Option(help=f"One or more, with commas. {METHOD_HELP}")] = "auto",
    errors: Annotated[int, Option(help="A point is done at this many errors, counting a burst as one...")] = 200,
    bits: Annotated[float, Option(help="...or at this many bits.")] = 1e7,
    block: Annotated[int, Option(help="Symbols in a block; random taps change between blocks.")] = 256,
    seed: Annotated[int | None, Option(help="Repeats a measurement, on any number of threads.")] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    output: Annotated[Path | None, Option(help="Write the points: JSON if it ends in .json, else CSV.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the curves: .png, .svg or .pdf.")] = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Measure bit error rates. Ctrl-C stops early with the points so far."""
    check_distinct(None if is_name(channel) else Path(channel[:200]), output, plot)
    if output is not None:
        check_writable(output)
    if plot is not None:
        check_plot_path(plot)
    began = time.perf_counter()
    with compile_notice(), progress_bar(not quiet) as show, connected(scheduler) as executor:
        curves = hw.mlse.ber(
            channel if is_name(channel) else samples_from("--channel", channel),
            modulation,
            parse_range("--ebn0", ebn0),
            method.split(","),
            errors=errors,
            bits=bits,
            block=block,
            seed=seed,
            threads=threads,
            executor=executor,
            progress=lambda share, point: show(
                time.perf_counter() - began, share, f"{point.method}, {point.ebn0:g} dB"
            ),
        )
    try:
        if output is not None:
            curves.save(output)
    finally:
        print(curves.as_json() if json else f"{curves.modulation}, {curves.channel}, seed {curves.seed}\n{curves}")
    if plot is not None:
        curves.plot(plot)
