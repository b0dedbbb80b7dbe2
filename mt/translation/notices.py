"""The warnings that a Translator gives."""

import threading

from mt import console


class Notices:
    """Gives each warning only once, because a pipe or a server makes a call for each line."""

    def __init__(self) -> None:
        self._given: set[str] = set()
        self._lock = threading.Lock()

    def output_reached_limit(self, source: str, most_tokens: int) -> None:
        self._warn_once(
            "limit",
            f"The translation of {source[:40]!r} reached the model's limit of {most_tokens} tokens, "
            "and may be unfinished. The same may be true of other translations.",
        )

    def engine_has_no_mbr(self) -> None:
        self._warn_once(
            "mbr", "The model did best with MBR in validation, but only the torch engine has MBR. Using beam search."
        )

    def _warn_once(self, topic: str, message: str) -> None:
        with self._lock:
            if topic in self._given:
                return
            self._given.add(topic)
        console.warn(message)
