"""Finding protected spans: the parts of a text that a translation must keep as they are."""

import html

import regex

from mt.text.characters import LETTER, UNSPACED
from mt.text.placeholders import PLACEHOLDERS
from mt.text.segment import Segment, Span, SpanKind, cover

# Every repeat is bounded or cannot be retried, so that hostile text takes linear time.
_NAME = r"\p{L}[\w:.-]{0,99}+"
_VALUE = r"""(?:"[^"]{0,9999}+"|'[^']{0,9999}+'|[^\s<>"']{1,999}+)"""
_ATTRIBUTE = rf"(?:[\w:@#.\[\]()*-]{{1,99}}+(?:\s*+=\s*+{_VALUE})?|\{{[^<>]{{1,200}}\}}|%[\w$]{{1,4}})"
_FORMAT = r"[-+#0']{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:hh|ll|[hlLzjtqI](?=[diouxXfegsc]))?[a-zA-Z@]"
_BRACES = r"\{(?:[^{}\n]{1,500}+|\{(?:[^{}\n]{1,500}+|\{[^{}\n]{0,500}+\}){0,20}+\}){0,40}+\}"  # up to three deep
_PICTURE = r"[\p{Extended_Pictographic}\p{Emoji_Presentation}][\ufe0e\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*+"
# Chinese runs up to an address without a space, so it belongs to one only after a separator such as a slash.
_URL_PART = rf"""(?:
    [[\p{{L}}\p{{M}}\p{{N}}\-._~:/?\#@!$&*+,;=%']--[{UNSPACED}\p{{Extended_Pictographic}}\ufe0f]]
    | (?<=[/=\#_])[[{UNSPACED}]&&[\p{{L}}\p{{M}}]]++
    | \([^\s()<>]{{0,200}}+\) | \[[^\s\[\]<>]{{0,200}}+\] | \{{{{1,2}}[^\s{{}}<>]{{0,200}}+\}}{{1,2}}
)"""
_URL_REST = rf"{_URL_PART}+(?<![.,;:!?*'])"
# The name of the group that matches is the span's kind. A tag's or an entity's kind needs a closer look.
_PATTERN = regex.compile(
    rf"""
      (?P<word> (?<!`)(?P<ticks>`{{1,3}})[^`\n](?:(?!(?P=ticks))[^\n]){{0,999}}+(?P=ticks)
              | <(?P<verbatim>(?i:code|kbd|samp|tt|var))(?:\s[^<>]{{0,999}}+)?>(?s:.){{0,2000}}?</(?P=verbatim)> )
    | (?P<break> <(?P<block>(?i:script|style|pre))(?:\s[^<>]{{0,999}}+)?>(?s:.){{0,9999}}?</(?P=block)>
               | \\[nt](?![a-z]*\\) )
    | (?P<symbol> <!--(?s:.){{0,2000}}?--> | <!\[CDATA\[ | \]\]> | <[?!]\w[^<>]{{0,999}}+> )
    | (?P<tag> </?(?P<name>{_NAME})(?:\s++{_ATTRIBUTE}){{0,99}}+\s*+/?> | </?\d{{0,3}}> | <\d{{1,3}}\ ?/> )
    | (?P<open> !?\[(?=[^\[\]\n]{{0,500}}+\]\([^\s()]{{1,2000}}+\)) )
    | (?P<close> \]\([^\s()]{{1,2000}}+\) )
    | (?P<entity> &(?:[a-zA-Z][a-zA-Z0-9]{{1,31}}|\#\d{{1,7}}|\#[xX][0-9a-fA-F]{{1,6}}); )
    | (?P<symbol> \{{\\[^{{}}]{{1,200}}+\}} | \{{%[^{{}}]{{1,500}}%\}} )
    | (?P<word> [$\#%]?{_BRACES}
              | %% | %[A-Za-z_]{{3,40}}+%(?![a-z])
              | %(?:\(\w{{1,99}}\)|\d{{1,2}}\$|\#@\w{{1,99}}(?=@)){_FORMAT}
              | (?<!\d)%{_FORMAT} | %{_FORMAT}(?!\p{{L}}) | (?<!\d)%[1-9](?!\d|[.,]\d)
              | \$[A-Za-z_][A-Za-z0-9_]{{1,99}}+\$? )
    | (?P<address> (?<!{LETTER})(?:
                  (?i:[a-z][a-z0-9+]{{1,20}}+://|www\.|mailto:){_URL_REST}
                | (?:{LETTER}|[_+-])(?:{LETTER}|[._%+'-]){{0,63}}+@(?:(?:{LETTER}|-){{1,63}}+\.){{1,8}}{LETTER}{{2,63}}+
                | (?:[A-Za-z0-9-]{{1,63}}+\.){{1,8}}(?:com|org|net|edu|gov|io)(?!{LETTER})(?:(?=/){_URL_REST})?
                | [A-Z]:\\[\w\\.-]*[\w\\] ) )
    | (?P<symbol> \p{{Regional_Indicator}}{{2}} | [0-9\#*]\ufe0f?\u20e3
                | {_PICTURE}(?:\u200d{_PICTURE})*+ | [{PLACEHOLDERS}] )
    """,
    regex.VERBOSE | regex.V1,
)
_BLOCK_TAG = regex.compile(
    r"(?i)html|head|body|title|p|div|br|hr|h[1-6]|[uod]l|li|d[td]|table|t[rdh]|thead|tbody|tfoot|caption|option"
    r"|blockquote|section|article|header|footer|nav|main|aside|figure|figcaption|form"
)
_EMPTY_TAGS = ("img", "input")  # HTML never closes these
_TAG_NAME = regex.compile(r"</?([^\s>]*)")
_ORDERED = regex.compile(rf"<|\[|\]|%{_FORMAT}|\{{(?:[!:][^{{}}]*)?\}}")


