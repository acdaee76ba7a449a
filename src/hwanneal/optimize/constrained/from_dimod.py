"""dimod's constrained, discrete and integer models as problems."""

import functools
from typing import Any

import numpy as np
import scipy.sparse

from hwanneal.optimize.constrained.base import Attempt, ConstrainedProblem
from hwanneal.optimize.constrained.programs import IntegerProgram
from hwanneal.optimize.terms import is_instance_of


def from_dimod(model: Any) -> ConstrainedProblem:
    if is_instance_of(model, "dimod", "DiscreteQuadraticModel"):
        return DiscreteModel(model)
    labels = list(model.variables)
    places, kinds = (
        {label: place for place, label in enumerate(labels)},
        [model.vartype(label).name for label in labels],
    )
    if "REAL" in kinds:
        raise ValueError(
            f"the variable {labels[kinds.index('REAL')]!r} is continuous; only binary and integer ones can be solved"
        )
    objective, constraints = getattr(model, "objective", model), dict(getattr(model, "constraints", {}))
    costs = np.zeros(len(labels))
    for label, bias in objective.iter_linear():
        costs[places[label]] = bias
    pairs = [(places[one], places[other], bias) for one, other, bias in objective.iter_quadratic()]
    entries, ends, softness = [], np.empty((2, len(constraints))), np.zeros((2, len(constraints)))
    for row, (name, constraint) in enumerate(constraints.items()):
        sums, sense = constraint.lhs, constraint.sense.value
        if not sums.is_linear() and any(bias for *_, bias in sums.iter_quadratic()):
            raise ValueError(f"the constraint {name!r} is quadratic; only linear ones can be solved")
        entries += [(row, places[label], bias) for label, bias in sums.iter_linear()]
        limit = constraint.rhs - sums.offset
        ends[:, row] = -np.inf if sense == "<=" else limit, np.inf if sense == ">=" else limit
        if sums.is_soft():
            softness[int(sums.penalty() == "quadratic"), row] = sums.weight()
    program = IntegerProgram(
        costs,
        sparse_of(entries, len(constraints), len(labels)),
        *ends,
        bounds=([model.lower_bound(label) for label in labels], [model.upper_bound(label) for label in labels]),
        quadratic=sparse_of(pairs, len(labels), len(labels)),
        offset=float(objective.offset),
        labels=labels,
        names=list(map(str, constraints)),
    )
    program.limits = program.limits._replace(price=softness[0], steepness=softness[1])
    program.strides = np.array([2.0 if kind == "SPIN" else 1.0 for kind in kinds])
    return program


def sparse_of(entries: list[tuple[int, int, float]], rows: int, columns: int) -> Any:
    table = np.array(entries, float).reshape(-1, 3)
    return scipy.sparse.coo_array((table[:, 2], tuple(table[:, :2].T.astype(np.int64))), (rows, columns))


class DiscreteModel(ConstrainedProblem):
    """A variable's value is the number of its case. It is solved as a program with a binary variable for each case."""

    kind = "discrete model"

    def __init__(self, model: Any) -> None:
        from dimod import DiscreteQuadraticModel

        starts, costs, (rows, columns, weights), *_ = DiscreteQuadraticModel.to_numpy_vectors(model, return_offset=True)
        self.labels, self.starts, cases = list(model.variables), starts.astype(np.int64), len(costs)
        self.most = np.diff(self.starts, append=cases) - 1
        choices = scipy.sparse.csr_array(
            (np.ones(cases), np.arange(cases), np.append(self.starts, cases)), (len(self), cases)
        )
        quadratic = scipy.sparse.coo_array((weights, (rows, columns)), (cases, cases))
        self.program = IntegerProgram(costs, choices, 1, 1, quadratic=quadratic, offset=float(model.offset))
        self._cases = [model.get_cases(label) for label in self.labels] if hasattr(model, "map_sample") else None

    @functools.cached_property
    def sweep_work(self) -> float:  # type: ignore[override]
        return self.program.sweep_work

    def _bits(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.starts + values, minlength=len(self.program))

    def evaluate(self, values: np.ndarray) -> float:
        return self.program.evaluate(self._bits(values))

    def answer(self, values: np.ndarray) -> Any:
        if self._cases is None:
            return super().answer(values)
        return {label: cases[value] for label, cases, value in zip(self.labels, self._cases, values, strict=True)}

    def anneal(self, attempt: Attempt) -> np.ndarray:
        return np.flatnonzero(self.program.anneal(attempt)) - self.starts

    def polish(self, values: np.ndarray, attempt: Attempt) -> np.ndarray:
        return np.flatnonzero(self.program.polish(self._bits(values), attempt)) - self.starts
