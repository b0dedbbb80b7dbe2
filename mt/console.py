"""Messages and progress. All of it goes to stderr, which leaves stdout to results."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Self

from tqdm import tqdm

PLAIN_LINE_SECONDS = 15  # how often progress is reported when stderr is not a terminal
_muted = False


@contextmanager
def muted(wanted: bool = True) -> Iterator[None]:
    global _muted
    before, _muted = _muted, _muted or wanted
    try:
        yield
    finally:
        _muted = before


def say(message: str) -> None:
    if not _muted:
        tqdm.write(message, file=sys.stderr)


def warn(message: str) -> None:
    say(f"Warning: {message}")


def duration(seconds: float) -> str:
    return tqdm.format_interval(seconds)


class Progress:
    """A bar with an ETA on a terminal, and an occasional plain line elsewhere. Quick work shows nothing."""

    def __init__(self, label: str, total: float | None = None, unit: str = "it", done: float = 0) -> None:
        """With the unit "%", only the share that is done and the ETA are shown."""
        self.label, self.total, self.unit, self.done = label, total, unit, done
        self._first = done
        self._started = self._reported = time.monotonic()
        self._bar = None
        if sys.stderr.isatty() and not _muted:
            share_only = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}" if unit == "%" else None
            self._bar = tqdm(
                desc=label, total=total, initial=done, unit=f" {unit}", unit_scale=True, bar_format=share_only,
                leave=False, delay=1, dynamic_ncols=True, smoothing=0.05,
            )  # fmt: skip

    def advance(self, amount: float = 1, note: str = "") -> None:
        self.done += amount
        if self._bar is not None:
            if note:
                self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(amount)
        elif (now := time.monotonic()) - self._reported >= PLAIN_LINE_SECONDS:
            self._reported = now
            say(f"{self.label}: {self._position(now)}" + (f", {note}" if note else ""))

    def _position(self, now: float) -> str:
        if not self.total or self.done <= self._first:
            return f"{self.done:,.0f} {self.unit}"
        left = (now - self._started) * max(self.total - self.done, 0) / (self.done - self._first)
        return f"{self.done / self.total:.0%}, {duration(left)} left"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._bar is not None:
            self._bar.close()
