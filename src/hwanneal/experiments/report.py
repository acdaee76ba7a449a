"""The report: one HTML page, beside its plots."""

from collections import Counter
from html import escape
from typing import Any

from hwanneal import __version__
from hwanneal.experiments.running import CHAPTERS

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 3rem; border-bottom: 2px solid #1f5fa8 }
h3 { margin: 2.5rem 0 0 }
h3 small { font-weight: normal; color: #5a6572; margin-left: .5rem }
a { color: #1f5fa8 }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; margin: .75rem 0; font-size: .92rem }
th, td { text-align: left; vertical-align: top; padding: .3rem .6rem; border-bottom: 1px solid #dde2e8 }
.plots { display: flex; flex-wrap: wrap; gap: .5rem; align-items: center }
.plots img { max-width: 100%; zoom: 0.6 }
.claims td:first-child { width: 38% } .claims td:nth-child(2) { width: 22% } .claims td:last-child { width: 8rem }
.verdict { white-space: nowrap; font-weight: 600 }
.holds { color: #1d7337 } .holds-in-part, .not-run { color: #8a5a00 } .does-not-hold { color: #b3261e }
"""


def _verdict(words: str) -> str:
    return f'<span class="verdict {words.replace(" ", "-")}">{words}</span>'


def _table(headings: list[str], rows: list[list[str]], kind: str = "plain") -> str:
    """The cells are HTML already."""
    lines = ["".join(f"<th>{heading}</th>" for heading in headings)]
    lines += ["".join(f"<td>{cell}</td>" for cell in row) for row in rows]
    return (
        f'<div class="scroll"><table class="{kind}">'
        + "\n".join(f"<tr>{line}</tr>" for line in lines)
        + "</table></div>"
    )


def _section(record: dict[str, Any]) -> str:
    title, claims = escape(record["title"]), record["claims"]
    parts = [
        f'<h3 id="{record["name"]}">{title} <small>{record["covers"]}</small></h3>',
        f"<p>{_verdict('not run') + ': ' if not claims else ''}{escape(record['method'])}</p>",
    ]
    rows = [
        [
            *(escape(claim[key]) for key in ("what", "thesis", "ours")),
            _verdict("holds" if claim["holds"] else "does not hold"),
        ]
        for claim in claims
    ]
    if rows:
        parts.append(_table(["claim", "the thesis", "ours", "verdict"], rows, "claims"))
    if record["table"]:
        headings, *rows = ([escape(cell) for cell in row] for row in record["table"])
        parts.append(_table(headings, rows))
    plots = (f'<a href="{plot}"><img src="{plot}" alt="{title}"></a>' for plot in record["plots"])
    return "\n".join([*parts, '<div class="plots">', *plots, "</div>"])


def tally(records: list[dict[str, Any]]) -> str:
    counts = Counter(record["verdict"] for record in records)
    return ", ".join(f"{verdict}: {count}" for verdict, count in counts.most_common())


def page(records: list[dict[str, Any]], quick: bool) -> str:
    overview = [
        [f'<a href="#{each["name"]}">{escape(each["title"])}</a>', each["covers"], _verdict(each["verdict"])]
        for each in records
    ]
    parts = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>The thesis, reproduced</title>\n<style>{_STYLE}</style>\n<h1>The thesis, reproduced</h1>",
        "<p>S. H. Bang, <i>Performance Optimization in Cellular Neural Networks and Associated VLSI Architectures</i>, "
        f"USC-SIPI Report 268, 1994, as computed by hwanneal {__version__}{' with fewer trials' * quick}. "
        "Our copy has its text and tables but not its figures, so plots are set against what the text says of "
        "them.</p>",
        f"<p>{len(records)} experiments; {tally(records)}.</p>",
        _table(["experiment", "in the thesis", "verdict"], overview),
    ]
    for chapter in CHAPTERS:
        if sections := [_section(record) for record in records if record["chapter"] == chapter.number]:
            parts += [f"<h2>{chapter.number}. {chapter.title}</h2>", *sections]
    return "\n".join([*parts, "</html>\n"])
