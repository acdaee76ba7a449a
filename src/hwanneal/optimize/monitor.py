"""What happens beside a running search: reports of progress, and checkpoints."""

import math
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from hwanneal.optimize.problems import Problem
from hwanneal.optimize.solution import Plan, Progress, Solution
from hwanneal.optimize.watch import Watch
from hwanneal.support.files import check_writable
from hwanneal.support.work import supervise

Result = TypeVar("Result")
_SECONDS_APART, _PATIENCE = 2.0, 20  # between checkpoints: at least so long, and so many times as long as one takes


class Monitor:
    def __init__(
        self,
        problem: Problem,
        watch: Watch,
        seed: int,
        progress: Callable[[Progress], None] | None,
        checkpoint: Path | None,
    ) -> None:
        self.problem, self.watch, self.seed, self.progress, self.checkpoint = problem, watch, seed, progress, checkpoint
        self._saved: Any = None
        self._due = time.monotonic() + _SECONDS_APART
        if checkpoint is not None:
            check_writable(checkpoint)
            watch.keeps_answer = True

    def follow(
        self, work: Callable[[], Result], factor: float, constant: float, decode: Callable[[Any], np.ndarray]
    ) -> Result:
        """The objective is `factor * energy + constant`, and `decode` turns the watch's answer into values."""
        watch = self.watch

        def tick() -> None:
            if self.progress is not None:
                best = None if watch.energy == math.inf else factor * watch.energy + constant
                self.progress(Progress(watch.elapsed(), watch.share_done(), best))
            if watch.answer is not self._saved and (began := time.monotonic()) > self._due:
                self._saved = watch.answer
                values, plan = decode(self._saved), Plan("", "", 1.0, 1.0, 0, 0, 0, "", 0, self.seed)
                self.finish(
                    Solution(
                        self.problem.objective(values),
                        values,
                        True,
                        watch.elapsed(),
                        "checkpoint",
                        plan,
                        self.problem,
                        [],
                    )
                )
                self._due = time.monotonic() + max(_SECONDS_APART, _PATIENCE * (time.monotonic() - began))

        return supervise(work, tick, watch.stop)

    def finish(self, solution: Solution) -> Solution:
        if self.checkpoint is not None:
            try:
                solution.save(self.checkpoint)
            except OSError as error:  # a full disk must not cost the answer
                warnings.warn(f"the checkpoint could not be written: {error}", stacklevel=1)
        return solution
