"""The problems that users state, and the network that each maps onto."""

from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from hwanneal.model.couplings import symmetric_coupling
from hwanneal.model.mapping import Mapping
from hwanneal.model.network import Network
from hwanneal.optimize.terms import Terms, edges_of, is_graph, is_instance_of, terms_of, terms_of_bqm, with_fields
from hwanneal.support.checks import finite_number, one_of, real_array
from hwanneal.support.compiling import kernel


@kernel
def _sum_pairs(first: np.ndarray, second: np.ndarray, weights: np.ndarray, values: np.ndarray, cut: bool) -> float:
    """Each weight times its two values' product, or times 1 where they differ. Summing in batches rounds less."""
    total = 0.0
    for start in range(0, len(weights), 512):
        batch = 0.0
        for pair in range(np.uint64(start), np.uint64(min(start + 512, len(weights)))):
            one, other = values[np.uint32(first[pair])], values[np.uint32(second[pair])]
            batch += weights[pair] * (one ^ other if cut else one * other)
        total += batch
    return total


class Problem:
    """An objective over variables with whole values.

    Attributes:
        labels: the variables' names, in the order of a solution's values.
        sense: "min" or "max".
        origin: how its file was read, if it came from one.
    """

    kind: ClassVar[str]
    labels: Sequence[Hashable]
    sense: str = "min"
    origin: str | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def size(self) -> str:
        """In words."""
        return f"{len(self):,} variables"

    def __repr__(self) -> str:
        return f"<{self.kind} problem: {self.sense}imize over {self.size}>"

    def check_values(self, name: str, values: Any) -> np.ndarray:
        """One assignment, or several as rows, in the order of `labels`."""
        array = real_array(name, values)
        if array.ndim not in (1, 2) or array.shape[-1] != len(self):
            raise ValueError(f"{name} must have one value for each of {len(self)} variables; got shape {array.shape}")
        return self.as_levels(name, array)

    def as_levels(self, name: str, array: np.ndarray) -> np.ndarray:
        """As whole numbers, if each is one that its variable can take."""
        raise NotImplementedError

    def objective(self, values: Any) -> float:
        """The objective of one assignment, added up in float64 from the problem's own terms."""
        return self.evaluate(self._one(values)) + 0.0  # never -0.0

    def violations(self, values: Any) -> dict[str, float]:
        """The constraints that an assignment breaks, and by how much."""
        shortfalls = self.shortfalls(self._one(values))
        return {self.constraint_name(index): float(shortfalls[index]) for index in np.flatnonzero(shortfalls).tolist()}

    def _one(self, values: Any) -> np.ndarray:
        values = self.check_values("values", values)
        if values.ndim != 1:
            raise ValueError(f"values must be one assignment; got shape {values.shape}")
        return values

    def evaluate(self, values: np.ndarray) -> float:
        """`objective`, for values that are checked already."""
        raise NotImplementedError

    def shortfalls(self, values: np.ndarray) -> np.ndarray:
        """For each constraint, how far checked values are from meeting it."""
        return np.zeros(0)

    def constraint_name(self, index: int) -> str:
        return f"constraint {index}"

    def answer(self, values: np.ndarray) -> Any:
        """The values in the problem's own terms."""
        return dict(zip(self.labels, values.tolist(), strict=True))


