"""Hardware annealing: a network of cells finds a deep energy minimum while its neurons' gain is slowly raised."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hwanneal.model.schedules import ramp
    from hwanneal.optimize.formats import read
    from hwanneal.optimize.problems import Ising, MaxCut, Problem, Qubo
    from hwanneal.optimize.sampler import HardwareAnnealingSampler
    from hwanneal.optimize.solution import Solution
    from hwanneal.optimize.solver import solve
    from hwanneal.support.text import FormatError

__version__ = "0.1.0"
__all__ = [
    "FormatError",
    "HardwareAnnealingSampler",
    "Ising",
    "MaxCut",
    "Problem",
    "Qubo",
    "Solution",
    "ramp",
    "read",
    "solve",
]

# Names load on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "model.schedules": ("ramp",),
    "optimize.formats": ("read",),
    "optimize.problems": ("Ising", "MaxCut", "Problem", "Qubo"),
    "optimize.sampler": ("HardwareAnnealingSampler",),
    "optimize.solution": ("Solution",),
    "optimize.solver": ("solve",),
    "support.text": ("FormatError",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(f"hwanneal.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'hwanneal' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
