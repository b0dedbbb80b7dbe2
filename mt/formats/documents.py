"""Files that come back as the same kind of file. To add a format, write its Document and give it a row in FORMATS."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from mt import console
from mt.errors import MtError
from mt.files.inputs import plain_name, read_document
from mt.formats.po import PoDocument
from mt.formats.srt import SrtDocument
from mt.formats.unit import Unit
from mt.formats.xliff import XliffDocument
from mt.text.languages import base_language
from mt.text.segment import Segment


class ParsedDocument(Protocol):
    units: list[Unit]
    """Those that need translating."""
    target_langs: set[str]
    """The target languages that the file names."""

    def write(self, translations: Sequence[Segment], target_lang: str) -> bytes:
        """The whole file, with a translation for each of `units`."""
        ...


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[bytes, str, str | None], ParsedDocument]
    """Takes the content, a name for messages, and the encoding if the user gave one."""


FORMATS = (
    Format("po", (".po", ".pot"), PoDocument),
    Format("xliff", (".xlf", ".xliff", ".sdlxliff", ".mqxliff"), XliffDocument),
    Format("srt", (".srt",), SrtDocument),
)


def format_of_file(file_name: str) -> Format | None:
    """None for plain text."""
    unpacked_name = plain_name(file_name).lower()
    for candidate in FORMATS:
        if unpacked_name.endswith(candidate.suffixes):
            return candidate
    return None


class Document:
    """A document as the pipeline takes it: strings in and strings out."""

    def __init__(self, parsed: ParsedDocument) -> None:
        self._parsed = parsed
        self.sources = [unit.source.text for unit in parsed.units]
        self.languages = parsed.target_langs

    def fill(self, translations: list[str], language: str) -> str:
        segments = []
        for unit, text in zip(self._parsed.units, translations, strict=True):
            spans = tuple(span.moved(text.index(span.text) - span.start) for span in unit.source.spans)
            segments.append(Segment(text, spans))
        return self._parsed.write(segments, language).decode()


def open_document(source: Path | None, output: Path | None, encoding: str | None) -> Document | None:
    """None for plain text."""
    kind = format_of_file(source.name) if source else None
    if output and format_of_file(output.name) not in (kind, None):
        raise MtError(
            f"{output} would not be a {output.suffix} file: the output is always of the same kind as the input. "
            f"Give -i a {output.suffix} file, or choose another name."
        )
    return Document(kind.read(read_document(source), str(source), encoding)) if kind and source else None


def check_language(document: Document, language: str) -> None:
    for named in sorted(document.languages):
        if language and base_language(named) != base_language(language):
            console.warn(f"The file is meant for '{named}', but the model translates into '{language}'.")
