"""The learning rate schedule (section 5.3 of the paper), and the clock of a run."""

import statistics
import time
from collections import deque
from math import sqrt

from mt.settings.plan import Plan

WARMUP_SHARE = 0.05  # of the budget, unless `warmup_steps` is given
TIMED_STEPS = 15  # the time of a step is the median of this many recent steps
FIRST_STEP_SECONDS = 0.01  # assumed until a step has been timed


def learning_rate(plan: Plan, step: int, progress: float, restarted_at: float = 0.0) -> float:
    """Return the learning rate for a step. `step` counts from 1, and `progress` is the share of the budget spent.

    When a run gets a larger budget, it warms up again. `restarted_at` is the progress that it had then.
    """
    warmup = _warmup(plan, step, progress, restarted_at)
    decay = _decay(plan, step, progress)
    return plan.learning_rate * min(warmup, decay, 1)


def _warmup(plan: Plan, step: int, progress: float, restarted_at: float) -> float:
    if plan.warmup_steps is None or restarted_at:
        return (progress - restarted_at) / (WARMUP_SHARE * (1 - restarted_at))
    return step / max(plan.warmup_steps, 1)


def _decay(plan: Plan, step: int, progress: float) -> float:
    if plan.schedule == "linear":
        return (1 - progress) / (1 - WARMUP_SHARE)
    if plan.warmup_steps is None:
        return sqrt(WARMUP_SHARE / progress)
    return sqrt(max(plan.warmup_steps, 1) / step)  # as in the paper


class Clock:
    """The time that a run has taken, summed over all the commands that worked on it."""

    def __init__(self, started: float, earlier: float) -> None:
        self._origin = started - earlier
        self._step_began = started
        self._steps: deque[float] = deque(maxlen=TIMED_STEPS)
        self._is_warm = False

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._origin

    @property
    def step_seconds(self) -> float:
        return statistics.median(self._steps) if self._steps else FIRST_STEP_SECONDS

    def begin_step(self) -> None:
        self._step_began = time.monotonic()

    def end_step(self) -> float:
        """Return the seconds that the step took, and start timing the next step."""
        seconds = time.monotonic() - self._step_began
        self._step_began += seconds
        if self._is_warm:  # the first step may compile, so its time is not typical
            self._steps.append(seconds)
        self._is_warm = True
        return seconds

    def progress_after_step(self, progress: float, deadline: float) -> float:
        """Return the next progress. It reaches 1 at the deadline, even if the speed changes."""
        steps_left = (deadline - self.elapsed) / max(self.step_seconds, 1e-9)
        if steps_left < 2:
            return 1.0
        return progress + (1 - progress) / steps_left
