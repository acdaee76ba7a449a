"""The network that every application maps onto."""

import functools
from typing import Any, Self

import numpy as np

from hwanneal.model.cells import BITS, SPINS, MultiLevel, Neuron, as_neuron
from hwanneal.model.couplings import Coupling, as_coupling
from hwanneal.model.stencil import Stencil
from hwanneal.support.checks import finite_number, positive_number, real_array

WALL = 5.0  # near its limit, a state approaches it this many times as fast as it would leak away


class Network:
    """Cells `M x'' + C x' = -T x + W y + B u + b + noise`, with outputs `y = f(g x)`. It is never changed once made.

    Args:
        weights: `W`, symmetric or not: a NumPy or SciPy matrix, or a `stencil`. Row i feeds cell i.
        bias: `b`. This, `input`, `capacitance`, `conductance` and `inertia` are one number, or one for each cell.
        neuron: "piecewise-linear", "sigmoid", "threshold", a `MultiLevel`, or your own function of one number.
        control: `B`, given like `weights`. By default each input feeds its own cell.
        input: `u`.
        inertia: `M`: zero for all cells, or above zero for all.
        noise: the strength of a white noise current into each cell.
        state_limit: a size that states cannot pass; they slow down as they near it.
    """

    feedback: Coupling | Stencil
    bias: np.ndarray
    neuron: Neuron
    control: Coupling | Stencil | None = None
    input: Any = 0.0
    capacitance: Any = 1.0
    conductance: Any = 1.0
    inertia: Any = 0.0
    noise: float = 0.0
    state_limit: float | None = None

    def __init__(
        self,
        weights: Any,
        bias: Any = 0.0,
        *,
        neuron: Any = "piecewise-linear",
        control: Any = None,
        input: Any = 0.0,
        capacitance: Any = 1.0,
        conductance: Any = 1.0,
        inertia: Any = 0.0,
        noise: float = 0.0,
        state_limit: float | None = None,
    ) -> None:
        parts = vars(self)
        parts["feedback"] = weights if isinstance(weights, Stencil) else as_coupling("weights", weights)
        parts["control"] = (
            control if control is None or isinstance(control, Stencil) else as_coupling("control", control)
        )
        parts["neuron"], parts["noise"] = as_neuron(neuron), finite_number("noise", noise)
        parts["state_limit"] = None if state_limit is None else positive_number("state_limit", state_limit)
        given = {
            "bias": bias,
            "input": input,
            "capacitance": capacitance,
            "conductance": conductance,
            "inertia": inertia,
        }
        for name, values in given.items():
            rows, is_batch = self.per_cell(name, values)
            if is_batch:
                raise ValueError(f"{name} must be one number or have shape {self.shape}; got shape {np.shape(values)}")
            parts[name] = rows[0]
            parts[name].flags.writeable = False
        self._check()

    def _check(self) -> None:
        if self.control is not None and self.control.cells != self.cells:
            raise ValueError(f"control must have {self.cells} cells, like weights; got {self.control.cells}")
        for name in ("capacitance", "conductance", *(["inertia"] if self.inertia.any() else [])):
            if (least := getattr(self, name).min()) < 1e-150:
                raise ValueError(f"{name} must be above 0 for every cell, and no less than 1e-150; got {least:g}")
        if self.state_limit is not None and self.inertia.any():
            raise ValueError("cells with inertia take no state_limit")
        if self.noise < 0:
            raise ValueError(f"noise must be 0 or more; got {self.noise:g}")
        if isinstance(self.neuron, MultiLevel) and len(self.neuron.thresholds) not in (1, self.cells):
            raise ValueError(f"thresholds must have one row, or {self.cells}; got {len(self.neuron.thresholds)}")

    @classmethod
    def of_thresholds(cls, feedback: Coupling, bias: np.ndarray, low: float = -1.0) -> Self:
        """Threshold neurons on parts that are checked already. `low` is -1 for spins and 0 for bits.

        Keeping a problem's own levels lets its energy be added up from its own coefficients, which a change of
        variables would round.
        """
        network = cls.__new__(cls)
        vars(network).update(feedback=feedback, rows=feedback, bias=bias, low=low, neuron=SPINS if low else BITS)
        return network

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a Network cannot be changed; use network.replace({name}=...)")

    def replace(self, **changes: Any) -> "Network":
        """A network like this one, but for the given arguments."""
        names = "bias", "neuron", "control", "input", "capacitance", "conductance", "inertia", "noise", "state_limit"
        return Network(**{"weights": self.feedback, **{name: getattr(self, name) for name in names}, **changes})

    def __repr__(self) -> str:
        return f"<Network of {self.cells:,} {type(self.neuron).__name__} cells, {type(self.feedback).__name__} weights>"

    @property
    def cells(self) -> int:
        return self.feedback.cells

    @property
    def shape(self) -> tuple[int, ...]:
        """That of states and outputs: a stencil's grid, or else one axis."""
        return self.feedback.sides[-self.feedback.axes :] if isinstance(self.feedback, Stencil) else (self.cells,)

    @functools.cached_property
    def low(self) -> float:
        return float(self.neuron.levels[0])

    @functools.cached_property
    def rows(self) -> Coupling:
        """The feedback in a form that kernels can walk row by row."""
        return as_coupling("weights", self.feedback.matrix()) if isinstance(self.feedback, Stencil) else self.feedback

    @functools.cached_property
    def matrix(self) -> Any:
        """The feedback as a NumPy or SciPy matrix."""
        return self.rows.matrix()

    @functools.cached_property
    def is_symmetric(self) -> bool:
        return bool(abs(self.matrix - self.matrix.T).max() <= 1e-12 * abs(self.matrix).max())

    @property
    def has_energy(self) -> bool:
        return self.is_symmetric and self.neuron.is_rising

    def per_cell(self, name: str, values: Any) -> tuple[np.ndarray, bool]:
        """A number, one value for each cell, or a batch of those, as new rows; and whether it is a batch."""
        array, shapes = real_array(name, values), (self.shape, (self.cells,))
        if array.ndim == 0:
            return np.full((1, self.cells), array), False
        if array.shape not in shapes and (array.shape[1:] not in shapes or not len(array)):
            raise ValueError(
                f"{name} must be one number or have shape {self.shape}, once or in a batch; got {array.shape}"
            )
        return array.reshape(-1, self.cells).copy(), array.shape not in shapes

    def drive(self, inputs: np.ndarray | None = None) -> np.ndarray:
        """The constant current `B u + b` into each cell, as a row for each row of `inputs` or for its own input."""
        inputs = self.input + np.zeros((1, self.cells)) if inputs is None else inputs
        currents = self.bias + (inputs if self.control is None else (self.control @ inputs.T).T)
        for coupling in (self.feedback, self.control):
            if isinstance(coupling, Stencil):
                currents = currents + coupling.from_outside()
        return np.ascontiguousarray(currents)
