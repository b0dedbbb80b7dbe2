"""Characters: which ones form words, which are blank, how they change case, and which scripts use spaces."""

import unicodedata
from typing import Literal

import regex

from mt.text.languages import CJK_SCRIPTS, UNSPACED_SCRIPTS, base_language, script_of, script_pattern

# Parts of regular expressions. A pattern with a set operation (`--`, `&&`) needs the flag `regex.V1`.
CJK = script_pattern(CJK_SCRIPTS, shared=True) + r"\u3000-\u303f\uff00-\uff65"  # with punctuation and full-width forms
UNSPACED = CJK + script_pattern(UNSPACED_SCRIPTS)
LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"  # a letter or digit in a script that uses spaces
INVISIBLE = r"\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\u2800"
# Control characters other than tab, and every character that a program may read as a line end.
UNPRINTABLE = regex.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")
CONTROL = rf"(?!\r?\n){UNPRINTABLE.pattern}"  # the same characters, except \n and \r\n
COLOUR = r"\x1b\[[\d;]*+m"  # an ANSI colour code, in text written for a terminal
DIRECTION_MARKS = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
SURROGATE = regex.compile(r"\p{Cs}")  # half of a UTF-16 pair, which cannot be written to a file
NOTES = "♩♪♫♬"
# A word in a script that uses spaces, or one character in a script that does not.
WORD = regex.compile(rf"{LETTER}+(?:['’-]{LETTER}+)*|[[{UNSPACED}]&&\p{{L}}]\p{{M}}*", regex.V1)

# The placeholder tokens. Unicode reserves these noncharacters for a program's internal use. A space followed by one of
# them is a reserved piece of the vocabulary.
PLACEHOLDERS = "".join(map(chr, range(0xFDD0, 0xFDD0 + 16)))
WORD_PLACEHOLDERS = PLACEHOLDERS[:-2]  # each replaces a word
# These two replace an opening and a closing tag.
OPENING = PLACEHOLDERS[-2]
CLOSING = PLACEHOLDERS[-1]

_LETTER = regex.compile(LETTER, regex.V1)
_WORD_CHARACTER = regex.compile(r"\w")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_VISIBLE = regex.compile(f"[^{INVISIBLE}]")
_WIDE = regex.compile(rf"[[{CJK}]--[·\p{{M}}]]", regex.V1)
_CAPITAL = regex.compile(r"[\p{Lu}--\p{Cherokee}]", regex.V1)  # To Unicode, all ordinary Cherokee text is in capitals.
_SENTENCE_END = regex.compile(r"(?r)\p{Sentence_Terminal}[\s\p{Pe}\p{Pf}\p{Pi}\"']*\Z")
_ALL_CAPS_SHARE = 0.9  # of a text's letters. The other letters are in scripts that have no case.
_DOTLESS_I_LANGUAGES = ("tr", "az")
_LONGEST_MARK_RUN = 100  # combining marks. Unicode allows a normaliser to stop at 30.
_AFTER_LONG_MARK_RUN = regex.compile(rf"(\p{{M}}{{{_LONGEST_MARK_RUN}}})")
_GREEK_WORD = regex.compile(r"\p{Greek}[\p{Greek}\p{M}]++")  # at least two letters, as Ή ("or") keeps its accent
_GREEK_ACCENT = regex.compile("[\u0300\u0301\u0313\u0314\u0342]")
# Vowels that would be read as a diphthong without their accent. In capitals they get a diaeresis instead.
_GREEK_HIATUS = regex.compile("([ΑΕΟ]\u0301[ΙΥ]|Υ\u0301Ι)(?!\u0308)")


def in_normal_form(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """Normalise Unicode in linear time. `unicodedata` takes quadratic time on a long run of combining marks."""
    if len(text) <= 10 * _LONGEST_MARK_RUN:
        return unicodedata.normalize(form, text)
    return "".join(unicodedata.normalize(form, part) for part in _AFTER_LONG_MARK_RUN.split(text))


def is_blank(text: str) -> bool:
    return not _VISIBLE.search(text)


def words_of(text: str) -> list[str]:
    """Return the words that have letters, without their case."""
    return [word for word in WORD.findall(text.casefold()) if has_letters(word)]


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def starts_with_letter(text: str) -> bool:
    """Return whether the text starts with a letter or digit that would join a word right before it."""
    return bool(_LETTER.match(text))


def is_unspaced(character: str) -> bool:
    """Return whether the character belongs to a script that has no spaces between words."""
    return bool(_UNSPACED.match(character))


def is_wide(character: str) -> bool:
    """Return whether the character is Chinese or Japanese, punctuation included."""
    return bool(_WIDE.match(character))


def ends_as_sentence(text: str) -> bool:
    """Return whether the text ends with a full stop or the like. Closing quotes and brackets may follow it."""
    return bool(_SENTENCE_END.match(text))


def sentence_gap(before: str, after: str, source_gap: str, language: str) -> str:
    """Return the space to put between two translated sentences.

    Chinese and Japanese get none. Thai has no spaces between words, but has them between sentences.
    """
    ends_wide = is_wide(before.rstrip("”’\"'.!?)")[-1:])
    starts_wide = is_wide(after.lstrip("“‘\"'(")[:1])
    if ends_wide and starts_wide:
        return ""
    if script_of(language) in CJK_SCRIPTS and (ends_wide or starts_wide):
        return ""
    return source_gap.replace("\u3000", " ") or " "


def is_all_caps(text: str) -> bool:
    """Return whether the text is written in capitals. An acronym among letters without case does not count."""
    text = text.replace("ß", "")  # it often stays in lower case among capitals
    if not text.isupper():
        return False
    capitals = len(_CAPITAL.findall(text))
    letters = sum(map(str.isalpha, text))
    return capitals >= 2 and capitals > _ALL_CAPS_SHARE * letters


def upper(text: str, language: str) -> str:
    return _GREEK_WORD.sub(_without_greek_accents, _capitals(text, language))


def _capitals(text: str, language: str) -> str:
    text = text.replace("ß", "ẞ")  # SS would lose the difference between Maße and Masse
    if base_language(language) in _DOTLESS_I_LANGUAGES:
        text = text.replace("i", "İ")
    return text.upper()


def _without_greek_accents(word: regex.Match) -> str:
    marked = _GREEK_HIATUS.sub("\\1\u0308", in_normal_form("NFD", word[0]))
    return in_normal_form("NFC", _GREEK_ACCENT.sub("", marked))


def lower(text: str, language: str) -> str:
    if base_language(language) in _DOTLESS_I_LANGUAGES:
        text = text.replace("I", "ı")
    return text.replace("İ", "i").lower()  # Python would keep the dot, as a combining mark


def capitalise(text: str, language: str) -> str:
    """Start the first word with a capital."""
    return _WORD_CHARACTER.sub(lambda first: _capitals(first[0], language).title(), text, count=1)
