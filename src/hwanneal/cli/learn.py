"""`hwanneal learn`."""

import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import hwanneal as hw
from hwanneal.cli.options import Json
from hwanneal.cli.progress import compile_notice
from hwanneal.cli.text import json_report, labelled_lines
from hwanneal.support.files import check_distinct, check_writable

NOT_EXACT = 3  # the exit status
_EXAMPLES_HELP = "Pairs of an input image and its target; or of two folders, whose files pair up by name."


def learn(
    examples: Annotated[list[Path], Argument(help=_EXAMPLES_HELP, metavar="INPUT TARGET ...")],
    output: Annotated[Path | None, Option(help="Write the template file. By default it is printed.")] = None,
    radius: Annotated[int, Option(help="1 for 3 x 3, up to 3.")] = 1,
    time_limit: Annotated[float, Option(help="Seconds, after which no further wave is tried.")] = 40.0,
    json: Json = False,
) -> None:
    """Find a template that turns each INPUT into its TARGET, and say how far its weights may be off."""
    from hwanneal.cellular.files import as_text
    from hwanneal.cellular.folders import paired

    if len(examples) % 2:
        raise ValueError(f"examples come in pairs, an input and then its target; got {len(examples)} paths")
    pairs = [pair for both in zip(examples[::2], examples[1::2], strict=True) for pair in paired(*both)]
    if output is not None:
        check_writable(output)
        for path in (path for pair in pairs for path in pair):
            check_distinct(path, output)
    inputs, targets = (
        [frame for path in side for frame in hw.cellular.read_frames(path)] for side in zip(*pairs, strict=True)
    )
    began = time.perf_counter()
    with compile_notice():
        template, wrong, cells, robustness, coverage = hw.cellular.learn(
            inputs, targets, radius=radius, time_limit=time_limit
        )
    seconds = time.perf_counter() - began
    if output is not None:
        hw.cellular.save_template(template, output)
    if json:
        weights = {"A": template.A.tolist(), "B": template.B.tolist(), "z": template.z}
        weights |= {"boundary": template.boundary, "state": template.state}
        figures = {"wrong": wrong, "cells": cells, "coverage": coverage, **robustness._asdict(), "seconds": seconds}
        print(json_report("learned", weights | figures))
    else:
        rates = ", ".join(f"{rate:.0%} at {error:.0%}" for error, rate in robustness.success.items())
        lines = {
            "examples": f"{len(inputs)}, with {cells:,} cells"
            + (f" and {coverage:.0%} of all neighborhoods" if coverage else ""),
            "fit": f"{wrong:,} cells wrong" if wrong else "exact on the examples",
            "tolerance": f"{robustness.tolerance:.1%} on every weight, in the worst of {robustness.trials} trials",
            "robust": f"trials that add no wrong cell, by weight error: {rates}",
            "time": f"{seconds:.3g} s",
        }
        report = labelled_lines(lines)
        print(report if output else as_text(template) + "\n" + "\n".join(f"# {line}" for line in report.splitlines()))
    if wrong:
        print(
            f"hwanneal: no exact template was found; the best has {wrong:,} of {cells:,} cells wrong", file=sys.stderr
        )
        raise Exit(NOT_EXACT)
