"""Refusing the files that are no corpus, by their first bytes and their names. Read as lines, they give nonsense."""

import re
from collections.abc import Collection
from pathlib import PurePath
from string import digits

from mt.errors import MtError
from mt.files.inputs import Input
from mt.files.paths import plain_name
from mt.formats.text import is_text_name
from mt.text.languages import language_named

OPENING_BYTES = 8192

_ALIGN = "Align its sentences with their translations first, and save them as TMX, TSV or a text file for each language"
_PDF = f"a PDF. {_ALIGN}"
_SUBTITLES = f"a subtitle file, whose lines do not match those of another language. {_ALIGN}"
_WEB_PAGE = f"an HTML page. {_ALIGN}"
_RTF = f"an RTF document. {_ALIGN}"
_SCRIPTURE = "scripture in USFM or its XML forms. Save its verses as a text file for each language, with a verse a line"
_GETTEXT = "a compiled gettext file. Give its PO file, which msgunfmt can write"
_QT = "a Qt translation file, or TypeScript code. Convert a Qt file to XLIFF or PO with lconvert"

# Patterns for the first bytes, which decide whatever the name.
_KIND_OF_MAGIC = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as xlsx or CSV",
    rb"%PDF-": _PDF,
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": "an archive that mt does not unpack. Unpack it first",
    rb"\xde\x12\x04\x95|\x95\x04\x12\xde": _GETTEXT,
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a": "a picture, not a text file. Type its text, or read it with an OCR program",
    rb"SQLite format 3\0": "an SQLite database, as a Trados memory is. Export it as TMX or CSV",
}
# Patterns for the start of the text, which do so too.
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
    ".rst .adoc .tex": f"a document with markup. {_ALIGN}",
    ".docx .doc": f"a Word document. {_ALIGN}. A table can be saved as xlsx or CSV",
    ".rtf": _RTF,
    ".odt .pages .epub .pptx .ppt .odp .idml": f"a formatted document. {_ALIGN}",
    ".xls .ods .numbers": "a spreadsheet that mt does not read. Save it as xlsx or CSV",
    ".usfm .sfm .usx .usfx": _SCRIPTURE,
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

# What corpora are called besides the names of any text. A number may follow, or stand alone: `ref0`, `l2`, `32000`.
_CORPUS_SUFFIXES = ("in", "input", "out", "output", "gold", "pred", "mono", "sents", "l", "lang", "dat", "data")
_TABLE_SUFFIXES = ("tab", "psv", "bitext", "pairs", "parallel", "dic", "dict")


def refuse_other_kinds(name: str, head: bytes, languages: Collection[str]) -> None:
    """Refuse a file that is known to be a document or binary. `head` is its start."""
    kind = _kind_by_content(head)
    if kind is None and not is_text_name(name, languages):  # `train.ts` may well be Tsonga
        kind = _KIND_OF_SUFFIX.get(PurePath(plain_name(name)).suffix.lower())
    if kind:
        raise MtError(f"{name} is {kind}.")


def opening_of(head: bytes) -> str:
    """Return enough of a file's start to recognise it by, in any encoding."""
    return head[:OPENING_BYTES].replace(b"\0", b"").decode("ascii", "ignore")


def _kind_by_content(head: bytes) -> str | None:
    for magic, kind in _KIND_OF_MAGIC.items():
        if re.match(magic, head, re.DOTALL):
            return kind
    opening = opening_of(head).lstrip()
    for pattern, kind in _KIND_OF_OPENING.items():
        if re.match(pattern, opening):
            return kind
    return None


def require_text_name(file: Input, languages: Collection[str]) -> None:
    """Refuse to read a file as lines unless its name says that it holds them."""
    if not _is_corpus_text_name(file.name, languages):
        raise MtError(
            f"{file.name}: mt does not know {file.suffix} files. If it is plain text, add .txt to the end of its name."
        )


def _is_corpus_text_name(name: str, languages: Collection[str]) -> bool:
    """A corpus may have a language before its last suffix, as in `train.de.filtered`, or two in it, as in `.en-de`."""
    stem, *suffixes = PurePath(plain_name(name)).name.lower().split(".")
    if is_text_name(name, languages):
        return True
    last = suffixes[-1].rstrip(digits)
    if last in _CORPUS_SUFFIXES + _TABLE_SUFFIXES or is_text_name(f"{stem}.{last}", languages):
        return True
    if language_named(re.split("[-_]", last)[0]):
        return True
    return any(language_named(suffix) in map(language_named, languages) for suffix in filter(language_named, suffixes))
