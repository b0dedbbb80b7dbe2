"""The inline elements in the sentences of XLIFF and TMX: codes, markers and tracked changes.

    the file        <source>A <g id="1">big</g> <mrk mtype="x-sdl-deleted">red </mrk>dog<x id="2"/></source>
    `read_words`    A big dog                           for training
    `InlineCodes`   A <c0-0>big</c0-0> dog<c0-2/>       for a document, which writes the elements back

A sentence is read as it will be when its tracked changes are accepted.
"""

import re
from collections.abc import Iterator
from copy import deepcopy
from enum import Enum, auto
from zlib import crc32

from lxml import etree

from mt.formats.unit import SegmentBuilder, label_of
from mt.formats.xml import Element, local_name, namespaced_attribute, without_forbidden
from mt.text.segment import Segment, SpanKind


class _Role(Enum):
    START = auto()  # the first element of a pair, such as <bpt>. The text is between the two elements.
    END = auto()
    ALONE = auto()  # such as <ph>. Like START and END, it contains only markup of the original file.
    WRAPPER = auto()  # contains words to translate
    PROTECTED = auto()  # contains words that a translation keeps as they are
    INSERTED = auto()  # a tracked insertion, whose words are read as ordinary text
    IGNORED = auto()


WRAPPERS = ("g", "pc", "mrk", "hi")
_MARKUP_ROLES = {
    **dict.fromkeys(("bpt", "bx", "sc", "sm"), _Role.START),
    **dict.fromkeys(("ept", "ex", "ec", "em"), _Role.END),
    **dict.fromkeys(("ph", "x", "cp", "it", "ut"), _Role.ALONE),
}

# Each tool marks tracked changes in its own way:
#   Trados      <mrk mtype="x-sdl-deleted">, and "x-sdl-feedback-deleted" in a quality assessment
#   memoQ       <mrk mtype="x-mq-tc" mq:tctype="del">
_MARKERS = ("mrk", "hi")
_DELETIONS = ("del", "deleted", "deletion")
_INSERTIONS = ("ins", "inserted", "insertion", "added")

# A line break or a picture is read as a space between two words, and as nothing elsewhere. Until its neighbours are
# known, it is this character, which XML cannot contain.
_SEPARATOR = "\0"
# `cp` spells a character that XML cannot contain, which is nearly always a control character.
_READS_AS = {"ph": _SEPARATOR, "x": _SEPARATOR, "cp": " "}
_CJK_AND_ABOVE = r"[\u2e80-\U0010ffff]"
# The pattern looks behind only after it has found a separator, which is faster than looking at every position.
_SEPARATOR_BETWEEN_WORDS = re.compile(rf"\0(?<=[\w.,:;!?]\0)(?<!{_CJK_AND_ABOVE}\0)\0*(?!{_CJK_AND_ABOVE})(?=\w)")


def read_words(element: Element | None, *, with_labels: bool = False) -> Segment:
    """Return the content of a `<source>`, `<target>` or `<seg>`, either without its codes or with their labels."""
    if element is None:
        return Segment("")
    if len(element) == 0:
        return Segment(element.text or "")
    if with_labels:
        return Segment(InlineCodes(element).text_with_file_labels())
    words = _SEPARATOR_BETWEEN_WORDS.sub(" ", _words_and_separators(element))
    return Segment(words.replace(_SEPARATOR, ""))


