"""Batches of lines, in bounded memory."""

import threading
from collections.abc import Iterable, Iterator

MOST_LINES = 4096  # enough to sort into batches of like length
MOST_CHARACTERS = 1 << 19
PATIENCE = 0.02  # seconds that a batch from a pipe waits to fill


class _Waiting:
    """Lines that were read and are not yet translated."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.characters = 0

    def add(self, line: str) -> None:
        self.lines.append(line)
        self.characters += len(line)

    def is_full(self) -> bool:
        return len(self.lines) >= MOST_LINES or self.characters >= MOST_CHARACTERS

    def take(self) -> list[str]:
        lines, self.lines, self.characters = self.lines, [], 0
        return lines


def batches(lines: Iterable[str]) -> Iterator[list[str]]:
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
    waiting, changed = _Waiting(), threading.Condition()
    ended: list[Exception | None] = []

    def read() -> None:
        failure = None
        try:
            for line in lines:
                with changed:
                    changed.wait_for(lambda: not waiting.is_full())
                    waiting.add(line)
                    changed.notify()
        except Exception as error:
            failure = error
        with changed:
            ended.append(failure)
            changed.notify()

    threading.Thread(target=read, daemon=True).start()
    while True:
        with changed:
            changed.wait_for(lambda: waiting.lines or ended)
            changed.wait_for(lambda: waiting.is_full() or ended, PATIENCE)
            batch = waiting.take()
            changed.notify()
        if not batch:
            break
        yield batch
    if ended[0]:
        raise ended[0]
