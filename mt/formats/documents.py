"""Files that come back as the same kind of file."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from mt import console
from mt.errors import MtError
from mt.formats.po import Catalog
from mt.formats.srt import Subtitles
from mt.formats.xliff import Xliff
from mt.text.languages import base_language


class Document(Protocol):
    sources: list[str]  # what needs translating
    languages: set[str]  # the target languages that the file names

    def fill(self, translations: list[str], language: str) -> str:
        """The whole file, with a translation for each of `sources`."""
        ...


_KINDS: dict[str, Callable[[Path, str | None], Document]] = {
    ".po": Catalog,
    ".pot": Catalog,
    ".xlf": Xliff,
    ".xliff": Xliff,
    ".sdlxliff": Xliff,
    ".mqxliff": Xliff,
    ".srt": Subtitles,
}
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


def _kind(path: Path | None) -> Callable[[Path, str | None], Document] | None:
    if path and path.suffix.lower() in _COMPRESSED:
        path = path.with_suffix("")
    return _KINDS.get(path.suffix.lower()) if path else None


def open_document(source: Path | None, output: Path | None, encoding: str | None) -> Document | None:
    """None for plain text."""
    kind = _kind(source)
    if output and _kind(output) not in (kind, None):
        raise MtError(
            f"{output} would not be a {output.suffix} file: the output is always of the same kind as the input. "
            f"Give -i a {output.suffix} file, or choose another name."
        )
    return kind(source, encoding) if kind and source else None


def check_language(document: Document, language: str) -> None:
    for named in sorted(document.languages):
        if language and base_language(named) != base_language(language):
            console.warn(f"The file is meant for '{named}', but the model translates into '{language}'.")
