"""Gain schedules: the neurons' gain as a function of time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hwanneal.support.checks import finite_number, positive_number


@dataclass(frozen=True)
class Ramp:
    """A gain that goes linearly from `start` to `stop` in `duration`, and then stays."""

    duration: float
    start: float
    stop: float

    def __call__(self, time: Any) -> Any:
        return np.interp(time, (0, self.duration), (self.start, self.stop))


def ramp(duration: float, start: float = 0.0, stop: float = 1.0) -> Ramp:
    """A linear gain schedule.

    >>> float(ramp(100, start=0.2)(50))
    0.6...
    """
    for name, gain in (("start", start), ("stop", stop)):
        if finite_number(name, gain) < 0:
            raise ValueError(f"{name} is a gain, and must be 0 or more; got {gain}")
    return Ramp(positive_number("duration", duration), float(start), float(stop))
