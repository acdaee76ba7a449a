"""`hwanneal reproduce`."""

import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hwanneal.cli.options import Json, Quiet
from hwanneal.cli.progress import compile_notice, progress_bar
from hwanneal.cli.text import json_report
from hwanneal.support.checks import one_of
from hwanneal.support.files import check_writable, write_whole


def reproduce(
    only: Annotated[
        list[str] | None, Argument(help="Chapters' numbers or experiments' names; by default all.", metavar="ONLY")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Take fewer trials.")] = False,
    output: Annotated[Path, Option(help="The folder for report.html and its plots.")] = Path("hwanneal-report"),
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Compute the thesis's tables and figures, and report which of its claims hold."""
    from hwanneal.experiments.report import page, tally
    from hwanneal.experiments.running import EXPERIMENTS, run_all

    choices = tuple(dict.fromkeys([*(str(each.chapter) for each in EXPERIMENTS), *(each.name for each in EXPERIMENTS)]))
    wanted = {one_of("ONLY", word.lower(), choices) for word in only or choices}
    output.mkdir(parents=True, exist_ok=True)
    report, began = output / "report.html", time.perf_counter()
    check_writable(report)
    with compile_notice(), progress_bar(not quiet) as show:
        chosen = [each for each in EXPERIMENTS if wanted & {str(each.chapter), each.name}]
        records = run_all(chosen, quick, output, lambda share, title: show(time.perf_counter() - began, share, title))
    write_whole(report, page(records, quick).encode())
    lines = [f"{each['chapter']}  {each['name']:<22}{each['covers']:<32}{each['verdict']}" for each in records]
    summary = "\n".join([*lines, "", tally(records), f"The report is {report}"])
    print(json_report("experiments", {"experiments": records}) if json else summary)
    for reason in {each["method"] for each in records if each["verdict"] == "not run"}:
        print("hwanneal: some circuits were not run:", reason, file=sys.stderr)