class BinaryProblem(Problem):
    """A quadratic objective over variables with two values each."""

    levels: ClassVar[tuple[int, int]]
    terms: Terms

    @classmethod
    def from_terms(cls, terms: Terms, sense: str, origin: str | None = None) -> Self:
        problem = cls.__new__(cls)
        problem._state(terms, sense)
        problem.origin = origin
        return problem

    def _state(self, terms: Terms, sense: str) -> None:
        self.terms, self.labels, self.sense = terms, terms.labels, one_of("sense", sense, ("min", "max"))

    @property
    def size(self) -> str:
        return f"{len(self):,} variables, {len(self.terms.weights):,} couplings"

    def as_levels(self, name: str, array: np.ndarray) -> np.ndarray:
        if (wrong := (array != self.levels[0]) & (array != self.levels[1])).any():
            raise ValueError(f"{name} must hold only {self.levels[0]} and {self.levels[1]}; got {array[wrong][0]:g}")
        return array.astype(np.int8)

    def evaluate(self, values: np.ndarray) -> float:
        terms = self.terms
        pairs = _sum_pairs(terms.first, terms.second, terms.weights, values, False)
        return float(pairs + (terms.linear * values).sum() + terms.offset)

    def threshold_network(self) -> tuple[Network, float, float]:
        """A network, a factor and a constant such that the objective is `factor * energy + constant`."""
        terms, factor = self.terms, 1.0 if self.sense == "min" else -1.0
        feedback = symmetric_coupling(len(self), terms.first, terms.second, terms.weights, -factor)
        return Network.of_thresholds(feedback, -factor * terms.linear, float(self.levels[0])), factor, terms.offset

    def mapping(self, target: float | None = None, *, seed: int = 0) -> Mapping:
        """As analog cells, for studies of imperfect hardware. A run succeeds if it reaches `target`, which by default
        is what `hw.solve` finds; otherwise its error is the share by which it falls short."""
        from hwanneal.optimize.analog import analog_mapping

        return analog_mapping(self, target, seed)

    def decode(self, high: np.ndarray) -> np.ndarray:
        """The variables' values, from an array that is 1 where a cell's output is high and 0 elsewhere."""
        high = high.view(np.int8)
        return high if self.levels[0] == 0 else 2 * high - 1


class Qubo(BinaryProblem):
    """Minimize `x'Qx + offset` over zeros and ones.

    `Q` is a square NumPy or SciPy matrix, or a dictionary `{(u, v): weight}`. Every entry counts once.

    >>> Qubo([[-1, 2], [0, -3]]).objective([1, 1])
    -2.0
    """

    kind, levels = "QUBO", (0, 1)

    def __init__(self, Q: Any, offset: float = 0.0, *, sense: str = "min") -> None:
        self._state(terms_of("Q", Q).fold_diagonal()._replace(offset=finite_number("offset", offset)), sense)


class Ising(BinaryProblem):
    """Minimize `h's + s'Js + offset` over spins of -1 and 1.

    `h` is a vector, a dictionary or None; `J` is a square NumPy or SciPy matrix, a dictionary or a networkx graph.
    As in dimod every entry of `J` counts once, so a symmetric matrix counts each pair twice.

    >>> Ising({"a": 1}, {("a", "b"): -2}).objective([-1, -1])
    -3.0
    """

    kind, levels = "Ising", (-1, 1)

    def __init__(self, h: Any, J: Any = None, offset: float = 0.0, *, sense: str = "min") -> None:
        terms = with_fields(h, J)
        constant = finite_number("offset", offset) + terms.weights[terms.first == terms.second].sum()
        self._state(terms.off_diagonal()._replace(offset=float(constant)), sense)


class MaxCut(BinaryProblem):
    """Put each node on side 0 or side 1, to maximize the weight of the edges between the sides.

    `graph` is a networkx graph, a dictionary `{(u, v): weight}`, or a NumPy or SciPy adjacency matrix that is
    symmetric or holds each edge once. Repeated edges add up, and loops are never cut.

    >>> MaxCut([[0, 5], [5, 0]]).objective([0, 1])
    5.0
    """

    kind, levels = "Max-Cut", (0, 1)

    def __init__(self, graph: Any, *, sense: str = "max") -> None:
        self._state(edges_of(graph).off_diagonal(), sense)

    def evaluate(self, values: np.ndarray) -> float:
        terms = self.terms
        return _sum_pairs(terms.first, terms.second, terms.weights, values, True)

    def threshold_network(self) -> tuple[Network, float, float]:
        terms, factor = self.terms, 1.0 if self.sense == "min" else -1.0
        feedback = symmetric_coupling(len(self), terms.first, terms.second, terms.weights, factor)
        return Network.of_thresholds(feedback, np.zeros(len(self))), factor / 2, float(terms.weights.sum()) / 2


def as_binary_problem(model: Any) -> BinaryProblem:
    """A problem as it is, a dimod model as a QUBO or an Ising problem, or a networkx graph as Max-Cut."""
    if isinstance(model, BinaryProblem):
        return model
    if is_instance_of(model, "dimod", "BinaryQuadraticModel"):
        return (Ising if model.vartype.name == "SPIN" else Qubo).from_terms(terms_of_bqm(model), "min")
    if is_graph(model):
        return MaxCut(model)
    raise TypeError(
        f"cannot tell what problem a {type(model).__name__} states; pass hw.Qubo(Q), hw.Ising(h, J), "
        "hw.MaxCut(adjacency), hw.read(path), a networkx graph or a dimod model"
    )
