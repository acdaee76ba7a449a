"""A network's energy, and the bound on its states."""

from typing import Any

import numpy as np

from hwanneal.model.network import Network
from hwanneal.model.schedules import check_gain

_LEAST_GAIN = 1e-12  # at a gain of zero every output but one has infinite energy


def require_energy(network: Network) -> None:
    if not network.is_symmetric:
        raise ValueError(
            "this network has no energy: its weights are not symmetric, so no function need fall along its paths, "
            "and it may oscillate"
        )
    if not network.neuron.is_rising:
        raise ValueError("this network has no energy: its neuron function falls somewhere, so it has no inverse")


def energy_of(network: Network, outputs: np.ndarray, gain: float, drives: np.ndarray) -> np.ndarray:
    """For rows of outputs, and rows of drives or one."""
    require_energy(network)
    stored = network.conductance * network.neuron.potential(outputs, max(gain, _LEAST_GAIN))
    return (stored - outputs * ((network.matrix @ outputs.T).T / 2 + drives)).sum(axis=-1)


def energy(network: Network, output: Any, gain: float = 1.0) -> Any:
    """`-y'Wy / 2 - (Bu + b)'y + sum(T * integral of x dy)` for outputs `y`, or for each of a batch of them.

    At a fixed gain it never rises in a network without inertia or noise.

    >>> energy(Network([[2, -0.5], [-0.5, 2]], [0.2, -0.5]), [1, -1])
    -2.2
    """
    outputs, is_batch = network.per_cell("output", output)
    least, most = network.neuron.levels[[0, -1]]
    if outputs.min() < least - 1e-9 or outputs.max() > most + 1e-9:
        raise ValueError(f"output must lie from {least:g} to {most:g}; got {outputs.min():g} to {outputs.max():g}")
    energies = energy_of(network, outputs.clip(least, most), check_gain("gain", gain), network.drive())
    return energies if is_batch else float(energies[0])


def state_bound(network: Network) -> float:
    """A size that no state passes, if it starts within 1 and inputs stay within 1 or the network's own largest."""
    if np.any(network.inertia) or network.noise:
        raise ValueError("states have no such bound with inertia or noise")
    fed = abs(network.matrix).sum(axis=1) * abs(network.neuron.levels).max()
    controlled = 1.0 if network.control is None else abs(network.control.matrix()).sum(axis=1)
    has_input = network.control is not None or np.any(network.input)
    currents = (
        fed
        + has_input * controlled * max(1, abs(network.input).max())
        + abs(network.drive(np.zeros((1, network.cells))))
    )
    return float(1 + (currents / network.conductance).max())
