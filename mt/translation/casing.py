"""Showing the model a text in capitals in the case that it was trained on."""

import regex

from mt.text.characters import capitalise, lower
from mt.text.languages import base_language
from mt.tokenizers.base import Tokenizer

_WORD = regex.compile(r"\w+(?:['’]\w+)*")
_CAPITALISE_NOUNS = ("de", "lb")
_ENGLISH_I = regex.compile(r"i\b")  # also in I'm and I'll
# These begin so many sentences that their capitalised form can be the more frequent one.
_GERMAN_SMALL_WORDS = regex.compile(
    r"(?:[dkms]?ein|dies|viel|einig|mehrer|all)(?:e[mnrs]?)?|d(?:e[mnrs]|ie|as)|ich|du|e[rs]|wir|ihr|zwei|drei|vier|fünf"
)


class UsualCase:
    """Writes each word as the training data did: the vocabulary spells that form in the fewest pieces."""

    def __init__(self, tokenizer: Tokenizer, language: str) -> None:
        self.language = base_language(language)
        self._tokenizer = tokenizer
        self._known: dict[str, str] = {}

    def of_text(self, text: str) -> str:
        return _WORD.sub(lambda word: self._of_word(word[0]), text)

    def _of_word(self, word: str) -> str:
        if word not in self._known:
            self._known[word] = self._choose(word)
        return self._known[word]

    def _choose(self, word: str) -> str:
        if any(character.isdigit() for character in word):
            return word
        small = lower(word, self.language)
        capitalised = capitalise(small, self.language)
        if self.language == "en" and _ENGLISH_I.match(small):
            return capitalised
        if self.language == "de" and _GERMAN_SMALL_WORDS.fullmatch(small):
            return small
        forms = [small, capitalised, word]
        if self.language == "de":
            forms += [small.replace("ss", "ß"), capitalised.replace("ss", "ß")]
        ids = dict(zip(forms, self._tokenizer.encode_untagged(forms), strict=True))
        if self.language in _CAPITALISE_NOUNS:
            return min(forms, key=lambda form: (len(ids[form]), ids[form]))  # frequent pieces have low ids
        whole_words = [form for form in forms if len(ids[form]) <= 1]
        return whole_words[0] if whole_words else small
