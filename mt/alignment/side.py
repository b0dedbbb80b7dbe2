"""The sentences of one language as arrays. The documents of a folder follow one another in them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
import regex

from mt.alignment.sentence import Sentence
from mt.corpus.cleaning import length
from mt.text.characters import LETTER, in_normal_form

STEM_LETTERS = 4  # The forms of a word usually share these, and so do many names and loans in two languages.
MOST_WORDS = 200  # of one sentence. Comparing two sentences takes time in proportion to the product of their words.

# The start of a word, or any other single character: a sign, or a letter of a script without spaces.
_STEM = regex.compile(rf"({LETTER}{{1,{STEM_LETTERS}}}){LETTER}*+|([^\s'’\p{{Cf}}-]\p{{M}}*+)", regex.V1)
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{M}++")
_OTHER_DIGIT = regex.compile(r"(?![0-9])\d")
_QUOTE = regex.compile("[«»“”„‘「」]")

Vocabulary = defaultdict[str, int]


def new_vocabulary() -> Vocabulary:
    """Return a table that numbers each new word. Both sides share one, so that equal words have equal numbers."""
    return defaultdict(count().__next__)


class Side:
    def __init__(self, sentences: Sequence[Sentence], vocabulary: Vocabulary) -> None:
        self.sentences = sentences
        words = [[vocabulary[stem] for stem in stems(sentence.text)] for sentence in sentences]
        self.words = np.array([word for each in words for word in each])
        self.word_offsets = np.cumsum([0, *map(len, words)])  # of each sentence's first word
        self.character_offsets = np.cumsum([0, *(length(sentence.text) + 1 for sentence in sentences)])

    def __len__(self) -> int:
        return len(self.sentences)


def stems(text: str) -> list[str]:
    """Return the stems and signs of a text, without case or accents. Even a blank text has one."""
    plain = text.casefold()
    if not plain.isascii():
        plain = _QUOTE.sub('"', _ACCENT.sub("", in_normal_form("NFKD", plain)))
        plain = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), in_normal_form("NFC", plain))
    return [stem or sign for stem, sign in _STEM.findall(plain)[:MOST_WORDS]] or [""]
