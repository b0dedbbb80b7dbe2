r"""Reading a USFM file as passages. Each verse is one passage, with the markers inside it as inline codes.

\s1 Naomi returns                          RUT 1 \s1    Naomi returns
\q1                                        RUT 1:16     Where you go,<c0-0/>I will go<c0-1/> too.
\v 16 Where you go,
\q2 I will go\f + \ft Or: walk\f* too.     RUT 1:16 \f  Or: walk
"""

from dataclasses import dataclass, field

import regex

from mt.errors import MtError
from mt.formats.passages import Mark, Passage, line_finder
from mt.formats.usfm import labels
from mt.formats.usfm.markers import Marker, Role, find_markers
from mt.formats.usfm.prose import needs_space_after, passage_of, with_single_spaces
from mt.text.segment import SpanKind
from mt.text.verses import reference

_NO_SPACE = regex.compile(r"[cv]\d[\w-]*+")
_CALLER = regex.compile(r"\s*+[^\s\\]*+")  # the + or the letter that a note starts with
_KEPT_NOTE_PARTS = ("fr", "xo", "xt")  # references
_SIDEBAR_EDGES = {"esb": True, "esbe": False}  # The paragraphs between these are not part of a verse.
_STRUCTURE = (Role.BOOK, Role.CHAPTER, Role.VERSE, Role.PARAGRAPH, Role.HEADING)  # No note contains these.


@dataclass(eq=False)
class Verse:
    """The text after one `\\v`. It has several passages if a heading interrupts it."""

    chapter: int
    parts: list[labels.VersePart]
    id: str
    line: int
    passages: list[Passage] = field(default_factory=list)

    @property
    def text(self) -> str:
        """The words alone, without notes and markers."""
        return with_single_spaces(" ".join(passage.source.shown_text() for passage in self.passages)).strip()


@dataclass
class Book:
    code: str
    """The book's code, such as RUT. It is empty if neither the file nor its name says it."""
    start: int
    end: int
    has_id: bool
    verses: list[Verse] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    """All that can be translated, including headings and notes."""


def parse_books(text: str, name: str) -> list[Book]:
    """Return the file's books. Most files have one. Malformed USFM is refused."""
    return _Parser(text, name).books


@dataclass
class _OpenPassage:
    start: int
    id: str
    verse: Verse | None = None
    is_kept: bool = False
    marks: list[Mark] = field(default_factory=list)


