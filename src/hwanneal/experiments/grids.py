"""The 4 x 4 arrays that several chapters use."""

from typing import Any

import numpy as np

import hwanneal as hw
from hwanneal.experiments.findings import Findings, curves, same_numbers

FULL = [[1, 1, 1], [1, 2, 1], [1, 1, 1]]  # template (4.48)
SECOND_ROW, MIDDLE_PAIR = [4, 5, 6, 7], (5, 6)


def cross(neighbors: float = -0.25, center: float = 2) -> list[list[float]]:
    """By default, template (2.33)."""
    return [[0, neighbors, 0], [neighbors, center, neighbors], [0, neighbors, 0]]


def array(template: Any, inputs: Any = 0.0, neuron: str = "piecewise-linear") -> hw.Network:
    return hw.Network(hw.stencil(template, (4, 4)), input=inputs, neuron=neuron)


def spectrum_findings(template: Any, multiplicities: dict[float, int]) -> Findings:
    thesis = np.sort(np.repeat(list(multiplicities), list(multiplicities.values())))
    ours = np.sort(hw.eigenvalues(array(template)))
    figure = curves("", "rank", "eigenvalue", range(1, 17), {"ours": ours}, "o")
    figure.axes[0].plot(range(1, 17), thesis, "+", label="the thesis's", markersize=11)
    figure.axes[0].legend()
    claims = [same_numbers("Eigenvalues", thesis, ours, 6e-4), same_numbers("Their sum", 16, ours.sum(), 1e-9)]
    return Findings(f"The weights less the leak of a 4 x 4 array with the template {template}.", claims, [figure])
