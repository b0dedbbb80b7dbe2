"""Markdown. markdown-it finds the blocks, and the prose in them is replaced in place."""

import re
from collections.abc import Iterator

from markdown_it.token import Token

from mt.files import limits
from mt.files.text import decode_document
from mt.formats.html_markup import HtmlMarkup
from mt.formats.markdown_inline import MOST_LEVELS, Environment, InlineMarkup, parser
from mt.formats.markdown_prose import Prose, escape_caption, read_lines_joined
from mt.formats.passages import LINE_END, Mark, Passage, TextDocument, line_starts, trimmed
from mt.formats.reading import ReadOptions
from mt.text.segment import SpanKind

_FRONT_MATTER = re.compile(
    r"\A\s*(?:---[ \t]*\n(?=\S).*?\n(?:---|\.\.\.)|\+\+\+[ \t]*\n.*?\n\+\+\+)[ \t]*\n", re.DOTALL
)
# What site generators add to CommonMark: directives, alerts and templates on lines of their own, and at the start of a
# line the sign of a footnote, a task or a definition.
_OWN_LINE = r"(?::::|!!!|\?\?\?|=== \"|\[![A-Z]+\]|\{%|\{\{[<%]|\{[:#]|\[TOC\]|\[\[_TOC_\]\]).*+\n?[ \t]*+"
_LINE_SIGN = r"\[\^[^\]\s]{1,100}\]:[ \t]*+|\[[ xX]\][ \t]++|:[ \t]++"
_EXTENSION = re.compile(rf"(?:\A|\n[ \t]*+)(?:(?:{_OWN_LINE})++|{_LINE_SIGN})")
_MATHS = re.compile(r"\$\$[^$]++\$\$|(?<![\w$\\])\$(?![\s\d])[^$\n]++(?<!\s)\$(?![\w$])")
_BLOCK_OF_OPENING = {"paragraph_open": "paragraph", "heading_open": "heading", "th_open": "cell", "td_open": "cell"}


def read_markdown(content: bytes, name: str, options: ReadOptions) -> TextDocument:
    text = decode_document(content, name, options.encoding)
    reader = _Reader(text, name, options.direction.source)
    return TextDocument(content, text, [passage for passage in reader.passages() if passage.has_words])


class _Reader:
    def __init__(self, text: str, name: str, source_lang: str) -> None:
        self._name = name
        self._source_lang = source_lang
        self._starts = [*line_starts(text), len(text)]
        plain = LINE_END.sub("\n", text).replace("\0", " ") + "\n"
        self._lines = plain.split("\n")
        self._environment: Environment = {}
        body = _FRONT_MATTER.sub(lambda matter: "\n" * matter[0].count("\n"), plain)
        self._tokens = parser().parse(body, self._environment)
        self._text = self._with_blank_margins(text)

    def passages(self) -> Iterator[Passage]:
        position = 0
        for previous, token in zip([None, *self._tokens], self._tokens, strict=False):
            if token.map and token.level >= MOST_LEVELS - 1:
                raise limits.nested_too_deeply(self._name, token.map[0] + 1, MOST_LEVELS)
            if token.type == "html_block":
                markup = HtmlMarkup(self._text, *self._extent(token), self._name, self._source_lang)
                yield from markup.text_passages()
                yield from markup.attribute_passages()
            elif token.type == "inline" and token.content and previous:
                is_underlined = previous.markup in ("=", "-")
                block = "paragraph" if is_underlined else _BLOCK_OF_OPENING[previous.type]
                start, position = self._extent_of_cell(token, position) if block == "cell" else self._extent(token)
                yield from self._prose(start, position, block)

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

    def _prose(self, start: int, end: int, block: str) -> Iterator[Passage]:
        inline = InlineMarkup(self._text, start, end, self._environment)
        marks = inline.marks + self._extension_marks(start, end)
        if inline.tags:
            markup = HtmlMarkup(
                self._text, start, end, self._name, self._source_lang, self._only(inline.tags, start, end)
            )
            marks += markup.marks
            yield from markup.attribute_passages()
        marks = _outermost(marks)
        while marks and marks[0].start == start and marks[0].kind is SpanKind.BREAK:
            start, end = trimmed(self._text, marks.pop(0).end, end)
        yield Prose(self._text, start, end, marks, read=read_lines_joined, block=block, environment=self._environment)
        for caption in inline.captions:
            yield Passage(self._text, *caption, read=read_lines_joined, escape=escape_caption)

    def _extension_marks(self, start: int, end: int) -> list[Mark]:
        stretch = self._text[start:end]
        marks = []
        for pattern, kind in ((_EXTENSION, SpanKind.BREAK), (_MATHS, SpanKind.WORD)):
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
