"""Which parts of some HTML are prose, and which are markup.

The parser builds no tree, so the open elements are followed here.
"""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise
from typing import NamedTuple

from mt.errors import MtError
from mt.files import limits
from mt.formats.html.attributes import shown_attributes
from mt.formats.html.phrases import join_name, read_text, with_items_apart, with_words_whole
from mt.formats.html.templates import find_code, without_code
from mt.formats.html.tokens import Tokenizer
from mt.formats.passages import Edit, Mark, Passage, line_finder, trimmed
from mt.formats.tags import Attribute, attribute_names, attributes_of, value_of
from mt.text.characters import has_letters
from mt.text.languages import language_named, names_other_language
from mt.text.segment import SpanKind
from mt.text.spans import without_spans

_BLOCKS = frozenset(
    """address article aside audio base blockquote body button canvas caption center col colgroup datalist dd details
    dialog dir div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr
    html iframe input label legend li link main menu meta nav noframes noscript object ol optgroup option p pre script
    search section select source style summary table tbody td template textarea tfoot th thead title tr track ul video
    xmp""".split()  # noqa: SIM905 (a list would take a line for each)
)
_NOT_PROSE = frozenset("code kbd math pre rp rt samp script style svg textarea tt var xmp".split())  # noqa: SIM905
_KIND_OF_EMPTY = {"br": SpanKind.LINE_BREAK, "wbr": SpanKind.MARK}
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
    "optgroup": ("option", "optgroup"),
    "body": ("head",),
}
_INSIDE_A_PARAGRAPH = ("audio", "button", "canvas", "iframe", "input", "label", "script", "select", "textarea", "video")
_CONTAINERS = ("article", "aside", "blockquote", "details", "div", "figure", "section")  # Markdown may lie in these

_END_OF_OPTION = re.compile(r"(?i)</?(?:option|optgroup|select|datalist)\b")
_VALUE = re.compile(r"(?:.*:|\[(?:ng|attr\.)?)?value\]?")  # also as Vue, Thymeleaf and Angular bind it
_BLOCK = "block"  # the pair name of a mark that ends a passage


class Tag(NamedTuple):
    name: str
    start: int
    end: int
    attributes: dict[str, Attribute]
    names: set[str]
    """Of all its attributes, with a value or without."""
    code: list[Mark]
    """A template's."""

    @property
    def is_prose(self) -> bool:
        return self.name not in _NOT_PROSE

    def code_in(self, name: str) -> list[Mark]:
        return _marks_between(self.code, self.attributes[name].start, self.attributes[name].end)


@dataclass
class _Option:
    """An option without a value. A form sends its text."""

    tag: Tag
    end: int
    texts: list[str] = field(default_factory=list)

    @property
    def kept_value(self) -> Edit:
        value = html.escape(read_text("".join(self.texts)).strip(" "))
        return Edit(self.tag.end - 1, self.tag.end - 1, [f' value="{value}"'])


class _Element(NamedTuple):
    name: str
    is_translated: bool
    """By its `translate` and `lang`, or else by its parent's."""
    is_code: bool
    start: int = -1
    option: _Option | None = None
    """The one that it is, or lies in."""

    @property
    def is_prose(self) -> bool:
        return self.is_translated and not self.is_code


