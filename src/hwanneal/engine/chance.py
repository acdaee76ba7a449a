"""Random numbers for scalar kernels, from a generator that is one word in an array."""

from typing import Any

import numpy as np

from hwanneal.support.compiling import inlined


def new_chance(rng: np.random.Generator) -> np.ndarray:
    return rng.integers(2**63, size=1, dtype=np.uint64)


@inlined
def _word(chance: np.ndarray) -> np.uint64:
    """The high half of a 64-bit congruential generator."""
    chance[0] = chance[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return chance[0] >> np.uint64(32)


@inlined
def uniform(chance: np.ndarray) -> float:
    """Above 0 and below 1."""
    return (np.int64(_word(chance)) + 0.5) * 2.0**-32


@inlined
def below(chance: np.ndarray, count: Any) -> int:
    return np.int64(_word(chance) * np.uint64(count) >> np.uint64(32))  # type: ignore[return-value]
