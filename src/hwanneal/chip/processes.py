"""The transistors that a deck is built from."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from hwanneal.support.checks import finite_number

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_COMMON = "phi=0.7 tox=40n cgso=0.3n cgdo=0.3n cbd=10f cbs=10f"
THRESHOLD, GAIN_FACTORS = 0.8, {"n": 50e-6, "p": 20e-6}  # of the built-in models: volts, and mobility times Cox


@dataclass(frozen=True)
class Process:
    """Built-in generic 5 V models of SPICE `level` 1 or 3; or, with `models`, a file of your own for a 5 V supply.

    Args:
        sections: of that file, to load with `.lib`; with none, all of it is included.
        nmos: with `pmos`, the names of its two `.model`s.
        parameters: pairs of a name and a number, which the file needs as `.param`s.
        matching: the deviation of an NMOS's and a PMOS's threshold, in volts, for a gate of one square micrometer.
    """

    level: int = 1
    models: str | None = None
    sections: tuple[str, ...] = ()
    nmos: str = "nmos_generic"
    pmos: str = "pmos_generic"
    parameters: tuple[tuple[str, float], ...] = ()
    matching: tuple[float, float] = (0.01, 0.01)

    def __post_init__(self) -> None:
        parts = vars(self)
        parts["sections"] = (self.sections,) if isinstance(self.sections, str) else tuple(self.sections)
        parts["parameters"] = tuple((name, finite_number(name, value)) for name, value in dict(self.parameters).items())
        parts["matching"] = tuple(finite_number("matching", value) for value in self.matching)
        if self.level not in (1, 3) or len(self.matching) != 2 or min(self.matching) < 0:
            raise ValueError(
                f"level must be 1 or 3, and matching two numbers from 0 up; got {self.level} and {self.matching}"
            )
        for name in (self.nmos, self.pmos, *self.sections, *dict(self.parameters)):
            if not isinstance(name, str) or not _NAME.fullmatch(name):
                raise ValueError(f"names in a model file must be letters, digits and underscores; got {name!r}")
        if self.models is not None:
            parts["models"] = path = str(Path(self.models).resolve())
            if not re.fullmatch(r"[\w./\\:+@~-]+", path):
                raise ValueError(f"ngspice cannot take the path {path!r}; move the file to one without spaces or marks")
            if not Path(path).is_file():
                raise ValueError(f"there is no model file {path}")

    def card(self, kind: str, shift: str = "0") -> str:
        """A built-in model's parameters, with its threshold moved."""
        sign, body = (1, 0.4) if kind == "n" else (-1, 0.5)
        threshold = f"{sign * THRESHOLD}" if shift == "0" else f"{{{sign * THRESHOLD}+{shift}}}"
        second_order = (
            "lambda=0.01" if self.level == 1 else "theta=0.08 eta=0.02 kappa=0.3 vmax=1.6e5 nfs=3e11 nsub=4e15"
        )
        first_order = f"vto={threshold} kp={GAIN_FACTORS[kind]:g} gamma={body}"
        return f"{kind}mos level={self.level} {first_order} {second_order} {_COMMON}"

    def lines(self) -> list[str]:
        if self.models is None:
            return [f".model {self.nmos} {self.card('n')}", f".model {self.pmos} {self.card('p')}"]
        loads = [f".lib {self.models} {section}" for section in self.sections] or [f".include {self.models}"]
        loads.append(".options cshunt=2f")  # wiring, without which a model that lacks junctions stalls
        return [*(f".param {name}={value!r}" for name, value in self.parameters), *loads]


def gf180(models: str | os.PathLike[str]) -> Process:
    """The 6 V devices of GF180MCU, from its file `sm141064.ngspice`, with the matching that the file gives them."""
    return Process(
        models=str(models),
        sections=("typical",),
        nmos="nmos_6p0",
        pmos="pmos_6p0",
        parameters=(("sw_stat_global", 0), ("sw_stat_mismatch", 0), ("fnoicor", 0)),
        matching=(0.01155 / 2**0.5, 0.01051 / 2**0.5),
    )
