"""Teaching the model to copy what it cannot translate: names, numbers and unknown words.

The same word goes on both sides of a pair, in place of a word and its translation or at the same relative place:

    The cat saw my dog.         Die Katze sah meinen Hund.
    The Velkor saw 37 my dog.   Die Velkor sah 37 meinen Hund.
"""

from collections.abc import Sequence

import numpy as np

from mt.corpus.store import TokenPairs
from mt.text.characters import PLACEHOLDERS
from mt.text.direction import SOURCE, TARGET
from mt.tokenizers.base import SPACE, Tokenizer
from mt.training.batches.editing import Places, splice
from mt.training.batches.lexicon import Lexicon
from mt.training.batches.words import Words

ANOTHER_CHANCE = 0.3  # of one more word in the same pair
MOST_WORDS = 4
GAP_WEIGHT = 1e-3  # against a word with a known translation, whose place is surer


class CopyTeacher:
    def __init__(
        self, lexicon: Lexicon, words: Sequence[str], tokenizer: Tokenizer, share: float, max_length: int
    ) -> None:
        self._lexicon = lexicon
        self._share = share
        self._max_length = max_length
        self._has_space = np.array([piece.startswith(SPACE) for piece in tokenizer.pieces])
        # Each word in two spellings: after a space, and directly after the text before it, as in Chinese.
        spaced = tokenizer.encode_target(words)
        unspaced = [ids[1:] for ids in tokenizer.encode_target([PLACEHOLDERS[0] + word for word in words])]
        self._spellings = TokenPairs.of(unspaced, spaced, tokenizer.eos_id)

    def __call__(self, pairs: TokenPairs, random: np.random.Generator) -> TokenPairs:
        pairs = pairs.loaded()
        which = np.flatnonzero(random.random(len(pairs)) < self._share)
        chosen = pairs.select(which)
        sources = self._lexicon.find_words(chosen, SOURCE)
        targets = self._lexicon.find_words(chosen, TARGET)
        free = Places.concatenated([self._lexicon.links(sources, targets), _gaps(sources, targets)])
        taken = []
        for _ in range(MOST_WORDS):
            taken.append(free.draw(random))
            free = free.in_some_pairs(ANOTHER_CHANCE, random).clear_of(taken[-1])
        places = Places.concatenated(taken)
        return pairs.replace(which, splice(chosen, places, self._inserts(chosen, places, random), self._max_length))

    def _inserts(self, pairs: TokenPairs, places: Places, random: np.random.Generator) -> TokenPairs:
        """A word for each place, spaced on each side as the word that stands there."""
        words = random.integers(len(self._spellings), size=(len(places.pairs), 1))
        spellings = self._has_space[pairs.tokens[pairs.starts[places.pairs] + places.starts]].astype(int)
        lengths = self._spellings.lengths[words, spellings] - 1  # without the end marks
        return TokenPairs(self._spellings.tokens, self._spellings.starts[words, spellings], lengths)


def _gaps(sources: Words, targets: Words) -> Places:
    """The gap before each source word, with that before the target word that is as far through its sentence."""
    sources = sources.select(np.isin(sources.pairs, targets.pairs, kind="table"))
    source_firsts, source_counts = _extents(sources, sources.pairs)
    target_firsts, target_counts = _extents(targets, sources.pairs)
    shares = (np.arange(len(sources.pairs)) - source_firsts) / source_counts
    opposite = target_firsts + np.minimum(np.round(shares * target_counts).astype(int), target_counts - 1)
    starts = np.stack([sources.starts, targets.starts[opposite]], axis=1)
    return Places(sources.pairs, starts, np.zeros_like(starts), np.full(len(starts), GAP_WEIGHT))


def _extents(words: Words, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of `pairs`: where its words begin, and how many it has."""
    counts = np.bincount(words.pairs)
    return (np.cumsum(counts) - counts)[pairs], counts[pairs]
