"""Stopping a thread's work from outside, as the server does when a client has gone.

Python cannot interrupt a thread safely, so the long loops of parsing and translating call `check_cancelled`.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_signals: ContextVar[tuple[threading.Event, ...]] = ContextVar("signals", default=())  # Each thread has its own.


class CancelledError(Exception):
    """Nobody waits for the work any more."""


@contextmanager
def cancelled_by(signal: threading.Event) -> Iterator[None]:
    """Let another thread stop this thread's work in the block, by setting `signal`. Blocks may be nested."""
    token = _signals.set((*_signals.get(), signal))
    try:
        yield
    finally:
        _signals.reset(token)


def check_cancelled() -> None:
    if any(signal.is_set() for signal in _signals.get()):
        raise CancelledError
