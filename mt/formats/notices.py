"""The notices and warnings about a corpus. A notice stores facts, and is put into words when it is shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mt.files.decoding import ENCODING_NOTICES

MAX_SHOWN_NAME = 60  # characters
SHORTENED_NAME = 40
MOST_BOOKS_SHOWN = 66
ROWS_ARE_SKIPPED = "Such rows are skipped. "


def listed(names: Sequence[str], most: int = 12) -> str:
    """Join names from a user's file into a short, printable list."""
    shown = []
    for name in names[:most]:
        is_readable = name.isprintable() and len(name) <= MAX_SHOWN_NAME
        shown.append(name if is_readable else repr(name[:SHORTENED_NAME]))
    if len(names) > most:
        shown.append("...")
    return ", ".join(shown)


def count_pairs(count: int) -> str:
    return "1 pair" if count == 1 else f"{count:,} pairs"


def describe_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{reason}: {count:,}" for reason, count in counts.items() if count)


def _no_header(file: str, columns: list[int], languages: list[str]) -> str:
    which = "first two columns" if columns == [1, 2] else "first two columns of text"
    source = languages[0] or "the source"
    target = languages[1] or "the target"
    return (
        f"{file} has no header, so its {which} are used: column {columns[0]} as {source} and column {columns[1]} "
        f"as {target}. Choose others with --columns."
    )


def _sheets_left_out(file: str, sheets: list[str]) -> str:
    return f"{file}: sheets without a header for the two languages are left out: {listed(sheets)}."


def _files_left_out(where: str, chosen: list[str], others: list[str]) -> str:
    return (
        f"of {where}, only {' and '.join(chosen)} is read, and not {listed(others)}. "
        "If those are wanted too, give each by its own name (from a zip, unpack it first)."
    )


def _books_left_out(data: str, books: list[str]) -> str:
    return f"{data}: these books are on one side only, and are left out: {listed(books, MOST_BOOKS_SHOWN)}."


def _drift(file: str, line: int, last_line: int | None, shift: int | None) -> str:
    extent = "to the end" if last_line is None else f"until near line {last_line}"
    cause = "Lines may be missing or out of order."
    if shift:
        side = "target" if shift < 0 else "source"
        lines = "a line" if abs(shift) == 1 else f"{abs(shift)} lines"
        cause = f"The {side} seems to lack {lines} there, or the other side to have {lines} too many."
    return f"the two sides of {file} stop matching near line {line}, {extent}, judging by their lengths. {cause}"


# For each kind, a template or a function that takes its facts by name.
Wording = dict[str, str | Callable[..., str]]

NOTICES: Wording = {
    **ENCODING_NOTICES,
    "quoted_export": "{file} is a spreadsheet's export, so the quotes around its cells are removed.",
    "controls": "{file} has control characters that XML does not allow. They are left out.",
    "escaped": "{file} has the escapes of Moses, such as &apos; and &quot;. They are read as punctuation.",
    "no_header": _no_header,
    "sheets_left_out": _sheets_left_out,
    "books_left_out": _books_left_out,
}
WARNINGS: Wording = {
    "extra_cells": (
        "{file}, line {line}, has {cells} cells where the table has {width}. "
        + ROWS_ARE_SKIPPED
        + "A separator in the text must be removed, or its cell put in quotes. A further column needs a name."
    ),
    "stray_quote": (
        "{file}, line {line}, has a quote that runs over whole rows, and would make one cell of them. "
        + ROWS_ARE_SKIPPED
        + 'Put each cell that starts with a quote in quotes, and double its own ("").'
    ),
    "uneven_rows": (
        "{file} has rows of {widths[0]} and of {widths[1]} cells, and no header to tell a further column from a tab in "
        "the text. If it is the latter, those pairs are wrong: add a header, and they are skipped."
    ),
    "above_header": (
        "{file} has its header on line {header_line}, so the rows above it are skipped, from line {line}. "
        "If they are pairs, move the header to the top."
    ),
    "late_header": (
        "{file}, line {line}, is a header with its columns in another order than the rows above it were read in. "
        "If it is meant for those too, move it to the top."
    ),
    "other_header": (
        "{file}, line {line}, looks like a header for other languages ({names[0]}, {names[1]}), but the rows below it "
        "are read like those above. If it is one, split the file there."
    ),
    "repeated_verse": (
        "{file}, line {line}, has {verse} for the second time. Verses with the same number are all skipped. "
        "Correct their numbers."
    ),
    "files_left_out": _files_left_out,
    "tatoeba_order": "{file} is named like a Tatoeba export, which has English first. If it is, give --columns 2,1.",
    "swapped_files": "by their names, the files in {files} look swapped. The {source} file comes first.",
    "swapped_sides": (
        "the sides of {data} look swapped: by their scripts, the {source} side is {target} and the {target} side is "
        "{source}. Exchange the files or -s and -t, or for a table give --columns 2,1."
    ),
    "garbled": (
        "about {share:.0%} of the pairs look garbled, such as {marks!r} in {file}, line {line}. "
        "The text was probably read in a wrong encoding and saved again: go back to its original."
    ),
    "partly_escaped": (
        "{file} has escapes such as &apos; and &quot; in some lines, and they are read as text. If they stand for "
        "punctuation, replace them, or give the escaped part as a text file of its own."
    ),
    "drift": _drift,
}


@dataclass(frozen=True)
class Notice:
    kind: str  # a key of NOTICES or WARNINGS
    facts: dict[str, Any]  # the values for its wording, which must be valid in JSON

    @property
    def is_warning(self) -> bool:
        return self.kind in WARNINGS

    @property
    def text(self) -> str:
        wording = (NOTICES | WARNINGS)[self.kind]
        return wording.format(**self.facts) if isinstance(wording, str) else wording(**self.facts)

    def __str__(self) -> str:
        return f"Warning: {self.text}" if self.is_warning else self.text
