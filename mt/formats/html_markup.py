"""Which parts of some HTML are prose, and which are markup.

The standard library's parser is used, as it alone tells where in the file each tag is. It builds no tree, so the open
elements are followed here.
"""

import html
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from itertools import pairwise
from typing import NamedTuple

from mt.errors import MtError
from mt.files import limits
from mt.formats.passages import Mark, Passage, line_finder, trimmed
from mt.formats.tags import Attribute, attributes_of, value_of
from mt.text.characters import has_letters
from mt.text.languages import language_named, names_other_language
from mt.text.segment import SpanKind

_BLOCKS = frozenset(
    """address article aside audio base blockquote body button canvas caption center col colgroup datalist dd details
    dialog dir div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr
    html iframe input label legend li link main menu meta nav noframes noscript object ol optgroup option p pre script
    search section select source style summary table tbody td template textarea tfoot th thead title tr track ul video
    xmp""".split()  # noqa: SIM905 (a list would take a line for each)
)
_VOID = frozenset("area base br col embed frame hr img input link meta param source track wbr".split())  # noqa: SIM905
_NOT_PROSE = frozenset("code kbd math pre rp rt samp script style svg textarea tt var xmp".split())  # noqa: SIM905
_KIND_OF_EMPTY = {"br": SpanKind.BREAK, "wbr": SpanKind.MARK}
# The open elements that a start tag ends. Besides, any block ends a paragraph.
_CELLS = ("td", "th")
_ENDED_BY = {
    **dict.fromkeys(("dd", "dt"), ("dd", "dt")),
    **dict.fromkeys(_CELLS, _CELLS),
    **dict.fromkeys(("rp", "rt"), ("rp", "rt")),
    **dict.fromkeys(("tbody", "tfoot"), ("tbody", "thead", "tr", *_CELLS)),
    "tr": ("tr", *_CELLS),
    "li": ("li",),
    "option": ("option",),
    "body": ("head",),
}
_INSIDE_A_PARAGRAPH = ("audio", "button", "canvas", "iframe", "input", "label", "script", "select", "textarea", "video")

_SHOWN_ATTRIBUTES = ("alt", "title", "placeholder", "label", "aria-label", "aria-description", "aria-placeholder")
_SHOWN_META = re.compile(r"(?i)description|keywords|(?:og|twitter):(?:title|description|image:alt)")
_BUTTON_TYPES = ("button", "submit", "reset")
_ITEMS = ("a", "span")  # with no words between them, these are the items of a menu and no sentence
_BLANKS = re.compile(r"[ \t\r\n\f]+")
_BLOCK = "block"  # the pair name of a mark that ends a passage


class Tag(NamedTuple):
    name: str
    start: int
    end: int
    attributes: dict[str, Attribute]


class _Element(NamedTuple):
    name: str
    is_translated: bool
    """By its `translate` and `lang`, or else by its parent's."""
    is_code: bool

    @property
    def is_prose(self) -> bool:
        return self.is_translated and not self.is_code


