"""The placeholders that a model sees instead of protected spans. Masking, the search and training all ask here."""

from collections.abc import Iterator, Mapping
from itertools import count, islice
from typing import Protocol

import regex

from mt.text.characters import CLOSING, OPENING, PLACEHOLDERS, WORD_PLACEHOLDERS

SPACE = "▁"  # This is how SentencePiece writes a space.
RESERVED_PIECES = tuple(SPACE + character for character in PLACEHOLDERS)
_CODE_LETTERS = "XZYWQ"  # These are rare in text, so a model takes X1 for a name and copies it.


class Placeholders(Protocol):
    ids: tuple[int, ...]
    """The tokens that are only ever placeholders. A search writes each at most as often as the source has it."""
    have_digits: bool
    """Whether a placeholder is written with digits, so that a search must not ban those."""

    def for_words(self, prose: str) -> Iterator[str]:
        """Yield a different placeholder for each span that acts as a word, in a sentence with this other text."""

    def for_tags(self, prose: str) -> tuple[str, str]:
        """Return the placeholders for an opening and a closing tag. They are empty if the model is shown none."""


class ReservedPlaceholders:
    """Pieces that mt reserves in a vocabulary, and teaches the model to copy."""

    have_digits = False

    def __init__(self, vocabulary: Mapping[str, int]) -> None:
        self.ids = tuple(vocabulary[piece] for piece in RESERVED_PIECES)

    def for_words(self, prose: str) -> Iterator[str]:
        return iter(WORD_PLACEHOLDERS)

    def for_tags(self, prose: str) -> tuple[str, str]:
        return OPENING, CLOSING


class SpeltPlaceholders:
    """Ordinary text that a model tends to copy without being taught: codes such as X1, and square brackets."""

    ids: tuple[int, ...] = ()
    have_digits = True

    def for_words(self, prose: str) -> Iterator[str]:
        free_letters = (letter for letter in _CODE_LETTERS if not regex.search(rf"(?i){letter}\d", prose))
        prefix = next(free_letters, _CODE_LETTERS[:3])
        return (f"{prefix}{number}" for number in count(1))

    def for_tags(self, prose: str) -> tuple[str, str]:
        return ("", "") if "[" in prose or "]" in prose else ("[", "]")


def taught_placeholders(placeholders: Placeholders) -> list[str]:
    """Return the placeholders that training teaches: those for words, and then those for the two tags."""
    return [*islice(placeholders.for_words(""), len(WORD_PLACEHOLDERS)), *placeholders.for_tags("")]


def placeholders_of(vocabulary: Mapping[str, int]) -> Placeholders:
    if all(piece in vocabulary for piece in RESERVED_PIECES):
        return ReservedPlaceholders(vocabulary)
    return SpeltPlaceholders()
