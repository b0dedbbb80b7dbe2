"""The case of words: which words a text usually writes in lower case, and whether a text is in Title Case."""

from collections import Counter
from collections.abc import Callable

import regex

from mt.text.closing import Sign, closing_sign
from mt.text.languages import base_language

CASED_WORD = regex.compile(r"\w++(?:['’]\w++)*+")
# At the start of a sentence or of a quotation, a capital says nothing about a word.
_INNER_WORD = regex.compile(rf"(?<=[\w,][ -]){CASED_WORD.pattern}")
_WORD_BEFORE_HYPHEN = regex.compile(rf"({CASED_WORD.pattern})(?:-\w++)*+")  # A heading may have "Old-fashioned".
# The words that a heading may leave in lower case.
_MINOR_WORDS = {
    "en": (
        "a", "an", "the", "and", "but", "or", "nor", "as", "at", "by", "for", "from", "in", "into", "of", "off", "on",
        "onto", "out", "over", "per", "to", "up", "via", "vs", "with",
    )
}  # fmt: skip
LANGUAGES_WITH_CAPITAL_NOUNS = ("de", "lb")


def lower_case_words(text: str) -> Counter[str]:
    """Count the words that the text writes in lower case more often than in any other way."""
    forms = Counter(_INNER_WORD.findall(text))
    totals: Counter[str] = Counter()
    for form, count in forms.items():
        totals[form.lower()] += count
    return Counter({form: count for form, count in forms.items() if form.islower() and 2 * count > totals[form]})


def is_title_case(text: str, language: str, is_common: Callable[[str], bool]) -> bool:
    """Return whether the text has capitals because it is a heading, and not because it has names.

    `is_common` says whether a word is usually in lower case. In "John Baker" or "New York", too few words are.
    """
    language = base_language(language)
    words = [word for word in _WORD_BEFORE_HYPHEN.findall(text) if word[0].isupper() or word[0].islower()]
    capitalised = [word for word in words if word[0].isupper()]
    if any(word[0].islower() and word not in _MINOR_WORDS.get(language, ()) for word in words):
        return False
    # Two capitals are no sign of a heading in "Go to Bill." or in the German "Gutes Essen".
    if len(capitalised) <= 2 and (language in LANGUAGES_WITH_CAPITAL_NOUNS or closing_sign(text) is Sign.FULL_STOP):
        return False
    return 2 * sum(map(is_common, words)) > len(words)
