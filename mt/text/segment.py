"""A text with the inline codes that its file format knows, and spans: the stretches of a text that are not prose."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

# Unicode's "object replacement character": neither a letter, a space nor a punctuation mark.
OBJECT = "\ufffc"


class SpanKind(Enum):
    """The part that a span plays in its sentence."""

    WORD = auto()  # has a place in the sentence's grammar: a placeholder, or code
    ADDRESS = auto()  # a word that would swallow any text that touched it
    SYMBOL = auto()  # an emoji or the like, which the model need not see at the edge of a sentence
    CHARACTER = auto()  # an entity that spells a letter of a word
    OPEN = auto()
    CLOSE = auto()
    BREAK = auto()  # no sentence runs across it
    LINE_BREAK = auto()  # such as <br>: a sentence may run across it, and the model then sees a space
    MARK = auto()  # invisible, and never shown to the model: it sets the direction of writing
    LITERAL = auto()  # a word that is carried over as it is, such as a file's name
    TERM = auto()  # from a glossary


class Span(NamedTuple):
    start: int
    end: int
    text: str
    """What the translation must hold. For an inline code this is a label for people, which nothing parses."""
    kind: SpanKind
    pair_name: str = ""
    """What an opening tag has in common with the tag that closes it."""
    code: int | None = None
    """For markup of the file itself, such as XLIFF's `<ph>`: the number by which the format writes it back."""
    ordered: bool = False
    """It means something else in another order, as a tag or an unnumbered placeholder does."""

    def moved(self, by: int) -> "Span":
        return self._replace(start=self.start + by, end=self.end + by)


class Segment(NamedTuple):
    text: str
    spans: tuple[Span, ...] = ()
    """Its inline codes, in order."""

    def slice(self, start: int, end: int) -> "Segment":
        return Segment(self.text[start:end], tuple(spans_between(self.spans, start, end)))

    def strip_spaces(self) -> "Segment":
        start = len(self.text) - len(self.text.lstrip(" "))
        return self.slice(start, len(self.text.rstrip(" ")))

    def texts_between_codes(self) -> list[str]:
        return texts_between(self.text, self.spans)

    def map_text(self, change: Callable[[str], str]) -> "Segment":
        """The same codes, with `change` applied to each text between them."""
        if not self.spans:
            return Segment(change(self.text))
        first, *others = self.texts_between_codes()
        parts = [Segment(change(first))]
        for span, following in zip(self.spans, others, strict=True):
            parts.append(self.slice(span.start, span.end))
            parts.append(Segment(change(following)))
        return join_segments(parts)

    def plain_text(self) -> str:
        """The text without the codes."""
        if not self.spans:
            return self.text
        return "".join(self.texts_between_codes())


class Conventions(NamedTuple):
    """What a file's format says of one of its texts."""

    is_message: bool = False
    """It is a program's. It may be hard-wrapped, have a menu key or columns, and need its control characters."""
    dialects: tuple[str, ...] = ()
    """The languages of its format directives, by gettext's names."""
    may_be_heading: bool = False
    """Like a message, it gets no full stop that its source lacks."""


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
    return sorted([*some, *others], key=lambda span: span.start)


def spans_between(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    """The spans that begin in `text[start:end]`, with their positions in that part."""
    if not spans:
        return []
    first = bisect_left(spans, start, key=lambda span: span.start)
    last = bisect_left(spans, end, key=lambda span: span.start)
    return [span.moved(-start) for span in spans[first:last]]


def texts_between(text: str, spans: Sequence[Span]) -> list[str]:
    """The text before each span, and then the text after the last."""
    texts = []
    position = 0
    for span in spans:
        texts.append(text[position : span.start])
        position = span.end
    texts.append(text[position:])
    return texts


def cover(text: str, spans: Sequence[Span], filler: str = OBJECT) -> str:
    """`text` with `filler` in place of every character of the spans, which keeps all positions."""
    parts = []
    position = 0
    for span in spans:
        parts.append(text[position : span.start])
        parts.append(filler * (span.end - span.start))
        position = span.end
    parts.append(text[position:])
    return "".join(parts)
