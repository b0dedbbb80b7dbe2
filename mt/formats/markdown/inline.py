"""Finding the markup inside a paragraph of Markdown.

markdown-it gives no positions inside a paragraph, so each of its inline rules is wrapped to record what it matches.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from mt.cancellation import check_cancelled
from mt.formats.passages import Mark
from mt.text.segment import SpanKind

Environment = dict[str, Any]  # markdown-it keeps the link definitions in it
MOST_LEVELS = 100  # levels of nested blocks. markdown-it drops anything that is nested deeper.
EMPHASES = ("em", "strong", "s")

_WATCHED = "watched"
_KIND_OF_TOKEN = {"code_inline": SpanKind.WORD, "hardbreak": SpanKind.LINE_BREAK, "html_inline": SpanKind.SYMBOL}
_TITLE = re.compile(r"""\s(?:"(?P<double>[^"]*+)"|'(?P<single>[^']*+)')\s*+\)\Z""")


class _Found(NamedTuple):
    """One match of an inline rule, with its range in the file."""

    rule: str
    start: int
    end: int
    tokens: list[Token]
    words_end: int  # the position of the bracket after the text of a link or a picture


@cache
def parser() -> MarkdownIt:
    """Return the parser for CommonMark, with GitHub's tables and strikethrough."""
    markdown = MarkdownIt("commonmark", {"maxNesting": MOST_LEVELS}).enable(["table", "strikethrough"])
    markdown.block.ruler.before("table", "cancellation", _check_before_block)
    ruler = markdown.inline.ruler
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        if name != "text":
            ruler.at(name, _watched(name, rule))
    return markdown


def _check_before_block(*_arguments: object) -> bool:
    """A rule that matches nothing, and lets the parsing of a long page be cancelled."""
    check_cancelled()
    return False


def _watched(name: str, rule: Callable[[StateInline, bool], bool]) -> Callable[[StateInline, bool], bool]:
    """Wrap a rule so that it records its matches in the environment."""

    def run(state: StateInline, silent: bool) -> bool:
        check_cancelled()
        start = state.pos
        first = len(state.tokens)
        if not rule(state, silent):
            return False
        watched_text, offset, found = state.env.get(_WATCHED, (None, 0, None))
        if not silent and state.src is watched_text:  # a picture's description is parsed as a separate text
            words_end = parseLinkLabel(state, start + (name == "image")) if name in ("link", "image") else start
            found.append(_Found(name, offset + start, offset + state.pos, state.tokens[first:], offset + words_end))
        return True

    return run


class InlineMarkup:
    """The inline markup of `text[start:end]`."""

    def __init__(self, text: str, start: int, end: int, environment: Environment) -> None:
        self._text = text
        self.marks: list[Mark] = []
        self.tags: list[Mark] = []  # the HTML tags, which are not among the `marks`
        self.captions: list[tuple[int, int]] = []  # the ranges of the pictures' descriptions and the links' titles
        content = text[start:end]
        all_found: list[_Found] = []
        parser().parseInline(content, {**environment, _WATCHED: (content, start, all_found)})
        for found in all_found:
            self._add(found)

    def _add(self, found: _Found) -> None:
        last_type = found.tokens[-1].type if found.tokens else ""
        if found.rule in ("link", "image"):
            self._add_link(found)
        elif found.rule in ("emphasis", "strikethrough"):
            self.marks += _emphasis_marks(found)
        elif found.rule == "autolink":
            self.marks.append(Mark(found.start, found.end, SpanKind.ADDRESS))
        elif last_type in _KIND_OF_TOKEN:
            start = found.start
            while found.rule == "newline" and self._text[start - 1] == " ":
                start -= 1
            marks = self.tags if last_type == "html_inline" else self.marks
            marks.append(Mark(start, found.end, _KIND_OF_TOKEN[last_type]))

    def _add_link(self, found: _Found) -> None:
        """Add the marks and captions of a link or a picture.

        In `[words]` and `[words][]`, the words also name the link's definition. So a translation is written as
        `[translation][words]`.
        """
        words_start = found.start + len("![" if found.rule == "image" else "[")
        words_are_label = self._text[found.words_end : found.end] in ("]", "][]")
        if title := _TITLE.search(self._text, found.words_end, found.end):
            self.captions.append(title.span(title.lastindex or 0))
        if found.rule == "image":
            self.marks.append(Mark(found.start, found.end, SpanKind.SYMBOL))
            if not words_are_label:
                self.captions.append((words_start, found.words_end))
            return
        label = " ".join(self._text[words_start : found.words_end].split())
        replacement = f"][{label}]" if words_are_label else None
        self.marks.append(Mark(found.start, words_start, SpanKind.OPEN, "link"))
        self.marks.append(Mark(found.words_end, found.end, SpanKind.CLOSE, "link", replacement))


def _emphasis_marks(found: _Found) -> Iterator[Mark]:
    """Yield the marks in a run of `*`, `_` or `~`.

    The run has a token for each character, or for each two tildes. Strong emphasis takes two tokens, and markdown-it
    leaves one of them empty.
    """
    width = 2 if found.rule == "strikethrough" else 1
    end = found.end
    for token in reversed(found.tokens[-((found.end - found.start) // width) :]):
        if token.tag in EMPHASES and token.nesting > 0:
            yield Mark(end - len(token.markup), end, SpanKind.OPEN, token.tag)
        elif token.tag in EMPHASES:
            yield Mark(end - width, end - width + len(token.markup), SpanKind.CLOSE, token.tag)
        end -= width


def structure_of(markdown: str, environment: Environment) -> list[object]:
    """List the markup of a paragraph, without its words. Emphasis is the same whether written as `*` or as `<em>`."""
    structure: list[object] = []
    (inline,) = parser().parseInline(markdown, dict(environment))
    for token in inline.children or []:
        if token.tag in EMPHASES:
            structure.append(f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>")
        elif token.type == "html_inline":
            structure.append(" ".join(token.content.split()))
        elif token.type not in ("text", "softbreak"):
            code = token.content.split() if token.type == "code_inline" else None
            structure.append((token.type, token.attrGet("href") or token.attrGet("src"), code))
    return structure


def is_one_paragraph(markdown: str) -> bool:
    tokens = parser().parse("\n".join(line.lstrip(" \t") for line in markdown.split("\n")))
    return [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
