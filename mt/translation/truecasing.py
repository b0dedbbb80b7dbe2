"""Giving the words of a source the case that the model saw in training.

A model reads "Horse" as other pieces than "horse", and copies it as if it were a name.
"""

from functools import cache
from itertools import islice

import regex

from mt.storage.model import Model
from mt.text.case import CASED_WORD, LANGUAGES_WITH_CAPITAL_NOUNS, is_title_case
from mt.text.characters import capitalise, lower
from mt.text.languages import base_language
from mt.tokenizers.base import SPACE

LARGE_VOCABULARY = 30_000  # pieces. The text behind so many has headings, so each capitalised piece is well known.
SHORTEST_STEM = 4  # letters. In a small vocabulary, few names start with a piece this long.

_ENGLISH_I = regex.compile(r"i\b")  # also in I'm and I'll
# These start so many sentences that their capitalised form can be the more frequent form.
_GERMAN_FUNCTION_WORDS = regex.compile(
    r"(?:[dkms]?ein|dies|viel|einig|mehrer|all)(?:e[mnrs]?)?|d(?:e[mnrs]|ie|as)|ich|du|e[rs]|wir|ihr|zwei|drei|vier|fünf"
)
_WORD_IN_HEADING = regex.compile(rf"(?<!\w|\. ){CASED_WORD.pattern}")  # After "Mr." or "Dr.", a capital stays.


class Truecaser:
    """Knows each word's usual case from the model's record of its corpus, or else from its vocabulary."""

    def __init__(self, model: Model, language: str) -> None:
        self.language = base_language(language)
        self._tokenizer = model.tokenizer
        self._is_large = len(model.tokenizer) >= LARGE_VOCABULARY
        self._recorded = model.lower_case_words
        self._usual_form = cache(self._choose_form)
        self._is_common = cache(self._is_usually_lower_case)

    def from_capitals(self, text: str) -> str:
        """Give each word of a text in capitals its usual case."""
        return CASED_WORD.sub(lambda word: self._usual_form(word[0]), text)

    def from_title_case(self, text: str, *, starts_sentence: bool) -> str:
        """Take the capitals off the common words of a heading, except its first word. Other text is unchanged."""
        if not is_title_case(text, self.language, self._is_common):
            return text
        first = CASED_WORD.search(text)
        start = first.end() if first and starts_sentence else 0
        return _WORD_IN_HEADING.sub(lambda word: self._in_heading(word[0]), text, pos=start)

    def with_familiar_start(self, text: str) -> str:
        """Take the capital off a common first word, unless the model has a piece for it, or a name may follow."""
        first, second = (*islice(CASED_WORD.finditer(text), 2), None, None)[:2]
        if not first or not self._has_common_capital(first[0]):
            return text
        if second is None:  # In a joint vocabulary, the piece "Rock" may be only a German word.
            is_kept = self._is_known_as_it_is(first[0])
        else:
            name_follows = second[0].istitle() and len(second[0]) > 1 and not self._is_common(second[0])
            is_kept = name_follows or self._is_one_piece(first[0])
        if is_kept:
            return text
        return text[: first.start()] + lower(first[0], self.language) + text[first.end() :]

    def _in_heading(self, word: str) -> str:
        is_kept = not self._has_common_capital(word) or self._is_known_as_it_is(word)
        return word if is_kept else lower(word, self.language)

    def _is_known_as_it_is(self, word: str) -> bool:
        return self._is_large and self._is_one_piece(word)

    def _has_common_capital(self, word: str) -> bool:
        is_acronym = len(word) > 1 and word[1].isupper()
        return word[0].isupper() and not is_acronym and self._is_common(word)

    def _is_usually_lower_case(self, word: str) -> bool:
        lower_case = lower(word, self.language)
        if self._recorded is not None:
            return lower_case in self._recorded
        if self._usual_form(word) != lower_case:
            return False
        (ids,) = self._tokenizer.encode_untagged([lower_case])
        stem = self._tokenizer.pieces[ids[0]].removeprefix(SPACE) if ids else ""
        return len(ids) == 1 or (len(stem) >= SHORTEST_STEM and not self._is_large)

    def _is_one_piece(self, word: str) -> bool:
        (ids,) = self._tokenizer.encode_untagged([word])
        return len(ids) == 1

    def _choose_form(self, word: str) -> str:
        """Return the word in lower case if that is recorded, and otherwise in the form that has the fewest pieces."""
        if any(character.isdigit() for character in word):
            return word
        lower_case = lower(word, self.language)
        capitalised = capitalise(lower_case, self.language)
        if self.language == "en" and _ENGLISH_I.match(lower_case):
            return capitalised
        if lower_case in (self._recorded or ()) or (
            self.language == "de" and _GERMAN_FUNCTION_WORDS.fullmatch(lower_case)
        ):
            return lower_case
        forms = [lower_case, capitalised, word]
        if self.language == "de":
            forms += [lower_case.replace("ss", "ß"), capitalised.replace("ss", "ß")]
        ids = dict(zip(forms, self._tokenizer.encode_untagged(forms), strict=True))
        if self.language in LANGUAGES_WITH_CAPITAL_NOUNS:
            return min(forms, key=lambda form: (len(ids[form]), ids[form]))  # frequent pieces have low ids
        whole_words = [form for form in forms if len(ids[form]) <= 1]
        return whole_words[0] if whole_words else lower_case
