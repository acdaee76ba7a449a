"""Hardware annealing: a network of cells finds a deep energy minimum while its neurons' gain is slowly raised."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hwanneal import cellular, chip, mlse
    from hwanneal.engine.simulation.run import Run
    from hwanneal.engine.simulation.simulate import simulate
    from hwanneal.model.cells import MultiLevel
    from hwanneal.model.energy import energy, state_bound
    from hwanneal.model.network import Network
    from hwanneal.model.schedules import hold, ramp, schedule
    from hwanneal.model.spectrum import critical_gain, eigenvalues, equilibrium_path, landscape, saturation_gain
    from hwanneal.model.stencil import stencil
    from hwanneal.networks.converter import Converter
    from hwanneal.networks.equilibria import optimum, stable_states
    from hwanneal.networks.files import read_network, save_trace
    from hwanneal.networks.memory import Memory
    from hwanneal.networks.plots import animate_landscape, plot_landscape, plot_run
    from hwanneal.optimize.constrained.assignment import Assignment, QuadraticAssignment
    from hwanneal.optimize.constrained.coloring import Coloring
    from hwanneal.optimize.constrained.independent_set import IndependentSet
    from hwanneal.optimize.constrained.partition import Partition
    from hwanneal.optimize.constrained.programs import IntegerProgram
    from hwanneal.optimize.constrained.tours import TravelingSalesman
    from hwanneal.optimize.formats import read
    from hwanneal.optimize.problems import Ising, MaxCut, Problem, Qubo
    from hwanneal.optimize.sampler import HardwareAnnealingSampler
    from hwanneal.optimize.solution import Solution
    from hwanneal.optimize.solver import solve
    from hwanneal.support.text import FormatError

__version__ = "0.1.0"
__all__ = [
    "Assignment",
    "Coloring",
    "Converter",
    "FormatError",
    "HardwareAnnealingSampler",
    "IndependentSet",
    "IntegerProgram",
    "Ising",
    "MaxCut",
    "Memory",
    "MultiLevel",
    "Network",
    "Partition",
    "Problem",
    "QuadraticAssignment",
    "Qubo",
    "Run",
    "Solution",
    "TravelingSalesman",
    "animate_landscape",
    "cellular",
    "chip",
    "critical_gain",
    "eigenvalues",
    "energy",
    "equilibrium_path",
    "hold",
    "landscape",
    "mlse",
    "optimum",
    "plot_landscape",
    "plot_run",
    "ramp",
    "read",
    "read_network",
    "saturation_gain",
    "save_trace",
    "schedule",
    "simulate",
    "solve",
    "stable_states",
    "state_bound",
    "stencil",
]

# Names load on first use, so that a command pays only for the libraries that it needs.
_APPLICATIONS = ("cellular", "chip", "mlse")
_HOMES = {
    "engine.simulation.run": ("Run",),
    "engine.simulation.simulate": ("simulate",),
    "model.cells": ("MultiLevel",),
    "model.energy": ("energy", "state_bound"),
    "model.network": ("Network",),
    "model.schedules": ("hold", "ramp", "schedule"),
    "model.spectrum": ("critical_gain", "eigenvalues", "equilibrium_path", "landscape", "saturation_gain"),
    "model.stencil": ("stencil",),
    "networks.converter": ("Converter",),
    "networks.equilibria": ("optimum", "stable_states"),
    "networks.files": ("read_network", "save_trace"),
    "networks.memory": ("Memory",),
    "networks.plots": ("animate_landscape", "plot_landscape", "plot_run"),
    "optimize.constrained.assignment": ("Assignment", "QuadraticAssignment"),
    "optimize.constrained.coloring": ("Coloring",),
    "optimize.constrained.independent_set": ("IndependentSet",),
    "optimize.constrained.partition": ("Partition",),
    "optimize.constrained.programs": ("IntegerProgram",),
    "optimize.constrained.tours": ("TravelingSalesman",),
    "optimize.formats": ("read",),
    "optimize.problems": ("Ising", "MaxCut", "Problem", "Qubo"),
    "optimize.sampler": ("HardwareAnnealingSampler",),
    "optimize.solution": ("Solution",),
    "optimize.solver": ("solve",),
    "support.text": ("FormatError",),
}


def __getattr__(name: str) -> Any:
    if name in _APPLICATIONS:
        return importlib.import_module(f"hwanneal.{name}")
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(f"hwanneal.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'hwanneal' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