class _Parser:
    def __init__(self, text: str, name: str) -> None:
        self._text = text
        self._name = name
        self._line_at = line_finder(text)
        self._markers = find_markers(text)
        self._chapter: int | None = None
        self._verse: Verse | None = None
        self._is_in_sidebar = False
        self._open_styles: set[str] = set()
        self._passage = _OpenPassage(0, "", is_kept=True)
        self.books: list[Book] = []

        if not text.lstrip().startswith("\\"):
            raise self._error(len(text) - len(text.lstrip()), r"USFM starts with a marker, such as \id RUT")
        for marker in self._markers:
            if marker.role is Role.BOOK or not self.books:
                self._start_book(marker)
            self._read(marker)
        self._finish(self._passage, len(text))

    def _read(self, marker: Marker) -> None:
        if marker.name in _SIDEBAR_EDGES:
            self._is_in_sidebar = _SIDEBAR_EDGES[marker.name]
        continues_verse = marker.role in (Role.PARAGRAPH, Role.CELL) and self._verse and not self._is_in_sidebar
        if marker.role is Role.CHAPTER:
            self._start_chapter(marker)
        elif marker.role is Role.VERSE:
            self._start_verse(marker)
        elif marker.role in (Role.BOOK, Role.KEPT_PARAGRAPH):
            self._start_passage(marker, _OpenPassage(marker.end, "", is_kept=True))
        elif continues_verse and self._passage.verse:
            kind = SpanKind.BREAK if marker.role is Role.CELL else SpanKind.LINE_BREAK
            self._passage.marks.append(self._mark(marker, kind))
        elif continues_verse:
            self._start_passage(marker, _OpenPassage(marker.end, self._reference(), self._verse))
        elif marker.role in (Role.PARAGRAPH, Role.CELL, Role.HEADING):
            self._start_passage(marker, _OpenPassage(marker.end, self._id_of(marker)))
        else:
            self._passage.marks.append(self._read_inline(marker))

    def _start_book(self, marker: Marker) -> None:
        self._start_passage(marker, _OpenPassage(marker.start, "", is_kept=True))
        has_id = marker.role is Role.BOOK
        code = labels.book_code(self._text, marker.end if has_id else None, self._name)
        if self.books:
            self.books[-1].end = marker.start
        self.books.append(Book(code, marker.start, len(self._text), has_id))
        self._chapter = None
        self._verse = None

    def _start_chapter(self, marker: Marker) -> None:
        number = labels.CHAPTER.match(self._text, marker.end)
        if not number:
            raise self._error(marker.start, r"\c has no chapter number. Write it as in \c 2")
        self._chapter = int(number[1])
        self._verse = None
        self._open_styles.clear()
        self._start_passage(marker, _OpenPassage(number.end(), self._id_of(marker)))

    def _start_verse(self, marker: Marker) -> None:
        label = labels.VERSES.match(self._text, marker.end)
        parts = labels.verse_parts(label[0]) if label else []
        if not label or not parts:
            raise self._error(marker.start, r"\v has no valid verse number. Write it as in \v 4, or \v 4-6 for a range")
        if self._chapter is None:
            raise self._error(marker.start, r"a verse comes before any chapter. Add a line such as \c 1 above it")
        first, last = str(parts[0]), str(parts[-1])
        id = reference(self.books[-1].code, self._chapter, first if first == last else f"{first}-{last}")
        self._verse = Verse(self._chapter, parts, id, self._line_at(marker.start))
        self.books[-1].verses.append(self._verse)
        self._start_passage(marker, _OpenPassage(label.end(), id, self._verse))

    def _read_inline(self, marker: Marker) -> Mark:
        """Read a marker inside a paragraph, with all that it encloses if that is not part of the running text."""
        if not marker.name:
            raise self._error(marker.start, "a backslash starts no marker. Remove it, or complete the marker")
        if _NO_SPACE.fullmatch(marker.name):
            wanted = rf"\{marker.name[0]} {marker.name[1:]}"
            raise self._error(marker.start, rf"\{marker.name} lacks a space. Write it as {wanted}")
        if marker.is_closing and marker.name not in self._open_styles:
            raise self._error(marker.start, rf"\{marker.name}* closes nothing. Remove it, or add \{marker.name} before")
        if marker.is_closing:
            return self._mark(marker, SpanKind.CLOSE)
        if marker.role is Role.NOTE:
            return self._read_note(marker)
        if marker.role is Role.KEPT_ELEMENT:
            *_, closing = self._markers_inside(marker)
            return Mark(marker.start, closing.end, SpanKind.MARK)
        if marker.role is Role.POINT:
            return self._mark(marker, SpanKind.MARK)
        self._open_styles.add(marker.name)
        return self._mark(marker, SpanKind.OPEN)

    def _read_note(self, opening: Marker) -> Mark:
        """Make each part of a note a passage of its own, and return the mark for the whole note."""
        id = self._id_of(opening)
        is_kept = self._passage.is_kept
        part = _OpenPassage(_CALLER.match(self._text, opening.end).end(), id, is_kept=is_kept)
        for marker in self._markers_inside(opening):
            if marker.role is Role.STYLE:
                part.marks.append(self._read_inline(marker))
                continue
            self._finish(part, marker.start)
            is_data = marker.role is Role.KEPT_ELEMENT or marker.name in _KEPT_NOTE_PARTS
            part = _OpenPassage(marker.end, id, is_kept=is_kept or (is_data and not marker.is_closing))
        return Mark(opening.start, part.start, SpanKind.MARK)

    def _markers_inside(self, opening: Marker) -> list[Marker]:
        """Take the markers up to the one that closes `opening`, including that one."""
        inside = []
        for marker in self._markers:
            inside.append(marker)
            if marker.name == opening.name and marker.is_closing:
                return inside
            if marker.role in _STRUCTURE or marker.name == opening.name:
                break
        raise self._error(opening.start, rf"\{opening.name} is never closed. Add \{opening.name}* at its end")

    def _mark(self, marker: Marker, kind: SpanKind) -> Mark:
        """Return the mark for one marker. A break takes the line end before it, so that it starts a line again."""
        start = marker.start
        while kind in (SpanKind.LINE_BREAK, SpanKind.BREAK) and self._text[start - 1].isspace():
            start -= 1
        start = max(start, self._passage.start, *(mark.end for mark in self._passage.marks[-1:]))
        written = self._text[start : marker.end]
        return Mark(start, marker.end, kind, marker.name, f"{written} " if needs_space_after(written) else None)

    def _start_passage(self, marker: Marker, passage: _OpenPassage) -> None:
        self._finish(self._passage, marker.start)
        self._passage = passage

    def _finish(self, opened: _OpenPassage, end: int) -> None:
        if opened.is_kept:
            return
        passage = passage_of(self._text, opened.start, end, opened.marks, opened.id)
        if passage.has_words:
            self.books[-1].passages.append(passage)
            if opened.verse:
                opened.verse.passages.append(passage)

    def _reference(self) -> str:
        return self._verse.id if self._verse else reference(self.books[-1].code, self._chapter)

    def _id_of(self, marker: Marker) -> str:
        return rf"{self._reference()} \{marker.name}".strip()

    def _error(self, position: int, problem: str) -> MtError:
        place = self._reference() if self.books and self._chapter else ""
        return MtError(f"{self._name}, line {self._line_at(position)}{place and f' (near {place})'}: {problem}.")
