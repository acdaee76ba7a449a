"""What an application offers to those who run its network without knowing it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hwanneal.model.network import Network

_VISIBLE = 0.1  # the least difference between two outputs that counts


class Mapping(NamedTuple):
    """A network and some cases to try it on. Case k takes row k of `states` and `inputs`, counting around.

    Attributes:
        inputs: None for the network's own.
        decode: from one run's outputs to an answer in the application's terms.
        error: from one run's outputs and its case to a number, which is 0 for a success.
    """

    network: Network
    states: np.ndarray
    inputs: np.ndarray | None
    decode: Callable[[np.ndarray], Any]
    error: Callable[[np.ndarray, int], float]

    def case(self, number: int) -> tuple[Network, np.ndarray]:
        """Its network, and its starting state."""
        network = (
            self.network if self.inputs is None else self.network.replace(input=self.inputs[number % len(self.inputs)])
        )
        return network, self.states[number % len(self.states)]


def wrong_share(right: np.ndarray, outputs: np.ndarray, case: int) -> float:
    """Of the cells. Where the right output is saturated, only the sign counts."""
    wanted, found = right[case % len(right)], outputs.reshape(-1)
    return float(np.where(abs(wanted) > 0.9, wanted * found <= 0, abs(wanted - found) > _VISIBLE).mean())
