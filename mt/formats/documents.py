"""The formats that `mt` can translate, and choosing the format of a file. A translation has the format of its source.

To add a format, write its Document and give it a row in FORMATS.
"""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from mt import console
from mt.errors import MtError, UnfillableError
from mt.files import limits
from mt.files.inputs import Input
from mt.files.paths import plain_suffix
from mt.formats.apps.android import read_android
from mt.formats.apps.apple import read_apple_strings
from mt.formats.apps.json import read_json_messages
from mt.formats.apps.keyed import keyed_document
from mt.formats.docx.document import DocxDocument
from mt.formats.html.document import read_html
from mt.formats.markdown.document import read_markdown
from mt.formats.po.document import PoDocument
from mt.formats.reading import ReadOptions
from mt.formats.subtitles.srt import SrtDocument
from mt.formats.subtitles.webvtt import WebVttDocument
from mt.formats.tables.columns import may_have_header
from mt.formats.tables.delimited_document import DelimitedDocument
from mt.formats.tables.xlsx_document import XlsxDocument
from mt.formats.text import PlainTextDocument, is_text_name
from mt.formats.unit import Translation, Unit
from mt.formats.usfm.document import read_usfm, starts_as_usfm
from mt.formats.xliff.document import XliffDocument


class Document(Protocol):
    """A parsed file."""

    units: list[Unit]
    """The texts that need a translation."""

    def write(self, translations: Sequence[Translation]) -> bytes:
        """Return the whole file, given a translation for each unit. Each has the same inline codes as its source."""
        ...


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[bytes, str, ReadOptions], Document]
    """The parser. It takes the content, the file's name for messages, and the direction and other options."""


TEXT = Format("text", (".txt",), PlainTextDocument)
USFM = Format("usfm", (".usfm", ".sfm"), read_usfm)
FORMATS = (
    TEXT,
    Format("po", (".po", ".pot"), PoDocument),
    Format("xliff", (".xlf", ".xliff", ".sdlxliff", ".mqxliff"), XliffDocument),
    Format("srt", (".srt",), SrtDocument),
    Format("vtt", (".vtt", ".webvtt"), WebVttDocument),
    Format("html", (".html", ".htm", ".xhtml"), read_html),
    Format("markdown", (".md", ".markdown"), read_markdown),
    Format("docx", (".docx",), DocxDocument),
    Format("json", (".json", ".jsonc", ".arb"), partial(keyed_document, read_json_messages)),
    Format("android", (".xml",), partial(keyed_document, read_android)),
    Format("strings", (".strings",), partial(keyed_document, read_apple_strings)),
    Format("csv", (".csv",), DelimitedDocument),
    Format("tsv", (".tsv",), DelimitedDocument),
    Format("xlsx", (".xlsx",), XlsxDocument),
    USFM,
)

# Formats that mt cannot translate, each with what the user can do instead.
_ADVICE_BY_SUFFIXES = {
    ".pdf .doc .docm .dotx .odt .rtf .pages": "Save it as docx",
    ".xls .ods .xlsm .numbers": "Save it as xlsx",
    ".ass .ssa .ttml .dfxp .sbv": "Convert it to SRT or WebVTT",
    ".pptx .ppt .odp .epub .idml .svg .tex .mdx .ipynb": "Extract its text as XLIFF",
    ".usx .usfx .osis": "Export it as USFM",
    ".php": "If it is a page, end its name with .html. Or give --format html",
    ".yaml .yml .toml .ini .properties .ftl .resx .resw .plist .stringsdict .xcstrings": "Export it as XLIFF or PO",
    ".zip .7z .rar .tar": "Unpack it, and translate its files",
    ".tmx .tbx .jsonl .parquet": "Export its texts as XLIFF or CSV. It may also serve as --memory or --glossary",
    ".ts": "Convert it to PO with Qt's lconvert",
    ".mo": "Translate the PO file that it was made from",
    ".rst": "Extract its text as PO. Sphinx does that with sphinx-build -b gettext",
    ".css .js .py": "Move its texts into a PO or JSON file",
    ".eml .msg .png .jpg .jpeg .gif .webp .heic": "Copy its text into a document",
}
_ADVICE = {suffix: advice for suffixes, advice in _ADVICE_BY_SUFFIXES.items() for suffix in suffixes.split()}

