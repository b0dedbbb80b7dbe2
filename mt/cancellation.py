"""Stopping a thread's work from outside, as the server does when a client has gone.

Python cannot interrupt a thread safely, so the long loops of parsing and translating call `check_cancelled`.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_signal: ContextVar[threading.Event | None] = ContextVar("signal", default=None)  # Each thread has its own value.


class CancelledError(Exception):
    """Nobody waits for the work any more."""


@contextmanager
def cancelled_by(signal: threading.Event) -> Iterator[None]:
    """Let another thread stop this thread's work in the block, by setting `signal`."""
    token = _signal.set(signal)
    try:
        yield
    finally:
        _signal.reset(token)


def check_cancelled() -> None:
    signal = _signal.get()
    if signal is not None and signal.is_set():
        raise CancelledError
