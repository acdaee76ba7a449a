"""`hwanneal image`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import hwanneal as hw
from hwanneal.cli.image_batch import Batch
from hwanneal.cli.options import Device, Json, Quiet, Scheduler, Threads
from hwanneal.cli.progress import compile_notice, progress_bar
from hwanneal.cli.text import json_report
from hwanneal.support.checks import positive_number
from hwanneal.support.files import check_distinct
from hwanneal.support.plots import ANIMATION_SUFFIXES, check_plot_path
from hwanneal.support.workers import Workers, connected

NOT_SETTLED = 3  # the exit status
_TEMPLATE_HELP = "A name from --list, a template file, FILE:NAME for one entry of it, or several with commas between."
_ENDINGS = {
    "unstable": "it is balanced where the least push would tip it",
    "two-cycle": "it alternates between two pictures for ever",
    "oscillating": "it oscillates, and will not settle",
    "unfinished": "it was still moving at the limit of time",
}


def image(
    template: Annotated[str | None, Argument(help=_TEMPLATE_HELP, metavar="TEMPLATE")] = None,
    input: Annotated[
        Path | None, Argument(help="An image, with any number of frames, a folder, or a .zarr array.", metavar="INPUT")
    ] = None,
    output: Annotated[Path | None, Argument(help="An image, or a folder for a folder's.", metavar="OUTPUT")] = None,
    state: Annotated[Path | None, Option(help="A second image, from which the cells start.")] = None,
    bias: Annotated[Path | None, Option(help="An image that is added to the bias: black +1, white -1.")] = None,
    frozen: Annotated[Path | None, Option(help="An image whose black cells never change.")] = None,
    boundary: Annotated[str | None, Option(help="In place of the template's: a number, zero-flux or periodic.")] = None,
    cell: Annotated[str | None, Option(help="chua-yang, full-signal-range or discrete-time.")] = None,
    anneal: Annotated[float | None, Option(help="Raise the gain from 0 to 1 over this time.")] = None,
    duration: Annotated[float | None, Option(help="By default the template's own, or until it has settled.")] = None,
    gray: Annotated[
        bool, Option("--gray", help="Keep grays for a template that is meant for black and white.")
    ] = False,
    plot: Annotated[Path | None, Option(help="Draw input and output side by side: .png, .svg or .pdf.")] = None,
    animation: Annotated[Path | None, Option(help="Show the evolution: .gif.")] = None,
    threads: Threads = None,
    device: Device = "cpu",
    scheduler: Scheduler = None,
    list_all: Annotated[bool, Option("--list", help="List the library.")] = False,
    describe: Annotated[bool, Option("--describe", help="Print TEMPLATE, as a template file.")] = False,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Run a cellular network's TEMPLATE on INPUT until it has settled, and write OUTPUT."""
    from hwanneal.cellular.files import as_text

    if list_all:
        return print("\n".join(f"{name:<22}{hw.cellular.template(name).description}" for name in hw.cellular.names()))
    if template is None or (output is None and not describe):
        raise ValueError("give TEMPLATE INPUT OUTPUT, or --list, or --describe TEMPLATE")
    changes = {
        "boundary": boundary and _number_or_word(boundary),
        "cell": cell and cell.lower(),
        "binary": False if gray else None,
    }
    job = _find(template).replace(**{name: value for name, value in changes.items() if value is not None})
    if describe or input is None or output is None:
        return print(as_text(job), end="")
    for given in (input, state, bias, frozen):
        check_distinct(given, output, plot, animation)
    if plot is not None:
        check_plot_path(plot)
    if animation is not None:
        check_plot_path(animation, ANIMATION_SUFFIXES)
    gain = 1.0 if anneal is None else hw.ramp(positive_number("--anneal", anneal))
    options: dict[str, Any] = {
        "state": state,
        "bias": bias,
        "frozen": frozen,
        "gain": gain,
        "duration": duration,
        "threads": threads,
    }
    with compile_notice(), progress_bar(not quiet) as show, connected(scheduler) as executor:
        options |= {"device": device.lower(), "executor": executor and Workers(threads, executor)}
        batch = Batch(job, options, plot, animation, show)
        batch.process(input, output)
    report = {"template": job.name, "images": batch.reports, "errors": batch.errors}
    print(json_report("image", report) if json else batch.summary())
    unsettled = [report for report in batch.reports if report["status"] in _ENDINGS and not report["timed"]]
    for line in batch.errors + [f"{report['input']}: {_ENDINGS[report['status']]}" for report in unsettled]:
        print("hwanneal:", line, file=sys.stderr)
    raise Exit(1 if batch.errors else NOT_SETTLED if unsettled else 0)


def _number_or_word(text: str) -> float | str:
    from hwanneal.support.text import as_number

    return text if (number := as_number(text)) is None else number


def _find(source: str) -> Any:
    if Path(source).is_file() and source.lower() not in map(str.lower, hw.cellular.names()):
        return hw.cellular.template(Path(source))
    if "," in source:
        return hw.cellular.Program([_find(part.strip()) for part in source.split(",")], name=source)
    file, _, name = source.rpartition(":")
    return hw.cellular.template(Path(file), name) if Path(file).is_file() else hw.cellular.template(source)
