"""Finding words and their translations in tokenized pairs, for the augmentations that edit words."""

from typing import NamedTuple

import numpy as np
import regex

from mt.corpus.store import TokenPairs, ranges
from mt.text.direction import SOURCE, TARGET
from mt.text.languages import UNSPACED_SCRIPTS, script_pattern
from mt.tokenizers.base import SPACE, Tokenizer
from mt.training.batches.augmentation import Spans

# Limits on the sample that the lexicon is learnt from. A co-occurrence is a source and a target token in one pair.
MOST_PAIRS = 30_000
MOST_COOCCURRENCES = 10_000_000

FEWEST_COOCCURRENCES = 3
LEAST_DICE = 0.3
RARE_SHARE = 1 / 200  # words that occur in less than this share of the pairs all get about the same weight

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

    def unrepeated(self) -> "Words":
        """Return the words that occur only once in their sentence. A repeated word cannot be linked with certainty."""
        _, firsts, counts = np.unique(_key_in_pair(self.pairs, self.keys), return_index=True, return_counts=True)
        return self.select(np.sort(firsts[counts == 1]))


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

        places = ranges(np.zeros_like(starts), lengths)
        odd_factors = (2 * places + 1).astype(np.uint64)  # so that the order of the pieces matters
        keys = np.add.reduceat(self._hashes[ids[ranges(starts, lengths)]] * odd_factors, np.cumsum(lengths) - lengths)

        sentence_ends = np.cumsum(pairs.lengths[:, side])
        numbers = np.searchsorted(sentence_ends, starts, side="right")
        sentence_starts = sentence_ends - pairs.lengths[:, side]
        return Words(numbers, starts - sentence_starts[numbers], lengths, keys)


class Lexicon:
    """A rough dictionary, learnt from which words occur in the same pairs."""

    def __init__(self, corpus: TokenPairs, find_words: WordFinder) -> None:
        self.find_words = find_words
        self.sample = _sample(corpus)
        sources = find_words(self.sample, SOURCE).unrepeated()
        targets = find_words(self.sample, TARGET).unrepeated()
        source_keys, source_numbers, source_counts = np.unique(sources.keys, return_inverse=True, return_counts=True)
        target_keys, target_numbers = np.unique(targets.keys, return_inverse=True)
        matches = _match(sources._replace(keys=source_numbers), targets._replace(keys=target_numbers))
        self._words = source_keys[matches[:, SOURCE]]
        self._translations = target_keys[matches[:, TARGET]]
        # Higher for a rare word, which is more likely to be a content word.
        self._weights = 1 / (source_counts[matches[:, SOURCE]] + len(self.sample) * RARE_SHARE)

    def links(self, sources: Words, targets: Words) -> Spans:
        """Return the spans where a known word is in a source, and its translation is in the target."""
        sources = sources.unrepeated()
        targets = targets.unrepeated()
        is_known, entries = _look_up(sources.keys, self._words)
        sources = sources.select(is_known)
        wanted = _key_in_pair(sources.pairs, self._translations[entries])
        is_found, indices = _look_up(wanted, _key_in_pair(targets.pairs, targets.keys))
        sources = sources.select(is_found)
        targets = targets.select(indices)
        return Spans(
            pairs=sources.pairs,
            starts=np.stack([sources.starts, targets.starts], axis=1),
            lengths=np.stack([sources.lengths, targets.lengths], axis=1),
            weights=self._weights[entries[is_found]],
        )


def _key_in_pair(pairs: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return a hash of each word together with the number of its pair."""
    return keys + pairs.astype(np.uint64)


def _look_up(keys: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each key is in the table, and the index of each key that is."""
    order = np.argsort(table)
    indices = np.searchsorted(table[order], keys)
    is_found = indices < len(table)
    is_found[is_found] = table[order[indices[is_found]]] == keys[is_found]
    return is_found, order[indices[is_found]]


def _sample(corpus: TokenPairs) -> TokenPairs:
    corpus = corpus.select(slice(None, None, len(corpus) // MOST_PAIRS + 1))
    cooccurrences = int(corpus.lengths.prod(axis=1).sum())
    return corpus.select(slice(None, None, cooccurrences // MOST_COOCCURRENCES + 1)).loaded()


def _match(sources: Words, targets: Words) -> np.ndarray:
    """Match source words with target words one to one, in the order of Dice's 2 |A ∩ B| / (|A| + |B|).

    The words' keys count from 0. The result is [matches, 2].
    """
    source_counts = np.bincount(sources.keys)
    target_counts = np.bincount(targets.keys)
    firsts = np.searchsorted(targets.pairs, sources.pairs)
    partners = np.searchsorted(targets.pairs, sources.pairs, side="right") - firsts
    cooccurrences = np.repeat(sources.keys, partners) * len(target_counts) + targets.keys[ranges(firsts, partners)]
    cooccurrences, together = np.unique(cooccurrences, return_counts=True)
    candidates = np.stack(np.divmod(cooccurrences, len(target_counts)), axis=1)
    dice = 2 * together / (source_counts[candidates[:, SOURCE]] + target_counts[candidates[:, TARGET]])
    is_likely = (together >= FEWEST_COOCCURRENCES) & (dice >= LEAST_DICE)

    translation_of: dict[int, int] = {}
    taken = set()
    for source, target in candidates[is_likely][np.argsort(-dice[is_likely], kind="stable")].tolist():
        if source not in translation_of and target not in taken:
            translation_of[source] = target
            taken.add(target)
    return np.array(list(translation_of.items()), int).reshape(-1, 2)
