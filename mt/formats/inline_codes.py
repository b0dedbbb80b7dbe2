"""The inline elements of XLIFF and TMX: reading an element's content as a Segment, and writing a Segment back."""

import re
from copy import deepcopy
from typing import NamedTuple

from lxml import etree

from mt.formats.xml import Element, local_name
from mt.text.segment import WORD_SEPARATOR, InlineCode, Segment, Span, SpanKind

WRAPPERS = ("g", "pc", "mrk", "hi")  # they hold text to translate
_STARTS = ("bpt", "bx", "sc", "sm")  # with an end, each encloses text that is not inside either element
_ENDS = ("ept", "ex", "ec", "em")
# How each element that holds no prose reads in plain text. What it does hold is the markup of the original file.
_READS_AS = {
    **dict.fromkeys((*_STARTS, *_ENDS, "it", "ut"), ""),
    "ph": WORD_SEPARATOR,
    "x": WORD_SEPARATOR,
    "cp": " ",  # a character that XML cannot hold, nearly always a control
}
_DELETED = "x-sdl-deleted"  # a tracked change in Trados: the text is in the file, and no part of the sentence
# How `mt translate --json` shows a code. Other programs read it.
_LABELS = {SpanKind.OPEN: "<c0-{}>", SpanKind.CLOSE: "</c0-{}>", SpanKind.WORD: "<c0-{}/>"}
_NOT_XML = re.compile("[\ufffe\uffff]")


class _Original(NamedTuple):
    """The element that a code stands for."""

    element: Element
    is_wrapper: bool  # then one code opens it and another closes it


class _ContentReader:
    """Reads the content of one element. `originals` has an entry for each code, by the code's number."""

    def __init__(self, parent: Element) -> None:
        self.originals: list[_Original] = []
        self._text = ""
        self._spans: list[Span] = []
        self._unended: dict[str | None, int] = {}  # the number of each start's code, by the id that its end names
        self._read(parent)
        self.segment = Segment(self._text, tuple(self._spans))

    def _read(self, parent: Element) -> None:
        self._text += parent.text or ""
        for child in parent:
            self._read_child(child)
            self._text += child.tail or ""

    def _read_child(self, child: Element) -> None:
        name = local_name(child)
        number = len(self._spans)
        if name in _STARTS:
            self._unended[_pair_id(child)] = number
            self._add_code(child, SpanKind.OPEN, number)
        elif name in _ENDS:
            self._add_code(child, SpanKind.CLOSE, self._unended.pop(_pair_id(child), number))
        elif name in _READS_AS:
            self._add_code(child, SpanKind.WORD, number, reads_as=_READS_AS[name])
        elif not name or child.get("mtype") == _DELETED:  # a comment has no name
            return
        elif name in WRAPPERS and not _is_protected(child):
            self._add_code(child, SpanKind.OPEN, number, is_wrapper=True)
            self._read(child)
            self._add_code(child, SpanKind.CLOSE, number, is_wrapper=True)
        else:  # words that a translation keeps as they are
            self._add_code(child, SpanKind.WORD, number, reads_as=read_segment(child).read_out())

    def _add_code(
        self, element: Element, kind: SpanKind, pair: int, reads_as: str = "", is_wrapper: bool = False
    ) -> None:
        """`pair` is the code's own number or, for one that closes, the number of the code that opened."""
        label = _LABELS[kind].format(pair)
        start = len(self._text)
        code = InlineCode(len(self._spans), reads_as)
        self._spans.append(Span(start, start + len(label), label, kind, f"code {pair}", code))
        self.originals.append(_Original(element, is_wrapper))
        self._text += label


def _pair_id(element: Element) -> str | None:
    return element.get("rid") or element.get("startRef") or element.get("id")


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
    originals = _ContentReader(source).originals
    first, *others = [_NOT_XML.sub("", text) for text in translation.texts_between_codes()]
    del target[:]
    target.text = first
    parent = target
    for span, following in zip(translation.spans, others, strict=True):
        assert span.code is not None
        original = originals[span.code.number]
        if not original.is_wrapper:
            parent.append(deepcopy(original.element))
            parent[-1].tail = following
        elif span.kind is SpanKind.OPEN:
            parent = etree.SubElement(parent, original.element.tag, original.element.attrib)
            parent.text = following
        else:
            parent.tail = following
            parent = parent.getparent()
