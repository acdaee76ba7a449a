"""Integer programs: a linear or quadratic objective over bounded whole numbers, under linear constraints."""

import functools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import scipy.sparse

from hwanneal.engine.groups.annealing import Annealing, Knobs, Scales, scales_of
from hwanneal.engine.groups.chains import Chains
from hwanneal.model.groups import GroupNetwork, Limits
from hwanneal.optimize.constrained.base import Attempt, ConstrainedProblem
from hwanneal.optimize.constrained.layout import Layout, lay_out
from hwanneal.support.checks import finite_number, one_of, real_array

MOST_VARIABLES, MOST_ENTRIES, LARGEST_BOUND, LARGEST_COEFFICIENT = 5_000_000, 100_000_000, 1e12, 1e50
_FEW_CELLS, _TOY_ENTRIES = 50, 100_000


def anneal_network(network: GroupNetwork, scales: Scales, attempt: Attempt) -> np.ndarray:
    """Raise the gain, and then let threshold neurons go on until the constraints hold."""
    work, last = network.sweep_work, attempt.between(20, 300) / scales.energy
    knobs = Knobs(attempt.between(0.1, 3), attempt.between(0.1, 1))
    annealing = Annealing(network, attempt.between(0.01, 1) * scales.stiffness, knobs, attempt.rng)
    for gains in attempt.gains(1 / scales.energy, last, work):
        annealing.anneal(gains, 1.0)
    patience = attempt.sweeps + 20
    growth = 1 + min(30 / patience, 0.5)
    if not annealing.decide(np.array([last]), growth):
        any(annealing.decide(gains, growth) for gains in attempt.ramp(last, last, patience, work))
    return annealing.outputs


