"""Finding which parts of some HTML are prose, and which are markup.

The parser builds no tree, so this module keeps the stack of open elements.
"""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import dropwhile, pairwise
from typing import NamedTuple

from mt.cancellation import check_cancelled
from mt.errors import MtError
from mt.files import limits
from mt.formats.html.phrases import join_name, join_split_words, read_text, separate_items
from mt.formats.html.syntax import NOT_PROSE, Tokenizer, elements_ended_by, is_block, shown_attributes
from mt.formats.html.templates import find_code, without_code
from mt.formats.passages import Edit, Mark, Passage, line_finder, trimmed
from mt.formats.tags import Attribute, attribute_names, attributes_of, value_of
from mt.text.characters import has_letters
from mt.text.languages import language_named, names_other_language
from mt.text.segment import SpanKind
from mt.text.spans import without_spans

_KIND_OF_EMPTY = {"br": SpanKind.LINE_BREAK, "wbr": SpanKind.MARK}
_CONTAINERS = ("article", "aside", "blockquote", "details", "div", "figure", "section")  # these may contain Markdown

_END_OF_OPTION = re.compile(r"(?i)</?(?:option|optgroup|select|datalist)\b")
_VALUE = re.compile(r"(?:.*:|\[(?:ng|attr\.)?)?value\]?")  # also in the spellings of Vue, Thymeleaf and Angular
_BLOCK = "block"  # the pair name of a mark that ends a passage
_escape = partial(html.escape, quote=False)


class Tag(NamedTuple):
    """A start tag, and its range in the file."""

    name: str
    start: int
    end: int
    attributes: dict[str, Attribute]
    names: set[str]  # of all its attributes, with or without a value
    code: list[Mark]  # the template code inside the tag

    @property
    def is_prose(self) -> bool:
        return self.name not in NOT_PROSE

    def code_in(self, name: str) -> list[Mark]:
        return _marks_between(self.code, self.attributes[name].start, self.attributes[name].end)


@dataclass
class _Option:
    """An `<option>` without a `value` attribute. A form sends its text instead."""

    tag: Tag
    end: int
    texts: list[str] = field(default_factory=list)

    @property
    def value_edit(self) -> Edit:
        """The edit that keeps the source's text as the option's value."""
        value = html.escape(read_text("".join(self.texts)).strip(" "))
        return Edit(self.tag.end - 1, self.tag.end - 1, [f' value="{value}"'])


class _Element(NamedTuple):
    """An open element."""

    name: str
    is_translated: bool
    """Whether its `translate` and `lang`, or else those of its parent, allow it to be translated."""
    is_code: bool
    start: int = -1
    option: _Option | None = None
    """The `<option>` without a value that this element is, or is inside."""

    @property
    def is_prose(self) -> bool:
        return self.is_translated and not self.is_code


