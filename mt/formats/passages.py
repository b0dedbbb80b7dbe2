"""Documents that are translated in place: each passage of the file's text is replaced, and the rest is copied.

    the file        <p>A <a href="x">dog</a> &amp; a cat.</p>
    its passage        A <a href="x">dog</a> &amp; a cat.
    the unit           A <c0-0>dog</c0-0> & a cat.

A passage may lie inside a mark of another, as the `alt` of a picture in a sentence does.
"""

import codecs
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mt.formats.coding import SegmentBuilder
from mt.formats.unit import PROSE, Translation, Unit
from mt.text.characters import has_letters
from mt.text.segment import Conventions, Segment, SpanKind

Part = str | slice  # new text, or a stretch of the file

LINE_END = re.compile(r"\r*\n|\r")
# The longer of two that begin alike comes first.
_ENCODING_OF_BOM = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Mark(NamedTuple):
    """Markup in a passage, which becomes an inline code."""

    start: int
    end: int
    kind: SpanKind
    pair_name: str = ""
    written: str | None = None
    """What a translation has in its place, if that is not the same."""

    @property
    def part(self) -> Part:
        return slice(self.start, self.end) if self.written is None else self.written


class Edit(NamedTuple):
    start: int
    end: int
    parts: Sequence[Part]


@dataclass(eq=False)
class Passage:
    file_text: str
    start: int
    end: int
    marks: Sequence[Mark] = ()
    id: str = ""
    read: Callable[[str], str] = str
    """From the file's spelling of the text between two marks to that text."""
    escape: Callable[[str], str] = str
    """Escape plain text as the file spells it."""
    quote: str = ""
    """What a translation needs at both ends."""
    companions: Sequence[Edit] = ()
    """The edits elsewhere in the file that a translation needs."""

    @cached_property
    def source(self) -> Segment:
        builder = SegmentBuilder[Mark]()
        position = self.start
        for mark in self.marks:
            builder.add_text(self.read(self.file_text[position : mark.start]))
            builder.add_code(mark, mark.kind, mark.pair_name)
            position = mark.end
        builder.add_text(self.read(self.file_text[position : self.end]))
        return builder.segment()

    @property
    def has_words(self) -> bool:
        return has_letters(self.source.plain_text())

    def edit(self, translation: Segment) -> Edit | None:
        """None leaves the file's own spelling."""
        if translation.text == self.source.text:
            return None
        return Edit(self.start, self.end, self.parts(translation))

    def parts(self, translation: Segment) -> list[Part]:
        first, *others = translation.texts_between_codes()
        parts: list[Part] = [self.quote, self.escape(first)]
        for span, following in zip(translation.spans, others, strict=True):
            assert span.code is not None
            parts += [self.marks[span.code].part, self.escape(following)]
        return [*parts, self.quote]


class TextDocument:
    """A format's module finds the passages, and any other edits that a translation needs."""

    def __init__(
        self,
        content: bytes,
        text: str,
        passages: Iterable[Passage],
        edits: Iterable[Edit] = (),
        conventions: Conventions = PROSE,
        declared_encoding: str | None = None,
    ) -> None:
        """`text` is `content`, decoded. A declared encoding is kept, so its format must have character references."""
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
        companions: dict[int, Edit] = {}  # several passages may need the same one
        for passage, translation in zip(self._passages, translations, strict=True):
            if edit := passage.edit(translation.segment):
                edits.append(edit)
                companions.update((each.start, each) for each in passage.companions)
        return [*edits, *companions.values()]

    def with_edits(self, edits: Iterable[Edit]) -> bytes:
        text = edited(self._text, [*self._edits, *edits])
        return self._bom + text.encode(self._encoding, "xmlcharrefreplace")


def line_starts(text: str) -> list[int]:
    return [0, *(line_end.end() for line_end in LINE_END.finditer(text))]


def line_finder(text: str) -> Callable[[int], int]:
    """A function that gives the line of a position in the text, from 1."""
    starts = line_starts(text)
    return lambda position: bisect_right(starts, position)


def trimmed(text: str, start: int, end: int, blanks: str = " \t\r\n\f") -> tuple[int, int]:
    stretch = text[start:end]
    start += len(stretch) - len(stretch.lstrip(blanks))
    return start, start + len(stretch.strip(blanks))


def edited(text: str, edits: Iterable[Edit]) -> str:
    """An edit that lies inside another counts only where that one copies a stretch of the file."""
    ordered = sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end))

    def pieces(stretch: slice, outer: Edit | None) -> Iterator[str]:
        position = stretch.start
        for index in range(bisect_left(ordered, position, key=lambda edit: edit.start), len(ordered)):
            edit = ordered[index]
            if edit.start > stretch.stop:
                break
            if edit is outer or edit.start < position or edit.end > stretch.stop:
                continue
            yield text[position : edit.start]
            for part in edit.parts:
                yield from [part] if isinstance(part, str) else pieces(part, edit)
            position = edit.end
        yield text[position : stretch.stop]

    return "".join(pieces(slice(0, len(text)), None))
