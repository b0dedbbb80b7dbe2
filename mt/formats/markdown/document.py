"""Reading a Markdown page as a document. markdown-it finds the blocks, and the prose in them is replaced in place."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from markdown_it.token import Token

from mt.cancellation import check_cancelled
from mt.files import limits
from mt.files.text import decode_document
from mt.formats.html.document import language_edits
from mt.formats.html.markup import HtmlMarkup
from mt.formats.html.templates import end_of_front_matter
from mt.formats.markdown.anchors import anchors_to_keep, linked_anchors
from mt.formats.markdown.inline import MOST_LEVELS, Environment, InlineMarkup, parser
from mt.formats.markdown.prose import Prose, escape_caption, read_lines_joined
from mt.formats.passages import LINE_END, Edit, Mark, Passage, TextDocument, line_starts, trimmed
from mt.formats.reading import ReadOptions
from mt.text.segment import SpanKind

# Site generators add to CommonMark. Directives, alerts and template code have their own lines. A footnote, a task or a
# definition has a prefix at the start of a line.
_DIRECTIVE = r":::|::[\w-]*+(?=[\[{\n]|\Z)|!!!|\?\?\?|=== \""
_OWN_LINE = rf"(?:{_DIRECTIVE}|\[![A-Z]+\]|\{{%|\{{\{{[<%]|\{{[:#.]|\[TOC\]|\[\[_TOC_\]\]).*+\n?[ \t]*+"
_LINE_PREFIX = r"\[\^[^\]\s]{1,100}\]:[ \t]*+|\[[ xX]\][ \t]++|:[ \t]++"
_EXTENSION = re.compile(rf"(?:\A|\n[ \t]*+)(?:(?:{_OWN_LINE})++|{_LINE_PREFIX})")
# Attributes look like {#id .class}, {: key="value"} and {-}. MDX puts an id in a comment, or after a backslash.
_ATTRIBUTES = r"\\?\{(?::|[ \t]*+(?:[#.]\w|-(?=\})|/\*|[\w-]++=))[^{}\n]*+\}"
_ATTRIBUTES_OF_MARK = re.compile(_ATTRIBUTES)
_ATTRIBUTES_OF_BLOCK = re.compile(rf"(?<![ \t])(?:[ \t]++#++)?[ \t]*+{_ATTRIBUTES}\Z")
_COMPONENT = re.compile(r"(?<![\w:]):[a-z][\w-]*+\{[^{}\n]*+\}")  # an inline component of MDC
_MATHS = re.compile(r"\$\$[^$]++\$\$|(?<![\w$\\])\$(?![\s\d])[^$\n]++(?<!\s)\$(?![\w$])")
_BLOCK_OF_OPENING = {"paragraph_open": "paragraph", "heading_open": "heading", "th_open": "cell", "td_open": "cell"}

_DIRECTIVE_OPENING = re.compile(r"::(?::++[ \t]*+[^\s:].*|[\w-]++(?:\[.*\])?(?:\{.*\})?)")
_DIRECTIVE_CLOSING = re.compile(r"::++")
_SLOT = re.compile(r"#[\w-]++(?:\{.*\})?")
_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}+")


def read_markdown(content: bytes, name: str, options: ReadOptions) -> TextDocument:
    text = decode_document(content, name, options.encoding)
    reader = _Reader(text, name, options)
    passages = [passage for passage in reader.passages() if passage.has_words]
    return TextDocument(content, text, passages, reader.edits)


class _Reader:
    def __init__(self, text: str, name: str, options: ReadOptions) -> None:
        self._name = name
        self._options = options
        self._last_block: HtmlMarkup | None = None
        self.edits: list[Edit] = []  # of `lang` and `dir` in the page's HTML. `passages` collects them as it runs.
        self._starts = [*line_starts(text), len(text)]
        plain = LINE_END.sub("\n", text).replace("\0", " ") + "\n"
        self._lines = plain.split("\n")
        self._environment: Environment = {}
        matter_end = end_of_front_matter(plain)
        lines = [""] * plain.count("\n", 0, matter_end) + plain[matter_end:].split("\n")
        self._tokens = parser().parse("\n".join(_without_directives(lines)), self._environment)
        self._text = self._with_blank_margins(text)

    def passages(self) -> Iterator[Passage]:
        position = 0
        anchors = self._anchors_by_line()
        for previous, token in zip([None, *self._tokens], self._tokens, strict=False):
            check_cancelled()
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
        self.edits += language_edits(self._text, markup, self._options.direction)
        return markup

    def _with_blank_margins(self, text: str) -> str:
        """Return the text with spaces for the margins of quotations and lists, and with an LF for each line end.

        Every position stays the same, so a longer line end is padded with spaces.
        """
        characters = list(LINE_END.sub(lambda end: "\n".ljust(len(end[0])), text).replace("\0", " "))
        for token in self._tokens:
            if token.type in ("inline", "html_block") and "\n" in token.content:
                for line, start, _ in list(self._line_extents(token))[1:]:
                    characters[self._starts[line] : start] = " " * (start - self._starts[line])
        return "".join(characters)

    def _line_extents(self, token: Token) -> Iterator[tuple[int, int, int]]:
        """Yield the number of each line of a token, and the range of that line's content in the file."""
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
            markup = self._html(start, end, self._only_tags(inline.tags, start, end))
            marks += markup.marks
            values = markup.value_edits(start, end)
            yield from markup.attribute_passages()
        marks = _merge_overlapping([self._with_attributes(mark, end) for mark in marks])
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
            extra_edits=values,
            block=block,
            environment=self._environment,
            anchors=anchors,
        )
        for caption in inline.captions:
            yield Passage(self._text, *caption, read=read_lines_joined, escape=escape_caption)

    def _with_attributes(self, mark: Mark, end: int) -> Mark:
        """Extend a mark over any attributes that follow it, as they must stay beside their link or emphasis."""
        attributes = _ATTRIBUTES_OF_MARK.match(self._text, mark.end, end)
        if not attributes or mark.kind is SpanKind.OPEN:
            return mark
        return mark._replace(end=attributes.end(), replacement=mark.replacement and mark.replacement + attributes[0])

    def _extension_marks(self, start: int, end: int) -> list[Mark]:
        content = self._text[start:end]
        marks = []
        for pattern, kind in ((_EXTENSION, SpanKind.BREAK), (_MATHS, SpanKind.WORD), (_COMPONENT, SpanKind.WORD)):
            marks += [Mark(start + found.start(), start + found.end(), kind) for found in pattern.finditer(content)]
        return marks

    def _only_tags(self, tags: list[Mark], start: int, end: int) -> str:
        """Return the range with everything except its tags replaced by spaces."""
        parts = []
        for tag in sorted(tags):
            parts += [" " * (tag.start - start), self._text[tag.start : tag.end]]
            start = tag.end
        return "".join(parts) + " " * (end - start)


