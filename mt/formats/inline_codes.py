"""The inline elements of XLIFF and TMX: reading an element's content as a Segment, and writing a Segment back."""

import re
from copy import deepcopy
from functools import lru_cache

from lxml import etree

from mt.formats.xml import Element, local_name
from mt.text.segment import WORD_SEPARATOR, InlineCode, Segment, Span, SpanKind

WRAPPERS = ("g", "pc", "mrk", "hi")  # they hold text to translate
_STARTS = ("bpt", "bx", "sc", "sm")  # with an end, each encloses text that is not inside either element
_ENDS = ("ept", "ex", "ec", "em")
# How each element that stands alone reads in plain text. What it holds is the markup of the original file.
_READS_AS = {
    "it": "",
    "ut": "",
    "ph": WORD_SEPARATOR,
    "x": WORD_SEPARATOR,
    "cp": " ",  # a character that XML cannot hold, nearly always a control
}
_DELETED = "x-sdl-deleted"  # a tracked change in Trados: the text is in the file, and no part of the sentence
# How `mt translate --json` shows a code. Other programs read it.
_LABELS = {SpanKind.OPEN: "<c0-{}>", SpanKind.CLOSE: "</c0-{}>", SpanKind.WORD: "<c0-{}/>"}
_SPANS_REMEMBERED = 1 << 14  # a large memory has the same few codes at the same places, and building each is slow
_NOT_XML = re.compile("[\ufffe\uffff]")


class _ContentReader:
    """Reads the content of one element. `elements` has the one that each code stands for, by the code's number."""

    def __init__(self, parent: Element) -> None:
        self._parts: list[str] = []
        self._length = 0  # of the parts so far
        self._spans: list[Span] = []
        self.elements: list[Element] = []
        self._unended: dict[str | None, int] = {}  # the number of each start's code, by the id that its end names
        self._read(parent)
        self.segment = Segment("".join(self._parts), tuple(self._spans))

    def _read(self, parent: Element) -> None:
        self._add_text(parent.text)
        for child in parent:
            name = local_name(child)
            number = len(self._spans)
            if name in _READS_AS:
                self._add_code(child, SpanKind.WORD, number, _READS_AS[name])
            elif name in _STARTS:
                self._unended[_pair_id(child)] = number
                self._add_code(child, SpanKind.OPEN, number)
            elif name in _ENDS:
                self._add_code(child, SpanKind.CLOSE, self._unended.pop(_pair_id(child), number))
            elif not name or child.get("mtype") == _DELETED:  # a comment has no name
                pass
            elif name in WRAPPERS and not _is_protected(child):
                self._add_code(child, SpanKind.OPEN, number)
                self._read(child)
                self._add_code(child, SpanKind.CLOSE, number)
            else:  # words that a translation keeps as they are
                self._add_code(child, SpanKind.WORD, number, read_segment(child).read_out())
            self._add_text(child.tail)

    def _add_text(self, text: str | None) -> None:
        if text:
            self._parts.append(text)
            self._length += len(text)

    def _add_code(self, element: Element, kind: SpanKind, pair: int, reads_as: str = "") -> None:
        """`pair` is the code's own number or, for one that closes, the number of the code that opened."""
        span = _code_span(self._length, kind, pair, len(self._spans), reads_as)
        self._parts.append(span.text)
        self._length = span.end
        self._spans.append(span)
        self.elements.append(element)


@lru_cache(maxsize=_SPANS_REMEMBERED)
def _code_span(start: int, kind: SpanKind, pair: int, number: int, reads_as: str) -> Span:
    label = _LABELS[kind].format(pair)
    return Span(start, start + len(label), label, kind, f"code {pair}", InlineCode(number, reads_as))


def _pair_id(element: Element) -> str | None:
    """What a start shares with its end: in TMX, in XLIFF 1.2, in XLIFF 2, and where XLIFF names nothing else."""
    return element.get("i") or element.get("rid") or element.get("startRef") or element.get("id")


def _is_protected(element: Element) -> bool:
    return element.get("translate") == "no" or element.get("mtype") == "protected"


def read_segment(element: Element | None) -> Segment:
    """The content of a `<source>`, `<target>` or `<seg>`. One that is missing is empty."""
    if element is None:
        return Segment("")
    if len(element) == 0:
        return Segment(element.text or "")
    return _ContentReader(element).segment


def write_segment(translation: Segment, source: Element, target: Element) -> None:
    """Make `translation` the content of `target`. Each of its codes becomes the element that it was in `source`."""
    originals = _ContentReader(source).elements
    first, *others = [_NOT_XML.sub("", text) for text in translation.texts_between_codes()]
    del target[:]
    target.text = first
    parent = target
    for span, following in zip(translation.spans, others, strict=True):
        assert span.code is not None
        original = originals[span.code.number]
        if span.kind is SpanKind.WORD or local_name(original) not in WRAPPERS:
            parent.append(deepcopy(original))
            parent[-1].tail = following
        elif span.kind is SpanKind.OPEN:
            parent = etree.SubElement(parent, original.tag, original.attrib)
            parent.text = following
        else:
            parent.tail = following
            parent = parent.getparent()
