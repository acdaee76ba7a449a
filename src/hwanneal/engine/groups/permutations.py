"""Annealing a square of neurons in which each row and each column shares one unit of activity."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hwanneal.engine.chance import new_chance, uniform
from hwanneal.model.couplings import Sparse, row_span, sparse_rows
from hwanneal.support.compiling import inlined, kernel

_FAR, _FAINT, _BALANCINGS = 30.0, 1e-4, 12


class Kronecker(NamedTuple):
    """Row a, column i has the energy `costs[a, i]`, and `sum(outer[t][a, b] * inner[t][j, i])` with row b, column j.

    Attributes:
        outer: each term's rows, one term below another.
        means: of those rows. A column's total is 1, so that part of a weight may be a constant; that damps swings.
    """

    outer: Sparse
    means: np.ndarray
    inner: np.ndarray
    costs: np.ndarray


def kronecker(terms: Sequence[tuple[np.ndarray, np.ndarray]], costs: np.ndarray) -> Kronecker:
    """For the energy `sum(costs[a, p[a]]) + sum(outer[a, b] * inner[p[a], p[b]])` of each term's pair of matrices."""
    size, parts = len(costs), []
    for outer, inner in terms:
        costs = costs + np.outer(np.diag(outer), np.diag(inner))
        outer, inner = outer - np.diag(np.diag(outer)), inner - np.diag(np.diag(inner))
        if np.array_equal(inner, inner.T):
            parts.append((outer + outer.T, inner))
        else:
            parts += [(outer, inner.T), (outer.T, inner)]
    strength = sum(np.linalg.norm(_centered(outer), 2) * np.linalg.norm(_centered(inner), 2) for outer, inner in parts)
    scale = (strength + _centered(costs).std() * size**0.5) / size or 1.0
    outers = np.vstack([np.empty((0, size)), *(outer for outer, _ in parts)])
    inners = np.array([inner - inner.mean() for _, inner in parts]).reshape(-1, size, size)
    peak = abs(outers).max(initial=0) or 1.0
    return Kronecker(
        sparse_rows(outers / peak),
        (outers / peak).mean(axis=1).reshape(-1, size).astype(np.float32),
        np.ascontiguousarray(inners * peak / scale, np.float32),
        _centered(costs) / scale,
    )


def _centered(matrix: np.ndarray) -> np.ndarray:
    return matrix - matrix.mean(axis=0) - matrix.mean(axis=1, keepdims=True) + matrix.mean()


class _State(NamedTuple):
    """`prices` are the columns' multipliers, as energies."""

    outputs: np.ndarray
    prices: np.ndarray
    mixed: np.ndarray
    fields: np.ndarray
    totals: np.ndarray
    drives: np.ndarray
    chance: np.ndarray


class PermutationAnnealing:
    """One replica. Its even state splits near a gain of 1.

    The self-feedback is an inhibition between a column's cells. The least of it that keeps the outputs from swinging
    gives the best answers, and that grows with the gain; so it is given for a gain of 1, and rises as the gain's root.
    """

    def __init__(self, network: Kronecker, self_feedback: float, noise: float, rng: np.random.Generator) -> None:
        size = len(network.costs)
        self.network, self.self_feedback, self.noise = network, self_feedback, noise
        outputs, rows = np.full((size, size), 1 / size, np.float32), np.ones((3, size), np.float32)
        self.state = _State(outputs, np.zeros(size), rows[0], rows[1], rows[2], np.zeros(size), new_chance(rng))

    def anneal(self, gains: np.ndarray) -> bool:
        """A sweep at each gain, or until the outputs have saturated; say whether they have."""
        return _run(self.network, self.state, gains, self.self_feedback, self.noise)

    def winners(self) -> np.ndarray:
        """Each row's column. Where two rows want one, the strongest outputs in all decide."""
        columns = self.state.outputs.argmax(axis=1)
        if len(np.unique(columns)) == len(columns):
            return columns
        from scipy.optimize import linear_sum_assignment

        return linear_sum_assignment(self.state.outputs, maximize=True)[1]


@inlined
def _add_scaled(to: np.ndarray, factor: np.float32, values: np.ndarray) -> None:
    for place in range(len(to)):
        to[place] += factor * values[place]


@inlined
def _update_row(network: Kronecker, state: _State, row: int, gain: float, self_feedback: float, noise: float) -> None:
    size, outputs, drives = len(state.prices), state.outputs, state.drives
    _add_scaled(state.totals, np.float32(-1), outputs[row])
    state.fields[:] = 0
    for term in range(len(network.inner)):
        state.mixed[:] = 0
        if network.means[term, row]:
            for column in range(size):
                state.mixed[column] = network.means[term, row] * (1 - state.totals[column] - outputs[row, column])
        for entry in range(*row_span(network.outer, term * size + row)):
            _add_scaled(state.mixed, np.float32(network.outer.weights[entry]), outputs[network.outer.sources[entry]])
        for column in range(size):
            if abs(state.mixed[column]) > _FAINT / size:
                _add_scaled(state.fields, state.mixed[column], network.inner[term, column])
    best = -np.inf
    for column in range(size):
        energy = network.costs[row, column] + state.fields[column] + state.prices[column]
        drives[column] = noise * uniform(state.chance) - gain * (energy + self_feedback * state.totals[column])
        best = max(best, drives[column])
    total = 0.0
    for column in range(size):
        drives[column] = math.exp(drives[column] - best) if drives[column] > best - _FAR else math.exp(-_FAR)
        total += drives[column]
    for column in range(size):
        outputs[row, column] = drives[column] / total
    _add_scaled(state.totals, np.float32(1), outputs[row])


@inlined
def _add_columns(state: _State) -> None:
    state.totals[:] = 0
    for row in range(len(state.totals)):
        _add_scaled(state.totals, np.float32(1), state.outputs[row])


@inlined
def _balance(state: _State, gain: float) -> None:
    """Normalize columns and rows in turn, and keep what the columns needed in their multipliers."""
    size, outputs, totals = len(state.prices), state.outputs, state.totals
    for _ in range(_BALANCINGS):
        _add_columns(state)
        worst = 0.0
        for column in range(size):
            worst = max(worst, abs(totals[column] - 1))
            state.prices[column] += math.log(totals[column]) / gain
            totals[column] = 1 / totals[column]
        for row in range(size):
            total = np.float32(0)
            for column in range(size):
                total += outputs[row, column] * totals[column]
            for column in range(size):
                outputs[row, column] *= totals[column] / total
        if worst < 0.01:
            break
    _add_columns(state)


@kernel
def _run(network: Kronecker, state: _State, gains: np.ndarray, self_feedback: float, noise: float) -> bool:
    size = len(state.prices)
    for gain in gains:
        for turn in range(size):
            # Even rows and then odd ones: in a ring, a plain order would drag the pattern around.
            row = 2 * turn if 2 * turn < size else 2 * turn - size + 1 - size % 2
            _update_row(network, state, row, gain, self_feedback * math.sqrt(gain), noise)
        _balance(state, gain)
        saturation = 0.0
        for output in state.outputs.flat:
            saturation += output * output
        if saturation > size - 0.3:
            return True
    return False
