"""Snapshots that are spread evenly over a run whose end is not known beforehand."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from hwanneal.cellular.result import Trajectory

MOST_RECORDED, MOST_FRAMES = 64_000_000, 100_000  # the values make 256 MB


class Film:
    """At most `count` frames. The last `axes` of each are the grid's."""

    def __init__(self, count: int, shape: tuple[int, ...], axes: int) -> None:
        self.count, self.shape, self.axes, self.interval, self.stride = count, shape, axes, 1, 1
        layers, sides = math.prod(shape[:-axes]), shape[-axes:]
        while count * layers * math.prod(-(-side // self.stride) for side in sides) > MOST_RECORDED:
            self.stride += 1
        self._kept: Any = (..., *(slice(None, None, self.stride),) * axes)
        self.frames: dict[int, tuple[float, np.ndarray]] = {}

    def _thinned(self, outputs: np.ndarray) -> np.ndarray:
        return outputs.reshape(self.shape)[self._kept].copy()

    def offer(self, steps: int, time: float, outputs: Callable[[], np.ndarray]) -> int:
        """Take a frame if one is due, and give the steps until the next."""
        if steps % self.interval == 0:
            self.frames[steps] = time, self._thinned(outputs())
        while len(self.frames) >= self.count:
            self.interval *= 2
            self.frames = {taken: frame for taken, frame in self.frames.items() if taken % self.interval == 0}
        return self.interval - steps % self.interval

    def finish(self, steps: int, time: float, outputs: np.ndarray) -> Trajectory:
        self.frames[steps] = time, self._thinned(outputs)
        times, frames = zip(*self.frames.values(), strict=True)
        return Trajectory(np.array(times, float), np.stack(frames), self.stride)
