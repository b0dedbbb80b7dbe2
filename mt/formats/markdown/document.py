"""Markdown. markdown-it finds the blocks, and the prose in them is replaced in place."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from markdown_it.token import Token

from mt.files import limits
from mt.files.text import decode_document
from mt.formats.front_matter import end_of_front_matter
from mt.formats.html.labels import new_labels
from mt.formats.html.markup import HtmlMarkup
from mt.formats.markdown.anchors import anchors_to_keep, linked_anchors
from mt.formats.markdown.directives import without_directives
from mt.formats.markdown.inline import MOST_LEVELS, Environment, InlineMarkup, parser
from mt.formats.markdown.prose import Prose, escape_caption, read_lines_joined
from mt.formats.passages import LINE_END, Edit, Mark, Passage, TextDocument, line_starts, trimmed
from mt.formats.reading import ReadOptions
from mt.text.segment import SpanKind

# What site generators add to CommonMark: directives, alerts and templates on lines of their own, and at the start of a
# line the sign of a footnote, a task or a definition.
_DIRECTIVE = r":::|::[\w-]*+(?=[\[{\n]|\Z)|!!!|\?\?\?|=== \""
_OWN_LINE = rf"(?:{_DIRECTIVE}|\[![A-Z]+\]|\{{%|\{{\{{[<%]|\{{[:#.]|\[TOC\]|\[\[_TOC_\]\]).*+\n?[ \t]*+"
_LINE_SIGN = r"\[\^[^\]\s]{1,100}\]:[ \t]*+|\[[ xX]\][ \t]++|:[ \t]++"
_EXTENSION = re.compile(rf"(?:\A|\n[ \t]*+)(?:(?:{_OWN_LINE})++|{_LINE_SIGN})")
# Such as {#id .class}, {: key="value"} and {-}. MDX puts an id in a comment, or after a backslash.
_ATTRIBUTES = r"\\?\{(?::|[ \t]*+(?:[#.]\w|-(?=\})|/\*|[\w-]++=))[^{}\n]*+\}"
_ATTRIBUTES_OF_MARK = re.compile(_ATTRIBUTES)
_ATTRIBUTES_OF_BLOCK = re.compile(rf"(?<![ \t])(?:[ \t]++#++)?[ \t]*+{_ATTRIBUTES}\Z")
_COMPONENT = re.compile(r"(?<![\w:]):[a-z][\w-]*+\{[^{}\n]*+\}")  # as MDC has them in a line
_MATHS = re.compile(r"\$\$[^$]++\$\$|(?<![\w$\\])\$(?![\s\d])[^$\n]++(?<!\s)\$(?![\w$])")
_BLOCK_OF_OPENING = {"paragraph_open": "paragraph", "heading_open": "heading", "th_open": "cell", "td_open": "cell"}


def read_markdown(content: bytes, name: str, options: ReadOptions) -> TextDocument:
    text = decode_document(content, name, options.encoding)
    reader = _Reader(text, name, options)
    passages = [passage for passage in reader.passages() if passage.has_words]
    return TextDocument(content, text, passages, reader.labels)


class _Reader:
    def __init__(self, text: str, name: str, options: ReadOptions) -> None:
        self._name = name
        self._options = options
        self._last_block: HtmlMarkup | None = None
        self.labels: list[Edit] = []
        """The new `lang` and `dir` in its HTML, as far as `passages` has come."""
        self._starts = [*line_starts(text), len(text)]
        plain = LINE_END.sub("\n", text).replace("\0", " ") + "\n"
        self._lines = plain.split("\n")
        self._environment: Environment = {}
        matter_end = end_of_front_matter(plain)
        lines = [""] * plain.count("\n", 0, matter_end) + plain[matter_end:].split("\n")
        self._tokens = parser().parse("\n".join(without_directives(lines)), self._environment)
        self._text = self._with_blank_margins(text)

    def passages(self) -> Iterator[Passage]:
        position = 0
        anchors = self._anchors_by_line()
        for previous, token in zip([None, *self._tokens], self._tokens, strict=False):
            if token.map and token.level >= MOST_LEVELS - 1:
                raise limits.nested_too_deeply(self._name, token.map[0] + 1, MOST_LEVELS)
            if token.type == "html_block":
                markup = self._last_block = self._html(*self._extent(token))
                yield from markup.text_passages()
                yield from markup.attribute_passages()
            elif self._last_block and self._last_block.ends_untranslated:
                if token.type == "inline" and "</" in token.content:  # the element may end in a paragraph
                    self._last_block = self._html(*self._extent(token))
            elif token.type == "inline" and token.content and previous:
                is_underlined = previous.markup in ("=", "-")
                block = "paragraph" if is_underlined else _BLOCK_OF_OPENING[previous.type]
                start, position = self._extent_of_cell(token, position) if block == "cell" else self._extent(token)
                kept = anchors[token.map[0]] if token.map and previous.type == "heading_open" else ()
                yield from self._prose(start, position, block, kept)

    def _anchors_by_line(self) -> dict[int, list[str]]:
        headings = {
            token.map[0]: _ATTRIBUTES_OF_BLOCK.sub("", token.content)
            for previous, token in pairwise(self._tokens)
            if previous.type == "heading_open" and token.map
        }
        linked = {*linked_anchors(self._text), *self._options.linked_anchors}
        anchors = anchors_to_keep(self._text, list(headings.values()), linked, self._environment)
        return dict(zip(headings, anchors, strict=True))

    def _html(self, start: int, end: int, view: str | None = None) -> HtmlMarkup:
        source_lang = self._options.direction.source
        markup = HtmlMarkup(self._text, start, end, self._name, source_lang, view, self._last_block)
        markup.expect_words()
        self.labels += new_labels(self._text, markup, self._options.direction)
        return markup

    def _with_blank_margins(self, text: str) -> str:
        """The file's text with every position kept. Line ends are an LF and blanks, as are the signs of quotations."""
        characters = list(LINE_END.sub(lambda end: "\n".ljust(len(end[0])), text).replace("\0", " "))
        for token in self._tokens:
            if token.type in ("inline", "html_block") and "\n" in token.content:
                for line, start, _ in list(self._line_extents(token))[1:]:
                    characters[self._starts[line] : start] = " " * (start - self._starts[line])
        return "".join(characters)

    def _line_extents(self, token: Token) -> Iterator[tuple[int, int, int]]:
        """The number of each of its lines, and where its content is in the file."""
        assert token.map is not None
        for line, content in enumerate(token.content.removesuffix("\n").split("\n"), token.map[0]):
            content = content.strip(" \t")
            start = self._starts[line] + max(self._lines[line].rfind(content), 0)
            yield line, start, start + len(content)

    def _extent(self, token: Token) -> tuple[int, int]:
        lines = list(self._line_extents(token))
        return lines[0][1], lines[-1][2]

    def _extent_of_cell(self, token: Token, after: int) -> tuple[int, int]:
        assert token.map is not None
        written = token.content.replace("|", "\\|")
        start = self._text.index(written, max(after, self._starts[token.map[0]]))
        return start, start + len(written)

    def _prose(self, start: int, end: int, block: str, anchors: Sequence[str]) -> Iterator[Passage]:
        inline = InlineMarkup(self._text, start, end, self._environment)
        marks = inline.marks + self._extension_marks(start, end)
        values = []
        if inline.tags:
            markup = self._html(start, end, self._only(inline.tags, start, end))
            marks += markup.marks
            values = markup.kept_values(start, end)
            yield from markup.attribute_passages()
        marks = _outermost([self._with_attributes(mark, end) for mark in marks])
        while marks and marks[0].start == start and marks[0].kind is SpanKind.BREAK:
            start, end = trimmed(self._text, marks.pop(0).end, end)
        if attributes := _ATTRIBUTES_OF_BLOCK.search(self._text, marks[-1].end if marks else start, end):
            end = attributes.start()
        yield Prose(
            self._text,
            start,
            end,
            marks,
            read=read_lines_joined,
            companions=values,
            block=block,
            environment=self._environment,
            anchors=anchors,
        )
        for caption in inline.captions:
            yield Passage(self._text, *caption, read=read_lines_joined, escape=escape_caption)

    def _with_attributes(self, mark: Mark, end: int) -> Mark:
        """Attributes right after a link, a picture or an emphasis belong to it, and have to stay there."""
        attributes = _ATTRIBUTES_OF_MARK.match(self._text, mark.end, end)
        if not attributes or mark.kind is SpanKind.OPEN:
            return mark
        return mark._replace(end=attributes.end(), written=mark.written and mark.written + attributes[0])

    def _extension_marks(self, start: int, end: int) -> list[Mark]:
        stretch = self._text[start:end]
        marks = []
        for pattern, kind in ((_EXTENSION, SpanKind.BREAK), (_MATHS, SpanKind.WORD), (_COMPONENT, SpanKind.WORD)):
            marks += [Mark(start + found.start(), start + found.end(), kind) for found in pattern.finditer(stretch)]
        return marks

    def _only(self, tags: list[Mark], start: int, end: int) -> str:
        """The stretch with blanks for all but its tags."""
        parts = []
        for tag in sorted(tags):
            parts += [" " * (tag.start - start), self._text[tag.start : tag.end]]
            start = tag.end
        return "".join(parts) + " " * (end - start)


def _outermost(marks: list[Mark]) -> list[Mark]:
    """Marks that overlap become one."""
    kept: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: (mark.start, -mark.end)):
        if not kept or mark.start >= kept[-1].end:
            kept.append(mark)
        elif mark.end > kept[-1].end:
            kept[-1] = kept[-1]._replace(end=mark.end, written=None)
    return kept
