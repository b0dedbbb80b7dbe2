"""Building a unit's segment from its text and its inline codes, which represent the markup of its file."""

from typing import Generic, TypeVar

from mt.text.segment import Segment, Span, SpanKind

Original = TypeVar("Original")

LABEL = r"</?c0-[^<>]*>"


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
        self.originals: list[Original] = []
        """The markup that each code represents, by the number of the code."""
        self._spans: list[Span] = []
        self._parts: list[str] = []
        self._length = 0  # of the parts so far
        self._unclosed: dict[object, list[int]] = {}

    def add_text(self, text: str) -> None:
        self._parts.append(text)
        self._length += len(text)

    def add_code(self, original: Original, kind: SpanKind, pair_name: object = "") -> None:
        """Append a code. A closing code is labelled with the number of the last open code of the same `pair_name`."""
        code = len(self.originals)
        pair = code
        if kind is SpanKind.OPEN:
            self._unclosed.setdefault(pair_name, []).append(code)
        elif kind is SpanKind.CLOSE and self._unclosed.get(pair_name):
            pair = self._unclosed[pair_name].pop()
        label = label_of(kind, pair)
        self._spans.append(Span(self._length, self._length + len(label), label, kind, f"code {pair}", code))
        self.originals.append(original)
        self.add_text(label)

    def segment(self) -> Segment:
        return Segment("".join(self._parts), tuple(self._spans))
