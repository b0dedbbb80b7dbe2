"""Finding the parts of a text that a translation must keep as they are."""

import html
from enum import Enum, auto
from typing import NamedTuple

import regex

from mt.text.characters import LETTER, UNSPACED
from mt.text.placeholders import PLACEHOLDERS


class Kind(Enum):
    WORD = auto()  # has a place in the sentence's grammar: a placeholder, or code
    ADDRESS = auto()  # a word that would swallow any text that touched it
    SYMBOL = auto()  # an emoji or the like, which the model need not see at the edge of a sentence
    CHARACTER = auto()  # an entity that spells a letter of a word
    OPEN = auto()
    CLOSE = auto()
    BREAK = auto()  # no sentence runs across it
    TERM = auto()  # from a glossary


class Span(NamedTuple):
    start: int
    end: int
    text: str  # what the translation must hold
    kind: Kind

    def moved(self, by: int) -> "Span":
        return self._replace(start=self.start + by, end=self.end + by)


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
_BLOCKS = regex.compile(
    r"(?i)html|head|body|title|p|div|br|hr|h[1-6]|[uod]l|li|d[td]|table|t[rdh]|thead|tbody|tfoot|caption|option"
    r"|blockquote|section|article|header|footer|nav|main|aside|figure|figcaption|form"
)
_ORDERED = regex.compile(rf"<|\[|\]|%{_FORMAT}|\{{(?:[!:][^{{}}]*)?\}}")


def find_spans(text: str) -> list[Span]:
    """Placeholders, tags, entities, addresses, code, emoji, and characters that look like our own stand-ins."""
    return [Span(match.start(), match.end(), match[0], _kind(match)) for match in _PATTERN.finditer(text)]


def _kind(match: regex.Match) -> Kind:
    if match["tag"]:
        if _BLOCKS.fullmatch(match["name"] or ""):
            return Kind.BREAK
        if match[0].startswith("</"):
            return Kind.CLOSE
        return Kind.WORD if match[0].endswith("/>") or match["name"] in ("img", "input") else Kind.OPEN
    if match["entity"]:
        character = html.unescape(match[0])
        return Kind.CHARACTER if character.isalpha() or character in "'’" else Kind.SYMBOL
    return Kind[match.lastgroup.upper()]


def keeps_order(span: Span) -> bool:
    """Tags and unnumbered placeholders mean something else in another order."""
    return span.kind is not Kind.TERM and bool(_ORDERED.search(span.text))


def partners(spans: list[Span]) -> dict[Span, Span]:
    """The other tag of each tag that has one."""
    pairs: dict[Span, Span] = {}
    unclosed: dict[str, list[Span]] = {}
    for span in spans:
        if span.kind in (Kind.OPEN, Kind.CLOSE):
            name = regex.match(r"(?:</?([^\s>]*))?", span.text)[1] or ""
            waiting = unclosed.setdefault(name.lower(), [])
            if span.kind is Kind.OPEN:
                waiting.append(span)
            elif waiting:
                pairs[span] = waiting.pop()
                pairs[pairs[span]] = span
    return pairs


def without_spans(text: str) -> str:
    """Remove every span, and then those that the removal forms."""
    removed = 1
    while removed:
        text, removed = _PATTERN.subn("", text)
    return text


def cover(text: str, spans: list[Span], filler: str) -> str:
    """`text` with `filler` in place of every character of the spans, which keeps all positions."""
    pieces, at = [], 0
    for span in spans:
        pieces += [text[at : span.start], filler * (span.end - span.start)]
        at = span.end
    return "".join(pieces) + text[at:]
