"""Building a unit's segment from its text and the markup of its file."""

from typing import Generic, TypeVar

from mt.text.segment import Segment, Span, SpanKind

Original = TypeVar("Original")

LABEL = r"</?c0-[^<>]*>"


def label_of(kind: SpanKind, name: object) -> str:
    """How `mt translate --json` shows a code. Other programs read it."""
    if kind is SpanKind.OPEN:
        return f"<c0-{name}>"
    return f"</c0-{name}>" if kind is SpanKind.CLOSE else f"<c0-{name}/>"


class SegmentBuilder(Generic[Original]):
    def __init__(self) -> None:
        self.originals: list[Original] = []
        """What each code stands for, by its number."""
        self._spans: list[Span] = []
        self._parts: list[str] = []
        self._length = 0  # of the parts so far
        self._unclosed: dict[object, list[int]] = {}

    def add_text(self, text: str) -> None:
        self._parts.append(text)
        self._length += len(text)

    def add_code(self, original: Original, kind: SpanKind, pair_name: object = "") -> None:
        """A code that closes is labelled with the number of the last open one that has its `pair_name`."""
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
