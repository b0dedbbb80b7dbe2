"""Scale words, which multiply a number: million, lakh, 万 and so on. CLDR lists them for most languages."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from mt.text.characters import LETTER
from mt.text.languages import CACHED_LABELS, base_language, cldr_locale

_MYRIADS = {"万": 4, "萬": 4, "亿": 8, "億": 8, "만": 4, "억": 8}
# These also have other meanings: 千米 is a kilometre, 兆 can be "mega", and 조 can be an article of a law.
_POSSIBLE_MYRIADS = {"百": 2, "千": 3, "兆": 12, "백": 2, "천": 3, "조": 12}
_MYRIAD_LANGUAGES = ("zh", "yue", "ja", "ko")
_MORE_WORDS = {"en": {"hundred": 2, "lakh": 5, "lakhs": 5, "crore": 7, "crores": 7}, "ru": {"тысячу": 3}}
_ABBREVIATIONS = {"k": 3, "m": 6, "mn": 6, "mln": 6, "mill": 6, "cr": 7, "bn": 9, "tn": 12}  # but m is also metres
_WORD_AFTER_ZEROS = regex.compile(r"(?P<zeros>0++)\s*+(?P<word>[\p{L}\p{M}]++)(?:'\.'|[.॰])?")
_NEXT_WORD = regex.compile(
    rf"[\s-]?[多余餘]?(?P<word>[{''.join(_MYRIADS | _POSSIBLE_MYRIADS)}]|[[\p{{L}}\p{{M}}]&&{LETTER}]++)", regex.V1
)
_SHORTEST_STEM = 4  # letters. The Spanish "mil" is also the start of "militares".
_SHORTEST_WORD = 2  # letters. For some languages, CLDR has only K, M and G.
_REQUIRED_POWERS = {5, 6}  # a language counts as known if CLDR has its word for a lakh or a million


class Scale(NamedTuple):
    power: int
    """The power of ten that it multiplies by."""
    is_sure: bool
    """False if the word can also mean something else."""
    end: int


class _Vocabulary(NamedTuple):
    """The scale words of a language, each with its power of ten."""

    words: dict[str, int]
    possible_words: dict[str, int]
    stems: dict[str, int]


def scales_after(text: str, position: int, language: str) -> Iterator[Scale]:
    """Yield the scale words after the number that ends at `position`. "5 hundred thousand" and 5千万 have two."""
    while following := _NEXT_WORD.match(text, position):
        scale = _scale_of(following["word"].lower(), following.end(), _vocabulary(language))
        if scale is None:
            return
        yield scale
        position = scale.end


def knows_scales(language: str) -> bool:
    """Return whether the language's scale words are known, so that `scales_after` will not miss one."""
    if base_language(language) in _MYRIAD_LANGUAGES:
        return True
    return not _REQUIRED_POWERS.isdisjoint(_cldr_words(language, "long").values())


def in_digits(number: int, language: str) -> str:
    """Write the number with the language's thousands separator."""
    locale = cldr_locale(language)
    separator = locale.number_symbols["latn"]["group"] if locale else ""
    return f"{number:,}".replace(",", separator)


def _scale_of(word: str, end: int, vocabulary: _Vocabulary) -> Scale | None:
    if word in vocabulary.words:
        return Scale(vocabulary.words[word], True, end)
    if word in vocabulary.possible_words:
        return Scale(vocabulary.possible_words[word], False, end)
    stem = max(filter(word.startswith, vocabulary.stems), key=len, default=None)  # the word may be inflected
    return Scale(vocabulary.stems[stem], False, end) if stem else None


@lru_cache(maxsize=CACHED_LABELS)
def _vocabulary(language: str) -> _Vocabulary:
    """Collect the language's scale words. If they are unknown, use the English words, which are widely borrowed."""
    known_language = language if knows_scales(language) else "en"
    words = _cldr_words(known_language, "long") | _MORE_WORDS.get(base_language(known_language), {})
    stems = {word[: max(len(word) - 1, _SHORTEST_STEM)]: power for word, power in words.items()}
    stems = {stem: power for stem, power in stems.items() if len(stem) >= _SHORTEST_STEM}
    possible = _ABBREVIATIONS | _cldr_words(known_language, "short") | _POSSIBLE_MYRIADS
    if language and known_language != language:
        return _Vocabulary(_MYRIADS, possible | words, stems)
    return _Vocabulary(words | _MYRIADS, possible, stems)


@lru_cache(maxsize=CACHED_LABELS)
def _cldr_words(language: str, length: str) -> dict[str, int]:
    """Return CLDR's scale words with their powers, from patterns such as "00 million" for 10000000.

    Patterns with the word before the number are skipped.
    """
    locale = cldr_locale(language)
    words: dict[str, int] = {}
    for patterns in locale.compact_decimal_formats.get(length, {}).values() if locale else ():
        for example, pattern in patterns.items():
            found = _WORD_AFTER_ZEROS.fullmatch(pattern.pattern)
            if found and (length == "short" or len(found["word"]) >= _SHORTEST_WORD):
                words.setdefault(found["word"].lower(), len(example) - len(found["zeros"]))
    return words
