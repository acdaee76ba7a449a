"""What a cellular run gives back."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class Trajectory(NamedTuple):
    """Outputs at some times, the first and the last among them. Past 256 MB, only every `stride`-th cell is kept."""

    times: np.ndarray
    outputs: np.ndarray
    stride: int


class Progress(NamedTuple):
    """`share` is that of the duration, or without one, that of the array which is at rest."""

    time: float
    share: float


def no_state() -> np.ndarray:
    raise ValueError("a run on an executor or in blocks keeps only its outputs")


@dataclass(frozen=True, eq=False)
class Result:
    """The end of a run.

    Attributes:
        output: float32 cell values in the image's shape, after an axis of layers if there are several. So is `state`.
        status: "settled"; "unstable", at rest where the least push would tip it; "two-cycle" or "oscillating", if it
            never comes to rest; or "unfinished", if its time ran out first.
        method: "closed form" or "wave", which find the end without steps and so have no `time`; "rk3"; "euler"; or
            "program".
    """

    output: np.ndarray = field(repr=False)
    status: str
    method: str
    time: float | None
    steps: int
    trajectory: Trajectory | None = field(repr=False)
    find_state: Callable[[], np.ndarray] = field(repr=False)

    @property
    def settled(self) -> bool:
        """Whether the `status` is settled."""
        return self.status == "settled"

    @functools.cached_property
    def state(self) -> np.ndarray:
        return self.find_state().reshape(self.output.shape)
