"""The sign that closes a sentence: finding it, and writing it in the form that a language uses."""

from enum import StrEnum

import regex

from mt.text.characters import CLOSING, is_wide
from mt.text.languages import CJK_SCRIPTS, base_language, script_of


class Sign(StrEnum):
    """A closing sign in any script. The value is its form in English."""

    NONE = ""
    FULL_STOP = "."
    QUESTION = "?"
    EXCLAMATION = "!"
    DOTS = "..."
    ELLIPSIS = "…"
    COLON = ":"
    SEMICOLON = ";"
    COMMA = ","


FULL_STOPS = ".。．।॥۔።։။។᙮"
_ELLIPSES = (Sign.DOTS, Sign.ELLIPSIS)
# The forms of each sign, in the order in which they are tried: "?!" is a question, and "..." is no full stop.
_FORMS = {
    Sign.QUESTION: regex.compile(r"[?？؟፧\u037e՞]|(?<=\p{Greek} ?);"),
    Sign.EXCLAMATION: regex.compile("[!！՜]"),
    Sign.ELLIPSIS: regex.compile("[…⋯]"),
    Sign.DOTS: regex.compile(r"\. ?\. ?\.|。。。"),
    Sign.COLON: regex.compile("[:：፦]"),
    Sign.SEMICOLON: regex.compile("[;；؛፤]"),
    Sign.COMMA: regex.compile("[,，、،፣]"),
    Sign.FULL_STOP: regex.compile(rf"[{FULL_STOPS}\p{{Sentence_Terminal}}]"),
}
_FINAL_SIGN = rf"[{FULL_STOPS}\p{{Sentence_Terminal}}\u037e…⋯]"
_CLOSER = rf"[\"'\p{{Pi}}\p{{Pf}}\p{{Pe}}{CLOSING}]"
# A text ends with its signs, and then with any closing quotes, brackets and tags. The search runs backwards.
# A pause counts only as the very last character, because a colon may be a letter, or a part of :).
_ENDING = regex.compile(
    rf"(?r)(?P<signs>\s?[:：፦;；؛፤,，、،፣])(?P<closers>)|(?P<signs>(?:\s?{_FINAL_SIGN})*+)(?P<closers>(?:\s?{_CLOSER})*+)"
)
_STOP_AFTER_SIGN = regex.compile(r"(?<=[?!])\.$")
_JAPANESE_QUESTION = regex.compile("か。$")
_ABBREVIATION = regex.compile(r"(?ir)(?:\b\p{L}\. ?\p{L}|\b(?:etc|usw|inc|ltd|jr|sr))$")
_NUMBER = regex.compile(r"(?r)\d++$")
_WITHOUT_FULL_STOPS = regex.compile(r"[\p{Thai}\p{Lao}\p{Tibetan}]")

_WIDE_FORMS = dict(zip(".?!:;,", "。？！：；，", strict=True))
_OWN_FORMS = {
    "Hans": _WIDE_FORMS,
    "Hant": _WIDE_FORMS,
    "Hani": _WIDE_FORMS,
    "Jpan": _WIDE_FORMS | {",": "、"},
    "Arab": {"?": "؟", ";": "؛", ",": "،"},
    "Grek": {"?": ";", ";": "·"},
    "Ethi": {";": "፤", ",": "፣"},
}
# Armenian marks these on a word inside the sentence, and the others say them in words. No rule can add them there.
_SAID_IN_WORDS = (Sign.QUESTION, Sign.EXCLAMATION)
_SCRIPTS_WITHOUT_QUESTION_MARK = ("Armn", "Thai", "Tibt")
_SPACED_IN_FRENCH = (Sign.QUESTION, Sign.EXCLAMATION, Sign.COLON, Sign.SEMICOLON)
_OPENED_IN_SPANISH = {Sign.QUESTION: "¿", Sign.EXCLAMATION: "¡"}


def closing_sign(text: str) -> Sign:
    start, end = _ending(text).span("signs")
    return next((sign for sign, forms in _FORMS.items() if forms.search(text, start, end)), Sign.NONE)


def may_lack_full_stop(text: str) -> bool:
    """Return whether the text is in a script whose sentences end without a full stop."""
    return bool(_WITHOUT_FULL_STOPS.search(text))


def closed_like(translation: str, source: str, language: str) -> str:
    """Give a translation the closing sign of its source, and no full stop that the source lacks.

    A source that ends in a full stop changes nothing, as another language may end that sentence in another way.
    """
    translation = _STOP_AFTER_SIGN.sub("", translation)
    wanted = closing_sign(source)
    found = closing_sign(translation)
    if wanted in (found, Sign.FULL_STOP):
        return translation
    if found is Sign.FULL_STOP and not _ends_in_abbreviation(translation, source):
        without_stop = with_closing_sign(translation, Sign.NONE, language)
        if closing_sign(without_stop) is wanted:
            return without_stop
    if wanted is Sign.NONE:
        return translation
    if wanted in _SAID_IN_WORDS and _is_marked_otherwise(translation, wanted, language):
        return translation
    if wanted in _ELLIPSES and found is Sign.ELLIPSIS:  # The translation has its language's own form.
        return translation
    return with_closing_sign(translation, wanted, language)


def with_closing_sign(text: str, sign: Sign, language: str) -> str:
    """Replace the text's closing sign, if it has one, with `sign` in the form that the language writes."""
    ending = _ending(text)
    words = text[: ending.start()]
    if not words:
        return text
    script = script_of(language)
    if script not in CJK_SCRIPTS and is_wide(text[-1]):  # A model may not name its language.
        script = "Hani"
    form = _OWN_FORMS.get(script or "", {}).get(sign, sign)
    if base_language(language) == "fr" and sign in _SPACED_IN_FRENCH:
        form = "\u00a0" + form
    if base_language(language) == "es" and (opener := _OPENED_IN_SPANISH.get(sign, "")) not in words:
        words = opener + words
    if _ABBREVIATION.search(words) and ending["signs"] == ".":
        return text + form
    if ending["signs"]:
        return words + form + ending["closers"]
    return words + ending["closers"] + form


def _ending(text: str) -> regex.Match:
    return _ENDING.match(text)


def _is_marked_otherwise(translation: str, sign: Sign, language: str) -> bool:
    """Return whether a question or an exclamation is marked before its end, as in: "Why?" he asked."""
    if script_of(language) in _SCRIPTS_WITHOUT_QUESTION_MARK or _FORMS[sign].search(translation):
        return True
    return sign is Sign.QUESTION and bool(_JAPANESE_QUESTION.search(translation))


def _ends_in_abbreviation(translation: str, source: str) -> bool:
    """Return whether the last full stop belongs to a word, as in "U.S.", or to an ordinal, as in "3." for "3rd"."""
    words = translation[: _ending(translation).start()]
    number = _NUMBER.search(words)
    return bool(
        _ABBREVIATION.search(words) or (number and regex.search(rf"\b{number[0]}(?:st|nd|rd|th|er?|º|ª)\b", source))
    )