class InlineCodes:
    """The content of a `<source>` or `<target>` as a `segment`. It also writes a translation with the same codes."""

    def __init__(self, parent: Element, kept_ranges: set[str | None] | None = None) -> None:
        """Read `parent`, and update `kept_ranges`: the ids of the open ranges that must not be translated."""
        self._kept_ranges = set() if kept_ranges is None else kept_ranges
        self._builder = SegmentBuilder[Element | str]()
        self._read(parent)
        self.segment = self._builder.segment()

    def text_with_file_labels(self) -> str:
        """Return the text with each code labelled by its id in the file, which a source and its target share."""
        first, *others = self.segment.texts_between_codes()
        parts = [first]
        for span, original, following in zip(self.segment.spans, self._builder.originals, others, strict=True):
            name = original if isinstance(original, str) else _pair_id(original) or original.get("x") or ""
            parts += [label_of(span.kind, crc32(name.encode())), following]
        return "".join(parts)

    def write(self, translation: Segment, target: Element) -> None:
        """Make `translation` the content of `target`, with each code turned back into its element."""
        first, *others = [without_forbidden(text) for text in translation.texts_between_codes()]
        del target[:]
        target.text = first
        parent = target
        for span, following in zip(translation.spans, others, strict=True):
            assert span.code is not None
            original = self._builder.originals[span.code]
            if isinstance(original, str):
                _append_text(parent, original)
            elif _role(original) is not _Role.WRAPPER:
                parent.append(deepcopy(original))
                parent[-1].tail = None
            elif span.kind is SpanKind.OPEN:
                parent = etree.SubElement(parent, original.tag, original.attrib)
            else:
                parent = parent.getparent()
            _append_text(parent, following)

    def _read(self, parent: Element) -> None:
        self._add_text(parent.text or "")
        for child in parent:
            self._read_child(child)
            self._add_text(child.tail or "")

    def _read_child(self, child: Element) -> None:
        role = _role(child)
        if role is _Role.START:
            self._builder.add_code(child, SpanKind.OPEN, _pair_id(child))
            if child.get("translate") == "no":
                self._kept_ranges.add(_pair_id(child))
        elif role is _Role.END:
            self._kept_ranges.discard(_pair_id(child))
            self._builder.add_code(child, SpanKind.CLOSE, _pair_id(child))
        elif role is _Role.WRAPPER:
            self._builder.add_code(child, SpanKind.OPEN, role)
            self._read(child)
            self._builder.add_code(child, SpanKind.CLOSE, role)
        elif role is _Role.INSERTED:
            self._read(child)
        elif role is not _Role.IGNORED:
            self._builder.add_code(child, SpanKind.WORD)

    def _add_text(self, text: str) -> None:
        if text and self._kept_ranges:
            self._builder.add_code(text, SpanKind.WORD)
        else:
            self._builder.add_text(text)


def deletions_in(parent: Element) -> Iterator[Element]:
    """Yield the outermost tracked deletions."""
    for child in parent:
        yield from [child] if _is_deletion(child) else deletions_in(child)


def remaining_elements(parent: Element) -> Iterator[Element]:
    """Yield the elements at any depth that are not deleted."""
    for child in parent.iterchildren("{*}*"):
        if not _is_deletion(child):
            yield child
            yield from remaining_elements(child)


def _role(element: Element) -> _Role:
    name = local_name(element)
    if name in _MARKUP_ROLES:
        return _MARKUP_ROLES[name]
    if not name or _is_deletion(element):  # a comment has no name
        return _Role.IGNORED
    if _last_word_of_type(element) in _INSERTIONS:
        return _Role.INSERTED
    if name in WRAPPERS and element.get("mtype") != "protected" and element.get("translate") != "no":
        return _Role.WRAPPER
    return _Role.PROTECTED


def _is_deletion(element: Element) -> bool:
    return _last_word_of_type(element) in _DELETIONS


def _last_word_of_type(element: Element) -> str:
    if local_name(element) not in _MARKERS:
        return ""
    marker_type = namespaced_attribute(element, "tctype") or element.get("mtype") or element.get("type", "")
    return re.split("[-:]", marker_type)[-1]


def _words_and_separators(parent: Element) -> str:
    parts = [parent.text or ""]
    for child in parent:
        role = _role(child)
        if role is _Role.ALONE:
            parts.append(_READS_AS.get(local_name(child), ""))
        elif role in (_Role.WRAPPER, _Role.PROTECTED, _Role.INSERTED):
            parts.append(_words_and_separators(child))
        parts.append(child.tail or "")
    return "".join(parts)


def _pair_id(element: Element) -> str | None:
    """Return the id that a start shares with its end: XLIFF 1.2's `rid`, XLIFF 2's `startRef`, `id`, or TMX's `i`."""
    return element.get("rid") or element.get("startRef") or element.get("id") or element.get("i")


def _append_text(parent: Element, text: str) -> None:
    last = next(parent.iterchildren(reversed=True), None)
    if last is None:
        parent.text = (parent.text or "") + text
    else:
        last.tail = (last.tail or "") + text
