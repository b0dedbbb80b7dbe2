"""Noting Ctrl-C and SIGTERM, so that training can stop between two steps."""

import signal
import threading
import time
from types import FrameType
from typing import Any, Self

ECHO_SECONDS = 1  # one Ctrl-C can arrive twice: from the terminal, and from a launcher


class StopSignals:
    """Within a `with` block, a signal only sets `caught` to its number. A second Ctrl-C stops at once."""

    def __init__(self) -> None:
        self.caught = 0
        self._interrupted_at: float | None = None
        self._handlers_before: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():  # no other may handle signals
            for number in (signal.SIGINT, signal.SIGTERM):
                self._handlers_before[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *_exception: object) -> None:
        for number, handler in self._handlers_before.items():
            signal.signal(number, handler)

    def _note(self, number: int, _frame: FrameType | None) -> None:
        self.caught = max(self.caught, number)
        if number != signal.SIGINT:
            return
        if self._interrupted_at is None:
            self._interrupted_at = time.monotonic()
        elif time.monotonic() > self._interrupted_at + ECHO_SECONDS:
            raise KeyboardInterrupt


def exit_for(number: int) -> BaseException:
    """What ends the program with the status that the signal would have given it."""
    return KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)
