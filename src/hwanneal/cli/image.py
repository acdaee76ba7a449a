"""`hwanneal image`."""

import json as json_module
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import hwanneal as hw
from hwanneal.cli.progress import compile_notice, progress_bar
from hwanneal.cli.text import labelled_lines
from hwanneal.support.checks import positive_number
from hwanneal.support.files import check_distinct
from hwanneal.support.plots import ANIMATION_SUFFIXES, check_plot_path

if TYPE_CHECKING:
    from hwanneal.cellular import Result
    from hwanneal.cellular.result import Progress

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
        Path | None, Argument(help="An image, with any number of frames, or a folder.", metavar="INPUT")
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
    threads: Annotated[int | None, Option(help="By default, one for each core.")] = None,
    list_all: Annotated[bool, Option("--list", help="List the library.")] = False,
    describe: Annotated[bool, Option("--describe", help="Print TEMPLATE, as a template file.")] = False,
    json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    quiet: Annotated[bool, Option("--quiet", help="Show no progress bar.")] = False,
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
    options = {"state": state, "bias": bias, "frozen": frozen, "gain": gain, "duration": duration, "threads": threads}
    with compile_notice(), progress_bar(not quiet) as show:
        batch = _Batch(job, options, plot, animation, show)
        batch.process(input, output)
    report = {"format": "hwanneal-image", "version": 1, "template": job.name, "images": batch.reports}
    print(json_module.dumps(report | {"errors": batch.errors}) if json else batch.summary())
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


class _Batch:
    """One template on every frame of some files. The plot and the animation show the first frame."""

    def __init__(
        self,
        job: Any,
        options: dict[str, Any],
        plot: Path | None,
        animation: Path | None,
        show: Callable[[float, float, str], None],
    ) -> None:
        self.job, self.options, self.plot, self.animation, self.show = job, options, plot, animation, show
        self.began = time.perf_counter()
        self.reports: list[dict[str, Any]] = []
        self.errors: list[str] = []
        self.skipped: list[Path] = []

    def process(self, source: Path, destination: Path) -> None:
        from hwanneal.cellular.folders import images_in

        if not source.is_dir():
            destination = destination / source.name if destination.is_dir() else destination
            check_distinct(source, destination)
            return self._process_file(source, destination, 0, 1)
        files, self.skipped = images_in(source)
        if destination.is_file():
            raise ValueError(f"{source} is a folder, so the output must be one; {destination} is a file")
        destination.mkdir(parents=True, exist_ok=True)
        for number, file in enumerate(files):
            try:
                self._process_file(file, destination / file.name, number, len(files))
            except (ValueError, OSError) as error:  # one bad file does not hold up the others
                self.errors.append(str(error) if str(file) in str(error) else f"{file}: {error}")
        return None

    def _process_file(self, source: Path, destination: Path, number: int, files: int) -> None:
        from hwanneal.cellular.pictures import Frames, check_image_path, for_file, write_frames

        frames = Frames(source)
        check_image_path(destination, frames.count)
        stored: list[Any] = []
        reports = []

        def report(progress: "Progress | None" = None) -> None:
            share = (number + (len(stored) + (progress.share if progress else 0)) / frames.count) / files
            self.show(
                time.perf_counter() - self.began,
                share,
                source.name + (f", time {progress.time:.0f}" if progress else ""),
            )

        for pixels in frames:
            report()
            is_first = not self.reports and not stored
            result = hw.cellular.run(
                self.job, pixels, record=is_first and bool(self.animation), progress=report, **self.options
            )
            layers = (
                result.output
                if getattr(self.job, "layers", 1) > 1 and destination.suffix.lower() != ".npy"
                else [result.output]
            )
            check_image_path(destination, len(layers))
            stored += [for_file(layer, destination, pixels.dtype == "uint16") for layer in layers]
            reports.append(self._report(source, destination, result))
            if is_first:
                self._illustrate(source, pixels, result)
        write_frames(stored, destination, frames.milliseconds if len(stored) == frames.count else ())
        self.reports += reports

    def _report(self, source: Path, destination: Path, result: "Result") -> dict[str, Any]:
        return {
            "input": str(source),
            "output": str(destination),
            "shape": result.output.shape,
            **{name: getattr(result, name) for name in ("status", "method", "time", "steps")},
            "timed": self.options["duration"] is not None or self.job.duration is not None,
        }

    def _illustrate(self, source: Path, pixels: Any, result: "Result") -> None:
        if self.plot is not None:
            second = {} if self.options["state"] is None else {"state": self.options["state"]}
            hw.cellular.plot_images(
                {"input": pixels, **second, self.job.name: result.output}, self.plot, title=source.name
            )
        if self.animation is not None:
            hw.cellular.animate(result, self.animation)

    def summary(self) -> str:
        lines = {"template": f"{self.job.name}  {self.job.description}".strip()}
        if self.reports:
            first, statuses = self.reports[0], [_ending(report) for report in self.reports]
            files, is_single = {report["output"] for report in self.reports}, len(self.reports) == 1
            cut = ", as black and white" * (self.job.binary and not first["input"].lower().endswith(".npy"))
            steps = (
                ""
                if first["time"] is None or not is_single
                else f", {first['steps']:,} steps to time {first['time']:.6g}"
            )
            lines |= {
                "input": (
                    f"{first['input']}, {' x '.join(map(str, first['shape'][::-1]))}"
                    if is_single
                    else f"{len(self.reports):,} pictures"
                )
                + cut,
                "method": ", ".join(dict.fromkeys(report["method"] for report in self.reports)) + steps,
                "status": statuses[0]
                if is_single
                else ", ".join(f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses)),
                "output": first["output"]
                if len(files) == 1
                else f"{len(files):,} files in {Path(first['output']).parent}",
            }
        if self.skipped:
            lines["skipped"] = (
                ", ".join(path.name for path in self.skipped[:8]) + " ..." * (len(self.skipped) > 8) + " (not images)"
            )
        return labelled_lines(lines | {"time": f"{time.perf_counter() - self.began:.3g} s"})


def _ending(report: dict[str, Any]) -> str:
    return "stopped at its duration" if report["timed"] and report["status"] == "unfinished" else report["status"]
