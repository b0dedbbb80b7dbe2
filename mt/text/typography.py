"""Typographic variants of quotes, dashes and other characters, and replacing them with variants that a model knows."""

import unicodedata
from collections.abc import Callable, Mapping
from itertools import count

import regex

from mt.text.syntax.markup import SOFT_HYPHEN_ENTITY

# In each family, the plain form comes first.
APOSTROPHES = "'’‘‚‛′´"
QUOTES = '"“”„‟«»″'
DASHES = "-‐‑‒–—―−"
FAMILIES = (APOSTROPHES, QUOTES, DASHES)
PLAIN_FORMS = {form: family[0] for family in FAMILIES for form in family[1:]} | {"…": "..."}
LETTER_APOSTROPHES = "ʼʻꞌ"  # a model that has seen these has seen them as letters
_QUOTE_PAIRS = ('""', "“”", "„“", "«»", "「」")
_RARE_SHARE = 0.1  # of the count of a family's most common form. A model has not learnt a rarer form.

_NEVER_SHOWN = regex.compile(rf"[\u00ad\u2060\u034f]|{SOFT_HYPHEN_ENTITY}|(?<=\p{{Latin}})[\u200b-\u200d]++")
_SPACE_BETWEEN_WORDS = regex.compile(r"(?<=[\p{L}\p{M},.])\p{Zs}++(?=\w)|(?<=\w)\p{Zs}++(?=\p{L})")
_ODD_APOSTROPHE = regex.compile(r"(?<=\p{L})(?:''|`)(?=\p{L})")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_NOT_BASIC = regex.compile(r"[^A-Za-z0-9 .,]")


def without_rare_forms(counts: Mapping[str, int]) -> str:
    """Return the counted characters, except the variants of a quote, apostrophe or dash that are rarely used."""
    rare = set()
    for family in FAMILIES:
        most_common = max(counts.get(form, 0) for form in family)
        least = _RARE_SHARE * most_common
        rare |= {form for form in family if counts.get(form, 0) < least}
    return "".join(sorted(set(counts) - rare))


def familiar_form(text: str, knows: Callable[[str], bool]) -> str:
    """Replace each character that the model does not know with a known character of the same meaning, if any."""
    if not text.isascii() or "&" in text:
        text = _SPACE_BETWEEN_WORDS.sub(" ", _NEVER_SHOWN.sub("", text))
    text = _ODD_APOSTROPHE.sub("'", text)
    quotes = count()

    def replace(match: regex.Match) -> str:
        character = match[0]
        is_closing = character in QUOTES and next(quotes) % 2 == 1
        if knows(character):
            return character
        known_forms = (form for form in _other_forms(character, is_closing, knows) if all(map(knows, form)))
        return next(known_forms, character)

    return _NOT_BASIC.sub(replace, text)


def _other_forms(character: str, is_closing: bool, knows: Callable[[str], bool]) -> list[str]:
    """Return the possible replacements for a character, best first."""
    if character in QUOTES:
        return [pair[is_closing] for pair in _QUOTE_PAIRS if all(map(knows, pair))]
    if character in APOSTROPHES + LETTER_APOSTROPHES:
        return [*APOSTROPHES[:2], *LETTER_APOSTROPHES]
    if character in DASHES:
        return list("-‐–—")
    if _INVISIBLE.match(character):
        return [""]
    if unicodedata.category(character) in ("No", "So"):  # m² is not m2, and ™ is not TM
        return []
    return [unicodedata.normalize("NFKC", character), character.lower()]  # ligatures, wide forms, special spaces
