"""A sentence of a document with its place, and splitting a paragraph into such sentences."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mt.corpus.cleaning import normalise
from mt.text import sentences
from mt.text.characters import is_blank
from mt.text.segment import Conventions, Segment
from mt.text.spans import protected_spans
from mt.text.wrapping import space_for_line_break

_BRACKETS = ("()", "[]", "（）")

Times = tuple[float, float]  # the start and the end, in seconds


class Sentence(NamedTuple):
    text: str
    lines: tuple[int, ...]
    """The lines of the file that it is on. In a PDF these are pages, and in a Word document paragraphs."""
    ends_paragraph: bool = True
    times: Times | None = None


class Line(NamedTuple):
    """A part of a paragraph that has one place in the file."""

    number: int
    text: str
    times: Times | None = None


class Paragraph(NamedTuple):
    segment: Segment
    lines: Sequence[Line]
    starts: Sequence[int]
    """Where each of the lines starts in the segment."""
    conventions: Conventions = Conventions()

    @classmethod
    def at(cls, line: int, segment: Segment, conventions: Conventions = Conventions()) -> "Paragraph":  # noqa: B008
        return cls(segment, [Line(line, segment.text)], [0], conventions)

    @classmethod
    def of_lines(cls, lines: Sequence[Line]) -> "Paragraph":
        parts = []
        starts = []
        length = 0
        for previous, line in zip([None, *lines], lines, strict=False):
            space = _space_between(previous.text, line.text) if previous else ""
            parts += [space, line.text]
            starts.append(length + len(space))
            length = starts[-1] + len(line.text)
        return cls(Segment("".join(parts)), lines, starts)

    def whole(self) -> list[Sentence]:
        """Return the paragraph as one sentence, unless it is blank."""
        sentence = self._sentence(0, len(self.segment.text))
        return [] if is_blank(sentence.text) else [sentence]

    def split(self, language: str) -> list[Sentence]:
        found = [self._sentence(start, end) for start, end in self._extents(language)]
        return [each._replace(ends_paragraph=each is found[-1]) for each in found]

    def _extents(self, language: str) -> Iterator[tuple[int, int]]:
        position = 0
        spans = protected_spans(self.segment)
        for piece in sentences.split_sentences(self.segment, spans, language, self.conventions):
            assert not isinstance(piece, sentences.Reused)
            end = position + len(piece.source if isinstance(piece, sentences.Gap) else piece.text)
            if isinstance(piece, sentences.Sentence):
                yield _with_brackets(self.segment.text, position, end)
            position = end

    def _sentence(self, start: int, end: int) -> Sentence:
        first = bisect_right(self.starts, start) - 1
        last = max(bisect_left(self.starts, end) - 1, first)
        numbers = tuple(dict.fromkeys(line.number for line in self.lines[first : last + 1]))
        text = normalise(self.segment.slice(start, end).shown_text())
        times = (self._time_at(start, first), self._time_at(end, last)) if self.lines[first].times else None
        return Sentence(text, numbers, times=times)

    def _time_at(self, position: int, index: int) -> float:
        """Return when a position in one of the lines is spoken, if the line is spoken at an even pace."""
        line = self.lines[index]
        assert line.times is not None
        start, end = line.times
        return start + (end - start) * (position - self.starts[index]) / len(line.text)


def _space_between(line: str, following: str) -> str:
    ends_inside_word = line.endswith("-") and line[-2:-1].isalpha()
    return "" if ends_inside_word else space_for_line_break(line, following)


def _with_brackets(text: str, start: int, end: int) -> tuple[int, int]:
    """Include the brackets around a whole sentence. They are split off for a model, but may be inside a link."""
    is_enclosed = start > 0 and text[start - 1] + text[end : end + 1] in _BRACKETS
    return (start - 1, end + 1) if is_enclosed else (start, end)
