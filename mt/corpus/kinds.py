"""Recognising the kind of a file by its first bytes and its name.

`FORMATS` lists the formats that contain both languages in one file. To add a format, give it a row there. Files that
are not a corpus are refused, because reading them as lines would give nonsense.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import PurePath
from string import digits

from mt.corpus.memories import memory_pairs, po_pairs
from mt.errors import MtError
from mt.files.inputs import Input, ascii_opening
from mt.files.paths import plain_name, plain_suffix
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.formats.tables.delimited import delimited_pairs
from mt.formats.tables.json import json_pairs
from mt.formats.tables.records import parquet_pairs
from mt.formats.tables.xlsx import workbook_pairs
from mt.formats.text import is_text_name
from mt.text.languages import language_named

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")  # The second is the start of an empty zip.


@dataclass(frozen=True)
class FileFormat:
    """A format that contains both languages in one file, and how it is recognised."""

    read: Callable[[Input, ReadOptions, ReadReport], Iterator[Pair]]
    magic: tuple[bytes, ...] = ()
    """The first bytes that identify the format, whatever the name is."""
    suffixes: tuple[str, ...] = ()
    """The suffixes that identify the format, if no first bytes do."""
    opening: str | None = None
    """A pattern for the start of the text, which identifies the format if no suffix does."""
    loose_suffixes: tuple[str, ...] = ()
    """The suffixes that mark a corpus in a folder or a zip, but that files of other formats have too."""
    has_own_escapes: bool = False
    """Whether the format has its own escapes. An escape that remains after reading is then part of the text."""


DELIMITED = FileFormat(delimited_pairs, suffixes=(".tsv", ".csv"), loose_suffixes=(".txt", ".tab"))
FORMATS = (
    FileFormat(workbook_pairs, magic=ZIP_MAGIC, loose_suffixes=(".xlsx",)),
    FileFormat(parquet_pairs, magic=(b"PAR1\x15",), suffixes=(".parquet",)),
    FileFormat(
        memory_pairs,
        suffixes=(".tmx", ".tbx", ".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".xml"),
        opening=r"\s*<(\?xml|!DOCTYPE|tmx\b|tbx\b|martif\b|xliff\b)",
        has_own_escapes=True,
    ),
    FileFormat(
        json_pairs,
        suffixes=(".json", ".jsonl", ".ndjson"),
        opening=r'\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^\t\n]*\n)',
    ),
    FileFormat(po_pairs, suffixes=(".po", ".pot"), opening=r'(\s*#.*\n)*+\s*msg(id|ctxt) "', has_own_escapes=True),
    DELIMITED,
)
# In a folder or a zip, these are not the corpus: OPUS's alignment files, and templates with no translations.
COMPANION_SUFFIXES = (".xml", ".pot")

ALIGN_COMMAND = "mt align SOURCE TARGET -s CODE -t CODE -o pairs.tsv"
_ALIGN = f"First pair its sentences with those of its translation: {ALIGN_COMMAND}"
_CONVERT_AND_ALIGN = (
    f"Save it as docx or as plain text. Then pair its sentences with their translations: {ALIGN_COMMAND}"
)
_PDF = f"a PDF. {_ALIGN}"
_SUBTITLES = f"a subtitle file, whose lines do not match those of another language. {_ALIGN}"
_WEB_PAGE = f"an HTML page. {_ALIGN}"
_RTF = f"an RTF document. {_CONVERT_AND_ALIGN}"
_SCRIPTURE = "scripture in USFM. As a corpus, give it with its translation in USFM, as in en::amo or a.usfm::b.usfm"
_GETTEXT = "a compiled gettext file. Give its PO file, which msgunfmt can write"
_QT = "a Qt translation file, or TypeScript code. Convert a Qt file to XLIFF or PO with lconvert"

# Patterns for the first bytes, which identify the kind whatever the name is.
_KIND_OF_MAGIC = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as xlsx or CSV",
    rb"%PDF-": _PDF,
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": "an archive that mt does not unpack. Unpack it first",
    rb"\xde\x12\x04\x95|\x95\x04\x12\xde": _GETTEXT,
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a": "a picture, not a text file. Type its text, or read it with an OCR program",
    rb"SQLite format 3\0": "an SQLite database, such as a Trados memory. Export it as TMX or CSV",
}
# Patterns for the start of the text, which also identify the kind whatever the name is.
_KIND_OF_OPENING = {
    r"WEBVTT\b|\d+\s+[\d:]+[,.]\d+ *-->|\[Script Info\]": _SUBTITLES,
    r"(?i)(?:<\?xml[^>]*+>\s*+)?<!DOCTYPE html": _WEB_PAGE,
    r"(?:<\?xml[^>]*+>\s*+)?<!DOCTYPE TS>": _QT,
    r"\{\\rtf": _RTF,
    r"\\id \w{3}\b": _SCRIPTURE,
}
_KIND_OF_SUFFIXES = {
    ".pdf": _PDF,
    ".srt .vtt .webvtt .ass .ssa .sbv .sub .ttml .dfxp": _SUBTITLES,
    ".html .htm .xhtml": _WEB_PAGE,
    ".md .markdown .mdx": f"a Markdown document. {_ALIGN}",
    ".rst .adoc .tex": f"a document with markup. {_CONVERT_AND_ALIGN}",
    ".docx .doc": f"a Word document. If it has a table with both languages, save that as xlsx or CSV. {_ALIGN}",
    ".rtf": _RTF,
    ".odt .pages .epub .pptx .ppt .odp .idml": f"a formatted document. {_CONVERT_AND_ALIGN}",
    ".xls .ods .numbers": "a spreadsheet that mt does not read. Save it as xlsx or CSV",
    ".usfm .sfm": _SCRIPTURE,
    ".usx .usfx .osis": "scripture in XML. Export it as USFM",
    ".mo": _GETTEXT,
    ".ts": _QT,
    ".yaml .yml .toml .ini .properties .ftl .resx .resw .plist .stringsdict .xcstrings": (
        "an app's file of a kind that mt does not read. Export it as XLIFF or PO"
    ),
    ".py .js .jsx .tsx .vue .php .java .c .h .cpp .go .rb .rs .lua .sql .css": (
        "source code. Extract its texts and their translations as PO or XLIFF"
    ),
}
_KIND_OF_SUFFIX = {suffix: kind for suffixes, kind in _KIND_OF_SUFFIXES.items() for suffix in suffixes.split()}

# Further suffixes that corpora have. A number may follow one, or be the whole suffix: `ref0`, `l2`, `32000`.
_CORPUS_SUFFIXES = ("in", "input", "out", "output", "gold", "pred", "mono", "sents", "l", "lang", "dat", "data")
_TABLE_SUFFIXES = ("tab", "psv", "bitext", "pairs", "parallel", "dic", "dict")


def is_named_like_a_corpus(name: str) -> bool:
    suffix = plain_suffix(name)
    if suffix in COMPANION_SUFFIXES:
        return False
    return any(suffix in candidate.suffixes + candidate.loose_suffixes for candidate in FORMATS)


def recognise_format(file: Input, head: bytes, languages: Collection[str]) -> FileFormat:
    """Find the format from the name and from `head`, the start of the file. Other text is read as a table."""
    if found := _format_by_magic(head) or _format_by_suffix(file):
        return found
    opening = ascii_opening(head)
    for candidate in FORMATS:
        if candidate.opening and re.match(candidate.opening, opening):
            return candidate
    _require_text_name(file, languages)
    return DELIMITED


def require_lines(file: Input, languages: Collection[str]) -> None:
    """Refuse a file that should be the plain lines of one language, but is of another kind."""
    head = file.head()
    refuse_other_kinds(file.name, head, languages)
    if _format_by_magic(head):
        raise MtError(
            f"{file.name} is a zip, an Office file or Parquet. Give plain text, with one sentence on each line."
        )
    if _format_by_suffix(file) and not is_text_name(file.name, languages):
        raise MtError(
            f"{file.name} has the suffix {file.suffix}, but plain text in one language is needed here. If it has both "
            "languages, give it alone as the corpus. If it is plain text, add .txt to the end of its name."
        )
    _require_text_name(file, languages)


def refuse_other_kinds(name: str, head: bytes, languages: Collection[str]) -> None:
    """Refuse a file that is known to be a document or a binary file. `head` is the start of the file."""
    kind = _kind_by_content(head)
    if kind is None and not is_text_name(name, languages):  # `train.ts` may be text in Tsonga.
        kind = _KIND_OF_SUFFIX.get(plain_suffix(name))
    if kind:
        raise MtError(f"{name} is {kind}.")


def _format_by_magic(head: bytes) -> FileFormat | None:
    return next((candidate for candidate in FORMATS if head.startswith(candidate.magic)), None)


def _format_by_suffix(file: Input) -> FileFormat | None:
    return next((candidate for candidate in FORMATS if file.suffix in candidate.suffixes), None)


def _kind_by_content(head: bytes) -> str | None:
    for magic, kind in _KIND_OF_MAGIC.items():
        if re.match(magic, head, re.DOTALL):
            return kind
    opening = ascii_opening(head).lstrip()
    for pattern, kind in _KIND_OF_OPENING.items():
        if re.match(pattern, opening):
            return kind
    return None


def _require_text_name(file: Input, languages: Collection[str]) -> None:
    if not _is_corpus_text_name(file.name, languages):
        raise MtError(
            f"{file.name}: mt does not know {file.suffix} files. If it is plain text, add .txt to the end of its name."
        )


def _is_corpus_text_name(name: str, languages: Collection[str]) -> bool:
    """Tell whether a name suits the text of a corpus, as `train.de.filtered` and `train.en-de` do."""
    stem, *suffixes = PurePath(plain_name(name)).name.lower().split(".")
    if is_text_name(name, languages):
        return True
    last = suffixes[-1].rstrip(digits)
    if last in _CORPUS_SUFFIXES + _TABLE_SUFFIXES or is_text_name(f"{stem}.{last}", languages):
        return True
    if language_named(re.split("[-_]", last)[0]):
        return True
    return any(language_named(suffix) in map(language_named, languages) for suffix in filter(language_named, suffixes))
