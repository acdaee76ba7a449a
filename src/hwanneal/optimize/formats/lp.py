"""The LP format, as CPLEX, Gurobi, PuLP and dimod write it.

dimod's own reader gives no line with an error, refuses names such as `x[1]`, and drops SOS constraints unsaid.
"""

import math
import re
from collections import defaultdict

import numpy as np

from hwanneal.optimize.constrained.from_dimod import sparse_of
from hwanneal.optimize.constrained.programs import IntegerProgram
from hwanneal.support.text import FormatError, Row, Text

_HEADINGS = {
    "max": r"max(?:imi[sz]e|imum)?",
    "min": r"min(?:imi[sz]e|imum)?",
    "constraints": r"subject\s+to|such\s+that|s\.?t\.?|lazy\s+constraints|user\s+cuts",
    "bounds": r"bounds?",
    "general": r"gen(?:erals?)?(?![ \t]+constraints)|integers?",
    "binary": r"bin(?:ary|aries)?",
    "other": r"semi(?:s|-continuous)?|sos[12]?|general\s+constraints|pwlobj",
    "end": r"end",
}
_HEADING = re.compile(
    r"(?im)^[ \t]*(?:"
    + "|".join(f"(?P<{name}>{words})" for name, words in _HEADINGS.items())
    + r")(?=:?[ \t]*$|[ \t]+[^-+<>=:\s]|(?<=[zs]e):?\s)"
)
_NAME = r"[^\s\d.,:<>=+\-*/^\[\]](?:\[[^\s\]]*\]|[^\s:<>=+\-*^\[\]])*"
_TOKEN = re.compile(
    rf"(?P<label>[^\s:<>=]+)[ \t]*:|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<name>{_NAME})|"
    r"(?P<sense>[<>=]=?|=[<>])(?![<>=])|(?P<mark>->|\S)"
)
_LAST_NUMBER = re.compile(r"[-+ \t]*[\d.]+([eE][-+]?\d+)?[ \t]*\n")


class _Tokens:
    """A cursor over one section."""

    def __init__(self, text: Text, source: str, start: int, stop: int) -> None:
        self.text, self.source, self.matches = text, source, _TOKEN.finditer(source, start, stop)
        self.kind: str | None = None
        self.word, self.at = "", start
        self.take()

    def take(self) -> str:
        taken, found = self.word, next(self.matches, None)
        self.kind, self.word = (found.lastgroup, found[found.lastgroup or 0]) if found else (None, "")
        self.at = found.start() if found else self.at
        return taken

    def error(self, message: str) -> FormatError:
        return self.text.error(message, Row(len(self.source[: self.at].encode(errors="surrogateescape")), [], []))

    def expect(self, kind: str, what: str) -> str:
        if self.kind != kind:
            hint = {",": "; write decimals with a point", "->": "; indicator constraints are not supported"}.get(
                self.word, ""
            )
            raise self.error(f"expected {what}, found {self.word[:40] or 'the end of the section'!r}{hint}")
        return self.take()

    def sign(self) -> float:
        sign = 1.0
        while self.word in ("+", "-", "\N{MINUS SIGN}"):
            sign *= 1 if self.take() == "+" else -1
        return sign

    @property
    def begins_line(self) -> bool:
        return not self.source[self.source.rfind("\n", 0, self.at) + 1 : self.at].strip()

    @property
    def is_last_number(self) -> bool:
        """Whether the line holds nothing more than one number."""
        return bool(_LAST_NUMBER.match(self.source, self.at))

    @property
    def is_infinite(self) -> bool:
        return self.word.lower() in ("inf", "infinity")

    def number(self) -> float:
        sign = self.sign()
        return sign * float(self.take() if self.is_infinite else self.expect("number", "a number"))