def _merge_overlapping(marks: list[Mark]) -> list[Mark]:
    kept: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: (mark.start, -mark.end)):
        if not kept or mark.start >= kept[-1].end:
            kept.append(mark)
        elif mark.end > kept[-1].end:
            kept[-1] = kept[-1]._replace(end=mark.end, replacement=None)
    return kept


def _without_directives(lines: list[str]) -> list[str]:
    """Empty the lines that are syntax of a directive block, as in MDC, Docusaurus, VitePress and Pandoc:

        ::card{wide}
        ---
        icon: star
        ---
        #title
        Only this line is prose.
        ::

    A nested block also loses its indentation, which would make it a code block.
    """
    kept: list[str] = []
    indents: list[int] = []  # the indentation of each open block
    fence = ""  # the fence of the open code block
    for number, line in enumerate(lines):
        if number < len(kept):  # a line of settings, which is already emptied
            continue
        content = line.strip(" \t")
        indent = len(line) - len(line.lstrip(" \t"))
        kept.append(line[min(indent, max(indents[-1] - indents[0], 0)) :] if indents else line)
        if fence:
            fence = "" if content.startswith(fence) and not content.strip(fence[0]) else fence
        elif opening := _FENCE.match(content):
            fence = opening[0]
        elif _DIRECTIVE_OPENING.fullmatch(content):
            indents.append(indent)
            kept[-1:] = [""] * (1 + _lines_of_settings(lines, number + 1))
        elif _DIRECTIVE_CLOSING.fullmatch(content):
            del indents[-1:]
            kept[-1] = ""
        elif indents and _SLOT.fullmatch(content):
            kept[-1] = ""
    return kept


def _lines_of_settings(lines: list[str], first: int) -> int:
    """Count the lines of the YAML settings that begin at `first`, including the dashes around them."""
    if first == len(lines) or lines[first].strip() != "---":
        return 0
    for number in range(first + 1, len(lines)):
        content = lines[number].strip()
        if content == "---":
            return number - first + 1
        if content.startswith("::"):
            break
    return 0
