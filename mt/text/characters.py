"""What the text layer knows about characters: words, blanks, capitals and spacing."""

import regex

from mt.text.languages import base_language, script_of

# Pieces of patterns. Those with a set operation need the flag V1.
CJK = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\u3000-\u303f\uff00-\uff65"
UNSPACED = CJK + r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"  # of a word in a script that has spaces; digits count
INVISIBLE = r"\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\u2800"
# Controls other than tab, and whatever some reader takes for a line end. No translation holds one.
UNPRINTABLE = regex.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")

_VISIBLE = regex.compile(f"[^{INVISIBLE}]")
_WIDE = regex.compile(rf"[[{CJK}]--[·\p{{M}}]]", regex.V1)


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
