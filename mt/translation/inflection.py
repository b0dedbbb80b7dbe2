"""Whether a word is a form of another. Snowball has stemmers for some 30 languages. Any other gets a cautious guess."""

from functools import cache, lru_cache

import snowballstemmer
from langcodes import Language

from mt.text.languages import base_language, language_named

CACHED_WORDS = 50_000
# Without a stemmer, a form is a word of at least so many letters, with a few more after them.
SHORTEST_BASE = 5
LONGEST_GUESSED_ENDING = 3
_OTHER_NAMES = {"nb": "norwegian", "nn": "norwegian", "st": "sesotho"}


@cache
def _algorithm(language: str) -> str | None:
    code = base_language(language_named(language) or "und")
    name = _OTHER_NAMES.get(code) or Language.get(code).language_name().lower()
    return name if name in snowballstemmer.algorithms() else None


@lru_cache(maxsize=CACHED_WORDS)
def stem(word: str, language: str) -> str:
    """What the forms of a word in lower case share. Other words may share it too."""
    algorithm = _algorithm(language)
    if algorithm is None:
        return word[:SHORTEST_BASE]
    return snowballstemmer.stemmer(algorithm).stemWord(word)  # a stemmer cannot be shared by threads


def is_form_of(word: str, base: str, language: str) -> bool:
    """Both are in lower case. A shorter word with the same stem is mostly another, as Kellner is beside Kellnerin."""
    if len(word) < len(base) and word != base[:-1]:
        return False
    if stem(word, language) != stem(base, language):
        return False
    return bool(_algorithm(language)) or (word.startswith(base) and len(word) <= len(base) + LONGEST_GUESSED_ENDING)
