"""The grammars of escapes, control characters, emoji, musical notes, direction marks and placeholder tokens."""

import html

import regex

from mt.text.characters import COLOUR, CONTROL, DIRECTION_MARKS, LETTER, NOTES, PLACEHOLDERS
from mt.text.segment import Span, SpanKind
from mt.text.syntax.scanner import Rule, ScanContext, bracketed_rule, pattern_rule

_NUMERIC_ESCAPE = regex.compile(r"\\(?:u\{\p{AHex}{1,6}\}|u\p{AHex}{4}|U\p{AHex}{8}|x\p{AHex}{2})")

_PICTURE = r"[\p{Extended_Pictographic}\p{Emoji_Presentation}][\ufe0e\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*+"
_FLAG = r"\p{Regional_Indicator}{2}"
_KEYCAP = r"[0-9#*]\ufe0f?\u20e3"
_SHORTCODE = r":(?:[+-]1|100|1234|\d{0,2}[a-z][a-z\d_+-]{0,60}+):"  # :smile:, but not the :30: of a time


def character_of(spelling: str) -> str:
    """Return the character that an escape or an HTML entity stands for."""
    if _NUMERIC_ESCAPE.fullmatch(spelling):
        return html.unescape(f"&#x{spelling[2:].strip('{}')};")
    return html.unescape(spelling.removeprefix("\\"))


def _read_numeric_escape(context: ScanContext, escape: regex.Match) -> Span:
    is_byte = escape[0].startswith(r"\x")  # a byte may be only a part of a character
    is_letter = character_of(escape[0]).isalpha() and not is_byte
    return context.span(escape.start(), escape.end(), SpanKind.CHARACTER if is_letter else SpanKind.SYMBOL)


ESCAPE_RULES = (
    pattern_rule(rf"{COLOUR}|\\(?:e|033|x1[bB])\[[\d;]*+m", SpanKind.SYMBOL, ordered=True),
    pattern_rule(CONTROL, SpanKind.BREAK),
    bracketed_rule(r"\\\(", SpanKind.WORD),  # Swift's interpolation
    bracketed_rule(r"\\[A-Za-z]{3,20}\{", SpanKind.WORD),  # TeX
    pattern_rule(r"\\[nrt]", SpanKind.BREAK),
    Rule(_NUMERIC_ESCAPE, _read_numeric_escape),
    pattern_rule(r"(?<=\p{L})\\'(?=\p{L})", SpanKind.CHARACTER),
    pattern_rule(r"""(?<![^\s(\[])\\["']""", SpanKind.OPEN, pair_name="\\"),
    pattern_rule(r"""\\["']""", SpanKind.CLOSE, pair_name="\\"),
    pattern_rule(r"\\(?:[0-7]{1,3}|[abfv0]\b|[[\p{P}\p{S}]&&\p{ASCII}])", SpanKind.SYMBOL, ordered=True),
)

SYMBOL_RULES = (
    pattern_rule(rf"(?<!{LETTER}|:)(?:{_SHORTCODE})++(?!{LETTER}|:)", SpanKind.SYMBOL),
    pattern_rule(rf"{_FLAG}|{_KEYCAP}|{_PICTURE}(?:\u200d{_PICTURE})*+|[{NOTES}{PLACEHOLDERS}]", SpanKind.SYMBOL),
    pattern_rule(f"[{DIRECTION_MARKS}]", SpanKind.MARK, ordered=True),
)
