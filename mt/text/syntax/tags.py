"""HTML and XML: tags, comments, entities, and elements whose content is not prose."""

import html

import regex

from mt.text.segment import Span, SpanKind
from mt.text.syntax.scanner import Lookup, Rule, delimited_rule, pattern_rule

_CODE_ELEMENTS = ("code", "kbd", "samp", "tt", "var")
_CODE_BLOCKS = ("script", "style", "pre")
_END_TAGS = {name: regex.compile(rf"(?i)</{name}\s*>") for name in _CODE_ELEMENTS + _CODE_BLOCKS}
_BLOCK = regex.compile(
    r"html|head|body|title|p|div|hr|h[1-6]|[uod]l|li|d[td]|table|t[rdh]|thead|tbody|tfoot|caption|option"
    r"|blockquote|section|article|header|footer|nav|main|aside|figure|figcaption|form"
)
_EMPTY_ELEMENTS = ("img", "input")  # HTML never closes these

_VALUE = r"""(?:"[^"]*+"|'[^']*+'|[^\s<>"']++)"""
_ATTRIBUTE = rf"(?:[\w:@#.\[\]()*-]++(?:\s*+=\s*+{_VALUE})?|\{{[^<>]+\}}|%[\w$]{{1,4}})"  # or a placeholder for some
_NAMED_TAG = rf"</?(?P<name>\p{{L}}[\w:.-]*+)(?:\s++{_ATTRIBUTE})*+\s*+/?>"
_NUMBERED_TAG = r"</?(?P<name>\d{0,3})>|<(?P<name>\d{1,3}) ?/>"  # as i18next writes
_TAG = regex.compile(f"{_NAMED_TAG}|{_NUMBERED_TAG}")

SOFT_HYPHEN_ENTITY = r"&(?:shy|#173|#[xX]0*[aA][dD]);"  # it belongs to a word that the translation will not have
_ENTITY = regex.compile(rf"(?!{SOFT_HYPHEN_ENTITY})&(?:[a-zA-Z][a-zA-Z0-9]{{1,31}}|#\d{{1,7}}|#[xX]\p{{AHex}}{{1,6}});")


def _read_tag(lookup: Lookup, opening: regex.Match) -> Span | None:
    tag = _TAG.match(lookup.text, opening.start())
    if not tag:
        return None
    name = tag["name"].lower()
    kind = _kind_of_tag(tag[0], name)
    end = tag.end()
    end_tag = lookup.find(_END_TAGS[name], end) if kind is SpanKind.OPEN and name in _END_TAGS else None
    if end_tag:
        end = end_tag.end()
        kind = SpanKind.BREAK if name in _CODE_BLOCKS else SpanKind.WORD
    return lookup.span(tag.start(), end, kind, pair_name=name, ordered=True)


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


def _read_entity(lookup: Lookup, entity: regex.Match) -> Span:
    character = html.unescape(entity[0])
    is_part_of_word = character.isalpha() or character in "'’"
    return lookup.span(entity.start(), entity.end(), SpanKind.CHARACTER if is_part_of_word else SpanKind.SYMBOL)


RULES = (
    delimited_rule("<!--", "-->", SpanKind.SYMBOL),
    delimited_rule(r"<\?(?=[\w=])", r"\?>", SpanKind.SYMBOL),
    pattern_rule(r"<!\[CDATA\[|\]\]>|<[?!]\w[^<>]*+>", SpanKind.SYMBOL, ordered=True),
    pattern_rule(r"<v(?:\.[\w.-]++)?[ \t][^<>\n]{1,100}+>", SpanKind.OPEN, pair_name="v"),  # WebVTT's voice,
    pattern_rule(r"<(?:\d{1,9}:)?\d\d:\d\d\.\d{3}>", SpanKind.MARK, ordered=True),  # and the time of a word
    Rule(regex.compile("<"), _read_tag),
    Rule(_ENTITY, _read_entity),
)
