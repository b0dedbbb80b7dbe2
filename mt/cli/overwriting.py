"""Keeping a document that already exists, as someone may have reviewed it.

Running a command again has to succeed if it gives the same document, but that shows only after translating. So the
cache keeps a hash of each command with the document that it wrote. Any other existing document is refused at once.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from mt import console
from mt.errors import MtError
from mt.files.cache import cached_folder, is_cached
from mt.files.inputs import Input, read_document
from mt.files.outputs import has_content

_CACHE_KIND = "written"


class OverwriteGuard:
    def __init__(self, output: Path, source: bytes, settings: object, *, overwrite: bool) -> None:
        """`settings` is everything besides the source that decides the translation."""
        self._output = output
        self._command = (_digest(source), settings)
        self._overwrite = overwrite

    def check_before_translating(self) -> None:
        existing = self._protected_content()
        if existing is not None and not is_cached(_CACHE_KIND, self._key(existing)):
            raise self._refusal()

    def check_before_writing(self, content: bytes) -> None:
        if self._protected_content() not in (None, content):
            raise self._refusal()
        with suppress(OSError), console.muted():  # without the note, only a repeated command is refused
            cached_folder(_CACHE_KIND, self._key(content), build=lambda folder: None)

    def _protected_content(self) -> bytes | None:
        if self._overwrite or not has_content(self._output):
            return None
        return read_document(Input.of(self._output))

    def _key(self, content: bytes) -> object:
        return self._command, _digest(content)

    def _refusal(self) -> MtError:
        return MtError(
            f"{self._output} already exists, and may hold someone's work. Choose another name, or give --overwrite "
            "to replace it."
        )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
