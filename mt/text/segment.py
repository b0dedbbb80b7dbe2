"""Segments and spans, the two records that file formats and translation share.

A *span* is a part of a text that is not prose, such as a placeholder or a tag. An *inline code* is a span that comes
from the file's own markup, such as XLIFF's `<ph>`. A *segment* is a text with its inline codes.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

# Unicode's "object replacement character". It is not a letter, a space or punctuation.
OBJECT = "\ufffc"


class SpanKind(Enum):
    WORD = auto()  # acts as a word in the sentence: a placeholder, or code
    ADDRESS = auto()  # a URL, e-mail address or path: text that touches it would become part of it
    SYMBOL = auto()  # an emoji or similar, which the model does not see at the start or end of a sentence
    CHARACTER = auto()  # an entity or escape for a letter of a word, such as &eacute;
    OPEN = auto()
    CLOSE = auto()
    BREAK = auto()  # always ends a sentence, such as <p>
    LINE_BREAK = auto()  # such as <br>: a sentence may continue after it, and the model then sees a space
    MARK = auto()  # invisible and never shown to the model, such as a right-to-left mark
    LITERAL = auto()  # a word that is copied unchanged, such as a file name
    TERM = auto()  # a glossary term


class Span(NamedTuple):
    """A part of a text that a translation must contain."""

    start: int
    end: int
    text: str
    """The text for the translation. For an inline code this is a label for people, and is never parsed."""
    kind: SpanKind
    pair_name: str = ""
    """The name that an opening tag shares with its closing tag. For a glossary term, its source term."""
    code: int | None = None
    """The number by which the file format writes an inline code back. None for any other span."""
    ordered: bool = False
    """Whether reordering would change its meaning, as for a tag or an unnumbered placeholder."""
    shown: str = ""
    """For an inline code, the words that a reader sees in its place, such as the text of `<code>ls</code>`."""

    def moved(self, by: int) -> "Span":
        return self._replace(start=self.start + by, end=self.end + by)


class Segment(NamedTuple):
    text: str
    spans: tuple[Span, ...] = ()
    """The inline codes, in order."""

    def slice(self, start: int, end: int) -> "Segment":
        return Segment(self.text[start:end], tuple(spans_between(self.spans, start, end)))

    def edited(self, edits: Iterable[tuple[int, int, "Segment"]]) -> "Segment":
        """Replace the part from `start` to `end` for each edit `(start, end, new)`. The edits must be in order."""
        parts = []
        position = 0
        for start, end, new in edits:
            parts += [self.slice(position, start), new]
            position = end
        return join_segments([*parts, self.slice(position, len(self.text))])

    def strip_spaces(self) -> "Segment":
        start = len(self.text) - len(self.text.lstrip(" "))
        return self.slice(start, len(self.text.rstrip(" ")))

    def texts_between_codes(self) -> list[str]:
        return texts_between(self.text, self.spans)

    def map_text(self, change: Callable[[str], str]) -> "Segment":
        """Apply `change` to each text between the inline codes, and keep the codes."""
        if not self.spans:
            return Segment(change(self.text))
        first, *others = self.texts_between_codes()
        parts = [Segment(change(first))]
        for span, following in zip(self.spans, others, strict=True):
            parts.append(self.slice(span.start, span.end))
            parts.append(Segment(change(following)))
        return join_segments(parts)

    def plain_text(self) -> str:
        """Return the text without the inline codes."""
        if not self.spans:
            return self.text
        return "".join(self.texts_between_codes())

    def shown_text(self) -> str:
        """Return the text as a reader sees it: with the words of its inline codes, and a space for each break."""
        codes = [" " if span.kind in (SpanKind.BREAK, SpanKind.LINE_BREAK) else span.shown for span in self.spans]
        return "".join(map(str.__add__, self.texts_between_codes(), [*codes, ""]))


class Conventions(NamedTuple):
    """What a file format knows about one of its texts."""

    is_ui_string: bool = False
    """A user-interface string may be hard-wrapped, may have a menu key or columns, and keeps its control characters."""
    dialects: tuple[str, ...] = ()
    """The programming languages of its format directives, named as in gettext: "c", "python-brace" and so on."""
    may_be_heading: bool = False
    """Whether the text may be a heading. Its translation then gets no full stop that the source lacks."""
    lines_run_on: bool = False
    """Whether a sentence continues after any line break that has no closing sign before it, as in poetry."""


def join_segments(segments: Iterable[Segment]) -> Segment:
    texts = []
    spans = []
    length = 0
    for segment in segments:
        for span in segment.spans:
            spans.append(span.moved(length))
        texts.append(segment.text)
        length += len(segment.text)
    return Segment("".join(texts), tuple(spans))


def in_order(some: Sequence[Span], others: Sequence[Span]) -> list[Span]:
    """Merge two lists of spans, by position."""
    return sorted([*some, *others], key=lambda span: span.start)


def spans_between(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    """Return the spans that start in `text[start:end]`, with positions relative to `start`."""
    if not spans:
        return []
    first = bisect_left(spans, start, key=lambda span: span.start)
    last = bisect_left(spans, end, key=lambda span: span.start)
    return [span.moved(-start) for span in spans[first:last]]


def texts_between(text: str, spans: Sequence[Span]) -> list[str]:
    """Return the text before each span, and then the text after the last span."""
    texts = []
    position = 0
    for span in spans:
        texts.append(text[position : span.start])
        position = span.end
    texts.append(text[position:])
    return texts


def cover(text: str, spans: Sequence[Span], filler: str = OBJECT) -> str:
    """Replace every character of the spans with `filler`, so that all positions stay the same."""
    parts = []
    position = 0
    for span in spans:
        parts.append(text[position : span.start])
        parts.append(filler * (span.end - span.start))
        position = span.end
    parts.append(text[position:])
    return "".join(parts)
