"""Reading a Word paragraph as a segment, and writing its translation back.

Word cuts a sentence into runs wherever it was edited. The formatting that most of the letters have needs no code. Text
with any other formatting gets a pair of codes:

    the runs        [A ] [big d] [og: bold] [ runs.]
    the unit        A big <c0-0>dog</c0-0> runs.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from enum import Enum, auto
from itertools import accumulate, groupby
from typing import NamedTuple

from lxml import etree

from mt.formats.docx.properties import qualified, value_at
from mt.formats.unit import SegmentBuilder, with_originals
from mt.formats.xml import XML_SPACE, Element, first_child, local_name, new_child, without_forbidden
from mt.text.characters import WORD, starts_with_letter
from mt.text.segment import Segment, SpanKind

_INSERTIONS = ("ins", "moveTo")
_CONTAINERS = ("hyperlink", "smartTag", "customXml", "dir", "bdo", "sdt", *_INSERTIONS)
_DROPPED = ("proofErr", "lastRenderedPageBreak", "softHyphen")  # they apply only to the source's words
_INVISIBLE_PROPERTIES = ("lang", "noProof", "kern", "spacing", "w", "rtl", "cs", "webHidden")
_KIND_OF_OBJECT = {
    **dict.fromkeys(("tab", "ptab", "br", "cr", "oMathPara"), SpanKind.BREAK),
    **dict.fromkeys(("fldSimple", "oMath", "ruby"), SpanKind.WORD),
    **dict.fromkeys(("drawing", "pict", "object", "AlternateContent", "sym"), SpanKind.SYMBOL),
    **dict.fromkeys(("footnoteReference", "endnoteReference", "footnoteRef", "endnoteRef"), SpanKind.SYMBOL),
}  # any other element, such as a bookmark or deleted text, is invisible


class _Role(Enum):
    TEXT = auto()
    IN_RUN = auto()  # an element inside a run, such as a tab
    BESIDE_RUNS = auto()  # an element between runs, such as a bookmark
    OPENS = auto()  # the start of a container, such as a link
    CLOSES = auto()
    FORMATS = auto()  # the start of text with other formatting than the usual
    UNFORMATS = auto()


class _Item(NamedTuple):
    """A piece of a paragraph: text, an element, or the start or end of a container or of some formatting."""

    role: _Role
    element: Element | None = None
    properties: Element | None = None  # of its run
    text: str = ""

    @property
    def name(self) -> str:
        return "" if self.element is None else local_name(self.element)


class Paragraph:
    def __init__(self, element: Element, is_code_style: Callable[[str], bool]) -> None:
        self.element = element
        self._is_code_style = is_code_style
        self._containers: list[Element] = []
        items = _with_whole_words(list(self._items(element)))
        self._builder = SegmentBuilder[list[_Item]]()
        texts = [item for item in items if item.role is _Role.TEXT and not self._is_code(item.properties)]
        letters: Counter[bytes] = Counter()
        for item in texts:
            letters[_format_key(item.properties)] += sum(map(str.isalpha, item.text))
        self._usual_key = max(letters, key=letters.__getitem__, default=b"")
        self._usual = next((item.properties for item in texts if _format_key(item.properties) == self._usual_key), None)
        self._add(items)
        self.source = self._builder.segment()

    def write(self, translation: Segment) -> list[Element]:
        """Replace the paragraph's content by the translation. Return the runs that contain the translation's words."""
        for parent in [self.element, *map(_content_of, self._containers)]:
            parent[:] = [child for child in parent if local_name(child).endswith("Pr")]
        parents = [self.element]
        formats = [self._usual]
        runs = []
        for piece in with_originals(translation, self._builder.originals):
            if isinstance(piece, str):
                runs += _add_text(parents[-1], formats[-1], piece)
            else:
                for item in piece:
                    _write_item(item, parents, formats)
        return runs

    def _is_code(self, properties: Element | None) -> bool:
        return self._is_code_style(value_at(properties, "rStyle"))

    def _items(self, parent: Element) -> Iterator[_Item]:
        for child in parent:
            name = local_name(child)
            if name == "r" and child.tag == qualified(self.element, "r"):  # a formula has runs in another namespace
                yield from _items_of_run(child)
            elif name in _CONTAINERS:
                self._containers.append(child)
                yield _Item(_Role.OPENS, child)
                yield from self._items(_content_of(child))
                yield _Item(_Role.CLOSES, child)
            elif name not in _DROPPED and not name.endswith("Pr"):
                yield _Item(_Role.BESIDE_RUNS, child)

    def _add(self, items: list[_Item]) -> None:
        index = 0
        while index < len(items):
            end, kind = _extent(items, index)
            if kind is None:
                self._add_texts(items[index:end])
            else:
                is_container = items[index].role in (_Role.OPENS, _Role.CLOSES)
                self._builder.add_code(items[index:end], kind, "container" if is_container else "field")
            index = end

    def _add_texts(self, items: list[_Item]) -> None:
        for key, text, properties in _split_by_format(items, self._usual_key):
            if key == self._usual_key:
                self._builder.add_text(text)
            elif self._is_code(properties):
                self._builder.add_code([_Item(_Role.TEXT, None, properties, text)], SpanKind.WORD, shown=text)
            else:
                self._builder.add_code([_Item(_Role.FORMATS, None, properties)], SpanKind.OPEN, "format")
                self._builder.add_text(text)
                self._builder.add_code([_Item(_Role.UNFORMATS)], SpanKind.CLOSE, "format")


def _content_of(container: Element) -> Element:
    content = first_child(container, "sdtContent")
    return container if content is None else content


def _items_of_run(run: Element) -> Iterator[_Item]:
    properties = first_child(run, "rPr")
    for child in run:
        name = local_name(child)
        if name in ("t", "noBreakHyphen"):
            text = "\u2011" if name == "noBreakHyphen" else re.sub(r"[\r\n]", " ", child.text or "")
            yield _Item(_Role.TEXT, None, properties, text)
        elif name != "rPr" and name not in _DROPPED:
            yield _Item(_Role.IN_RUN, child, properties)


def _with_whole_words(items: list[_Item]) -> list[_Item]:
    """Accept each tracked insertion that begins or ends inside a word, as its codes would cut that word in two."""
    shown = [item.text or (" " if item.name in _KIND_OF_OBJECT else "") for item in items]
    text = "".join(shown)
    accepted = set()
    for item, place in zip(items, accumulate(map(len, shown)), strict=True):
        is_edge = item.role in (_Role.OPENS, _Role.CLOSES) and item.name in _INSERTIONS
        if is_edge and starts_with_letter(text[place - 1 : place]) and starts_with_letter(text[place : place + 1]):
            accepted.add(item.element)
    return [item for item in items if item.element not in accepted]


def _format_key(properties: Element | None) -> bytes:
    """Return a key that is equal for runs that look the same."""
    visible = []
    for child in () if properties is None else properties:
        only_hints = local_name(child) == "rFonts" and all(key.endswith("hint") for key in child.attrib)
        if local_name(child) not in _INVISIBLE_PROPERTIES and not only_hints:
            visible.append(etree.tostring(child, with_tail=False))
    return b"".join(visible)


def _split_by_format(items: list[_Item], usual: bytes) -> Iterator[tuple[bytes, str, Element | None]]:
    """Split the text where its formatting changes, and yield each piece with its formatting key and properties.

    A word gets the formatting of most of its letters. A space gets that of its neighbours if they agree, and otherwise
    the usual formatting.
    """
    properties = {_format_key(item.properties): item.properties for item in items}
    text = "".join(item.text for item in items)
    keys = [key for item in items for key in [_format_key(item.properties)] * len(item.text)]
    for word in WORD.finditer(text):
        counts = Counter(keys[word.start() : word.end()])
        if len(counts) > 1 and not any(b"vertAlign" in key for key in counts):  # the 2 in H₂O stays a subscript
            keys[word.start() : word.end()] = [counts.most_common(1)[0][0]] * len(word[0])
    for space in re.finditer(" +", text):
        before, after = keys[space.start() - 1 : space.start()], keys[space.end() : space.end() + 1]
        if before or after:
            keys[space.start() : space.end()] = (before if before == after else [usual]) * len(space[0])
    for key, group in groupby(zip(keys, text, strict=True), lambda each: each[0]):
        yield key, "".join(character for _, character in group), properties.get(key)


def _extent(items: list[_Item], start: int) -> tuple[int, SpanKind | None]:
    """Return where the code or text that begins at `start` ends, and the kind of the code. Text has no kind."""
    item = items[start]
    if item.role is _Role.TEXT:
        others = (index for index in range(start, len(items)) if items[index].role is not _Role.TEXT)
        return next(others, len(items)), None
    if item.role in (_Role.OPENS, _Role.CLOSES):
        return start + 1, SpanKind.OPEN if item.role is _Role.OPENS else SpanKind.CLOSE
    if _field_delimiter(item) == "begin":
        return _extent_of_field(items, start)
    if _field_delimiter(item) == "end":
        return start + 1, SpanKind.CLOSE
    return start + 1, _KIND_OF_OBJECT.get(item.name, SpanKind.MARK)


def _extent_of_field(items: list[_Item], start: int) -> tuple[int, SpanKind]:
    """Return where the code for a field ends, and its kind.

    Most fields show a computed result, such as a page number, and become one code. The result of a link, or of a field
    over several paragraphs, is prose. Then the code ends before the result.
    """
    depth = 0
    result_start = len(items)
    is_link = False
    for index in range(start, len(items)):
        delimiter = _field_delimiter(items[index])
        depth += (delimiter == "begin") - (delimiter == "end")
        element = items[index].element
        if element is not None and local_name(element) == "instrText":
            is_link |= depth == 1 and "HYPERLINK" in (element.text or "")
        if delimiter == "separate" and depth == 1:
            result_start = index + 1
        if is_link and result_start <= index:
            break
        if depth == 0:
            return index + 1, SpanKind.WORD
    return result_start, SpanKind.OPEN


def _field_delimiter(item: _Item) -> str:
    """Return `begin`, `separate` or `end` for the items that delimit a field, and "" for any other item."""
    if item.element is None or item.name != "fldChar":
        return ""
    return item.element.get(qualified(item.element, "fldCharType"), "")


def _write_item(item: _Item, parents: list[Element], formats: list[Element | None]) -> None:
    """Write one item of a code. Elements are moved and not copied, as a text box has paragraphs still to be written."""
    if item.role is _Role.TEXT:
        _add_text(parents[-1], item.properties, item.text)
    elif item.role is _Role.IN_RUN:
        _add_run(parents[-1], item.properties).append(item.element)
    elif item.role is _Role.FORMATS:
        formats.append(item.properties)
    elif item.role is _Role.UNFORMATS:
        formats.pop()
    elif item.role is _Role.CLOSES:
        parents.pop()
    else:
        parents[-1].append(item.element)
        if item.role is _Role.OPENS:
            parents.append(_content_of(item.element))


def _add_run(parent: Element, properties: Element | None) -> Element:
    run = new_child(parent, "r")
    if properties is not None:
        run.append(deepcopy(properties))
    return run


def _add_text(parent: Element, properties: Element | None, text: str) -> list[Element]:
    if not text:
        return []
    run = _add_run(parent, properties)
    new_child(run, "t", {XML_SPACE: "preserve"}).text = without_forbidden(text)
    return [run]
