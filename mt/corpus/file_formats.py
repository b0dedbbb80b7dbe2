"""The formats that hold both languages in one file, and how each is recognised. To add one, give it a row."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from mt.corpus.memories import memory_pairs, po_pairs
from mt.errors import MtError
from mt.files.compression import plain_name
from mt.files.inputs import Input
from mt.formats.delimited import delimited_pairs
from mt.formats.json import json_pairs
from mt.formats.parquet import parquet_pairs
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.formats.xlsx import workbook_pairs

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")  # the second starts an empty one
OPENING_BYTES = 8192


@dataclass(frozen=True)
class FileFormat:
    read: Callable[[Input, ReadOptions, ReadReport], Iterator[Pair]]
    magic: tuple[bytes, ...] = ()
    """First bytes that decide, whatever the name."""
    suffixes: tuple[str, ...] = ()
    """Otherwise, these decide."""
    opening: str | None = None
    """Failing that, a pattern for the start of the text."""
    loose_suffixes: tuple[str, ...] = ()
    """These mark a corpus in a folder or a zip, but files of other formats have them too."""


DELIMITED = FileFormat(delimited_pairs, suffixes=(".tsv", ".csv"), loose_suffixes=(".txt", ".tab"))
FORMATS = (
    FileFormat(workbook_pairs, magic=ZIP_MAGIC, loose_suffixes=(".xlsx",)),
    FileFormat(parquet_pairs, magic=(b"PAR1\x15",), suffixes=(".parquet",)),
    FileFormat(
        memory_pairs,
        suffixes=(".tmx", ".tbx", ".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".xml"),
        opening=r"\s*<(\?xml|!DOCTYPE|tmx\b|tbx\b|martif\b|xliff\b)",
    ),
    FileFormat(
        json_pairs,
        suffixes=(".json", ".jsonl", ".ndjson"),
        opening=r'\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^\t\n]*\n)',
    ),
    FileFormat(po_pairs, suffixes=(".po", ".pot"), opening=r'(\s*#.*\n)*+\s*msg(id|ctxt) "'),
    DELIMITED,
)
# In a folder or a zip these lie beside the corpus: OPUS's alignment files, and templates with no translations.
COMPANION_SUFFIXES = (".xml", ".pot")

# A pattern for the first bytes of what users may bring and mt does not read, and what to tell them.
UNREAD_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as xlsx or CSV",
    rb"%PDF-": "a PDF. Align its text with its translation first, and save that as TMX or TSV",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": "an archive that mt does not unpack. Unpack it first",
    rb"\xde\x12\x04\x95|\x95\x04\x12\xde": "a compiled gettext file. Give its PO file, which msgunfmt can write",
}


def is_named_like_a_corpus(name: str) -> bool:
    suffix = PurePosixPath(plain_name(name)).suffix.lower()
    if suffix in COMPANION_SUFFIXES:
        return False
    return any(suffix in candidate.suffixes + candidate.loose_suffixes for candidate in FORMATS)


def recognise_format(file: Input, head: bytes) -> FileFormat:
    """`head` is the start of the file. What is nothing else is tried as a table."""
    for pattern, description in UNREAD_FORMATS.items():
        if re.match(pattern, head, re.DOTALL):
            raise MtError(f"{file.name} is {description}.")
    for candidate in FORMATS:
        if head.startswith(candidate.magic):
            return candidate
    for candidate in FORMATS:
        if file.suffix in candidate.suffixes:
            return candidate
    start = head[:OPENING_BYTES].replace(b"\0", b"").decode("ascii", "ignore")  # enough to see through any encoding
    for candidate in FORMATS:
        if candidate.opening and re.match(candidate.opening, start):
            return candidate
    return DELIMITED
