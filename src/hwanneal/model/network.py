"""The network that every application maps onto."""

from dataclasses import dataclass

import numpy as np

from hwanneal.model.couplings import Coupling


@dataclass(frozen=True, eq=False)
class Network:
    """Cells `dx/dt = -x + W f(g x) + b`, whose outputs saturate at `low` and at 1.

    `low` is -1 for spins and 0 for bits. Keeping a problem's own levels lets its energy be added up from its own
    coefficients, which a change of variables would round.
    """

    feedback: Coupling
    bias: np.ndarray
    low: float = -1.0

    @property
    def cells(self) -> int:
        return len(self.bias)

    def energy(self, outputs: np.ndarray) -> float:
        """`-y'Wy / 2 - b'y`: what the network runs down at high gain."""
        return float(-outputs @ (self.feedback @ outputs / 2 + self.bias))
