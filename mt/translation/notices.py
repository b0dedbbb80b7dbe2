"""What a Translator warns of."""

import threading
from collections.abc import Hashable

from mt import console


class Notices:
    """Those that any call may draw are given once, since a pipe or a server makes a call for each line."""

    def __init__(self) -> None:
        self._given: set[Hashable] = set()
        self._lock = threading.Lock()

    def output_reached_limit(self, source: str, most_tokens: int) -> None:
        self._warn_once(
            "limit",
            f"The translation of {source[:40]!r} reached the model's limit of {most_tokens} tokens, "
            "and may be unfinished. Others may too.",
        )

    def engine_has_no_mbr(self) -> None:
        self._warn_once(
            "mbr", "The model validated best with MBR, which only the torch engine has. This is beam search."
        )

    def _warn_once(self, topic: Hashable, message: str) -> None:
        with self._lock:
            if topic in self._given:
                return
            self._given.add(topic)
        console.warn(message)
