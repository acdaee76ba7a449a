"""A caller's choices for one search, checked once."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hwanneal.optimize.regimes import METHODS, sample_gain
from hwanneal.support.checks import one_of, positive_number, whole_number
from hwanneal.support.work import MOST_THREADS

MOST_READS = 100_000_000
MOST_SWEEPS = 10**12


@dataclass
class Request:
    """None leaves a choice to the search.

    Attributes:
        starts: rows of booleans, one for each of the first reads.
        betas: inverse temperatures in the model's own units, which replace a statistical method's schedule.
        every_read: return each read, where otherwise only the best few are kept.
        interrupt: asked after each read whether to stop.
    """

    method: str
    reads: int | None
    sweeps: int | None
    time_limit: float | None
    seed: int
    threads: int | None
    gains: np.ndarray | None
    starts: np.ndarray | None = None
    betas: np.ndarray | None = None
    every_read: bool = False
    polish: bool = True
    device: str = "cpu"
    interrupt: Callable[[], bool] | None = None


def check_request(
    method: Any, reads: Any, sweeps: Any, time_limit: Any, seed: Any, threads: Any, gain: Any, prefix: str = ""
) -> Request:
    """`prefix` is what the caller's interface puts before the names `reads` and `sweeps`."""
    return Request(
        one_of("method", method, METHODS),
        None if reads is None else whole_number(f"{prefix}reads", reads, 1, MOST_READS),
        None if sweeps is None else whole_number(f"{prefix}sweeps", sweeps, 0, MOST_SWEEPS),
        None if time_limit is None else positive_number("time_limit", time_limit),
        secrets.randbits(31) if seed is None else whole_number("seed", seed, 0),
        None if threads is None else whole_number("threads", threads, 1, MOST_THREADS),
        None if gain is None else sample_gain(gain),
    )
