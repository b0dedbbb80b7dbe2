"""Lines of input in batches, in bounded memory."""

import threading
from collections.abc import Iterable, Iterator

MOST_LINES = 4096  # enough to sort into batches of like length
MOST_CHARACTERS = 1 << 19
PATIENCE = 0.02  # seconds that a batch from a pipe waits to fill


class _Waiting:
    """Lines that were read and are not yet translated."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._characters = 0

    def add(self, line: str) -> None:
        self.lines.append(line)
        self._characters += len(line)

    def is_full(self) -> bool:
        return len(self.lines) >= MOST_LINES or self._characters >= MOST_CHARACTERS

    def take(self) -> list[str]:
        lines = self.lines
        self.lines = []
        self._characters = 0
        return lines


def full_batches(lines: Iterable[str]) -> Iterator[list[str]]:
    """For a file, where the next line is always there."""
    waiting = _Waiting()
    for line in lines:
        waiting.add(line)
        if waiting.is_full():
            yield waiting.take()
    if waiting.lines:
        yield waiting.take()


def arriving_batches(lines: Iterable[str]) -> Iterator[list[str]]:
    """For a pipe: what has arrived so far. Its writer may be waiting for an answer before it sends another line."""
    reader = _PipeReader()
    threading.Thread(target=reader.read, args=[lines], daemon=True).start()
    yield from iter(reader.next_batch, [])
    if reader.failure:
        raise reader.failure


class _PipeReader:
    """One thread calls `read`, which stays at most one batch ahead of the thread that calls `next_batch`."""

    def __init__(self) -> None:
        self.failure: Exception | None = None
        self._waiting = _Waiting()
        self._has_ended = False
        self._changed = threading.Condition()

    def read(self, lines: Iterable[str]) -> None:
        try:
            for line in lines:
                with self._changed:
                    self._changed.wait_for(lambda: not self._waiting.is_full())
                    self._waiting.add(line)
                    self._changed.notify()
        except Exception as error:  # the other thread raises it, after the lines that came before it
            self.failure = error
        with self._changed:
            self._has_ended = True
            self._changed.notify()

    def next_batch(self) -> list[str]:
        """Empty at the end of the input."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting.lines or self._has_ended)
            self._changed.wait_for(lambda: self._waiting.is_full() or self._has_ended, PATIENCE)
            batch = self._waiting.take()
            self._changed.notify()
        return batch
