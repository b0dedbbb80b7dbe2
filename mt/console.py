"""Messages and progress reports. They go to stderr, so that stdout contains only results."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Self

from tqdm import tqdm

PLAIN_LINE_SECONDS = 15  # how often progress is reported when stderr is not a terminal
BAR_WITHOUT_COUNTS = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"

_recording: ContextVar[list[str] | None] = ContextVar("recording", default=None)  # Each thread has its own value.


@contextmanager
def recorded() -> Iterator[list[str]]:
    """Collect this thread's messages in a list during the block, instead of printing them. Progress is hidden."""
    messages: list[str] = []
    token = _recording.set(messages)
    try:
        yield messages
    finally:
        _recording.reset(token)


def muted(wanted: bool = True) -> AbstractContextManager[object]:
    """Discard this thread's messages and progress during the block, if that is `wanted`."""
    return recorded() if wanted else nullcontext()


def say(message: str) -> None:
    messages = _recording.get()
    if messages is None:
        tqdm.write(message, file=sys.stderr)
    else:
        messages.append(message)


def warn(message: str) -> None:
    say(f"Warning: {message}")


def duration(seconds: float) -> str:
    """Format seconds as `MM:SS` or `H:MM:SS`."""
    return tqdm.format_interval(seconds)


class Progress:
    """A progress report: a bar on a terminal, and an occasional plain line elsewhere. Quick work shows nothing."""

    def __init__(self, label: str, total: float | None = None, unit: str = "it", done: float = 0) -> None:
        """Start the report. With the unit "%", it shows only the percentage and the time, and no counts."""
        self.label = label
        self.total = total
        self.unit = unit
        self.done = done
        self._done_before = done
        self._started = time.monotonic()
        self._reported = self._started
        self._bar = self._open_bar() if sys.stderr.isatty() and _recording.get() is None else None

    def advance(self, amount: float = 1, note: str = "") -> None:
        self.done += amount
        if self._bar is not None:
            if note:
                self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(amount)
        elif time.monotonic() - self._reported >= PLAIN_LINE_SECONDS and _recording.get() is None:
            self._reported = time.monotonic()
            line = f"{self.label}: {self._status()}"
            say(f"{line}, {note}" if note else line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def _open_bar(self) -> tqdm:
        return tqdm(
            desc=self.label,
            total=self.total,
            initial=self.done,
            unit=f" {self.unit}",
            unit_scale=True,
            bar_format=BAR_WITHOUT_COUNTS if self.unit == "%" else None,
            leave=False,
            delay=1,
            dynamic_ncols=True,
            smoothing=0.05,
        )

    def _status(self) -> str:
        done_since_start = self.done - self._done_before
        if not self.total or done_since_start <= 0:
            return f"{self.done:,.0f} {self.unit}"
        seconds_left = (time.monotonic() - self._started) * max(self.total - self.done, 0) / done_since_start
        return f"{self.done / self.total:.0%}, {duration(seconds_left)} left"
