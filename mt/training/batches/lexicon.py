"""A rough dictionary of a corpus, for the augmentations that edit words."""

import numpy as np

from mt.corpus.store import TokenPairs, ranges
from mt.text.direction import SOURCE, TARGET
from mt.training.batches.augmentation import Spans
from mt.training.batches.words import WordFinder, Words

# Limits on the sample that the lexicon is learnt from. A co-occurrence is a source and a target token in one pair.
MOST_PAIRS = 30_000
MOST_COOCCURRENCES = 10_000_000

FEWEST_COOCCURRENCES = 3
LEAST_DICE = 0.3
RARE_SHARE = 1 / 200  # words that occur in less than this share of the pairs all get about the same weight


class Lexicon:
    """A rough dictionary, learnt from which words occur in the same pairs."""

    def __init__(self, corpus: TokenPairs, find_words: WordFinder) -> None:
        self.find_words = find_words
        self.sample = _sample(corpus)
        self.sources = find_words(self.sample, SOURCE)
        self.targets = find_words(self.sample, TARGET)
        sources = _unrepeated(self.sources)
        targets = _unrepeated(self.targets)
        source_keys, source_numbers, source_counts = np.unique(sources.keys, return_inverse=True, return_counts=True)
        target_keys, target_numbers = np.unique(targets.keys, return_inverse=True)
        matches = _match(sources._replace(keys=source_numbers), targets._replace(keys=target_numbers))
        self._words = source_keys[matches[:, SOURCE]]
        self._translations = target_keys[matches[:, TARGET]]
        # Higher for a rare word, which is more likely to be a content word.
        self._weights = 1 / (source_counts[matches[:, SOURCE]] + len(self.sample) * RARE_SHARE)

    def links(self, sources: Words, targets: Words) -> Spans:
        """Return the spans where a known word is in a source, and its translation is in the target."""
        source_uses, source_indices = _single_uses(sources, self._words)
        target_uses, target_indices = _single_uses(targets, self._translations)
        uses, in_sources, in_targets = np.intersect1d(source_uses, target_uses, assume_unique=True, return_indices=True)
        order = np.argsort(source_indices[in_sources])
        sources = sources.select(source_indices[in_sources[order]])
        targets = targets.select(target_indices[in_targets[order]])
        return Spans(
            pairs=sources.pairs,
            starts=np.stack([sources.starts, targets.starts], axis=1),
            lengths=np.stack([sources.lengths, targets.lengths], axis=1),
            weights=self._weights[uses[order] % max(len(self._words), 1)],
        )


def _unrepeated(words: Words) -> Words:
    _, firsts, counts = np.unique(words.keys + words.pairs.astype(np.uint64), return_index=True, return_counts=True)
    return words.select(np.sort(firsts[counts == 1]))


def _single_uses(words: Words, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the table's words that occur once in their sentence, as a repeated word cannot be linked with certainty.

    Return a number for each that combines its pair and its entry of the table, and its index in `words`.
    """
    is_known, entries = _look_up(words.keys, table)
    uses, firsts, counts = np.unique(
        words.pairs[is_known] * len(table) + entries, return_index=True, return_counts=True
    )
    return uses[counts == 1], np.flatnonzero(is_known)[firsts[counts == 1]]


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
