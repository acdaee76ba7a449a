"""One operation of the chip in time: reset, and then the run."""

from typing import NamedTuple

import numpy as np

from hwanneal.model.schedules import Schedule

RESET = 4.0  # time constants


class Timing(NamedTuple):
    """The run begins `start` seconds into the deck, and lasts `duration` time constants of `unit` seconds."""

    schedule: Schedule
    duration: float
    unit: float
    start: float

    @property
    def stop(self) -> float:
        return self.start + self.duration * self.unit

    def gains(self, knots: int) -> tuple[np.ndarray, np.ndarray]:
        """Times from the run's start, in seconds, and the gains between which straight lines follow the schedule."""
        times, begins = [np.zeros(1)], 0.0
        for phase in self.schedule.phases:
            if phase.duration > 1e-9 and begins < self.duration:
                shares = np.linspace(0, 1, max(knots, min(len(phase.gains), 20 * knots))) ** (1 / min(phase.power, 1))
                times.append(begins + phase.duration * shares.clip(1e-7, 1 - 1e-7))
            begins += phase.duration
        moments = np.unique(np.concatenate([*times, [self.duration]]).clip(0, self.duration).round(7))
        return moments * self.unit, self.schedule(moments)
