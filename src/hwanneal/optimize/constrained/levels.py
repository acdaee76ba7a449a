"""Ever coarser copies of a graph, and moving a partition's border on one of them."""

import math
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from hwanneal.engine.chance import below, new_chance, uniform
from hwanneal.engine.groups.annealing import excess
from hwanneal.model.couplings import Sparse, row_span, sparse_rows
from hwanneal.optimize.constrained.base import Attempt
from hwanneal.support.compiling import inlined, kernel


class Level(NamedTuple):
    """`coarser` gives each node's number in the next level; it is empty in the last."""

    adjacency: Any
    weights: np.ndarray
    coarser: np.ndarray

    def coarse_parts(self, parts: np.ndarray) -> np.ndarray:
        coarse = np.empty(self.coarser.max() + 1, np.int64)
        coarse[self.coarser] = parts
        return coarse


def coarsened(whole: Level, fewest: int, parts: np.ndarray | None, rng: np.random.Generator) -> list[Level]:
    """Join pairs of nodes across heavy edges, again and again. With `parts`, only nodes of one part are joined."""
    levels, parts = [whole], np.zeros(len(whole.weights), np.int64) if parts is None else parts
    while (nodes := len((fine := levels[-1]).weights)) > fewest:
        coarser, heaviest = np.full(nodes, -1), 3 * whole.weights.sum() / fewest
        count = _match(sparse_rows(fine.adjacency), fine.weights, parts, heaviest, rng.permutation(nodes), coarser)
        if count > 0.9 * nodes:
            break
        edges = fine.adjacency.tocoo()
        first, second = coarser[edges.row], coarser[edges.col]
        is_kept = first != second
        adjacency = scipy.sparse.csr_array((edges.data[is_kept], (first[is_kept], second[is_kept])), (count, count))
        levels[-1] = fine._replace(coarser=coarser)
        parts = levels[-1].coarse_parts(parts)
        levels.append(Level(adjacency, np.bincount(coarser, fine.weights), whole.coarser))
    return levels


@kernel
def _match(
    rows: Sparse, weights: np.ndarray, parts: np.ndarray, heaviest: float, order: np.ndarray, coarser: np.ndarray
) -> int:
    for node in order:
        if coarser[node] >= 0:
            continue
        mate, strongest = node, 0.0
        for entry in range(*row_span(rows, node)):
            other = np.int64(rows.sources[entry])
            strength = rows.weights[entry] ** 2 / (weights[other] + 1e-6 * heaviest)
            if (
                coarser[other] < 0
                and parts[other] == parts[node]
                and strength > strongest
                and weights[node] + weights[other] <= heaviest
            ):
                mate, strongest = other, strength
        coarser[node], coarser[mate] = mate, node
    count = 0
    for node in range(len(order)):  # numbers follow the fine ones, which keeps neighbors near in memory
        is_first = coarser[node] >= node
        coarser[node] = count if is_first else coarser[coarser[node]]
        count += is_first
    return count


class _Border(NamedTuple):
    """`nodes` lists those that may lie on it, and ends in their count."""

    parts: np.ndarray
    weights: np.ndarray
    loads: np.ndarray
    lightest: float
    heaviest: float
    nodes: np.ndarray
    is_listed: np.ndarray
    chance: np.ndarray


def refine_border(
    level: Level, parts: np.ndarray, count: int, loads: tuple[float, float], sweeps: int, attempt: Attempt
) -> None:
    """Metropolis moves of border nodes, in place, while the price of imbalance rises."""
    nodes, rows = len(parts), sparse_rows(level.adjacency)
    if not rows.weights.any():
        return
    listed = np.append(np.arange(nodes), nodes), np.ones(nodes, bool)
    present = np.bincount(parts, level.weights, count)
    border = _Border(parts, level.weights, present, float(loads[0]), float(loads[1]), *listed, new_chance(attempt.rng))
    edge, node = rows.weights.mean(), level.weights.mean()
    _move_border(rows, border, np.array([1e-9 * edge]), 0.0)
    work, warmth = 10 * (border.nodes[-1] + 1) * (1 + len(rows.weights) / nodes), attempt.between(0.4, 1.5)
    for temperatures in attempt.ramp(warmth * edge, 0.15 * edge, sweeps, work):
        _move_border(rows, border, temperatures, 0.01 * edge**3 / node**2)
    _move_border(rows, border, np.geomspace(0.15 * edge, 0.003 * edge, 12), 0.01 * edge**3 / node**2)


@inlined
def _strain(border: _Border, part: int, change: float) -> float:
    after = excess(border.loads[part] + change, border.lightest, border.heaviest)
    return after**2 - excess(border.loads[part], border.lightest, border.heaviest) ** 2


@inlined
def _is_on_border(rows: Sparse, parts: np.ndarray, node: int) -> bool:
    for entry in range(*row_span(rows, node)):  # noqa: SIM110
        if parts[rows.sources[entry]] != parts[node]:
            return True
    return False


@kernel
def _move_border(rows: Sparse, border: _Border, temperatures: np.ndarray, firmness: float) -> None:
    parts, nodes = border.parts, border.nodes
    for temperature in temperatures:
        count = 0
        for node in nodes[: nodes[-1]]:
            border.is_listed[node], nodes[count] = _is_on_border(rows, parts, node), node
            count += border.is_listed[node]
        for _ in range(2 * count if firmness else 0):
            node = nodes[below(border.chance, count)]
            start, stop = row_span(rows, node)
            old, new = parts[node], parts[rows.sources[np.int64(start) + below(border.chance, stop - start)]]
            if old == new:
                continue
            weight = border.weights[node]
            rise = firmness / temperature**2 * (_strain(border, old, -weight) + _strain(border, new, weight))
            for entry in range(start, stop):
                part = parts[rows.sources[entry]]
                rise += rows.weights[entry] * (np.float64(part == old) - np.float64(part == new))
            if rise <= 0 or (rise < 12 * temperature and uniform(border.chance) < math.exp(-rise / temperature)):
                parts[node] = new
                border.loads[old] -= weight
                border.loads[new] += weight
                for entry in range(start, stop):
                    other = rows.sources[entry]
                    if not border.is_listed[other]:
                        border.is_listed[other], nodes[count], count = True, other, count + 1
        nodes[-1] = count
