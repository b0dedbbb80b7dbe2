"""Which characters a model can read, and what to do about the others."""

import unicodedata
from collections.abc import Iterator
from functools import cached_property

import regex

from mt.storage.model import Model
from mt.text.characters import LETTER, UNSPACED, in_normal_form
from mt.text.languages import script_letter
from mt.text.typography import PLAIN_FORMS, familiar_form

_JOINER = r"[\u00ad\u200c\u200d'’-]"
# What is carried over whole: a word, a character in a script without spaces, or a sign that is no punctuation.
_UNIT = regex.compile(
    rf"{LETTER}++(?:{_JOINER}{LETTER}++)*+|[[{UNSPACED}]&&\p{{L}}]\p{{M}}*+|(?!&shy;)[\p{{S}}•§¶†‡‰*#@%&_/\\]", regex.V1
)


class Alphabet:
    """Of a model's sources. Where the model does not record them, its vocabulary has to tell."""

    def __init__(self, model: Model, language: str) -> None:
        self._tokenizer = model.tokenizer
        self._seen = model.description.source_characters
        self._own_letter = script_letter(language)
        self._known: dict[str, bool] = {}
        self._readable: dict[str, bool] = {}

    def familiar_form(self, text: str) -> str:
        return familiar_form(text, self.knows)

    def unreadable_words(self, text: str) -> Iterator[tuple[int, int]]:
        """Where each word or sign is that the model would stumble over, in any form."""
        if all(map(self._can_read, set(text))):
            return
        for unit in _UNIT.finditer(text):
            if not all(map(self._can_read, in_normal_form("NFC", unit[0]))):
                yield unit.span()

    def is_one_piece(self, word: str) -> bool:
        return any(len(ids) == 1 for ids in self._tokenizer.encode_untagged([word, word.lower()]))

    def _can_read(self, character: str) -> bool:
        if character not in self._readable:
            self._readable[character] = all(map(self.knows, self.familiar_form(character)))
        return self._readable[character]

    def knows(self, character: str) -> bool:
        if character not in self._known:
            self._known[character] = character == " " or self._has_seen(character)
        return self._known[character]

    def _has_seen(self, character: str) -> bool:
        if self._seen is None:
            return self._is_usual_in_vocabulary(character) or self._was_taught_in_bytes(character)
        if character in self._seen:
            return True
        # The record is of a sample, which misses rare letters.
        return character.isalpha() and self._tokenizer.has_piece(character) and _script(character) in self._scripts

    def _is_usual_in_vocabulary(self, character: str) -> bool:
        """Frequent pieces have low ids, so a curly quote is usual if it comes before the straight one."""
        ids = self._tokenizer.ids
        plain = PLAIN_FORMS.get(character, "")
        if character in ids and plain in ids:
            return ids[character] < ids[plain]
        return self._tokenizer.has_piece(character)

    def _was_taught_in_bytes(self, character: str) -> bool:
        """As a model is that was fine-tuned for a script that its parent lacks."""
        return bool(self._own_letter and self._own_letter.match(character)) and not self._has_own_script

    @cached_property
    def _has_own_script(self) -> bool:
        return bool(self._own_letter and self._own_letter.search("".join(self._tokenizer.pieces)))

    @cached_property
    def _scripts(self) -> set[str]:
        return {_script(character) for character in self._seen or ""}


def _script(character: str) -> str:
    """The first word of its name, such as LATIN or CJK."""
    return unicodedata.name(character, "").partition(" ")[0]
