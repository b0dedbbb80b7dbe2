"""What the text layer knows about characters: words, blanks, capitals and spacing."""

from functools import lru_cache

import regex

from mt.languages import base_language, script_of
from mt.tokenizer import Tokenizer

# Pieces of patterns. Those with a set operation need the flag V1.
CJK = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\u3000-\u303f\uff00-\uff65"
UNSPACED = CJK + r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"  # of a word in a script that has spaces; digits count
INVISIBLE = r"\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\u2800"

_VISIBLE = regex.compile(f"[^{INVISIBLE}]")
_WORD = regex.compile(r"\w+(?:['’]\w+)*")
_WIDE = regex.compile(rf"[[{CJK}]--[·\p{{M}}]]", regex.V1)
_CAPITALISE_NOUNS = ("de", "lb")
# These begin so many sentences that their capitalised form can be the more frequent one.
_GERMAN_SMALL_WORDS = regex.compile(
    r"(?:[dkms]?ein|dies|viel|einig|mehrer|all)(?:e[mnrs]?)?|d(?:e[mnrs]|ie|as)|ich|du|e[rs]|wir|ihr|zwei|drei|vier|fünf"
)


def is_blank(text: str) -> bool:
    return not _VISIBLE.search(text)


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def is_wide(character: str) -> bool:
    """Whether this is Chinese or Japanese writing, punctuation included."""
    return bool(_WIDE.match(character))


def sentence_gap(before: str, after: str, source_gap: str, language: str) -> str:
    """What goes between two translated sentences. Thai has no spaces between words, but has them here."""
    last, first = before.rstrip("”’\"'.!?)")[-1:], after.lstrip("“‘\"'(")[:1]
    wide_language = script_of(language) in ("Hans", "Hant", "Hani", "Jpan")
    if (is_wide(last) and (wide_language or is_wide(first))) or (wide_language and is_wide(first)):
        return ""
    return source_gap.replace("\u3000", " ") or " "


def is_all_caps(text: str) -> bool:
    """Capitals and no small letters. An acronym in a script without case does not count, and ß is often left small."""
    if not text.replace("ß", "").isupper():
        return False
    capitals = sum(map(str.isupper, text))
    return capitals >= 2 and capitals > 0.9 * sum(map(str.isalpha, text.replace("ß", "")))


def upper(text: str, language: str) -> str:
    text = text.replace("ß", "ẞ")  # SS would lose the difference between Maße and Masse
    return (text.replace("i", "İ") if base_language(language) in ("tr", "az") else text).upper()


def lower(text: str, language: str) -> str:
    dotless = base_language(language) in ("tr", "az")
    return (text.replace("I", "ı") if dotless else text).replace("İ", "i").lower()


def capitalise(text: str, language: str) -> str:
    """Begin the first word with a capital."""
    return regex.sub(r"\w", lambda first: upper(first[0], language).title(), text, count=1)


def usual_case(text: str, language: str, tokenizer: Tokenizer) -> str:
    """Write each word of `text` as the training data did: the vocabulary spells that form in the fewest pieces."""
    return _WORD.sub(lambda word: _usual_form(word[0], base_language(language), tokenizer), text)


@lru_cache(maxsize=1 << 16)
def _usual_form(word: str, language: str, tokenizer: Tokenizer) -> str:
    if any(map(str.isdigit, word)):
        return word
    small = lower(word, language)
    if language == "en" and regex.match(r"i\b", small):
        return capitalise(small, language)
    if language == "de" and _GERMAN_SMALL_WORDS.fullmatch(small):
        return small
    forms = [small, capitalise(small, language), word]
    if language == "de":
        forms += [form.replace("ss", "ß") for form in forms[:2]]
    encoded = dict(zip(forms, tokenizer.encode_source(forms), strict=True))
    if language in _CAPITALISE_NOUNS:  # frequent pieces have low ids
        return min(forms, key=lambda form: (len(encoded[form]), encoded[form]))
    return min(forms, key=lambda form: len(encoded[form]) > 1)
