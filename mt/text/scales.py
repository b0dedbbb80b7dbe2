"""The words and signs that multiply a number, such as million, lakh and 万. CLDR has them for most languages."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from mt.text.characters import LETTER
from mt.text.languages import CACHED_LABELS, base_language, cldr_locale

_MYRIADS = {"万": 4, "萬": 4, "亿": 8, "億": 8, "만": 4, "억": 8}
# These also mean other things: 千米 is a kilometre, 兆 may be "mega", and 조 an article of a law.
_POSSIBLE_MYRIADS = {"百": 2, "千": 3, "兆": 12, "백": 2, "천": 3, "조": 12}
_MYRIAD_LANGUAGES = ("zh", "yue", "ja", "ko")
_MORE_WORDS = {"en": {"hundred": 2, "lakh": 5, "lakhs": 5, "crore": 7, "crores": 7}, "ru": {"тысячу": 3}}
_ABBREVIATIONS = {"k": 3, "m": 6, "mn": 6, "mln": 6, "mill": 6, "cr": 7, "bn": 9, "tn": 12}  # but 5 m are also metres
_WORD_AFTER_ZEROS = regex.compile(r"(?P<zeros>0++)\s*+(?P<word>[\p{L}\p{M}]++)(?:'\.'|[.॰])?")
_NEXT_WORD = regex.compile(
    rf"[\s-]?[多余餘]?(?P<word>[{''.join(_MYRIADS | _POSSIBLE_MYRIADS)}]|[[\p{{L}}\p{{M}}]&&{LETTER}]++)", regex.V1
)
_SHORTEST_STEM = 4  # letters. The Spanish "mil" also begins "militares".
_SHORTEST_WORD = 2  # letters. For some languages, CLDR has only K, M and G.
_TELLING_POWERS = {5, 6}  # a language's words are known if that for a lakh or a million is


class Scale(NamedTuple):
    power: int
    """Of ten."""
    is_sure: bool
    """Otherwise the word may mean something else."""
    end: int


class _Vocabulary(NamedTuple):
    words: dict[str, int]
    possible_words: dict[str, int]
    stems: dict[str, int]


def scales_after(text: str, position: int, language: str) -> Iterator[Scale]:
    """Those that follow a number, which ends at `position`. There are two in "5 hundred thousand" and 5千万."""
    while following := _NEXT_WORD.match(text, position):
        scale = _scale_of(following["word"].lower(), following.end(), _vocabulary(language))
        if scale is None:
            return
        yield scale
        position = scale.end


def knows_scales(language: str) -> bool:
    """Whether a number of this language can be taken to have no scale if none is found."""
    return base_language(language) in _MYRIAD_LANGUAGES or bool(
        {*_cldr_words(language, "long").values()} & _TELLING_POWERS
    )


def in_digits(number: int, language: str) -> str:
    """With the language's separator of thousands."""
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
    """English's stands in for a language that has none, as its words are widely borrowed."""
    own = language if knows_scales(language) else "en"
    words = _cldr_words(own, "long") | _MORE_WORDS.get(base_language(own), {})
    stems = {word[: max(len(word) - 1, _SHORTEST_STEM)]: power for word, power in words.items()}
    stems = {stem: power for stem, power in stems.items() if len(stem) >= _SHORTEST_STEM}
    possible = _ABBREVIATIONS | _cldr_words(own, "short") | _POSSIBLE_MYRIADS
    if language and own != language:
        return _Vocabulary(_MYRIADS, possible | words, stems)
    return _Vocabulary(words | _MYRIADS, possible, stems)


@lru_cache(maxsize=CACHED_LABELS)
def _cldr_words(language: str, length: str) -> dict[str, int]:
    """The power of each, from patterns such as "00 million" for 10000000. None of them stands before its number."""
    locale = cldr_locale(language)
    words: dict[str, int] = {}
    for patterns in locale.compact_decimal_formats.get(length, {}).values() if locale else ():
        for example, pattern in patterns.items():
            found = _WORD_AFTER_ZEROS.fullmatch(pattern.pattern)
            if found and (length == "short" or len(found["word"]) >= _SHORTEST_WORD):
                words.setdefault(found["word"].lower(), len(example) - len(found["zeros"]))
    return words