_XML_ROOT = re.compile(rb"<(?:\w+:)?(xliff|html|resources)[\s>]")
_JSON_START = re.compile(rb"[\s\x80-\xff]{0,100}\{")  # The bytes above ASCII allow for a byte order mark.


def open_document(format: Format, content: bytes, name: str, options: ReadOptions) -> Document:
    """Parse a file, and refuse it if one of its texts is too long. `name` is the file's name in messages."""
    document = format.read(content, name, options)
    for unit in document.units:
        if len(unit.source.text) > limits.LINE:
            raise MtError(f"{name}, line {unit.line}: a text is longer than the limit of {limits.LINE:,} characters.")
    return document


def format_named(name: str) -> Format:
    """Find a format by its name or by one of its suffixes, in upper or lower case: `xliff`, `xlf` or `.XLF`."""
    word = name.lower().removeprefix(".")
    for candidate in FORMATS:
        if word == candidate.name or f".{word}" in candidate.suffixes:
            return candidate
    if f".{word}" in _ADVICE:
        raise UnfillableError(_cannot_translate(f".{word}"))
    names = ", ".join(candidate.name for candidate in FORMATS)
    raise MtError(f"There is no format '{name}'. Choose one of: {names}.")


def choose_format(file: Input, languages: Collection[str | None]) -> Format:
    """Choose a file's format by its suffix, and by its first bytes if that suffix has several meanings.

    A suffix that is one of the `languages` means plain text, even if a format has the same suffix.
    """
    suffix = file.suffix
    if suffix == ".arb":  # This is both Flutter's suffix and the code of Arabic.
        return format_named("json") if _JSON_START.match(_start_of(file)) else TEXT
    if suffix == ".tsv" and _is_table_without_header(_start_of(file)):
        console.say(f"{file.name} has no header, so each of its cells is translated.")
        return TEXT
    if is_text_name(file.name, languages) and starts_as_usfm(_start_of(file)):
        return USFM
    if suffix[1:] in languages:
        return TEXT
    root = _XML_ROOT.search(_start_of(file)) if suffix == ".xml" else None
    if root and root[1] != b"resources":
        return format_named(root[1].decode())
    if by_suffix := format_of_suffix(suffix):
        return by_suffix
    if is_text_name(file.name, languages):
        return TEXT
    remedy = "give --format text" if suffix in _ADVICE else "add .txt to its name. Or give --format text"
    raise UnfillableError(f"{file.name}: {_cannot_translate(suffix)} If it is plain text, {remedy}.")


def check_output_name(output: Path, format: Format, allowed_suffixes: Collection[str]) -> None:
    """Refuse an output whose suffix promises another format than the one that will be written."""
    suffix = plain_suffix(output.name)
    is_arabic_text = format is TEXT and suffix == ".arb"
    if suffix in format.suffixes or suffix in allowed_suffixes or is_arabic_text:
        return
    if format_of_suffix(suffix) or suffix in _ADVICE:
        raise MtError(
            f"{output} would not be a {suffix} file: the output is always of the same kind as the input. "
            f"Give -i a {suffix} file, or choose another name."
        )


def format_of_suffix(suffix: str) -> Format | None:
    return next((candidate for candidate in FORMATS if suffix in candidate.suffixes), None)


def _start_of(file: Input) -> bytes:
    """Return a file's first bytes without zero bytes, so that ASCII can also be found in UTF-16."""
    if not file.size:  # It may be a pipe, which can only be read once.
        return b""
    return file.head().replace(b"\0", b"")


def _is_table_without_header(start: bytes) -> bool:
    """Tell whether a TSV file has no header. It then has no column to fill, and is translated as plain text."""
    lines = start.decode(errors="ignore").splitlines()
    rows = [re.split("\t" if "\t" in line else "[,;]", line.replace('"', "")) for line in lines if line.strip()]
    return bool(start) and not may_have_header(rows)


def _cannot_translate(suffix: str) -> str:
    advice = _ADVICE.get(suffix, "If it contains text, export that as PO or XLIFF")
    return f"mt cannot translate {suffix[1:].upper()} files. {advice}."
