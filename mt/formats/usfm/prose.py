"""The text between two structural markers of USFM, as a passage: how it is read, and how a translation is spelt."""

import regex

from mt.formats.passages import Edit, Mark, Passage, trimmed
from mt.text.characters import is_blank
from mt.text.segment import SpanKind

_OPTIONAL_BREAK = regex.compile(r"(?<!:)//")
_WHITE_SPACE = regex.compile(r"[ \t\r\n]+")
_NOT_TEXT = regex.compile(r"[\\|]")
_SLASHES = regex.compile(r"(?<!:)/{2,}")
_INVISIBLE = (SpanKind.MARK, SpanKind.LINE_BREAK, SpanKind.BREAK)


def passage_of(text: str, start: int, end: int, marks: list[Mark], id: str) -> Passage:
    first, last, marks = _without_edges(text, start, end, _with_optional_breaks(text, start, end, marks))
    space = [Edit(start, start, [" "])] if first == start and needs_space_after(text[start - 1]) else []
    return Passage(text, first, last, marks, id, _read_text, _escape, extra_edits=space)


def with_single_spaces(text: str) -> str:
    return _WHITE_SPACE.sub(" ", text)


def needs_space_after(markup: str) -> bool:
    """Tell whether a word could not follow the markup directly, as in `\\q1“Go`, where only punctuation does."""
    return markup[-1].isalnum()


def _with_optional_breaks(text: str, start: int, end: int, marks: list[Mark]) -> list[Mark]:
    gaps = zip([start, *(mark.end for mark in marks)], [*(mark.start for mark in marks), end], strict=True)
    breaks = [
        Mark(found.start(), found.end(), SpanKind.LINE_BREAK)
        for gap in gaps
        for found in _OPTIONAL_BREAK.finditer(text, *gap)
    ]
    return sorted([*marks, *breaks], key=lambda mark: mark.start)


def _without_edges(text: str, start: int, end: int, marks: list[Mark]) -> tuple[int, int, list[Mark]]:
    """Leave out the spaces, breaks and notes at both ends of a passage. They stay exactly where they are."""
    first, last = 0, len(marks)
    while first < last and marks[first].kind in _INVISIBLE and is_blank(text[start : marks[first].start]):
        start = marks[first].end
        first += 1
    while first < last and marks[last - 1].kind in _INVISIBLE and is_blank(text[marks[last - 1].end : end]):
        last -= 1
        end = marks[last].start
    start, trimmed_end = trimmed(text, start, end)
    kept = marks[first:last]
    return start, max(trimmed_end, *(mark.end for mark in kept[-1:]), start), kept


def _read_text(written: str) -> str:
    return with_single_spaces(written).replace("~", "\u00a0")


def _escape(text: str) -> str:
    """Remove what USFM would read as markup. It has no escapes that all programs know."""
    return _SLASHES.sub("/", _NOT_TEXT.sub("", text))
