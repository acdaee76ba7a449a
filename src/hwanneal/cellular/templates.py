"""A cellular network's few shared weights, and all else that its answer depends on."""

import dataclasses
import functools
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from hwanneal.cellular.grids import GRIDS, LARGEST_WEIGHT, SQUARE, by_parity, checked_weights
from hwanneal.model.lattice import CELLS, CHUA_YANG, DISCRETE_TIME, INPUT, NOTHING, OUTPUT, STATE, Lattice, Term
from hwanneal.model.stencil import boundary_rule
from hwanneal.support.checks import finite_number, one_of, positive_number, real_array, whole_number

MOST_LAYERS, MOST_POINTS = 16, 1025
_SIGNALS = {"output": OUTPUT, "input": INPUT, "state": STATE}


@dataclass(frozen=True, eq=False)
class Nonlinear:
    """A term `sum(weights * curve(a neighbor's signal - the cell's own signal))`.

    Args:
        weights: written like the template's `A`.
        curve: points (x, y), joined by lines and level beyond the ends; an x given twice makes a jump, and has the
            first of its two values. Or a function of one number, which is sampled at 129 points from -2 to 2.
        of: the neighbor's signal, "output" or "input".
        minus: the cell's own, "output", "input" or "state"; by default none.
    """

    weights: Any
    curve: Any
    of: str = "output"
    minus: str | None = None

    def __post_init__(self) -> None:
        one_of("of", self.of, ("output", "input"))
        if self.minus is not None:
            one_of("minus", self.minus, _SIGNALS)
        curve = [(x, self.curve(x)) for x in np.linspace(-2, 2, 129).tolist()] if callable(self.curve) else self.curve
        points = np.array(real_array("curve", curve))
        if points.shape[1:] != (2,) or not 2 <= len(points) <= MOST_POINTS or (np.diff(points[:, 0]) < 0).any():
            raise ValueError(f"curve must be 2 to {MOST_POINTS} points (x, y), in order of x")
        if abs(points).max() > LARGEST_WEIGHT:
            raise ValueError(f"curve's points must be at most {LARGEST_WEIGHT:g} in size; got {abs(points).max():g}")
        vars(self)["curve"] = points