def find_spans(text: str) -> list[Span]:
    """Placeholders, tags, entities, addresses, code, emoji, and characters that look like placeholder tokens."""
    return [_span(match, match[0]) for match in _PATTERN.finditer(text)]


def protected_spans(segment: Segment) -> list[Span]:
    """The inline codes of a segment, and the spans in its plain text.

    No pattern sees a code. A span may still reach around whole codes, as an ICU message or an escaped
    `<a href="...">` does around XLIFF's `<x/>`. It then stands for them too, since half of it would be worthless.
    """
    if not segment.spans:
        return find_spans(segment.text)
    found = []
    for match in _PATTERN.finditer(cover(segment.text, segment.spans)):
        found.append(_span(match, segment.text[match.start() : match.end()]))
    spans: list[Span] = []
    for span in sorted([*found, *segment.spans], key=lambda span: span.start):
        if not spans or span.start >= spans[-1].end:
            spans.append(span)
    return spans


def _span(match: regex.Match, text: str) -> Span:
    tag = _TAG_NAME.match(text)
    pair_name = tag[1].lower() if tag else ""
    return Span(match.start(), match.end(), text, _kind(match), pair_name)


def _kind(match: regex.Match) -> SpanKind:
    if match["tag"]:
        return _tag_kind(match[0], match["name"] or "")
    if match["entity"]:
        character = html.unescape(match[0])
        is_part_of_word = character.isalpha() or character in "'’"
        return SpanKind.CHARACTER if is_part_of_word else SpanKind.SYMBOL
    return SpanKind[match.lastgroup.upper()]


def _tag_kind(tag: str, name: str) -> SpanKind:
    if _BLOCK_TAG.fullmatch(name):
        return SpanKind.BREAK
    if tag.startswith("</"):
        return SpanKind.CLOSE
    if tag.endswith("/>") or name in _EMPTY_TAGS:
        return SpanKind.WORD
    return SpanKind.OPEN


def keeps_order(span: Span) -> bool:
    """Inline codes, tags and unnumbered placeholders mean something else in another order."""
    if span.kind is SpanKind.TERM:
        return False
    return span.code is not None or bool(_ORDERED.search(span.text))


def partners(spans: list[Span]) -> dict[Span, Span]:
    """The other tag of each tag that has one."""
    partner_of: dict[Span, Span] = {}
    unclosed: dict[str, list[Span]] = {}
    for span in spans:
        if span.kind is SpanKind.OPEN:
            unclosed.setdefault(span.pair_name, []).append(span)
        elif span.kind is SpanKind.CLOSE and unclosed.get(span.pair_name):
            opening = unclosed[span.pair_name].pop()
            partner_of[span] = opening
            partner_of[opening] = span
    return partner_of


def cover_spans(text: str) -> str:
    """`text` with its spans covered, so that a search in it finds only prose, at the same positions."""
    return cover(text, find_spans(text))


def without_spans(text: str) -> str:
    """Remove every span, and then those that the removal forms."""
    while True:
        text, removed = _PATTERN.subn("", text)
        if not removed:
            return text
