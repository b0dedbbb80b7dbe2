"""Keeping an output that already exists, as someone may have corrected it."""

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
    """Refuses to replace a file, unless the same command wrote exactly that content.

    The cache keeps a hash of each command and the content that it wrote. `command` is any value that identifies one.
    """

    def __init__(self, output: Path, command: object, *, overwrite: bool) -> None:
        self._output = output
        self._command = command
        self._overwrite = overwrite

    def require_own(self) -> None:
        """Refuse an existing file that the command did not write, or that has changed since."""
        existing = self._protected_content()
        if existing is not None and not is_cached(_CACHE_KIND, self._key(existing)):
            raise self._refusal()

    def require_same(self, content: bytes) -> None:
        """Refuse an existing file that differs from the new content."""
        if self._protected_content() not in (None, content):
            raise self._refusal()

    def remember(self, content: bytes) -> None:
        with suppress(OSError), console.muted():  # If the hash cannot be kept, a repeated command is just refused.
            cached_folder(_CACHE_KIND, self._key(content), build=lambda folder: None)

    def _protected_content(self) -> bytes | None:
        if self._overwrite or not has_content(self._output):
            return None
        return read_document(Input.of(self._output))

    def _key(self, content: bytes) -> object:
        return self._command, digest(content)

    def _refusal(self) -> MtError:
        return MtError(
            f"{self._output} already exists, and may contain someone's work. Choose another name, or give --overwrite "
            "to replace it."
        )


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
