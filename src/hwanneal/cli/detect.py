"""`hwanneal detect`."""

import contextlib
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import hwanneal as hw
from hwanneal.cli.options import Quiet, Threads
from hwanneal.cli.progress import compile_notice, progress_bar
from hwanneal.cli.signals import METHOD_HELP, MODULATION_HELP, is_name, samples_from
from hwanneal.cli.text import json_report, labelled_lines
from hwanneal.support.checks import positive_number, whole_number
from hwanneal.support.files import check_distinct, writing_whole

if TYPE_CHECKING:
    from hwanneal.mlse.recordings import Recording

_PIECE, _PROBE, _SEARCHED = 2**20, 4096, 2**22  # samples
_USUAL_POWER = (0.75, 3.0)  # of the samples, over the taps' energy; noise adds to it


def detect(
    file: Annotated[Path, Argument(help="SigMF, raw, NPY or CSV, at one sample a symbol.", metavar="RECORDING")],
    taps: Annotated[str | None, Option(help="The channel: numbers such as 1,0.5-0.2j, a file, or a name.")] = None,
    modulation: Annotated[str, Option(help=MODULATION_HELP)] = "bpsk",
    method: Annotated[str, Option(help=METHOD_HELP)] = "auto",
    preamble: Annotated[str | None, Option(help="Known symbols that come first: numbers, or a file.")] = None,
    postamble: Annotated[str | None, Option(help="Known symbols that come last.")] = None,
    estimate: Annotated[int | None, Option(help="In place of --taps, learn this many from the preamble.")] = None,
    search: Annotated[
        bool, Option("--search", help="With --estimate, look for the preamble, and begin there.")
    ] = False,
    tail: Annotated[bool, Option(help="Whether the recording runs on until the last symbol's echo has died.")] = True,
    level: Annotated[
        float | None, Option(help="The factor on the taps. By default it is measured where it is not 1.")
    ] = None,
    format: Annotated[
        str | None, Option(help="sigmf, npy, csv, or a raw type: cf32_le, ci16_le, cu8, rf32_le...")
    ] = None,
    bits: Annotated[bool, Option("--bits", help="Write Gray labels in place of symbols.")] = False,
    output: Annotated[
        Path | None, Option(help=".csv, .txt or .npy; .cf32 for symbols, .bin for bits. By default, printed.")
    ] = None,
    threads: Threads = None,
    json: Annotated[bool, Option("--json", help="With --output, print the summary as one JSON object.")] = False,
    quiet: Quiet = False,
) -> None:
    """Find the likeliest symbols behind a RECORDING."""
    from hwanneal.mlse.modulations import as_modulation
    from hwanneal.mlse.outputs import check_output, write_symbols
    from hwanneal.mlse.recordings import open_recording

    if (
        (taps is None) == (estimate is None)
        or (estimate is not None and preamble is None)
        or (search and estimate is None)
    ):
        raise ValueError(
            "give the channel with --taps, or learn it with --preamble and --estimate (and perhaps --search)"
        )
    if json and output is None:
        raise ValueError("--json needs --output, since the symbols would be printed in its place")
    recording, chosen, began = open_recording(file, format), as_modulation(modulation), time.perf_counter()
    if output is not None:
        check_output(output, bits)
        for given in (file, recording.path, *(Path(text[:200]) for text in (taps, preamble, postamble) if text)):
            check_distinct(given, output)
    before: Any = [] if preamble is None else samples_from("--preamble", preamble)
    after: Any = [] if postamble is None else samples_from("--postamble", postamble)
    with compile_notice(), progress_bar(not quiet) as show:
        if taps is None:
            samples = recording.read(0, _SEARCHED if search else len(before))
            channel, noise, start = hw.mlse.estimate_channel(
                samples, before, whole_number("--estimate", estimate, 1), search=search
            )
            level = 1.0
        else:
            channel, noise, start = _given_taps(taps), None, 0
            level = (
                _level(recording, channel, chosen.name, before) if level is None else positive_number("--level", level)
            )
        stream = hw.mlse.Stream(
            level * channel, modulation, method, preamble=before, postamble=after, noise=noise, threads=threads
        )
        count = recording.count - start - len(before) - len(after) - tail * (len(channel) - 1)
        if count < 1:
            raise ValueError(
                f"{file} has {recording.count:,} samples, which is shorter than the channel and the known symbols"
            )

        def symbols() -> Iterator[Any]:
            for number, piece in enumerate(recording.pieces(start, _PIECE)):
                show(time.perf_counter() - began, number * _PIECE / recording.count, file.name)
                yield stream.feed(piece)
            yield stream.finish(tail)

        with contextlib.nullcontext(sys.stdout.buffer) if output is None else writing_whole(output) as target:
            write_symbols(target, ".txt" if output is None else output.suffix.lower(), symbols(), count, chosen, bits)
    if output is None:
        return
    seconds = time.perf_counter() - began
    report = {"read_as": recording.origin, "samples": recording.count, "start": start, "symbols": count, "level": level}
    report |= {"taps": [[tap.real, tap.imag] for tap in channel.tolist()], "noise": noise, "seconds": seconds}
    lines = {
        "input": f"{file} ({recording.origin}), {recording.count:,} samples" + f", from sample {start:,}" * search,
        "channel": " ".join(f"{tap:.3g}" for tap in channel[:12])
        + " ..." * (len(channel) > 12)
        + f", at a level of {level:.5g}" * (level != 1),
        "output": f"{output}, {count:,} {chosen.name} symbols" + f" as {count * chosen.bits:,} bits" * bits,
        "time": f"{seconds:.3g} s",
    }
    print(json_report("detection", report) if json else labelled_lines(lines))


def _given_taps(text: str) -> Any:
    from hwanneal.mlse.blocks import checked_taps
    from hwanneal.mlse.channels import NAMED, as_channel

    if not is_name(text):
        return checked_taps(samples_from("--taps", text))
    if (taps := as_channel(text).taps) is None:
        raise ValueError(f"--taps must be a known channel, such as {', '.join(NAMED)}; {text} is a random one")
    return taps


def _level(recording: "Recording", taps: Any, modulation: str, preamble: Any) -> float:
    """Whole numbers have no scale of their own. Others keep theirs, unless their power belies it."""
    import numpy as np

    from hwanneal.mlse.estimation import estimate_level

    samples = recording.read(0, _PROBE + len(preamble)).astype(complex)
    if len(samples) <= len(preamble) + len(taps):
        return 1.0
    power, doubt = (
        (abs(samples) ** 2).sum() / (len(samples) - len(taps) / 2) / (abs(taps) ** 2).sum(),
        1 + 8 / len(samples) ** 0.5,
    )
    if recording.kind.kind not in "iu" and _USUAL_POWER[0] / doubt < power < _USUAL_POWER[1] * doubt:
        return 1.0
    return estimate_level(samples, taps, modulation, np.asarray(preamble))