class _Model:
    def __init__(self) -> None:
        self.places: dict[str, int] = {}
        self.costs: dict[int, float] = defaultdict(float)
        self.offset = 0.0
        self.pairs: list[tuple[int, int, float]] = []
        self.entries: list[tuple[int, int, float]] = []
        self.rows: dict[str, tuple[float, float]] = {}
        self.least: dict[int, float] = {}
        self.most: dict[int, float] = {}
        self.kinds: dict[int, str] = {}

    def variable(self, tokens: _Tokens) -> int:
        return self.places.setdefault(tokens.expect("name", "a variable"), len(self.places))

    def sum(self, tokens: _Tokens, is_objective: bool = False) -> tuple[list[tuple[int, float]], float]:
        """Terms, and a constant."""
        terms, constant, is_first = [], 0.0, True
        while is_first or tokens.word in ("+", "-"):
            factor, is_first = tokens.sign(), False
            if tokens.word == "[":
                if not is_objective:
                    raise tokens.error("this constraint is quadratic; only linear ones can be solved")
                self._products(tokens, factor)
            elif tokens.kind == "number" or tokens.is_infinite:
                factor *= float(tokens.take())
                if (tokens.word == "*" and tokens.take()) or tokens.kind == "name":
                    terms.append((self.variable(tokens), factor))
                else:
                    constant += factor
            elif tokens.kind == "name" or terms:
                terms.append((self.variable(tokens), factor))
        return terms, constant

    def _products(self, tokens: _Tokens, factor: float) -> None:
        tokens.take()
        products = []
        while tokens.word != "]":
            weight = tokens.sign() * (float(tokens.take()) if tokens.kind == "number" else 1.0)
            one, operator = self.variable(tokens), tokens.take()
            if operator not in ("*", "^") or (operator == "^" and tokens.number() != 2):
                raise tokens.error("between brackets, expected terms such as `2 x * y` or `x ^ 2`")
            products.append((one, one if operator == "^" else self.variable(tokens), weight))
        tokens.take()
        if tokens.take() != "/" or tokens.number() != 2:
            raise tokens.error("the objective's brackets must end in `] / 2`")
        self.pairs += [(one, other, factor * weight / 2) for one, other, weight in products]

    def read_objective(self, tokens: _Tokens) -> None:
        if tokens.word == ":":
            tokens.take()
        if tokens.kind == "label":
            tokens.take()
        terms, self.offset = self.sum(tokens, True)
        for place, weight in terms:
            self.costs[place] += weight
        if tokens.kind is not None:
            tokens.expect("sign", "+, - or `Subject To`")

    def read_constraint(self, tokens: _Tokens) -> None:
        name = tokens.take() if tokens.kind == "label" else f"constraint {len(self.rows) + 1}"
        terms, constant = self.sum(tokens)
        ends, sense = [-math.inf, math.inf], tokens.expect("sense", "+, -, <=, >= or =")
        if not terms and not tokens.is_last_number:
            _limit(ends, sense, constant, True)  # a range: its first limit stands on the left
            (terms, constant), sense = self.sum(tokens), tokens.expect("sense", "<= or >=")
        _limit(ends, sense, tokens.number(), False)
        if tokens.kind not in (None, "label") and not tokens.begins_line:
            tokens.expect("label", "a new line: variables belong on the left side")
        name += f" ({len(self.rows) + 1})" * (name in self.rows)
        self.entries += [(len(self.rows), place, weight) for place, weight in terms]
        self.rows[name] = ends[0] - constant, ends[1] - constant

    def read_bound(self, tokens: _Tokens) -> None:
        ends = [math.nan, math.nan]
        if tokens.kind != "name" or tokens.is_infinite:
            limit = tokens.number()
            _limit(ends, tokens.expect("sense", "<=, >= or ="), limit, True)
        place = self.variable(tokens)
        if tokens.word.lower() == "free" and tokens.take():
            ends = [-math.inf, math.inf]
        elif tokens.kind == "sense" or np.isnan(ends).all():
            _limit(ends, tokens.expect("sense", "<=, >=, = or `free`"), tokens.number(), False)
        for bounds, end in zip((self.least, self.most), ends, strict=True):
            bounds.update({} if math.isnan(end) else {place: end})


def _limit(ends: list[float], sense: str, value: float, is_on_left: bool) -> None:
    for side, mark in enumerate("<>" if not is_on_left else "><"):
        if mark not in sense:
            ends[side] = value


def read_lp(text: Text) -> IntegerProgram:
    source = (
        re.sub(rb"\\.*", lambda comment: b" " * len(comment[0]), text.content).decode(errors="surrogateescape") + "\n"
    )
    source = source.replace("\N{NO-BREAK SPACE}", "  ")
    headings, model = list(_HEADING.finditer(source)), _Model()
    senses = [found for found in headings if found.lastgroup in ("min", "max")]
    if len(senses) != 1 or headings[0] is not senses[0]:
        raise text.error("an LP file must begin with one objective, under `Minimize` or `Maximize`")
    if headings[-1].lastgroup != "end":
        raise text.error("it does not close with `End`; is it truncated?")
    for found, following in zip(headings, [*headings[1:], None], strict=True):
        tokens, section = (
            _Tokens(text, source, found.end(), following.start() if following else len(source)),
            found.lastgroup,
        )
        if section in ("min", "max"):
            model.read_objective(tokens)
        if tokens.word == ":":
            tokens.take()
        while tokens.kind is not None:
            if section == "constraints":
                model.read_constraint(tokens)
            elif section == "bounds":
                model.read_bound(tokens)
            elif section in ("general", "binary"):
                model.kinds[model.variable(tokens)] = section
            else:
                raise tokens.error(
                    "the file goes on after `End`"
                    if section == "end"
                    else f"the section `{found[0].strip()}` is not supported"
                )
    return _program(text, model, str(senses[0].lastgroup))


def _program(text: Text, model: _Model, sense: str) -> IntegerProgram:
    labels, places = list(model.places), range(len(model.places))
    least = [model.least.get(place, 0.0) for place in places]
    most = [model.most.get(place, math.inf) for place in places]
    for place in places:
        if model.kinds.get(place) == "binary":
            least[place], most[place] = max(least[place], 0), min(most[place], 1)
        elif place not in model.kinds and not (least[place] == most[place] and least[place].is_integer()):
            raise text.error(
                f"the variable {labels[place]!r} is continuous, which cannot be solved; if whole numbers will do, "
                "list it under `General` and give it `Bounds`"
            )
    program = IntegerProgram(
        [model.costs[place] for place in places],
        sparse_of(model.entries, len(model.rows), len(labels)),
        *np.reshape(list(model.rows.values()), (-1, 2)).T,
        bounds=(least, most),
        quadratic=sparse_of(model.pairs, len(labels), len(labels)),
        offset=model.offset,
        sense=sense,
        labels=labels,
        names=list(model.rows),
    )
    program.origin = "LP file"
    return program