@dataclass(frozen=True, eq=False)
class Template:
    """Cells `tau x' = -x + A * y + B * u + z`. A template lies on a cell's neighbors as written, without a flip.

    Args:
        A: on the neighbors' outputs: one number for the cell itself, or one to three axes of odd length.
        B: on their inputs.
        z: the bias.
        boundary: outputs and inputs beyond the edge: a number, "zero-flux" or "periodic".
        state: where cells start: a number, "image", or "given" for a second picture that each run must bring.
        duration: for a template whose answer is a transient. By default a run goes on until it has settled.
        cell: "chua-yang"; "full-signal-range", whose state stops where its output does; or "discrete-time".
        neuron: "piecewise-linear" or "sigmoid".
        grid: "square". "hexagonal": odd rows stand half a cell to the right, and a template has rows of 2, 3, 2.
            "triangular": a cell points up if its row plus its column is even; the others take the template upside down.
        nonlinear: `Nonlinear` terms, added to the others.
        delayed: weights like `A` on the outputs of `delay` ago. Before the start, those are the first outputs.
        layers: with more than one, `A` is [to layer, from layer, ...] and `B` is [layer, ...]; `z`, `state` and
            `time_constant` may have a value for each.
        binary: meant for black and white, so that a gray picture is cut at its middle first. Cell values never are.

    >>> Template([[0, 1, 0], [1, 3, 1], [0, 1, 0]], 4, -1, boundary=-1, state=1).axes
    2
    """

    A: Any = 0.0
    B: Any = 0.0
    z: Any = 0.0
    boundary: float | str = 0.0
    _: KW_ONLY
    state: Any = 0.0
    duration: float | None = None
    cell: str = CHUA_YANG
    neuron: str = "piecewise-linear"
    grid: str = SQUARE
    nonlinear: Any = ()
    delayed: Any = None
    delay: float = 0.0
    layers: int = 1
    time_constant: Any = 1.0
    binary: bool = False
    name: str = "template"
    description: str = ""

    def __post_init__(self) -> None:
        parts, layers = vars(self), whole_number("layers", self.layers, 1, MOST_LAYERS)
        one_of("cell", self.cell, CELLS)
        one_of("neuron", self.neuron, ("piecewise-linear", "sigmoid"))
        one_of("grid", self.grid, GRIDS)
        pairs = (layers, layers) if layers > 1 else ()
        for name in ("A", "B", "delayed")[: 2 if self.delayed is None else 3]:
            weights = 0.0 if parts[name] is None else parts[name]
            parts[name] = checked_weights(name, weights, self.grid, pairs[: 1 if name == "B" else 2])
        terms = [self.nonlinear] if isinstance(self.nonlinear, Nonlinear) else self.nonlinear
        if not isinstance(terms, list | tuple) or not all(isinstance(term, Nonlinear) for term in terms):
            raise TypeError(f"nonlinear must be a list of Nonlinear terms; got {self.nonlinear!r}")
        parts["nonlinear"] = tuple(
            dataclasses.replace(term, weights=checked_weights("a nonlinear term", term.weights, self.grid, pairs))
            for term in terms
        )
        for name in ("z", "time_constant", "state")[: 2 if isinstance(self.state, str) else 3]:
            parts[name] = self._per_layer(name, parts[name])
        self._check()

    def _per_layer(self, name: str, values: Any) -> Any:
        array = real_array(name, values)
        if array.shape not in ((), (self.layers,)) or abs(array).max() > LARGEST_WEIGHT:
            raise ValueError(
                f"{name} must be one number or one for each layer, at most {LARGEST_WEIGHT:g} in size; "
                "values for each cell go to `run`"
            )
        return tuple(array.tolist()) if array.ndim else float(array)

    def _check(self) -> None:
        if abs(boundary_rule(self.boundary)[1]) > LARGEST_WEIGHT:
            raise ValueError(f"boundary must be at most {LARGEST_WEIGHT:g} in size; got {self.boundary}")
        if isinstance(self.state, str):
            one_of("state", self.state, ("image", "given"))
        if self.duration is not None:
            positive_number("duration", self.duration)
        positive_number("time_constant", np.min(self.time_constant))
        if (self.delayed is None) != (finite_number("delay", self.delay) == 0) or self.delay < 0:
            raise ValueError("delayed weights and a delay above 0 go together")
        if self.cell == DISCRETE_TIME and (self.delay % 1 or np.any(np.not_equal(self.time_constant, 1))):
            raise ValueError("discrete-time cells have no time_constant, and their delay is a whole number of steps")
        if not (isinstance(self.binary, bool) and isinstance(self.name, str) and isinstance(self.description, str)):
            raise TypeError("binary must be true or false, and name and description must be text")
        if len(self._all_axes) > 1:
            raise ValueError(f"A, B and other weights must have the same number of axes; got {sorted(self._all_axes)}")

    def replace(self, **changes: Any) -> "Template":
        """A copy with other values for some arguments."""
        return dataclasses.replace(self, **changes)

    @functools.cached_property
    def _all_axes(self) -> set[int]:
        paired = [self.A, self.delayed, *(term.weights for term in self.nonlinear)]
        has_layers = self.layers > 1
        counts = {weights.ndim - 2 * has_layers for weights in paired if weights is not None}
        return (counts | {self.B.ndim - has_layers, 0 if self.grid == SQUARE else 2}) - {0}

    @property
    def axes(self) -> int | None:
        """Those of the arrays that it runs on; None if any will do."""
        return max(self._all_axes, default=None)

    @functools.cached_property
    def lattice(self) -> Lattice:
        def spread(weights: np.ndarray) -> np.ndarray:
            return by_parity(weights if self.layers > 1 else weights[None, None], self.grid)

        feedback = [Term(spread(self.A))]
        control = [Term(spread(self.B if self.layers == 1 else self.B[:, None]))]
        for term in self.nonlinear:
            if term.of == "input" and term.minus in (None, "input"):  # it never changes, so it is worked out once
                control.append(Term(spread(term.weights), term.curve, OUTPUT, OUTPUT if term.minus else NOTHING))
            else:
                minus = NOTHING if term.minus is None else _SIGNALS[term.minus]
                feedback.append(Term(spread(term.weights), term.curve, _SIGNALS[term.of], minus))
        return Lattice(
            tuple(feedback),
            tuple(control),
            None if self.delayed is None else Term(spread(self.delayed)),
            float(self.delay),
            *boundary_rule(self.boundary),
            np.full(self.layers, self.time_constant, float),
            self.cell,
            self.neuron == "sigmoid",
        )
