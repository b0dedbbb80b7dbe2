"""Finding the words in tokenized pairs."""

from typing import NamedTuple

import numpy as np
import regex

from mt.corpus.store import TokenPairs, ranges
from mt.text.languages import UNSPACED_SCRIPTS, script_pattern
from mt.tokenizers.base import SPACE, Tokenizer

OWN_WORD = script_pattern(UNSPACED_SCRIPTS)  # in these scripts, each piece counts as a word of its own
STARTS_WORD = regex.compile(rf"{SPACE}[\p{{L}}\p{{N}}]|[{OWN_WORD}]")
CONTINUES_WORD = regex.compile(rf"(?![{OWN_WORD}])[\p{{L}}\p{{M}}\p{{N}}]")
# A space that is a piece of its own starts a word, and punctuation such as ' or - continues a word, if letters follow.
MAY_START_WORD = regex.compile(rf"{SPACE}\Z")
MAY_CONTINUE_WORD = regex.compile(rf"(?!{SPACE})[\p{{P}}\p{{S}}]\Z")


class Words(NamedTuple):
    """The words on one side of some pairs, in order. Each array has an entry for each word."""

    pairs: np.ndarray
    starts: np.ndarray  # in its sentence
    lengths: np.ndarray
    keys: np.ndarray  # a hash of its pieces

    def select(self, which: np.ndarray) -> "Words":
        return Words(*(array[which] for array in self))

    def places(self) -> np.ndarray:
        """Return how many words come before each word in its sentence."""
        counts = np.bincount(self.pairs)
        return ranges(np.zeros_like(counts), counts)

    def relative_places(self) -> np.ndarray:
        """Return how far into its sentence the middle of each word is, from 0 to 1."""
        return ((self.places() + 0.5) / np.bincount(self.pairs)[self.pairs]).astype(np.float32)

    def keys_of_runs(self, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
        """Return a hash of each run of words."""
        return _hashes_of_runs(self.keys, firsts, lasts - firsts + 1)

    def are_adjacent(self, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
        """Return whether each run of words is within one sentence, and has no punctuation between its words."""
        follows = (np.diff(self.pairs) == 0) & (np.diff(self.starts) == self.lengths[:-1])
        breaks_before = np.cumsum(np.r_[True, ~follows, True])  # The last entry stands for all words past the end.
        return breaks_before[firsts] == breaks_before[np.minimum(lasts, len(self.pairs))]


class WordFinder:
    """A function that finds the words on one side of many pairs at once."""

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
        breaks = np.flatnonzero(~continues)  # every sentence ends with a break, which is its EOS
        is_word = self._starts[ids[breaks]] | (self._may_start[ids[breaks]] & letters_follow[breaks])
        starts = breaks[is_word]
        lengths = np.diff(breaks, append=len(ids))[is_word]

        keys = _hashes_of_runs(self._hashes[ids], starts, lengths)

        sentence_ends = np.cumsum(pairs.lengths[:, side])
        numbers = np.searchsorted(sentence_ends, starts, side="right")
        sentence_starts = sentence_ends - pairs.lengths[:, side]
        return Words(numbers, starts - sentence_starts[numbers], lengths, keys)


def _hashes_of_runs(hashes: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    odd_factors = (2 * ranges(np.zeros_like(starts), lengths) + 1).astype(np.uint64)  # so that the order matters
    return np.add.reduceat(hashes[ranges(starts, lengths)] * odd_factors, np.cumsum(lengths) - lengths)


def spell(ids: list[int], tokenizer: Tokenizer) -> str:
    """Return the text of some pieces. Unlike decoding, this keeps the space that a word starts with."""
    return b"".join(map(tokenizer.spellings.__getitem__, ids)).decode(errors="ignore")


def sentences_of(ids: np.ndarray, tokenizer: Tokenizer) -> str:
    """Return the text of concatenated sentences, with a line for each and without their markers."""
    spellings = list(tokenizer.spellings)
    spellings[tokenizer.eos_id] = b"\n"
    for marker in tokenizer.marker_ids:
        spellings[marker] = b""
    return b"".join(map(spellings.__getitem__, ids.tolist())).decode(errors="ignore")
