"""An associative memory: patterns stored as the minima of a network."""

from typing import Any

import numpy as np

from hwanneal.engine.simulation.simulate import simulate
from hwanneal.model.network import Network
from hwanneal.support.checks import one_of, real_array

MOST_CELLS = 20_000
_GAIN = 4.0


def _as_spins(name: str, values: Any) -> np.ndarray:
    spins = real_array(name, values)
    return 2 * spins - 1 if np.asarray(values).dtype == bool else spins


class Memory:
    """Stores patterns of -1 and 1, or of False and True, all of one shape.

    Args:
        rule: "projection" keeps even similar patterns apart; "hebbian" is Hopfield's, for about 0.14 unrelated patterns
            a cell.

    >>> memory = Memory([[1, 1, 1, 1, -1, -1, -1, -1], [1, -1, 1, -1, 1, -1, 1, -1]])
    >>> memory.recall([-1, 1, 1, 1, -1, -1, 0, 0]).tolist()
    [1, 1, 1, 1, -1, -1, -1, -1]
    """

    def __init__(self, patterns: Any, rule: str = "projection") -> None:
        self.patterns = _as_spins("patterns", patterns).copy()
        if self.patterns.ndim < 2 or not 0 < self.patterns[:1].size <= MOST_CELLS:
            raise ValueError(
                f"patterns must be a list of patterns of 1 to {MOST_CELLS:,} cells; got shape {self.patterns.shape}"
            )
        if (wrong := abs(self.patterns) != 1).any():
            raise ValueError(f"patterns must hold -1 and 1, or be boolean; got {self.patterns[wrong][0]:g}")
        rows = self.patterns.reshape(len(self.patterns), -1)
        is_hebbian = one_of("rule", rule, ("projection", "hebbian")) == "hebbian"
        weights = rows.T @ rows / rows.shape[1] if is_hebbian else np.linalg.pinv(rows, 1e-10) @ rows
        # Without its own feedback a damaged cell cannot hold itself; each stored pattern still holds every cell.
        own = weights.diagonal().copy()
        np.fill_diagonal(weights, 0)
        if (spare := 1 - own.max()) < 1e-6 and not is_hebbian:
            raise ValueError("some cell does not follow from the others in these patterns; store fewer, or larger ones")
        self.network = Network((weights + weights.T) / 2)
        self.gain = _GAIN if is_hebbian else max(_GAIN, 2 / spare)

    def recall(self, cue: Any, **options: Any) -> np.ndarray:
        """The pattern that a cue, or each of a batch, settles to. Zero marks an unknown cell.

        A cue too far from every pattern may end in a mixture or a negative. `options` go to `simulate`.
        """
        cues, shape = _as_spins("cue", cue), self.patterns.shape[1:]
        if shape not in (cues.shape, cues.shape[1:]):
            raise ValueError(f"cue must have shape {shape}, once or in a batch; got {cues.shape}")
        run = simulate(self.network, cues.reshape(-1, self.network.cells) / self.gain, **{"gain": self.gain, **options})
        return np.where(run.output >= 0, 1, -1).reshape(cues.shape)
