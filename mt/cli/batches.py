"""Grouping the lines of a file or a pipe into batches, so that input of any length needs little memory."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

MOST_LINES = 4096  # enough to sort into batches of similar length
MOST_CHARACTERS = 1 << 19
FILL_SECONDS = 0.02  # how long a batch from a pipe waits for more lines


def full_batches(lines: Iterable[str]) -> Iterator[list[str]]:
    """Yield full batches. This is for a file, where there is no need to wait for the next line."""
    batch = _Batch()
    for line in lines:
        batch.add(line)
        if batch.is_full():
            yield batch.lines
            batch = _Batch()
    if batch.lines:
        yield batch.lines


def arriving_batches(lines: Iterable[str]) -> Iterator[list[str]]:
    """Yield the lines that have arrived so far. A pipe's writer may wait for an answer before it sends more."""
    reader = _PipeReader()
    threading.Thread(target=reader.read, args=[lines], daemon=True).start()
    yield from iter(reader.next_batch, [])
    if reader.failure:
        raise reader.failure


@dataclass
class _Batch:
    lines: list[str] = field(default_factory=list)
    characters: int = 0

    def add(self, line: str) -> None:
        self.lines.append(line)
        self.characters += len(line)

    def is_full(self) -> bool:
        return len(self.lines) >= MOST_LINES or self.characters >= MOST_CHARACTERS


class _PipeReader:
    """Passes lines from a thread that calls `read` to a thread that calls `next_batch`, at most one batch ahead."""

    def __init__(self) -> None:
        self.failure: Exception | None = None
        self._waiting = _Batch()
        self._has_ended = False
        self._changed = threading.Condition()

    def read(self, lines: Iterable[str]) -> None:
        try:
            for line in lines:
                with self._changed:
                    self._changed.wait_for(lambda: not self._waiting.is_full())
                    self._waiting.add(line)
                    self._changed.notify()
        except Exception as error:  # The other thread raises it, after yielding the earlier lines.
            self.failure = error
        with self._changed:
            self._has_ended = True
            self._changed.notify()

    def next_batch(self) -> list[str]:
        """Wait for a batch and return it. An empty batch means that the input has ended."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting.lines or self._has_ended)
            self._changed.wait_for(lambda: self._waiting.is_full() or self._has_ended, FILL_SECONDS)
            batch = self._waiting.lines
            self._waiting = _Batch()
            self._changed.notify()
        return batch
