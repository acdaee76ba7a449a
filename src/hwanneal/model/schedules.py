"""Gain schedules: the neurons' gain as a function of time."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hwanneal.support.checks import finite_number, one_of, positive_number, real_array
from hwanneal.support.compiling import inlined

SHAPES = {"linear": 1.0, "square": 2.0, "square-root": 0.5}
_SAMPLES = 16_385


class Phase(NamedTuple):
    """At a share `s` of `duration`, the gain stands `s**power` of the way along `gains`; afterwards, at their end."""

    duration: float
    power: float
    gains: np.ndarray


@inlined
def gain_in(phase: Phase, time: float) -> float:
    share = min(max(time / phase.duration, 0.0), 1.0)
    position = (len(phase.gains) - 1) * (share if phase.power == 1 else share**phase.power)
    index = min(int(position), len(phase.gains) - 2)
    return phase.gains[index] + (position - index) * (phase.gains[index + 1] - phase.gains[index])


@dataclass(frozen=True, eq=False)
class Schedule:
    """Phases in sequence, after which the last gain stays. `first + second` runs one schedule after another."""

    phases: tuple[Phase, ...]

    @property
    def duration(self) -> float:
        return sum(phase.duration for phase in self.phases)

    @property
    def highest(self) -> float:
        return max(float(phase.gains.max()) for phase in self.phases)

    def is_constant_from(self, time: float) -> bool:
        ends = np.cumsum([phase.duration for phase in self.phases])
        return all(
            end <= time * (1 + 1e-12) or (phase.gains == self.phases[-1].gains[-1]).all()
            for phase, end in zip(self.phases, ends, strict=True)
        )

    def __add__(self, other: "Schedule") -> "Schedule":
        return Schedule(self.phases + other.phases) if isinstance(other, Schedule) else NotImplemented

    def __call__(self, time: Any) -> Any:
        if not isinstance(time, float) and np.ndim(time):
            return np.array([self(moment) for moment in np.ravel(time).tolist()]).reshape(np.shape(time))
        for phase in self.phases[:-1]:
            if time < phase.duration:
                return float(gain_in(phase, time))
            time -= phase.duration
        return float(gain_in(self.phases[-1], time))


def check_gain(name: str, gain: Any) -> float:
    if finite_number(name, gain) < 0:
        raise ValueError(f"{name} is a gain, and must be 0 or more; got {gain}")
    return float(gain)


def ramp(duration: float, start: float = 0.0, stop: float = 1.0, shape: str = "linear") -> Schedule:
    """A gain that goes from `start` to `stop`, with a `shape` of "linear", "square" or "square-root".

    >>> ramp(100, shape="square")(50)
    0.25
    """
    gains = np.array([check_gain("start", start), check_gain("stop", stop)])
    return Schedule((Phase(positive_number("duration", duration), SHAPES[one_of("shape", shape, SHAPES)], gains),))


def hold(duration: float, gain: float = 1.0) -> Schedule:
    """A constant gain.

    >>> (hold(10) + ramp(100))([5, 10, 60, 200]).tolist()
    [1.0, 0.0, 0.5, 1.0]
    """
    return ramp(duration, check_gain("gain", gain), gain)


def schedule(gain: Callable[[float], float] | Any, duration: float) -> Schedule:
    """Your own schedule: gains spread evenly over `duration`, or a function of time, sampled at 16,385 points."""
    duration = positive_number("duration", duration)
    gains = real_array(
        "gain", [gain(time) for time in np.linspace(0, duration, _SAMPLES).tolist()] if callable(gain) else gain
    )
    if gains.ndim > 1 or gains.size == 0:
        raise ValueError(f"gain must be a schedule, a function, a number or a list of numbers; got shape {gains.shape}")
    check_gain("gain", gains.min())
    return Schedule((Phase(duration, 1.0, np.resize(gains, max(2, gains.size))),))


def as_schedule(gain: Any, duration: float | None) -> Schedule:
    """A schedule, several in a list, a number, or what `schedule` takes for a known duration."""
    if isinstance(gain, Schedule):
        return gain
    if isinstance(gain, list | tuple) and gain and all(isinstance(part, Schedule) for part in gain):
        return Schedule(tuple(phase for part in gain for phase in part.phases))
    if isinstance(gain, Real):
        return hold(1e-300, check_gain("gain", gain))
    if duration is None:
        raise ValueError("gain needs a duration if it is a function or a list of numbers; or use hw.schedule")
    return schedule(gain, duration or 1e-300)
