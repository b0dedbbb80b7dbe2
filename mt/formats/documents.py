"""Files that come back as the same kind of file. To add a format, write its Document and give it a row in FORMATS."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import PurePath
from typing import NamedTuple, Protocol

from mt.errors import MtError, UnfillableError
from mt.files import limits
from mt.files.paths import plain_name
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
from mt.formats.text import is_text_name
from mt.formats.unit import Translation, Unit
from mt.formats.xliff.document import XliffDocument


class Document(Protocol):
    units: list[Unit]
    """Those that need translating."""

    def write(self, translations: Sequence[Translation]) -> bytes:
        """The whole file, with a translation for each of `units`. Each holds its source's codes."""
        ...


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[bytes, str, ReadOptions], Document]
    """Takes the content, a name for messages, and the direction with what else the user asked for."""


FORMATS = (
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
)

# Formats that reading line by line would destroy, with a way out.
_ADVICE_BY_SUFFIXES = {
    ".pdf .doc .odt .rtf .pages": "Save it as docx",
    ".xls .ods .xlsm .numbers": "Save it as xlsx",
    ".ass .ssa .ttml .dfxp .sbv": "Convert it to SRT or WebVTT",
    ".pptx .ppt .odp .epub .idml .svg .tex .mdx .ipynb": "Extract its text as XLIFF",
    ".php": "If it is a page, give --format html",
    ".yaml .yml .toml .ini .properties .ftl .resx .resw .plist .stringsdict .xcstrings": "Export it as XLIFF or PO",
    ".tmx .tbx .jsonl .parquet .zip": "It may serve as --memory or --glossary",
    ".ts": "Convert it to PO with Qt's lconvert",
    ".mo": "Convert it to PO with msgunfmt",
    ".rst": "Extract its text as PO with sphinx-build -b gettext",
    ".css .js": "Move its texts into a JSON file",
}
UNFILLABLE = {suffix: advice for suffixes, advice in _ADVICE_BY_SUFFIXES.items() for suffix in suffixes.split()}

_XML_ROOT = re.compile(rb"<(?:\w+:)?(xliff|html|resources)[\s>]")


def open_document(format: Format, content: bytes, name: str, options: ReadOptions) -> Document:
    document = format.read(content, name, options)
    for unit in document.units:
        if len(unit.source.text) > limits.LINE:
            raise MtError(f"{name}, line {unit.line}: a text is longer than the limit of {limits.LINE:,} characters.")
    return document


def suffix_of(file_name: str) -> str:
    """Before that of any compression."""
    return PurePath(plain_name(file_name)).suffix.lower()


def format_of_suffix(suffix: str) -> Format | None:
    return next((candidate for candidate in FORMATS if suffix in candidate.suffixes), None)


def format_of_file(name: str, head: bytes, languages: Collection[str | None]) -> Format | None:
    """Find a file's format by its suffix, and by its first bytes where that has several meanings.

    Return None for lines of text, whose suffix may be the code of one of the `languages`. Refuse any other file.
    """
    suffix = suffix_of(name)
    visible = head.replace(b"\0", b"")  # enough to see through UTF-16
    if suffix == ".arb":  # it is the code of Arabic too
        return format_of_suffix(suffix) if re.match(rb"[\s\x80-\xff]{0,100}\{", visible) else None
    if suffix[1:] in languages:
        return None
    root = _XML_ROOT.search(visible) if suffix == ".xml" else None
    if root and root[1] != b"resources":
        return format_named(root[1].decode())
    found = format_of_suffix(suffix)
    if found is None and not is_text_name(name, languages):
        advice = UNFILLABLE.get(suffix, "If it holds text, export that as PO or XLIFF")
        raise UnfillableError(f"{name}: mt cannot fill {suffix[1:].upper()} files. {advice}.")
    return found


def is_table_without_header(name: str, head: bytes) -> bool:
    """Such a TSV file has no column to fill, and is translated as lines of text."""
    if suffix_of(name) != ".tsv":
        return False
    lines = head.replace(b"\0", b"").decode(errors="ignore").splitlines()
    rows = [re.split("\t" if "\t" in line else "[,;]", line.replace('"', "")) for line in lines if line.strip()]
    return not may_have_header(rows)


def format_named(name: str) -> Format:
    """By its name or one of its suffixes, in any case: `xliff`, `xlf` or `.XLF`."""
    word = name.lower().removeprefix(".")
    for candidate in FORMATS:
        if word == candidate.name or f".{word}" in candidate.suffixes:
            return candidate
    if f".{word}" in UNFILLABLE:
        raise UnfillableError(f"mt cannot fill {word.upper()} files. {UNFILLABLE[f'.{word}']}.")
    names = ", ".join(candidate.name for candidate in FORMATS)
    raise MtError(f"There is no document format '{name}'. Choose one of: {names}.")