class _Tokenizer(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tokens: list[tuple[tuple[int, int], str, str]] = []  # its line and column, its kind, and a tag's name

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.tokens.append((self.getpos(), "empty" if tag in _VOID else "start", tag))

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self.tokens.append((self.getpos(), "empty", tag))

    def handle_endtag(self, tag: str) -> None:
        self.tokens.append((self.getpos(), "end", tag))

    def handle_data(self, data: str) -> None:
        self.tokens.append((self.getpos(), "text", ""))

    def handle_comment(self, data: str) -> None:
        self.tokens.append((self.getpos(), "comment", ""))

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


class HtmlMarkup:
    """What `text[start:end]` holds."""

    def __init__(self, text: str, start: int, end: int, name: str, source_lang: str, view: str | None = None) -> None:
        """The parser is given `view` in place of that stretch, if there is one."""
        self._text = text
        self._name = name
        self._start = start
        self._end = end
        self._languages = [source_lang] if source_lang else []  # the labels of the text that is to be translated
        self._open = [_Element("", is_translated=True, is_code=False)]
        self.marks: list[Mark] = []
        self.tags: list[Tag] = []
        """The start tags of the elements that are translated."""
        self.unfinished_at: int | None = None
        """Where a tag, a comment or a script begins that never ends."""
        self._read(text[start:end] if view is None else view)

    def attribute_passages(self) -> Iterator[Passage]:
        for tag in self.tags:
            for name in _shown_attributes(tag):
                _, start, end, is_quoted = tag.attributes[name]
                quote = "" if is_quoted else '"'
                yield Passage(self._text, start, end, id=name, read=_read_text, escape=html.escape, quote=quote)

    def text_passages(self) -> Iterator[Passage]:
        position = self._start
        inline: list[Mark] = []
        for mark in [*self.marks, Mark(self._end, self._end, SpanKind.BREAK, _BLOCK)]:
            if mark.pair_name != _BLOCK:
                inline.append(mark)
                continue
            start, end = trimmed(self._text, position, mark.start)
            if start < end:
                marks = _with_items_apart(self._text, start, end, inline)
                end = max([end, *(each.end for each in marks)])
                yield Passage(self._text, start, end, marks, read=_read_text, escape=_escape)
            position = mark.end
            inline = []

    def _read(self, view: str) -> None:
        tokenizer = _Tokenizer()
        try:
            tokenizer.feed(view + "\n")  # it holds back text at the very end, which might be half an entity
        except AssertionError:  # how it refuses a section such as <![x]>
            line = line_finder(self._text)(self._start) + tokenizer.getpos()[0] - 1
            raise MtError(
                f"{self._name}, line {line}: the section that begins with <![ is not valid. Remove it."
            ) from None
        starts = [0, *(found.end() for found in re.finditer("\n", view + "\n"))]
        places = [*(place for place, _, _ in tokenizer.tokens), tokenizer.getpos()]
        positions = [min(self._start + starts[line - 1] + column, self._end) for line, column in places]
        for (_, kind, name), (start, end) in zip(tokenizer.tokens, pairwise(positions), strict=True):
            self._take(kind, name, start, end)
        if positions[-1] < self._end:
            self.unfinished_at = positions[-1]
            self.marks.append(Mark(positions[-1], self._end, SpanKind.BREAK, _BLOCK))

    def _take(self, kind: str, name: str, start: int, end: int) -> None:
        if kind in ("start", "empty"):
            self._begin(Tag(name, start, end, attributes_of(self._text, start, end)), is_empty=kind == "empty")
        elif kind == "end":
            self._finish(name, start, end)
        elif not self._open[-1].is_prose:
            self._extend(end, is_block=False)
        elif kind == "comment":
            self.marks.append(Mark(start, end, SpanKind.MARK))

    def _begin(self, tag: Tag, *, is_empty: bool) -> None:
        was_prose = self._open[-1].is_prose
        self._end_implied(tag.name)
        parent = self._open[-1]
        element = _Element(tag.name, self._is_translated(tag, parent), parent.is_code or tag.name in _NOT_PROSE)
        if element.is_translated and not parent.is_code:
            self.tags.append(tag)
        if not was_prose:
            self._extend(tag.end, is_block=element.is_prose or parent.is_prose)
        elif _is_block(tag.name) or not parent.is_prose:
            self.marks.append(Mark(tag.start, tag.end, SpanKind.BREAK, _BLOCK))
        elif is_empty or tag.name == "svg":
            self.marks.append(Mark(tag.start, tag.end, _KIND_OF_EMPTY.get(tag.name, SpanKind.SYMBOL)))
        else:
            self.marks.append(Mark(tag.start, tag.end, SpanKind.OPEN if element.is_prose else SpanKind.WORD, tag.name))
        if not is_empty:
            self._open.append(element)
        if len(self._open) > limits.NESTING:
            raise limits.nested_too_deeply(self._name, line_finder(self._text)(tag.start))

    def _finish(self, name: str, start: int, end: int) -> None:
        was_prose = self._open[-1].is_prose
        self._close(name)
        is_prose = self._open[-1].is_prose
        if not was_prose:
            self._extend(end, is_block=is_prose and _is_block(name))
        elif _is_block(name) or not is_prose:
            self.marks.append(Mark(start, end, SpanKind.BREAK, _BLOCK))
        else:
            self.marks.append(Mark(start, end, SpanKind.CLOSE, name))

    def _extend(self, end: int, *, is_block: bool) -> None:
        """All that is not prose joins the mark that began it."""
        mark = self.marks[-1]._replace(end=end)
        self.marks[-1] = mark._replace(kind=SpanKind.BREAK, pair_name=_BLOCK) if is_block else mark

    def _close(self, name: str) -> None:
        for depth in reversed(range(len(self._open))):
            if self._open[depth].name == name:
                del self._open[depth:]
                return

    def _end_implied(self, name: str) -> None:
        if name not in _BLOCKS and name not in _ENDED_BY:
            return
        ends_paragraph = name in _BLOCKS and name not in _INSIDE_A_PARAGRAPH
        for element in reversed(self._open[1:]):
            if element.name in _ENDED_BY.get(name, ()) or (element.name == "p" and ends_paragraph):
                self._close(element.name)
            elif _is_block(element.name):
                return

    def _is_translated(self, tag: Tag, parent: _Element) -> bool:
        wish = value_of(tag.attributes, "translate").lower()
        if wish == "no" or "notranslate" in value_of(tag.attributes, "class").split():
            return False
        label = value_of(tag.attributes, "lang")
        if tag.name in ("html", "body"):  # a template's label is often wrong
            self._languages.append(label)
        elif language_named(label) and self._languages and self._is_foreign(label):
            return False
        return wish == "yes" or parent.is_translated

    def _is_foreign(self, label: str) -> bool:
        return all(names_other_language(label, own) for own in self._languages if own)


def _is_block(name: str) -> bool:
    """A name with a hyphen is that of a custom element."""
    return name in _BLOCKS or "-" in name


def _shown_attributes(tag: Tag) -> list[str]:
    names = list(_SHOWN_ATTRIBUTES)
    if tag.name == "input" and value_of(tag.attributes, "type").lower() in _BUTTON_TYPES:
        names.append("value")
    if tag.name == "meta" and _SHOWN_META.fullmatch(
        value_of(tag.attributes, "name") or value_of(tag.attributes, "property")
    ):
        names.append("content")
    return [name for name in names if name in tag.attributes]


def _with_items_apart(text: str, start: int, end: int, marks: list[Mark]) -> list[Mark]:
    """Where all the words are inside links, each link is translated on its own."""
    outer = []
    depth = 0
    position = start
    for mark in marks:
        if depth == 0 and has_letters(_read_text(text[position : mark.start])):
            return marks
        position = mark.end
        if mark.pair_name in _ITEMS and mark.kind in (SpanKind.OPEN, SpanKind.CLOSE):
            before = depth
            depth = max(depth + (1 if mark.kind is SpanKind.OPEN else -1), 0)
            if 0 in (before, depth):
                outer.append(mark)
    if depth == 0 and has_letters(_read_text(text[position:end])):
        return marks
    apart = set(outer)
    return [mark._replace(kind=SpanKind.BREAK) if mark in apart else mark for mark in marks]


def _read_text(written: str) -> str:
    return html.unescape(_BLANKS.sub(" ", written))


def _escape(text: str) -> str:
    return html.escape(text, quote=False)
