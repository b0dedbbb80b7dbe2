"""Markdown and reStructuredText: code, links, roles and emphasis. A link is a pair of tags around its words."""

from functools import cache

import regex

from mt.text.segment import Span, SpanKind
from mt.text.syntax.scanner import Lookup, Rule, pattern_rule

_FENCE = 3  # backticks. Code between fewer ends with its paragraph.
_ROLE = r"(?<![\w:]):\w[\w.:+-]{0,60}:"
_BACKTICKS = regex.compile(rf"(?:{_ROLE})?(?<!`)(?P<ticks>`{{1,8}})(?!`)")
_REFERENCE_MARK = regex.compile(r"_{1,2}(?!\w)")
_TITLED_TARGET = regex.compile(r"[^`<>]*[^`<>\s](?P<target>\s<[^`<>]++>)")  # `the dog <dog-photos>`

_SPACE = regex.compile(r"\s")
_TITLE_START = regex.compile(r"""\s{1,8}["'(]""")
_LABEL = regex.compile(r"\[[\w .-]*+\]")


@cache
def _end_of_code(ticks: str) -> regex.Pattern:
    paragraph_end = "" if len(ticks) >= _FENCE else r"|\n[ \t\r]*+\n"
    return regex.compile(rf"(?<!`){ticks}(?!`){paragraph_end}")


def _read_backticks(lookup: Lookup, opening: regex.Match) -> Span | None:
    closing = lookup.find(_end_of_code(opening["ticks"]), opening.end())
    if closing is None or closing[0] != opening["ticks"]:
        return None
    reference = _REFERENCE_MARK.match(lookup.text, closing.end())
    end = (reference or closing).end()
    is_link = reference or opening[0].startswith(":")
    titled = _TITLED_TARGET.fullmatch(lookup.text, opening.end(), closing.start()) if is_link else None
    return (
        _open_pair(lookup, opening, titled.start("target"), end)
        if titled
        else lookup.span(opening.start(), end, SpanKind.WORD)
    )


def _open_pair(lookup: Lookup, opening: regex.Match, closing_start: int, closing_end: int) -> Span:
    lookup.closings[closing_start] = lookup.span(closing_start, closing_end, SpanKind.CLOSE, pair_name="[")
    return lookup.span(opening.start(), opening.end(), SpanKind.OPEN, pair_name="[")


def _end_of_link(lookup: Lookup, bracket: int) -> int | None:
    """`bracket` is the position of the ] after a link's words. None if no target follows it."""
    label = _LABEL.match(lookup.text, bracket + 1)
    if label:
        return label.end()
    text = lookup.text
    closing = lookup.partners.get(bracket + 1)
    if closing is None or text[bracket + 1] != "(":
        return None
    space = lookup.find(_SPACE, bracket)
    if space is None or space.start() > closing:
        return closing + 1
    has_title = _TITLE_START.match(text, space.start()) and text[closing - 1] in "\"')"
    is_in_angle_brackets = text[bracket + 2] == "<"
    is_attribute = text[space.start() - 1] == ":"  # Apple's ^[a dog](inflect: true)
    return closing + 1 if has_title or is_in_angle_brackets or is_attribute else None


def _read_link(lookup: Lookup, opening: regex.Match) -> Span | None:
    bracket = lookup.partners.get(opening.end() - 1)
    if bracket is None:
        return None
    end = _end_of_link(lookup, bracket)
    return None if end is None else _open_pair(lookup, opening, bracket, end)


def _read_emphasis(lookup: Lookup, opening: regex.Match) -> Span | None:
    closing = lookup.find(_end_of_emphasis(opening[0]), opening.end())
    if closing is None or closing[0] != opening[0] or closing.start() in lookup.closings:
        return None
    return _open_pair(lookup, opening, *closing.span())


@cache
def _end_of_emphasis(signs: str) -> regex.Pattern:
    return regex.compile(rf"(?<![\s*~\\]){regex.escape(signs)}(?![\w*~])|\n")


def _read_closing(lookup: Lookup, opening: regex.Match) -> Span | None:
    return lookup.closings.get(opening.start())


RULES = (
    pattern_rule(r"(?<![\w`])`[^\s`']++'(?![\w`'\])])", SpanKind.WORD),  # GNU's old `quotes'
    Rule(_BACKTICKS, _read_backticks),
    pattern_rule(r"\[\^[\w-]++\]|\[(?:\d++|[#*]\w*+)\]_(?!\w)", SpanKind.SYMBOL),  # a footnote
    pattern_rule(r"(?<!\S)\|\w[\w-]*+\|(?![\w|])", SpanKind.WORD),  # a substitution
    Rule(regex.compile(r"[!^]?\["), _read_link),
    Rule(regex.compile(r"\]|\s<|[*~]"), _read_closing),
    Rule(regex.compile(r"(?<![\w*~\\])(?:\*{1,3}|~~)(?=[^\s*~.,])"), _read_emphasis),
)