class IntegerProgram(ConstrainedProblem):
    """Minimize `costs @ x + x @ quadratic @ x + offset` over whole numbers, with `lower <= matrix @ x <= upper`.

    Args:
        matrix: NumPy or SciPy, as is `quadratic`. `lower` and `upper` may be infinite.
        bounds: the least and the most of each variable, as numbers or arrays.
        names: of the constraints.

    >>> import hwanneal as hw
    >>> knapsack = hw.IntegerProgram([6, 10, 12], [[1, 2, 3]], upper=5, sense="max")
    >>> hw.solve(knapsack).values.tolist()
    [0, 1, 1]
    """

    kind = "integer program"

    def __init__(
        self,
        costs: Any,
        matrix: Any = None,
        lower: Any = -np.inf,
        upper: Any = np.inf,
        *,
        bounds: tuple[Any, Any] = (0, 1),
        quadratic: Any = None,
        offset: float = 0.0,
        sense: str = "min",
        labels: Sequence[Hashable] | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        self.costs = _usable("costs", real_array("costs", costs).copy())
        count = len(np.atleast_1d(self.costs))
        if self.costs.ndim != 1 or count > MOST_VARIABLES:
            raise ValueError(
                f"costs must be a list of at most {MOST_VARIABLES:,} numbers; got shape {self.costs.shape}"
            )
        self.labels, self.names = range(count) if labels is None else list(labels), names
        self.offset, self.sense = finite_number("offset", offset), one_of("sense", sense, ("min", "max"))
        matrix, self.quadratic = _matrix("matrix", matrix, None, count), _matrix("quadratic", quadratic, count, count)
        rows = matrix.shape[0]
        if len(self.labels) != count or (names is not None and len(names) != rows):
            raise ValueError(f"there must be {count} labels and {rows} names, one for each variable and constraint")
        self.limits = Limits(
            matrix, _ends("lower", lower, rows), _ends("upper", upper, rows), np.zeros(rows), np.zeros(rows)
        )
        if np.isposinf(self.limits.lower).any() or np.isneginf(self.limits.upper).any():
            raise ValueError("no sum is above infinity or below minus infinity; check the constraints' limits")
        least, most = (_ends("bounds", ends, count) for ends in bounds)
        self.least, self.most, self.strides = np.ceil(least - 1e-9), np.floor(most + 1e-9), np.ones(count)
        for place in np.flatnonzero(np.maximum(abs(least), abs(most)) > LARGEST_BOUND)[:1]:
            raise ValueError(
                f"the variable {self.labels[place]!r} is unbounded; give it bounds within ±{LARGEST_BOUND:g}"
            )
        for place in np.flatnonzero(self.least > self.most)[:1]:
            raise ValueError(
                f"the variable {self.labels[place]!r} has no whole value from {least[place]:g} to {most[place]:g}"
            )

    @property
    def size(self) -> str:
        return f"{len(self):,} variables, {len(self.limits.lower):,} constraints"

    @functools.cached_property
    def _tolerances(self) -> np.ndarray:
        """As dimod's, but far below the least coefficient, so that a large limit hides no real excess."""
        sizes, limits = abs(self.limits.matrix), self.limits
        ends = np.minimum(abs(limits.lower), abs(limits.upper))
        ends[np.isinf(ends)] = 0
        sizes.data = 1 / np.maximum(sizes.data, 1e-300)
        least = 1 / np.maximum(sizes.max(axis=1).toarray().ravel(), 1e-300) if sizes.nnz else np.inf
        return np.minimum(1e-8 + 1e-6 * ends, np.maximum(1e-5 * least, 1e-14 * ends))

    def _excesses(self, values: np.ndarray) -> np.ndarray:
        sums = (self.limits.matrix @ values.astype(float).T).T
        return abs(sums - sums.clip(self.limits.lower, self.limits.upper))

    def evaluate(self, values: np.ndarray) -> float:
        return float(self._objectives(values))

    def _objectives(self, values: np.ndarray) -> Any:
        """Of one assignment, or of each row."""
        x, limits = values.astype(float), self.limits
        soft = 0.0
        if limits.price.any() or limits.steepness.any():
            excesses = self._excesses(values)
            soft = (excesses * (limits.price + limits.steepness * excesses)).sum(axis=-1)
        return (x * (self.costs + (self.quadratic @ x.T).T)).sum(axis=-1) + self.offset + soft

    def shortfalls(self, values: np.ndarray) -> np.ndarray:
        excesses = self._excesses(values)
        return excesses * ((excesses > self._tolerances) & (self.limits.price == 0) & (self.limits.steepness == 0))

    def constraint_name(self, index: int) -> str:
        return super().constraint_name(index) if self.names is None else self.names[index]

    def as_levels(self, name: str, array: np.ndarray) -> np.ndarray:
        return super().as_levels(name, np.where((array - self.least) % self.strides, array + 0.5, array))

    @functools.cached_property
    def layout(self) -> Layout:
        factor, slack = 1.0 if self.sense == "min" else -1.0, 0.99 * self._tolerances
        objective = factor * self.costs, factor * self.quadratic
        return lay_out(*objective, self.limits, slack, self.least, self.most, self.strides)

    @functools.cached_property
    def _scales(self) -> Scales:
        return scales_of(self.layout.network)

    @property
    def sweep_work(self) -> float:  # type: ignore[override]
        return 4 * self.layout.network.sweep_work

    @functools.cached_property
    def bound(self) -> float | None:  # type: ignore[override]
        """Each variable at its cheaper end."""
        if self.quadratic.nnz or not np.array_equal(self.costs, self.costs.round()):
            return None
        return float(
            self.costs @ np.where((self.costs > 0) == (self.sense == "min"), self.least, self.most) + self.offset
        )

    @functools.cached_property
    def _best_of_all(self) -> np.ndarray | None:
        """For a toy, whose assignments can all be tried in a moment."""
        every = self.layout.every_assignment(_TOY_ENTRIES // (len(self) + len(self.limits.lower)))
        if every is None:
            return None
        shortfalls, energies = self.shortfalls(every), self._objectives(every) * (1 if self.sense == "min" else -1)
        return every[np.lexsort([energies, shortfalls.sum(axis=1), np.count_nonzero(shortfalls, axis=1)])[0]]

    def anneal(self, attempt: Attempt) -> np.ndarray:
        return self.layout.values(anneal_network(self.layout.network, self._scales, attempt))

    def polish(self, values: np.ndarray, attempt: Attempt) -> np.ndarray:
        network = self.layout.network
        if not len(network.tops):
            return values
        if self._best_of_all is not None:
            return self._best_of_all.copy()
        chains = Chains(network, self._scales, self.layout.outputs(values), attempt.rng)
        work = chains.period * (60 + 3 * network.sweep_work / len(network.tops))
        periods = int(3 * attempt.sweeps * network.sweep_work / work) + 20
        # A cold walk suits large linear programs, but stays in one valley of a quadratic or a small one.
        is_warm = attempt.number % 2 and (len(network.pairs.weights) or len(network.tops) < _FEW_CELLS)
        warmth = attempt.between(0.03, 0.5) if is_warm else attempt.between(1e-4, 1e-2)
        for shares in attempt.ramp(warmth, warmth / 10, periods, work):
            chains.run(shares)
        return self.layout.values(chains.best)


def _usable(name: str, values: np.ndarray) -> np.ndarray:
    if (largest := abs(values).max(initial=0)) > LARGEST_COEFFICIENT:
        raise ValueError(f"{name} must be at most {LARGEST_COEFFICIENT:g} in size; got {largest:g}")
    return values


def _matrix(name: str, source: Any, rows: int | None, columns: int) -> Any:
    if source is None:
        return scipy.sparse.csr_array((rows or 0, columns))
    given = source if scipy.sparse.issparse(source) else np.atleast_2d(real_array(name, source))
    if given.ndim != 2 or given.shape[1] != columns or rows not in (None, given.shape[0]) or given.size > MOST_ENTRIES:
        raise ValueError(
            f"{name} must have shape ({rows or 'any'}, {columns}), and at most {MOST_ENTRIES:,} entries; got "
            f"{given.shape}"
        )
    matrix = scipy.sparse.csr_array(given, dtype=float, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    _usable(name, real_array(name, matrix.data))
    return matrix


def _ends(name: str, values: Any, count: int) -> np.ndarray:
    try:
        ends = np.broadcast_to(np.asarray(values, float), count).copy()
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be one number, or {count}; got {values!r:.60}") from None
    if np.isnan(ends).any():
        raise ValueError(f"{name} must not hold NaN")
    return np.where(abs(ends) >= 1e30, np.copysign(np.inf, ends), ends)
