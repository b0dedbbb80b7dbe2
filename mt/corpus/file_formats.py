"""The formats that hold both languages in one file, and how each is recognised. To add one, give it a row."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from mt.corpus.kinds import opening_of, refuse_other_kinds, require_text_name
from mt.corpus.memories import memory_pairs, po_pairs
from mt.errors import MtError
from mt.files.inputs import Input
from mt.files.paths import plain_name
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.formats.tables.delimited import delimited_pairs
from mt.formats.tables.json import json_pairs
from mt.formats.tables.parquet import parquet_pairs
from mt.formats.tables.xlsx import workbook_pairs
from mt.formats.text import is_text_name

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")  # the second starts an empty one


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
    has_own_escapes: bool = False
    """An escape that is left once the file's own have been read is part of its text."""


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
# In a folder or a zip these lie beside the corpus: OPUS's alignment files, and templates with no translations.
COMPANION_SUFFIXES = (".xml", ".pot")


def is_named_like_a_corpus(name: str) -> bool:
    suffix = PurePosixPath(plain_name(name)).suffix.lower()
    if suffix in COMPANION_SUFFIXES:
        return False
    return any(suffix in candidate.suffixes + candidate.loose_suffixes for candidate in FORMATS)


def recognise_format(file: Input, head: bytes, languages: Collection[str]) -> FileFormat:
    """`head` is the start of the file. What is nothing else, and is named as text, is tried as a table."""
    if found := _format_by_magic(head) or _format_by_suffix(file):
        return found
    opening = opening_of(head)
    for candidate in FORMATS:
        if candidate.opening and re.match(candidate.opening, opening):
            return candidate
    require_text_name(file, languages)
    return DELIMITED


def require_lines(file: Input, languages: Collection[str]) -> None:
    """Refuse a file that is to hold the sentences of one language, and is of another kind."""
    head = file.head()
    refuse_other_kinds(file.name, head, languages)
    if _format_by_magic(head):
        raise MtError(f"{file.name} is a zip, an Office file or Parquet. Give plain text, with a sentence a line.")
    if _format_by_suffix(file) and not is_text_name(file.name, languages):
        raise MtError(
            f"{file.name} is named as {file.suffix[1:].upper()}, and not as the lines of one language. If it has both "
            "languages, give it alone as the corpus. If it is plain text, add .txt to the end of its name."
        )
    require_text_name(file, languages)


def _format_by_magic(head: bytes) -> FileFormat | None:
    return next((candidate for candidate in FORMATS if head.startswith(candidate.magic)), None)


def _format_by_suffix(file: Input) -> FileFormat | None:
    return next((candidate for candidate in FORMATS if file.suffix in candidate.suffixes), None)
