"""Showing the model capitalised text in the form that it was trained on."""

from functools import lru_cache

import regex

from mt.text.characters import capitalise, lower
from mt.text.languages import base_language
from mt.tokenizers.base import Tokenizer

_WORD = regex.compile(r"\w+(?:['’]\w+)*")
_CAPITALISE_NOUNS = ("de", "lb")
# These begin so many sentences that their capitalised form can be the more frequent one.
_GERMAN_SMALL_WORDS = regex.compile(
    r"(?:[dkms]?ein|dies|viel|einig|mehrer|all)(?:e[mnrs]?)?|d(?:e[mnrs]|ie|as)|ich|du|e[rs]|wir|ihr|zwei|drei|vier|fünf"
)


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
    encoded = dict(zip(forms, tokenizer.encode_untagged(forms), strict=True))
    if language in _CAPITALISE_NOUNS:  # frequent pieces have low ids
        return min(forms, key=lambda form: (len(encoded[form]), encoded[form]))
    return min(forms, key=lambda form: len(encoded[form]) > 1)
