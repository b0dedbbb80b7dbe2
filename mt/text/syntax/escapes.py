"""Backslash escapes as a program's source has them, and the control characters that they stand for."""

import html

import regex

from mt.text.characters import COLOUR, CONTROL
from mt.text.segment import Span, SpanKind
from mt.text.syntax.scanner import Lookup, Rule, bracketed_rule, pattern_rule

_NUMBERED = regex.compile(r"\\(?:u\{\p{AHex}{1,6}\}|u\p{AHex}{4}|U\p{AHex}{8}|x\p{AHex}{2})")


def character_of(spelling: str) -> str:
    """What an escape or an entity stands for."""
    if _NUMBERED.fullmatch(spelling):
        return html.unescape(f"&#x{spelling[2:].strip('{}')};")
    return html.unescape(spelling.removeprefix("\\"))


def _read_numbered(lookup: Lookup, escape: regex.Match) -> Span:
    is_byte = escape[0].startswith(r"\x")  # it may be only a part of a character
    is_letter = character_of(escape[0]).isalpha() and not is_byte
    return lookup.span(escape.start(), escape.end(), SpanKind.CHARACTER if is_letter else SpanKind.SYMBOL)


RULES = (
    pattern_rule(rf"{COLOUR}|\\(?:e|033|x1[bB])\[[\d;]*+m", SpanKind.SYMBOL, ordered=True),
    pattern_rule(CONTROL, SpanKind.BREAK),
    bracketed_rule(r"\\\(", SpanKind.WORD),  # Swift's interpolation
    bracketed_rule(r"\\[A-Za-z]{3,20}\{", SpanKind.WORD),  # TeX
    pattern_rule(r"\\[nrt]", SpanKind.BREAK),
    Rule(_NUMBERED, _read_numbered),
    pattern_rule(r"(?<=\p{L})\\'(?=\p{L})", SpanKind.CHARACTER),
    pattern_rule(r"""(?<![^\s(\[])\\["']""", SpanKind.OPEN, pair_name="\\"),
    pattern_rule(r"""\\["']""", SpanKind.CLOSE, pair_name="\\"),
    pattern_rule(r"\\(?:[0-7]{1,3}|[abfv0]\b|[[\p{P}\p{S}]&&\p{ASCII}])", SpanKind.SYMBOL, ordered=True),
)
