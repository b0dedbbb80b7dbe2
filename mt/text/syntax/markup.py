"""The grammars of markup languages inside a text: HTML and XML, then Markdown and reStructuredText."""

import html
from functools import cache

import regex

from mt.text.segment import Span, SpanKind
from mt.text.syntax.scanner import Rule, ScanContext, delimited_rule, pattern_rule

# HTML and XML: tags, comments, entities, and elements whose content is not prose

_CODE_ELEMENTS = ("code", "kbd", "samp", "tt", "var")
_CODE_BLOCKS = ("script", "style", "pre")
_END_TAGS = {name: regex.compile(rf"(?i)</{name}\s*>") for name in _CODE_ELEMENTS + _CODE_BLOCKS}
_BLOCK = regex.compile(
    r"html|head|body|title|p|div|hr|h[1-6]|[uod]l|li|d[td]|table|t[rdh]|thead|tbody|tfoot|caption|option"
    r"|blockquote|section|article|header|footer|nav|main|aside|figure|figcaption|form"
)
_EMPTY_ELEMENTS = ("img", "input")  # HTML never closes these

_VALUE = r"""(?:"[^"]*+"|'[^']*+'|[^\s<>"']++)"""
# A placeholder may stand for attributes.
_ATTRIBUTE = rf"(?:[\w:@#.\[\]()*-]++(?:\s*+=\s*+{_VALUE})?|\{{[^<>]+\}}|%[\w$]{{1,4}})"
_NAMED_TAG = rf"</?(?P<name>\p{{L}}[\w:.-]*+)(?:\s++{_ATTRIBUTE})*+\s*+/?>"
_NUMBERED_TAG = r"</?(?P<name>\d{0,3})>|<(?P<name>\d{1,3}) ?/>"  # as in i18next
_TAG = regex.compile(f"{_NAMED_TAG}|{_NUMBERED_TAG}")

SOFT_HYPHEN_ENTITY = r"&(?:shy|#173|#[xX]0*[aA][dD]);"  # part of a source word, so it is not protected
_ENTITY = regex.compile(rf"(?!{SOFT_HYPHEN_ENTITY})&(?:[a-zA-Z][a-zA-Z0-9]{{1,31}}|#\d{{1,7}}|#[xX]\p{{AHex}}{{1,6}});")


def _read_tag(context: ScanContext, opening: regex.Match) -> Span | None:
    tag = _TAG.match(context.text, opening.start())
    if not tag:
        return None
    name = tag["name"].lower()
    kind = _kind_of_tag(tag[0], name)
    end = tag.end()
    end_tag = context.find(_END_TAGS[name], end) if kind is SpanKind.OPEN and name in _END_TAGS else None
    if end_tag:
        end = end_tag.end()
        kind = SpanKind.BREAK if name in _CODE_BLOCKS else SpanKind.WORD
    return context.span(tag.start(), end, kind, pair_name=name, ordered=True)


def _kind_of_tag(tag: str, name: str) -> SpanKind:
    if name == "br":
        return SpanKind.LINE_BREAK
    if _BLOCK.fullmatch(name):
        return SpanKind.BREAK
    if tag.startswith("</"):
        return SpanKind.CLOSE
    if tag.endswith("/>") or name in _EMPTY_ELEMENTS:
        return SpanKind.WORD
    return SpanKind.OPEN


def _read_entity(context: ScanContext, entity: regex.Match) -> Span:
    character = html.unescape(entity[0])
    is_part_of_word = character.isalpha() or character in "'’"
    return context.span(entity.start(), entity.end(), SpanKind.CHARACTER if is_part_of_word else SpanKind.SYMBOL)


HTML_RULES = (
    delimited_rule("<!--", "-->", SpanKind.SYMBOL),
    delimited_rule(r"<\?(?=[\w=])", r"\?>", SpanKind.SYMBOL),
    pattern_rule(r"<!\[CDATA\[|\]\]>|<[?!]\w[^<>]*+>", SpanKind.SYMBOL, ordered=True),
    pattern_rule(r"<v(?:\.[\w.-]++)?[ \t][^<>\n]{1,100}+>", SpanKind.OPEN, pair_name="v"),  # a WebVTT speaker
    pattern_rule(r"<(?:\d{1,9}:)?\d\d:\d\d\.\d{3}>", SpanKind.MARK, ordered=True),  # a WebVTT timestamp
    Rule(regex.compile("<"), _read_tag),
    Rule(_ENTITY, _read_entity),
)

