"""The detectors. Each turns rows of `Blocks` into rows of indices."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from hwanneal.mlse import annealer, equalizers, networks
from hwanneal.mlse.blocks import Blocks
from hwanneal.mlse.viterbi import branches, viterbi
from hwanneal.support.checks import finite_number, one_of, positive_number, whole_number

EXACT_BRANCHES, _MOST_SIMPLEX_CELLS = 2**14, 200
_LEAST_FLATNESS, _MOST_PATHS = 0.4, 128
FEEDS = ("input", "state", "both")


class Method:
    name: ClassVar[str]

    def __call__(self, blocks: Blocks) -> np.ndarray:
        raise NotImplementedError

    def chosen_for(self, blocks: Blocks) -> "Method":
        return self

    def __str__(self) -> str:
        """As the command line spells it."""
        changed = [f"{key}={value}" for key, value in vars(self).items() if value != getattr(type(self), key)]
        return ":".join([self.name, *changed])


@dataclass(frozen=True)
class Viterbi(Method):
    name = "viterbi"

    def __call__(self, blocks: Blocks) -> np.ndarray:
        return viterbi(blocks)


@dataclass(frozen=True)
class Annealed(Method):
    """The tuned network. `effort` scales its work."""

    name = "network"
    effort: float = 1.0

    def __post_init__(self) -> None:
        if not 0.1 <= positive_number("effort", self.effort) <= 100:
            raise ValueError(f"effort must be from 0.1 to 100; got {self.effort}")

    def __call__(self, blocks: Blocks) -> np.ndarray:
        return annealer.search(blocks, annealer.recipe_for(blocks, self.effort))[0]


@dataclass(frozen=True)
class MAlgorithm(Method):
    """Keeps the best `paths` sequences at each step."""

    name = "m-algorithm"
    paths: int = 16

    def __post_init__(self) -> None:
        whole_number("paths", self.paths, 1, 4096)

    def __call__(self, blocks: Blocks) -> np.ndarray:
        return equalizers.m_algorithm(blocks, self.paths)


@dataclass(frozen=True)
class Mmse(Method):
    """If the noise is not given, it is what a quick sequence search leaves unexplained."""

    name = "mmse"

    def __call__(self, blocks: Blocks) -> np.ndarray:
        if blocks.noise is None:
            blocks = replace(blocks, noise=blocks.residual_power(equalizers.m_algorithm(blocks, 4)))
        return equalizers.mmse(blocks)


@dataclass(frozen=True)
class Guarded(Method):
    """The network; and the M-algorithm too where the channel has deep nulls or the network's answer stays in doubt.
    Each stretch goes to the likelier of the two."""

    name = "guarded network"

    def __call__(self, blocks: Blocks) -> np.ndarray:
        recipe, is_hard = annealer.recipe_for(blocks, 1.0), blocks.flatness < _LEAST_FLATNESS
        indices, is_doubtful = annealer.search(
            blocks, recipe._replace(extra=0.0, rounds=0) if is_hard.all() else recipe
        )
        is_doubtful |= is_hard
        for paths in (4 * len(blocks.modulation.points) + 8, _MOST_PATHS):
            rows = np.flatnonzero(is_doubtful)
            if not len(rows):
                break
            some = blocks.rows(rows)
            some = some if some.noise is not None else replace(some, noise=some.residual_power(indices[rows]) / 2)
            answers = np.stack([indices[rows], equalizers.m_algorithm(some, min(paths, _MOST_PATHS))], axis=1)
            indices[rows], is_doubtful[rows] = annealer.search(
                some, recipe._replace(replicas=0, extra=0.0, rounds=0), answers
            )
        return indices


@dataclass(frozen=True)
class Auto(Method):
    name = "auto"

    def chosen_for(self, blocks: Blocks) -> Method:
        return Viterbi() if branches(len(blocks.modulation.points), blocks.memory) <= EXACT_BRANCHES else Guarded()


@dataclass(frozen=True)
class Thesis(Method):
    """The analog receiver as first published, simulated to rest.

    Args:
        anneal: the time over which the gain rises from 0; 0 for a plain run.
        neuron: "piecewise-linear" or "sigmoid", for two levels; more take multi-level neurons.
        feed: the matched filter's outputs are the cells' "input", their first "state", or "both".
        settle: the time of a plain run before the annealing.
        self_feedback: added to each cell's own weight of -1; by default 1 more than the channel's peak power.
    """

    name = "thesis"
    anneal: float = 40.0
    neuron: str = "piecewise-linear"
    feed: str = "input"
    settle: float = 0.0
    self_feedback: float | None = None

    def __post_init__(self) -> None:
        one_of("neuron", self.neuron, ("piecewise-linear", "sigmoid"))
        one_of("feed", self.feed, FEEDS)
        if min(finite_number("anneal", self.anneal), finite_number("settle", self.settle)) < 0:
            raise ValueError(f"anneal and settle are times, and must be 0 or more; got {self.anneal} and {self.settle}")
        finite_number("self_feedback", self.self_feedback or 0)

    def __call__(self, blocks: Blocks) -> np.ndarray:
        from hwanneal.engine.simulation.simulate import simulate
        from hwanneal.model.schedules import hold, ramp

        if len(blocks.taps) > 1:
            return np.vstack([self(blocks.rows([row])) for row in range(len(blocks))])
        network = networks.network_of(blocks, self.neuron, self.self_feedback, False)
        fed = networks.input_scale(blocks) * networks.correlations(blocks).reshape(len(blocks), -1)
        gain = [hold(self.settle or 1e-9), ramp(self.anneal)] if self.anneal else 1.0
        state, inputs = fed * (self.feed != "input"), fed * (self.feed != "state")
        run = simulate(network, state, gain, self.settle + self.anneal + 15, input=inputs, tolerance=1e-3, threads=1)
        return networks.decoded(blocks.modulation, run.output)


@dataclass(frozen=True)
class Simplex(Method):
    """Nelder and Mead's search for the least squared error over real values, which are then rounded."""

    name = "simplex"

    def __call__(self, blocks: Blocks) -> np.ndarray:
        from scipy.optimize import minimize

        if (cells := blocks.symbols * blocks.modulation.axes) > _MOST_SIMPLEX_CELLS:
            raise ValueError(
                f"the simplex search takes blocks of at most {_MOST_SIMPLEX_CELLS} real values; got {cells:,}"
            )

        def cost(values: np.ndarray, matrix: np.ndarray, drives: np.ndarray) -> float:
            return float(values @ (matrix @ values / 2 - drives))

        found = []
        for row, drives in enumerate(networks.correlations(blocks).reshape(len(blocks), -1)):
            # SciPy's first simplex is flat wherever a drive is near zero, and the search then stalls.
            options = {"adaptive": True, "initial_simplex": drives + np.eye(cells + 1, cells), "xatol": 1e-2}
            matrix = networks.gram(blocks.rows([row])).toarray()
            found.append(minimize(cost, drives, (matrix, drives), "Nelder-Mead", options=options).x)
        return networks.decoded(blocks.modulation, np.array(found))


METHODS: dict[str, Any] = {kind.name: kind for kind in (Auto, Viterbi, Annealed, MAlgorithm, Mmse, Thesis, Simplex)}


def as_method(method: Any) -> Method:
    """A method, or its name with any options after colons, as in "m-algorithm:paths=64"."""
    if isinstance(method, Method):
        return method
    name, *pairs = method.lower().replace(" ", "").split(":") if isinstance(method, str) else [method]
    kind = METHODS[one_of("method", name.replace("_", "-") if isinstance(name, str) else name, METHODS)]
    options: dict[str, Any] = {}
    for key, _, text in (pair.partition("=") for pair in pairs):
        if key.replace("-", "_") not in vars(kind()):
            raise ValueError(f"{name} has no option {key!r}; it has {', '.join(vars(kind())) or 'none'}")
        try:
            options[key.replace("-", "_")] = (
                text if key in ("neuron", "feed") else int(text) if key == "paths" else float(text)
            )
        except ValueError:
            raise ValueError(f"{key} must be a number, as in {name}:{key}=4; got {text!r}") from None
    return kind(**options)
