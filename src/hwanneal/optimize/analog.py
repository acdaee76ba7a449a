"""A binary problem as a network of analog cells."""

from functools import partial

import numpy as np
import scipy.sparse

from hwanneal.model.mapping import Mapping
from hwanneal.model.network import Network
from hwanneal.optimize.problems import BinaryProblem
from hwanneal.optimize.solver import solve
from hwanneal.support.checks import finite_number, whole_number

_SELF_FEEDBACK, _STARTS, _MOST_STARTS = 1.25, 1000, 10_000_000


def analog_mapping(problem: BinaryProblem, target: float | None, seed: int) -> Mapping:
    """The largest weight becomes 1. Cases differ in a faint starting state, as noise would make them."""
    rng, own = np.random.default_rng(whole_number("seed", seed, 0)), problem.threshold_network()[0]
    target = solve(problem, seed=seed).objective if target is None else finite_number("target", target)
    weights, half = scipy.sparse.csr_array(own.matrix), (1 - own.low) / 2
    bias, weights = half * (own.bias + weights.sum(axis=1) * (1 - half)), half**2 * weights
    unit = abs(weights.data).max(initial=0) or abs(bias).max() or 1.0
    network = Network(weights / unit + _SELF_FEEDBACK * scipy.sparse.eye_array(len(problem)), bias / unit)
    states = rng.normal(0, 0.01, (max(min(_STARTS, _MOST_STARTS // len(problem)), 1), len(problem)))
    return Mapping(network, states, None, partial(_values, problem), partial(_shortfall, problem, target))


def _values(problem: BinaryProblem, outputs: np.ndarray) -> np.ndarray:
    return problem.decode(np.ravel(outputs) > 0)


def _shortfall(problem: BinaryProblem, target: float, outputs: np.ndarray, _: int) -> float:
    gap = (
        (problem.evaluate(_values(problem, outputs)) - target)
        * (1 if problem.sense == "min" else -1)
        / (abs(target) or 1)
    )
    return gap if gap > 1e-12 else 0.0
