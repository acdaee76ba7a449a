"""The text that all commands read and print alike."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

Number = TypeVar("Number", int, float)


def parse_numbers(option: str, text: str, kind: Callable[[str], Number]) -> list[Number]:
    try:
        return [kind(number) for number in text.split(",")]
    except ValueError:
        whole = "whole " if kind is int else ""
        raise ValueError(f"{option} must be {whole}numbers with commas between them; got {text!r}") from None


def parse_range(option: str, text: str) -> list[float]:
    """Numbers with commas between them, or `first:last:step`, where the step is 1 by default."""
    if ":" not in text:
        return parse_numbers(option, text, float)
    first, last, step, *others = [*parse_numbers(option, text.replace(":", ","), float), 1.0]
    steps = (last - first) / step if step else -1
    if len(others) > 1 or not 0 <= steps <= 10_000 or (others and 0 < abs(last - first) < abs(step)):
        raise ValueError(f"{option} must be first:last:step, with 1 to 10,000 steps; got {text!r}")
    return [round(first + place * step, 9) for place in range(int(steps + 1e-9) + 1)]


def json_report(kind: str, report: dict[str, Any]) -> str:
    return json.dumps({"format": f"hwanneal-{kind}", "version": 1, **report})


def labelled_lines(lines: dict[str, str]) -> str:
    return "\n".join(f"{label:<10}{line}" for label, line in lines.items())
