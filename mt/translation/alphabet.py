"""Writing a source with the characters that the model saw in training."""

import unicodedata
from functools import cache, cached_property

import regex

from mt.storage.model import Model
from mt.text.characters import LETTER, UNSPACED, in_normal_form
from mt.text.closing import FULL_STOPS
from mt.text.languages import script_letter
from mt.text.typography import PLAIN_FORMS, familiar_form

_JOINER = r"[\u00ad\u200c\u200d'’-]"
# The unit that is copied if it cannot be read: a word, a character of a script without spaces, or a symbol.
_UNIT = regex.compile(
    rf"{LETTER}++(?:{_JOINER}{LETTER}++)*+|[[{UNSPACED}]&&\p{{L}}]\p{{M}}*+|(?!&shy;)[\p{{S}}•§¶†‡‰*#@%&_/\\]", regex.V1
)


class Alphabet:
    """The characters that a model has seen in its sources. If it has no record of them, its vocabulary is used."""

    def __init__(self, model: Model, language: str) -> None:
        self._tokenizer = model.tokenizer
        self._seen = model.description.source_characters
        self._source_letter = script_letter(language)
        self.knows = cache(self._has_seen)
        self._can_read = cache(self._knows_a_variant)

    def familiar_form(self, text: str) -> str:
        """Replace unknown quotes, dashes and other typographic variants with variants that the model knows."""
        return familiar_form(text, self.knows)

    def unreadable_words(self, text: str) -> list[tuple[int, int]]:
        """Return the position of each word or symbol with a character that the model knows in no variant."""
        if all(map(self._can_read, set(text))):
            return []
        units = _UNIT.finditer(text)
        return [unit.span() for unit in units if not all(map(self._can_read, in_normal_form("NFC", unit[0])))]

    def is_one_piece(self, word: str) -> bool:
        """Return whether the vocabulary has the word as one piece, as it is or in lower case."""
        return any(len(ids) == 1 for ids in self._tokenizer.encode_untagged([word, word.lower()]))

    @cached_property
    def has_full_stops(self) -> bool:
        return any(map(self.knows, FULL_STOPS))

    def _knows_a_variant(self, character: str) -> bool:
        return all(map(self.knows, self.familiar_form(character)))

    def _has_seen(self, character: str) -> bool:
        if character == " ":
            return True
        if self._seen is None:
            return self._is_usual_in_vocabulary(character) or self._was_learnt_as_bytes(character)
        if character in self._seen:
            return True
        # The record comes from a sample of the corpus, which can miss rare letters.
        return character.isalpha() and self._tokenizer.has_piece(character) and _script(character) in self._scripts

    def _is_usual_in_vocabulary(self, character: str) -> bool:
        """Return whether the vocabulary has the character, and prefers it to its plain variant.

        Frequent pieces have low ids, so a curly quote is usual if its id is lower than the id of the straight quote.
        """
        ids = self._tokenizer.ids
        plain = PLAIN_FORMS.get(character, "")
        if character in ids and plain in ids:
            return ids[character] < ids[plain]
        return self._tokenizer.has_piece(character)

    def _was_learnt_as_bytes(self, character: str) -> bool:
        """Return whether the character is a letter of the source language, whose script the vocabulary lacks.

        Such a model was fine-tuned for a new script, and has learnt to read its letters as bytes.
        """
        return bool(self._source_letter and self._source_letter.match(character)) and not self._has_source_script

    @cached_property
    def _has_source_script(self) -> bool:
        return bool(self._source_letter and self._source_letter.search("".join(self._tokenizer.pieces)))

    @cached_property
    def _scripts(self) -> set[str]:
        return {_script(character) for character in self._seen or ""}


def _script(character: str) -> str:
    """Return the first word of the character's Unicode name, such as LATIN or CJK."""
    return unicodedata.name(character, "").partition(" ")[0]
