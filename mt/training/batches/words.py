"""Finding the words in tokenized sentences, many at once."""

from typing import NamedTuple

import numpy as np
import regex

from mt.corpus.store import TokenPairs, ranges
from mt.text.languages import UNSPACED_SCRIPTS, script_pattern
from mt.tokenizers.base import SPACE, Tokenizer

OWN_WORD = script_pattern(UNSPACED_SCRIPTS)  # in these scripts, each piece counts as a word of its own
STARTS_WORD = regex.compile(rf"{SPACE}[\p{{L}}\p{{N}}]|[{OWN_WORD}]")
CONTINUES_WORD = regex.compile(rf"(?![{OWN_WORD}])[\p{{L}}\p{{M}}\p{{N}}]")
# A space that is a piece of its own starts a word, and a sign such as ' or - continues one, if letters follow.
MAY_START_WORD = regex.compile(rf"{SPACE}\Z")
MAY_CONTINUE_WORD = regex.compile(rf"(?!{SPACE})[\p{{P}}\p{{S}}]\Z")


class Words(NamedTuple):
    """Words of one side, in order. Each array has an entry for each word."""

    pairs: np.ndarray
    starts: np.ndarray  # in its sentence
    lengths: np.ndarray
    keys: np.ndarray  # a hash of its pieces

    def select(self, which: np.ndarray) -> "Words":
        return Words(*(array[which] for array in self))

    def unrepeated(self) -> "Words":
        """Those that occur just once in their sentence, as only their place is certain."""
        _, firsts, counts = np.unique(in_pair(self.pairs, self.keys), return_index=True, return_counts=True)
        return self.select(np.sort(firsts[counts == 1]))


def in_pair(pairs: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """A hash of each word together with the number of its pair."""
    return keys + pairs.astype(np.uint64)


class WordFinder:
    def __init__(self, tokenizer: Tokenizer) -> None:
        def matches(pattern: regex.Pattern[str]) -> np.ndarray:
            return np.array([bool(pattern.match(piece)) for piece in tokenizer.pieces])

        self._starts = matches(STARTS_WORD)
        self._continues = matches(CONTINUES_WORD)
        self._may_start = matches(MAY_START_WORD)
        self._may_continue = matches(MAY_CONTINUE_WORD)
        self._hashes = np.random.default_rng(0).integers(2**64, size=len(tokenizer), dtype=np.uint64)

    def __call__(self, pairs: TokenPairs, side: int) -> Words:
        ids = pairs.side(side)
        letters_follow = np.roll(self._continues[ids], -1)
        continues = self._continues[ids] | (self._may_continue[ids] & letters_follow)
        breaks = np.flatnonzero(~continues)  # every sentence ends in one: its end mark
        is_word = self._starts[ids[breaks]] | (self._may_start[ids[breaks]] & letters_follow[breaks])
        starts = breaks[is_word]
        lengths = np.diff(breaks, append=len(ids))[is_word]

        odd_factors = (2 * ranges(np.zeros_like(starts), lengths) + 1).astype(np.uint64)  # so that order counts
        keys = np.add.reduceat(self._hashes[ids[ranges(starts, lengths)]] * odd_factors, np.cumsum(lengths) - lengths)

        sentence_ends = np.cumsum(pairs.lengths[:, side])
        numbers = np.searchsorted(sentence_ends, starts, side="right")
        sentence_starts = sentence_ends - pairs.lengths[:, side]
        return Words(numbers, starts - sentence_starts[numbers], lengths, keys)
