"""Brackets and quotes around words: finding them, and the form that each language gives them."""

from collections.abc import Iterator

import regex

from mt.text.languages import CJK_SCRIPTS, base_language, script_of

DOUBLE_QUOTES = ('""', "“”", "„“", "„”", "«»", "»«", "「」")
SINGLE_QUOTES = ("''", "‘’", "‚‘")
BRACKETS = ("()", "[]")
_LONGEST = 300  # characters. The limit keeps the time linear in the length of a line.
_WIDE_BRACKETS = {"()": "（）", "[]": "［］"}
# The double quotes of the languages that do not use English ones, as in Unicode's CLDR.
_LANGUAGES_OF_QUOTES = {
    "„“": "bg cs de et is ka lt mk sk sl sr",
    "„”": "hr hu pl ro",
    "«»": "be ca el fa fr hy it nb no ru uk",
    "””": "fi sv",
    "「」": "ja",
    "“”": "zh",
}
_OWN_QUOTES = {code: quotes for quotes, codes in _LANGUAGES_OF_QUOTES.items() for code in codes.split()}


def _enclosed(signs: str) -> regex.Pattern[str]:
    """Return a pattern for signs around words. An apostrophe between two letters closes nothing."""
    opening, closing = map(regex.escape, signs)
    inside = rf"(?:[^{opening}{closing}]|(?<=\w)['’](?=\w)){{1,{_LONGEST}}}+"
    return regex.compile(rf"(?<![^\s(\[\"“„]){opening}(?=\W?\p{{L}}){inside}(?<=\S){closing}(?!\w)")


_ENCLOSED = {signs: _enclosed(signs) for signs in (*BRACKETS, *DOUBLE_QUOTES, *SINGLE_QUOTES)}


def find_enclosures(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each pair of signs that encloses words, with the positions of the opening and the closing sign."""
    for signs, pattern in _ENCLOSED.items():
        if signs[0] in text:
            yield from ((signs, match.start(), match.end() - 1) for match in pattern.finditer(text))


def own_enclosure(signs: str, language: str) -> str:
    """Return a pair of signs in the form that the language writes."""
    if signs in DOUBLE_QUOTES:
        english = signs if signs in DOUBLE_QUOTES[:2] else DOUBLE_QUOTES[1]
        return _OWN_QUOTES.get(base_language(language), english)
    return _WIDE_BRACKETS.get(signs, signs) if script_of(language) in CJK_SCRIPTS else signs