# Markdown and reStructuredText: code, links, roles and emphasis. A link is a pair of tags around its words.

_FENCE = 3  # backticks. Code between fewer backticks cannot continue past its paragraph.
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


def _read_backticks(context: ScanContext, opening: regex.Match) -> Span | None:
    closing = context.find(_end_of_code(opening["ticks"]), opening.end())
    if closing is None or closing[0] != opening["ticks"]:
        return None
    reference = _REFERENCE_MARK.match(context.text, closing.end())
    end = (reference or closing).end()
    is_link = reference or opening[0].startswith(":")
    titled = _TITLED_TARGET.fullmatch(context.text, opening.end(), closing.start()) if is_link else None
    if titled:
        return _open_pair(context, opening, titled.start("target"), end)
    return context.span(opening.start(), end, SpanKind.WORD)


def _open_pair(context: ScanContext, opening: regex.Match, closing_start: int, closing_end: int) -> Span:
    """Return the opening tag of a link or an emphasis, and store its closing tag for later."""
    context.closings[closing_start] = context.span(closing_start, closing_end, SpanKind.CLOSE, pair_name="[")
    return context.span(opening.start(), opening.end(), SpanKind.OPEN, pair_name="[")


def _end_of_link(context: ScanContext, bracket: int) -> int | None:
    """Return where the link ends, or None if it has no target. `bracket` is the position of the ] after its words."""
    text = context.text
    if label := _LABEL.match(text, bracket + 1):
        return label.end()
    closing = context.closing_brackets.get(bracket + 1)
    if closing is None or text[bracket + 1] != "(":
        return None
    space = context.find(_SPACE, bracket)
    if space is None or space.start() > closing:
        return closing + 1
    has_title = _TITLE_START.match(text, space.start()) and text[closing - 1] in "\"')"
    is_in_angle_brackets = text[bracket + 2] == "<"
    is_attribute = text[space.start() - 1] == ":"  # Apple's ^[a dog](inflect: true)
    return closing + 1 if has_title or is_in_angle_brackets or is_attribute else None


def _read_link(context: ScanContext, opening: regex.Match) -> Span | None:
    bracket = context.closing_brackets.get(opening.end() - 1)
    if bracket is None:
        return None
    end = _end_of_link(context, bracket)
    return None if end is None else _open_pair(context, opening, bracket, end)


def _read_emphasis(context: ScanContext, opening: regex.Match) -> Span | None:
    closing = context.find(_end_of_emphasis(opening[0]), opening.end())
    if closing is None or closing[0] != opening[0] or closing.start() in context.closings:
        return None
    return _open_pair(context, opening, *closing.span())


@cache
def _end_of_emphasis(delimiter: str) -> regex.Pattern:
    return regex.compile(rf"(?<![\s*~\\]){regex.escape(delimiter)}(?![\w*~])|\n")


def _read_closing(context: ScanContext, opening: regex.Match) -> Span | None:
    return context.closings.get(opening.start())


MARKDOWN_RULES = (
    pattern_rule(r"(?<![\w`])`[^\s`']++'(?![\w`'\])])", SpanKind.WORD),  # GNU's old `quotes'
    Rule(_BACKTICKS, _read_backticks),
    pattern_rule(r"\[\^[\w-]++\]|\[(?:\d++|[#*]\w*+)\]_(?!\w)", SpanKind.SYMBOL),  # a footnote
    pattern_rule(r"(?<!\S)\|\w[\w-]*+\|(?![\w|])", SpanKind.WORD),  # a substitution
    Rule(regex.compile(r"[!^]?\["), _read_link),
    Rule(regex.compile(r"\]|\s<|[*~]"), _read_closing),
    Rule(regex.compile(r"(?<![\w*~\\])(?:\*{1,3}|~~)(?=[^\s*~.,])"), _read_emphasis),
)