class HtmlMarkup:
    """What `text[start:end]` holds."""

    def __init__(
        self,
        text: str,
        start: int,
        end: int,
        name: str,
        source_lang: str,
        view: str | None = None,
        after: "HtmlMarkup | None" = None,
    ) -> None:
        """The parser is given `view` in place of that stretch, if there is one. `after` is an earlier stretch."""
        self._text = text
        self._name = name
        self._start = start
        self._end = end
        self._languages = [source_lang] if source_lang else []  # the labels of the text that is to be translated
        self._open = [_Element("", is_translated=True, is_code=False), *(after._left_open() if after else ())]
        self.marks = [] if self._open[-1].is_prose else [Mark(start, start, SpanKind.BREAK, _BLOCK)]
        self.tags: list[Tag] = []
        """The start tags of the elements that are translated."""
        self.unfinished_at: int | None = None
        """Where a tag, a comment or a script begins that never ends."""
        self._options: list[_Option] = []
        self._starts_with_words: set[int] = set()  # of the elements that hold words to translate
        view = text[start:end] if view is None else view
        code = find_code(view)
        self._code = [mark._replace(start=mark.start + start, end=mark.end + start) for mark in code]
        self._view = without_code(view, code)
        self._read()

    @property
    def ends_untranslated(self) -> bool:
        return not all(element.is_translated for element in self._left_open()[-1:])

    def _left_open(self) -> list[_Element]:
        """List the containers that keep what follows this stretch from being translated, and those inside them."""
        containers = [element for element in self._open if element.name in _CONTAINERS]
        return list(dropwhile(lambda element: element.is_translated, containers))

    def holds_words(self, tag: Tag) -> bool:
        return tag.start in self._starts_with_words

    def expect_words(self) -> None:
        """Prose follows this stretch, inside the elements that are still open."""
        if self._open[-1].is_prose:
            self._starts_with_words.update(element.start for element in self._open)

    def kept_values(self, start: int, end: int) -> list[Edit]:
        """Make the edits that let a form send the same values, although this stretch is translated."""
        first = bisect_left(self._options, start, key=lambda option: option.end)
        last = bisect_left(self._options, end, key=lambda option: option.tag.start)
        return [option.kept_value for option in self._options[first:last] if option.end > start]

    def attribute_passages(self) -> Iterator[Passage]:
        for tag in self.tags:
            for name in shown_attributes(tag.name, tag.attributes):
                _, start, end, is_quoted = tag.attributes[name]
                quote = "" if is_quoted else '"'
                yield Passage(self._text, start, end, tag.code_in(name), name, read_text, html.escape, quote)

    def text_passages(self) -> Iterator[Passage]:
        position = self._start
        inline: list[Mark] = []
        for mark in [*self.marks, Mark(self._end, self._end, SpanKind.BREAK, _BLOCK)]:
            if mark.pair_name != _BLOCK:
                inline.append(mark)
                continue
            start, end = trimmed(self._text, position, mark.start)
            if start < end:
                marks = with_words_whole(self._text, with_items_apart(self._text, start, end, inline))
                end = max([end, *(each.end for each in marks)])
                values = self.kept_values(start, end)
                yield Passage(self._text, start, end, marks, read=read_text, escape=_escape, companions=values)
            position = mark.end
            inline = []

    def _read(self) -> None:
        view = self._view + "\n"  # the parser holds back text at the very end, which might be half an entity
        tokenizer = Tokenizer()
        try:
            tokenizer.feed(view)
        except AssertionError:  # how it refuses a section such as <![x]>
            line = line_finder(self._text)(self._start) + tokenizer.getpos()[0] - 1
            raise MtError(
                f"{self._name}, line {line}: the section that begins with <![ is not valid. Remove it."
            ) from None
        starts = [0, *(found.end() for found in re.finditer("\n", view))]
        places = [*(place for place, _, _ in tokenizer.tokens), tokenizer.getpos()]
        positions = [min(self._start + starts[line - 1] + column, self._end) for line, column in places]
        for (_, kind, name), (start, end) in zip(tokenizer.tokens, pairwise(positions), strict=True):
            self._take(kind, name, start, end)
        if positions[-1] < self._end:
            self.unfinished_at = positions[-1]
            self.marks.append(Mark(positions[-1], self._end, SpanKind.BREAK, _BLOCK))

    def _take(self, kind: str, name: str, start: int, end: int) -> None:
        if kind == "text" and (option := self._open[-1].option):
            option.texts.append(self._text[start:end])
            option.end = end
        if kind in ("start", "empty"):
            self._begin(self._tag(name, start, end), is_empty=kind == "empty")
        elif kind == "end":
            self._finish(name, start, end)
        elif not self._open[-1].is_prose:
            self._extend(end, is_block=False)
        elif kind == "comment":
            self.marks.append(Mark(start, end, SpanKind.MARK))
        else:
            self._take_prose(start, end)

    def _tag(self, name: str, start: int, end: int) -> Tag:
        in_view = (self._view, start - self._start, end - self._start)
        attributes = {
            key: each._replace(start=each.start + self._start, end=each.end + self._start)
            for key, each in attributes_of(*in_view).items()
        }
        return Tag(name, start, end, attributes, attribute_names(*in_view), _marks_between(self._code, start, end))

    def _take_prose(self, start: int, end: int) -> None:
        code = _marks_between(self._code, start, end)
        self.marks += [mark._replace(pair_name=_BLOCK) if mark.kind is SpanKind.BREAK else mark for mark in code]
        if self._open[-1].start not in self._starts_with_words and has_letters(_words_of(self._text, start, end, code)):
            self.expect_words()

    def _begin(self, tag: Tag, *, is_empty: bool) -> None:
        was_prose = self._open[-1].is_prose
        self._end_implied(tag.name)
        parent = self._open[-1]
        element = self._element(tag, parent)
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

    def _element(self, tag: Tag, parent: _Element) -> _Element:
        is_translated = self._is_translated(tag, parent)
        option = parent.option
        if tag.name == "option" and not any(map(_VALUE.fullmatch, tag.names)):
            closing = _END_OF_OPTION.search(self._view, tag.end - self._start)
            end = self._start + closing.start() if closing else self._end
            if _marks_between(self._code, tag.end, end):  # what it sends is known only once the template has run
                is_translated = False
            else:
                option = _Option(tag, tag.end)
                self._options.append(option)
        return _Element(tag.name, is_translated, parent.is_code or not tag.is_prose, tag.start, option)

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
            join_name(self._text, self.marks)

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
        return ("translate" in tag.names and wish in ("", "yes")) or parent.is_translated

    def _is_foreign(self, label: str) -> bool:
        return all(names_other_language(label, own) for own in self._languages if own)


def _is_block(name: str) -> bool:
    """A name with a hyphen is that of a custom element."""
    return name in _BLOCKS or "-" in name


def _marks_between(marks: list[Mark], start: int, end: int) -> list[Mark]:
    first, last = (bisect_left(marks, position, key=lambda mark: mark.start) for position in (start, end))
    return marks[first:last]


def _words_of(text: str, start: int, end: int, code: list[Mark]) -> str:
    """Read a stretch without its code, its addresses and the like."""
    return without_spans(Passage(text, start, end, code, read=read_text).source.plain_text())


def _escape(text: str) -> str:
    return html.escape(text, quote=False)
