"""Units, which every format gives, and the inline codes that represent a file's markup in them.

Training reads the units, and a document writes their translations back.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, NamedTuple, TypeVar

from mt.cancellation import check_cancelled
from mt.text.segment import Conventions, Segment, Span, SpanKind

PROSE = Conventions(may_be_heading=True)
MESSAGE = Conventions(is_ui_string=True)
LABEL = r"</?c0-[^<>]*>"  # matches what `label_of` returns

Original = TypeVar("Original")  # a format's own record of the markup behind a code


class State(StrEnum):
    """What the file says about a unit's target. A corpus report counts the skipped units under these words."""

    TRANSLATED = "translated"
    UNTRANSLATED = "untranslated"
    FUZZY = "fuzzy"  # still to be reviewed
    UNREVIEWED = "unreviewed"  # a machine wrote it, and nobody has confirmed it
    OBSOLETE = "obsolete"


class Unit(NamedTuple):
    """One text of a file, with its translation. An id or a language label that the file does not give is empty."""

    id: str
    line: int
    source: Segment
    target: Segment = Segment("")
    state: State = State.UNTRANSLATED
    source_lang: str = ""
    target_lang: str = ""
    conventions: Conventions = Conventions()
    is_plural: bool = False
    """Whether the unit is the source of several plural forms, as gettext's `msgid_plural` is."""
    is_added_plural_form: bool = False
    """Whether its translation fills a plural form of the target language for which the source has no text."""


def plural_form_id(id: str, form: int) -> str:
    return f"{id}[{form}]"


@dataclass(frozen=True)
class Match:
    """A unit of a translation memory whose source is similar to a text."""

    source: str
    translation: str
    similarity: int  # in percent

    def __str__(self) -> str:
        source, translation = (" ".join(text.split()) for text in (self.source, self.translation))
        return f'{self.similarity}% match in the memory: "{source}" is "{translation}"'


class Translation(NamedTuple):
    segment: Segment
    flags: list[str]
    """The reasons why a person should check it."""
    is_from_memory: bool = False
    match: Match | None = None
    """A similar unit of the memory, to show to the reviewer."""
    plural_forms: Sequence[str] = ()
    """All the forms of a plural unit, if a memory has them."""


def label_of(kind: SpanKind, name: object) -> str:
    """Return the label that represents a code in a segment's text, such as `<c0-1>`.

    `mt translate --json` prints these labels, and other programs read them.
    """
    if kind is SpanKind.OPEN:
        return f"<c0-{name}>"
    return f"</c0-{name}>" if kind is SpanKind.CLOSE else f"<c0-{name}/>"


class SegmentBuilder(Generic[Original]):
    """Collects text and inline codes in order, and remembers the markup behind each code."""

    def __init__(self) -> None:
        self.originals: list[Original] = []  # by the number of the code
        self._spans: list[Span] = []
        self._parts: list[str] = []
        self._length = 0  # of the parts so far
        self._unclosed: dict[object, list[int]] = {}

    def add_text(self, text: str) -> None:
        self._parts.append(text)
        self._length += len(text)

    def add_code(self, original: Original, kind: SpanKind, pair_name: object = "", shown: str = "") -> None:
        """Append a code. A closing code is labelled with the number of the last open code of the same `pair_name`."""
        code = len(self.originals)
        pair = code
        if kind is SpanKind.OPEN:
            self._unclosed.setdefault(pair_name, []).append(code)
        elif kind is SpanKind.CLOSE and self._unclosed.get(pair_name):
            pair = self._unclosed[pair_name].pop()
        label = label_of(kind, pair)
        end = self._length + len(label)
        self._spans.append(Span(self._length, end, label, kind, f"code {pair}", code, shown=shown))
        self.originals.append(original)
        self.add_text(label)

    def segment(self) -> Segment:
        check_cancelled()
        return Segment("".join(self._parts), tuple(self._spans))


def with_originals(segment: Segment, originals: Sequence[Original]) -> Iterator[str | Original]:
    """Yield the texts of a segment, and between them the markup that each code represents."""
    first, *others = segment.texts_between_codes()
    yield first
    for span, following in zip(segment.spans, others, strict=True):
        assert span.code is not None
        yield originals[span.code]
        yield following
