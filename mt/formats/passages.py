"""Documents that are translated in place: each passage of the file's text is replaced, and the rest is copied.

    the file        <p>A <a href="x">dog</a> &amp; a cat.</p>
    its passage        A <a href="x">dog</a> &amp; a cat.
    the unit           A <c0-0>dog</c0-0> & a cat.

A passage may be inside a mark of another passage, such as the `alt` text of a picture in a sentence.
"""

import codecs
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from mt.formats.unit import PROSE, SegmentBuilder, Translation, Unit, with_originals
from mt.text.characters import has_letters
from mt.text.segment import Conventions, Segment, SpanKind

Part = str | slice  # new text, or a range of the file to copy

LINE_END = re.compile(r"\r*\n|\r")
_TAG = re.compile(r"<[^<>]*+>")
_WHITE_SPACE = " \t\r\n\f"  # as HTML defines it
# The BOM of UTF-32 begins with that of UTF-16, so it is tested first.
_ENCODING_OF_BOM = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Mark(NamedTuple):
    """A piece of markup in a passage. It becomes an inline code."""

    start: int
    end: int
    kind: SpanKind
    pair_name: str = ""
    replacement: str | None = None
    """The markup to write in a translation, if it differs from the markup in the source."""

    @property
    def part(self) -> Part:
        return slice(self.start, self.end) if self.replacement is None else self.replacement


class Edit(NamedTuple):
    start: int
    end: int
    parts: Sequence[Part]


@dataclass(eq=False)
class Passage:
    """A range of the file's text that is translated as one unit."""

    file_text: str
    start: int
    end: int
    marks: Sequence[Mark] = ()
    id: str = ""
    read: Callable[[str], str] = str
    """Turn the text between two marks from the file's spelling into plain text."""
    escape: Callable[[str], str] = str
    """Escape plain text as the file spells it."""
    quote: str = ""
    """The quotation mark to put around a translation, if the source has none and a translation needs one."""
    extra_edits: Sequence[Edit] = ()
    """The edits elsewhere in the file that are needed if this passage changes."""

    @cached_property
    def source(self) -> Segment:
        builder = SegmentBuilder[Mark]()
        position = self.start
        for mark in self.marks:
            builder.add_text(self.read(self.file_text[position : mark.start]))
            builder.add_code(mark, mark.kind, mark.pair_name, self._shown(mark))
            position = mark.end
        builder.add_text(self.read(self.file_text[position : self.end]))
        return builder.segment()

    def _shown(self, mark: Mark) -> str:
        """Return the words that a reader sees for a mark: its text without the tags or backticks around it."""
        written = self.file_text[mark.start : mark.end]
        if mark.kind is SpanKind.ADDRESS:
            return written.strip("<>")
        return self.read(_TAG.sub("", written)).strip("`") if mark.kind is SpanKind.WORD else ""

    @property
    def has_words(self) -> bool:
        return has_letters(self.source.plain_text())

    def edit(self, translation: Segment) -> Edit | None:
        """Return the edit that writes the translation, or None if it equals the source, whose spelling then stays."""
        if translation.text == self.source.text:
            return None
        return Edit(self.start, self.end, self.parts(translation))

    def parts(self, translation: Segment) -> list[Part]:
        """Spell the translation for the file, with each code turned back into its markup."""
        pieces = with_originals(translation, self.marks)
        parts = [self.escape(piece) if isinstance(piece, str) else piece.part for piece in pieces]
        return [self.quote, *parts, self.quote]


class TextDocument:
    """A document that replaces its passages in place. Each format finds the passages, and any other edits."""

    def __init__(
        self,
        content: bytes,
        text: str,
        passages: Iterable[Passage],
        edits: Iterable[Edit] = (),
        conventions: Conventions = PROSE,
        declared_encoding: str | None = None,
    ) -> None:
        """Take the file as bytes (`content`) and decoded (`text`).

        The output keeps the file's BOM or its declared encoding, and is otherwise in UTF-8. Only a format that has
        character references may declare an encoding, as they spell the characters that the encoding lacks.
        """
        self._text = text
        self._passages = sorted(passages, key=lambda passage: passage.start)
        self._edits = list(edits)
        self._bom = next((bom for bom in _ENCODING_OF_BOM if content.startswith(bom)), b"")
        self._encoding = _ENCODING_OF_BOM.get(self._bom) or declared_encoding or "utf-8"
        line_at = line_finder(text)
        self.units = [
            Unit(each.id, line_at(each.start), each.source, conventions=conventions) for each in self._passages
        ]

    def write(self, translations: Sequence[Translation]) -> bytes:
        return self.with_edits(self._edits_for(translations))

    def _edits_for(self, translations: Sequence[Translation]) -> list[Edit]:
        edits = []
        extra_edits: dict[int, Edit] = {}  # by position, as several passages may need the same edit
        for passage, translation in zip(self._passages, translations, strict=True):
            if edit := passage.edit(translation.segment):
                edits.append(edit)
                extra_edits.update((each.start, each) for each in passage.extra_edits)
        return [*edits, *extra_edits.values()]

    def with_edits(self, edits: Iterable[Edit]) -> bytes:
        """Return the encoded file with these edits, and with those that the document was created with."""
        text = apply_edits(self._text, [*self._edits, *edits])
        return self._bom + text.encode(self._encoding, "xmlcharrefreplace")


def line_starts(text: str) -> list[int]:
    return [0, *(line_end.end() for line_end in LINE_END.finditer(text))]


def line_finder(text: str) -> Callable[[int], int]:
    """Return a function that gives the line number of a position in the text, counting from 1."""
    return partial(bisect_right, line_starts(text))


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """Return the range from `start` to `end` without the white space at its two ends."""
    content = text[start:end]
    start += len(content) - len(content.lstrip(_WHITE_SPACE))
    return start, start + len(content.strip(_WHITE_SPACE))


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply the edits. An edit inside another edit takes effect only where the outer one copies the file."""
    ordered = sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end))

    def pieces(copied: slice, outer: Edit | None) -> Iterator[str]:
        position = copied.start
        for index in range(bisect_left(ordered, position, key=lambda edit: edit.start), len(ordered)):
            edit = ordered[index]
            if edit.start > copied.stop:
                break
            if edit is outer or edit.start < position or edit.end > copied.stop:
                continue
            yield text[position : edit.start]
            for part in edit.parts:
                yield from [part] if isinstance(part, str) else pieces(part, edit)
            position = edit.end
        yield text[position : copied.stop]

    return "".join(pieces(slice(0, len(text)), None))
