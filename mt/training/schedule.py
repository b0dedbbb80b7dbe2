"""How far a run is through its budget, and the learning rate there."""

import statistics
import time
from collections import deque

from mt.settings.schema import TrainingSettings

WARMUP_SHARE = 0.05


def learning_rate(settings: TrainingSettings, step: int, progress: float, restarted: float = 0.0) -> float:
    """`step` counts from 1. A run whose budget grew warms up again from `restarted`, the progress it then had."""
    assert settings.learning_rate is not None
    if settings.warmup_steps is None or restarted:
        warmup = (progress - restarted) / (WARMUP_SHARE * (1 - restarted))
    else:
        warmup = step / max(settings.warmup_steps, 1)
    if settings.schedule == "linear":
        decay = (1 - progress) / (1 - WARMUP_SHARE)
    elif settings.warmup_steps is None:
        decay = (WARMUP_SHARE / progress) ** 0.5
    else:
        decay = (max(settings.warmup_steps, 1) / step) ** 0.5
    return settings.learning_rate * min(warmup, decay, 1)


def share_spent(settings: TrainingSettings, step: int, epochs: float, seconds: float) -> float:
    if settings.minutes:
        return seconds / (60 * settings.minutes)
    return step / settings.steps if settings.steps else epochs / (settings.epochs or 1)


class Clock:
    """The time that a run has taken, over all the commands that worked on it."""

    def __init__(self, started: float, earlier: float) -> None:
        self._origin = started - earlier
        self._steps: deque[float] = deque(maxlen=15)
        self._warm = False

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._origin

    def note_step(self, seconds: float) -> None:
        if self._warm:  # the first step may compile, which says nothing about the rest
            self._steps.append(seconds)
        self._warm = True

    @property
    def step_seconds(self) -> float:
        return statistics.median(self._steps) if self._steps else 0.01

    def progress_after_step(self, progress: float, deadline: float) -> float:
        """Spreads what is left of the schedule over what is left of the time, however the speed changes."""
        left = deadline - self.elapsed
        return 1.0 if left < 2 * self.step_seconds else progress + (1 - progress) * self.step_seconds / left
