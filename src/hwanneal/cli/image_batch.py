"""One template on the frames of some files, for `hwanneal image`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hwanneal as hw
from hwanneal.cli.text import labelled_lines
from hwanneal.support.files import check_distinct
from hwanneal.support.work import in_order

if TYPE_CHECKING:
    from hwanneal.cellular import Result
    from hwanneal.cellular.result import Progress


class Batch:
    """The plot and the animation show the first frame."""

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

        if source.suffix.lower() == ".zarr":
            return self._process_store(source, destination)
        if not source.is_dir():
            destination = destination / source.name if destination.is_dir() else destination
            check_distinct(source, destination)
            self.reports = self._process_file(source, destination, 0, 1)
            return None
        files, self.skipped = images_in(source)
        if destination.is_file():
            raise ValueError(f"{source} is a folder, so the output must be one; {destination} is a file")
        destination.mkdir(parents=True, exist_ok=True)

        def process(number: int) -> Any:
            try:
                return self._process_file(files[number], destination / files[number].name, number, len(files))
            except (ValueError, OSError) as error:  # one bad file does not hold up the others
                return str(error) if str(files[number]) in str(error) else f"{files[number]}: {error}"

        workers = self.options["executor"]
        for outcome in in_order(process, range(len(files)), workers.count if workers else 1):
            self.errors += [outcome] if isinstance(outcome, str) else []
            self.reports += [] if isinstance(outcome, str) else outcome
        return None

    def _process_store(self, source: Path, destination: Path) -> None:
        from hwanneal.cellular.large.mosaic import open_store

        if destination.suffix.lower() != ".zarr" or self.plot or self.animation:
            raise ValueError("a .zarr array's output must be one too, and it has no plot and no animation")
        stores = {name: open_store(path) for name in ("state", "bias", "frozen") if (path := self.options[name])}

        def report(progress: "Progress") -> None:
            self.show(time.perf_counter() - self.began, progress.share, source.name)

        result = hw.cellular.run(
            self.job, open_store(source), output=destination, progress=report, **self.options | stores
        )
        self.reports = [self._report(source, destination, result)]

    def _process_file(self, source: Path, destination: Path, number: int, files: int) -> list[dict[str, Any]]:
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
            is_first = number == 0 and not stored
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
        return reports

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
