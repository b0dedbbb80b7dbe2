"""Files that come back as the same kind of file. To add a format, write its Document and give it a row in FORMATS."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from mt.errors import MtError
from mt.files.compression import plain_name
from mt.formats.po_document import PoDocument
from mt.formats.srt import SrtDocument
from mt.formats.unit import Translation, Unit
from mt.formats.xliff_document import XliffDocument


class Document(Protocol):
    units: list[Unit]
    """Those that need translating."""
    target_langs: set[str]
    """The target languages that the file names."""

    def write(self, translations: Sequence[Translation], target_lang: str) -> bytes:
        """The whole file, with a translation for each of `units`. Each holds its source's codes."""
        ...


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[bytes, str, str | None], Document]
    """Takes the content, a name for messages, and the encoding if the user gave one."""


FORMATS = (
    Format("po", (".po", ".pot"), PoDocument),
    Format("xliff", (".xlf", ".xliff", ".sdlxliff", ".mqxliff"), XliffDocument),
    Format("srt", (".srt",), SrtDocument),
)


def format_of_file(file_name: str) -> Format | None:
    """By its suffix, which may have that of a compression after it. None for plain text."""
    unpacked_name = plain_name(file_name).lower()
    for candidate in FORMATS:
        if unpacked_name.endswith(candidate.suffixes):
            return candidate
    return None


def format_named(name: str) -> Format:
    """By its name or one of its suffixes, in any case: `xliff`, `xlf` or `.XLF`."""
    word = name.lower().removeprefix(".")
    for candidate in FORMATS:
        if word == candidate.name or f".{word}" in candidate.suffixes:
            return candidate
    names = ", ".join(candidate.name for candidate in FORMATS)
    raise MtError(f"There is no document format '{name}'. Choose one of: {names}.")
