"""How far a run is through its budget, and the learning rate there (section 5.3 of the paper)."""

import statistics
import time
from collections import deque
from math import sqrt

from mt.settings.plan import Plan

WARMUP_SHARE = 0.05  # of the budget, unless `warmup_steps` is given
TIMED_STEPS = 15  # the median of this many is the time that a step takes
FIRST_STEP_SECONDS = 0.01  # assumed until a step has been timed


def learning_rate(plan: Plan, step: int, progress: float, restarted_at: float = 0.0) -> float:
    """`step` counts from 1. A run whose budget grew warms up again from `restarted_at`, the progress it then had."""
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
    return sqrt(max(plan.warmup_steps, 1) / step)  # the paper's


class Clock:
    """The time that a run has taken, over all the commands that worked on it."""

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
        """Returns the seconds that the step took, and begins the next."""
        seconds = time.monotonic() - self._step_began
        self._step_began += seconds
        if self._is_warm:  # the first step may compile, which says nothing about the rest
            self._steps.append(seconds)
        self._is_warm = True
        return seconds

    def progress_after_step(self, progress: float, deadline: float) -> float:
        """Spreads what is left of the schedule over what is left of the time, however the speed changes."""
        steps_left = (deadline - self.elapsed) / max(self.step_seconds, 1e-9)
        if steps_left < 2:
            return 1.0
        return progress + (1 - progress) / steps_left