class HtmlMarkup:
    """The tags, marks and passages of the HTML in `text[start:end]`."""

    def __init__(
        self,
        text: str,
        start: int,
        end: int,
        name: str,
        source_lang: str,
        view: str | None = None,
        previous: "HtmlMarkup | None" = None,
    ) -> None:
        """Parse the range, or `view` instead of it, which must have the same length.

        `previous` is an earlier range of the same file, whose open elements may keep this range from being translated.
        """
        self._text = text
        self._name = name
        self._start = start
        self._end = end
        self._languages = [source_lang] if source_lang else []  # the language labels that mean "translate this"
        self._open = [_Element("", is_translated=True, is_code=False), *(previous._left_open() if previous else ())]
        self.marks = [] if self._open[-1].is_prose else [Mark(start, start, SpanKind.BREAK, _BLOCK)]
        self.tags: list[Tag] = []  # of the elements that are translated
        self.unfinished_at: int | None = None  # the position of a tag, a comment or a script that never ends
        self._options: list[_Option] = []
        self._starts_with_words: set[int] = set()  # the start positions of the elements with words to translate
        view = text[start:end] if view is None else view
        code = find_code(view)
        self._code = [mark._replace(start=mark.start + start, end=mark.end + start) for mark in code]
        self._view = without_code(view, code)
        self._read()

    @property
    def ends_untranslated(self) -> bool:
        """Whether the range ends inside a container that must not be translated."""
        return not all(element.is_translated for element in self._left_open()[-1:])

    def _left_open(self) -> list[_Element]:
        """List the containers still open at the end, starting from the outermost one that must not be translated."""
        containers = [element for element in self._open if element.name in _CONTAINERS]
        return list(dropwhile(lambda element: element.is_translated, containers))

    def contains_words(self, tag: Tag) -> bool:
        return tag.start in self._starts_with_words

    def expect_words(self) -> None:
        """Record that prose follows inside the elements that are still open."""
        if self._open[-1].is_prose:
            self._starts_with_words.update(element.start for element in self._open)

    def value_edits(self, start: int, end: int) -> list[Edit]:
        """Return the edits that make a form send the same values after this range is translated."""
        first = bisect_left(self._options, start, key=lambda option: option.end)
        last = bisect_left(self._options, end, key=lambda option: option.tag.start)
        return [option.value_edit for option in self._options[first:last] if option.end > start]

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
                marks = join_split_words(self._text, separate_items(self._text, start, end, inline))
                end = max([end, *(each.end for each in marks)])
                values = self.value_edits(start, end)
                yield Passage(self._text, start, end, marks, read=read_text, escape=_escape, extra_edits=values)
            position = mark.end
            inline = []

    def _read(self) -> None:
        view = self._view + "\n"  # the parser holds back text at the very end, which might be half an entity
        tokenizer = Tokenizer()
        try:
            tokenizer.feed(view)
        except AssertionError:  # the parser raises this for a section such as <![x]>
            line = line_finder(self._text)(self._start) + tokenizer.getpos()[0] - 1
            message = f"{self._name}, line {line}: the section that begins with <![ is not valid. Remove it."
            raise MtError(message) from None
        starts = [0, *(found.end() for found in re.finditer("\n", view))]
        places = [*(place for place, _, _ in tokenizer.tokens), tokenizer.getpos()]
        positions = [min(self._start + starts[line - 1] + column, self._end) for line, column in places]
        for (_, kind, name), (start, end) in zip(tokenizer.tokens, pairwise(positions), strict=True):
            check_cancelled()
            self._read_token(kind, name, start, end)
        if positions[-1] < self._end:
            self.unfinished_at = positions[-1]
            self.marks.append(Mark(positions[-1], self._end, SpanKind.BREAK, _BLOCK))

    def _read_token(self, kind: str, name: str, start: int, end: int) -> None:
        if kind == "text" and (option := self._open[-1].option):
            option.texts.append(self._text[start:end])
            option.end = end
        if kind in ("start", "empty"):
            self._read_start_tag(self._tag(name, start, end), is_empty=kind == "empty")
        elif kind == "end":
            self._read_end_tag(name, start, end)
        elif not self._open[-1].is_prose:
            self._extend_last_mark(end, ends_passage=False)
        elif kind == "comment":
            self.marks.append(Mark(start, end, SpanKind.MARK))
        else:
            self._read_prose(start, end)

    def _tag(self, name: str, start: int, end: int) -> Tag:
        written = self._view[start - self._start : end - self._start]
        code = _marks_between(self._code, start, end)
        return Tag(name, start, end, attributes_of(written, start), attribute_names(written), code)

    def _read_prose(self, start: int, end: int) -> None:
        code = _marks_between(self._code, start, end)
        self.marks += [mark._replace(pair_name=_BLOCK) if mark.kind is SpanKind.BREAK else mark for mark in code]
        if self._open[-1].start not in self._starts_with_words and has_letters(_words_of(self._text, start, end, code)):
            self.expect_words()

    def _read_start_tag(self, tag: Tag, *, is_empty: bool) -> None:
        was_prose = self._open[-1].is_prose
        self._end_implied(tag.name)
        parent = self._open[-1]
        element = self._element(tag, parent)
        if element.is_translated and not parent.is_code:
            self.tags.append(tag)
        if not was_prose:
            self._extend_last_mark(tag.end, ends_passage=element.is_prose or parent.is_prose)
        elif is_block(tag.name) or not parent.is_prose:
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
            if _marks_between(self._code, tag.end, end):  # its value is known only after the template has run
                is_translated = False
            else:
                option = _Option(tag, tag.end)
                self._options.append(option)
        return _Element(tag.name, is_translated, parent.is_code or not tag.is_prose, tag.start, option)

    def _read_end_tag(self, name: str, start: int, end: int) -> None:
        was_prose = self._open[-1].is_prose
        self._close(name)
        is_prose = self._open[-1].is_prose
        if not was_prose:
            self._extend_last_mark(end, ends_passage=is_prose and is_block(name))
        elif is_block(name) or not is_prose:
            self.marks.append(Mark(start, end, SpanKind.BREAK, _BLOCK))
        else:
            self.marks.append(Mark(start, end, SpanKind.CLOSE, name))
            join_name(self._text, self.marks)

    def _extend_last_mark(self, end: int, *, ends_passage: bool) -> None:
        """Extend the last mark to `end`. A whole element that is not prose becomes one mark in this way."""
        mark = self.marks[-1]._replace(end=end)
        self.marks[-1] = mark._replace(kind=SpanKind.BREAK, pair_name=_BLOCK) if ends_passage else mark

    def _close(self, name: str) -> None:
        for depth in reversed(range(len(self._open))):
            if self._open[depth].name == name:
                del self._open[depth:]
                return

    def _end_implied(self, name: str) -> None:
        """Close the open elements that a start tag ends, although their end tags are missing."""
        ended = elements_ended_by(name)
        if not ended:
            return
        for element in reversed(self._open[1:]):
            if element.name in ended:
                self._close(element.name)
            elif is_block(element.name):
                return

    def _is_translated(self, tag: Tag, parent: _Element) -> bool:
        translate = value_of(tag.attributes, "translate").lower()
        if translate == "no" or "notranslate" in value_of(tag.attributes, "class").split():
            return False
        label = value_of(tag.attributes, "lang")
        if tag.name in ("html", "body"):  # a template often leaves a wrong language label on the whole page
            self._languages.append(label)
        elif language_named(label) and self._languages and self._is_foreign(label):
            return False
        return ("translate" in tag.names and translate in ("", "yes")) or parent.is_translated

    def _is_foreign(self, label: str) -> bool:
        return all(names_other_language(label, own) for own in self._languages if own)


def _marks_between(marks: list[Mark], start: int, end: int) -> list[Mark]:
    first, last = (bisect_left(marks, position, key=lambda mark: mark.start) for position in (start, end))
    return marks[first:last]


def _words_of(text: str, start: int, end: int, code: list[Mark]) -> str:
    """Return the text of a range without its template code, addresses and other protected spans."""
    return without_spans(Passage(text, start, end, code, read=read_text).source.plain_text())
