"""The text that all commands read and print alike."""

from collections.abc import Callable
from typing import TypeVar

Number = TypeVar("Number", int, float)


def parse_numbers(option: str, text: str, kind: Callable[[str], Number]) -> list[Number]:
    try:
        return [kind(number) for number in text.split(",")]
    except ValueError:
        whole = "whole " if kind is int else ""
        raise ValueError(f"{option} must be {whole}numbers with commas between them; got {text!r}") from None


def labelled_lines(lines: dict[str, str]) -> str:
    return "\n".join(f"{label:<10}{line}" for label, line in lines.items())
