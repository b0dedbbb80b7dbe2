"""A rough dictionary of a corpus, for the augmentations that edit words."""

import numpy as np

from mt.corpus.store import TokenPairs
from mt.text.direction import SOURCE, TARGET
from mt.training.batches.alignment import align
from mt.training.batches.augmentation import Spans
from mt.training.batches.words import WordFinder, Words, key_in_pair

# Limits on the sample that the lexicon is learnt from. A co-occurrence is a source and a target token in one pair.
MOST_PAIRS = 30_000
MOST_COOCCURRENCES = 10_000_000

FEWEST_LINKS = 3
LEAST_DICE = 0.3
RARE_SHARE = 1 / 200  # words that occur in less than this share of the pairs all get about the same weight


class Lexicon:
    """The word alignment of a sample of the corpus, and the translation that it gives each word most often."""

    def __init__(self, corpus: TokenPairs, find_words: WordFinder) -> None:
        self.find_words = find_words
        self.sample = _sample(corpus)
        self.sources = find_words(self.sample, SOURCE)
        self.targets = find_words(self.sample, TARGET)
        self.alignment = align(self.sources, self.targets)
        source_keys, source_types, counts = np.unique(self.sources.keys, return_inverse=True, return_counts=True)
        target_keys, target_types = np.unique(self.targets.keys, return_inverse=True)
        linked = (source_types[self.alignment.sources], target_types[self.alignment.targets])
        matches = _match(*linked, counts, np.bincount(target_types))
        self._words = source_keys[matches[:, SOURCE]]
        self._translations = target_keys[matches[:, TARGET]]
        # Higher for a rare word, which is more likely to be a content word.
        self._weights = 1 / (counts[matches[:, SOURCE]] + len(self.sample) * RARE_SHARE)

    def links(self, sources: Words, targets: Words) -> Spans:
        """Return the spans where a known word is in a source, and its translation is in the target."""
        sources = sources.unrepeated()
        targets = targets.unrepeated()
        is_known, entries = _look_up(sources.keys, self._words)
        sources = sources.select(is_known)
        wanted = key_in_pair(sources.pairs, self._translations[entries])
        is_found, indices = _look_up(wanted, key_in_pair(targets.pairs, targets.keys))
        sources = sources.select(is_found)
        targets = targets.select(indices)
        return Spans(
            pairs=sources.pairs,
            starts=np.stack([sources.starts, targets.starts], axis=1),
            lengths=np.stack([sources.lengths, targets.lengths], axis=1),
            weights=self._weights[entries[is_found]],
        )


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


def _match(
    sources: np.ndarray, targets: np.ndarray, source_counts: np.ndarray, target_counts: np.ndarray
) -> np.ndarray:
    """Match source words with target words one to one, in the order of Dice's 2 |A ∩ B| / (|A| + |B|).

    `sources` and `targets` have the two words of each link, as indices into the counts. The result is [matches, 2].
    """
    width = len(target_counts) + 1
    links, together = np.unique(sources * width + targets, return_counts=True)
    candidates = np.stack(np.divmod(links, width), axis=1)
    dice = 2 * together / (source_counts[candidates[:, SOURCE]] + target_counts[candidates[:, TARGET]])
    is_likely = (together >= FEWEST_LINKS) & (dice >= LEAST_DICE)

    translation_of: dict[int, int] = {}
    taken = set()
    for source, target in candidates[is_likely][np.argsort(-dice[is_likely], kind="stable")].tolist():
        if source not in translation_of and target not in taken:
            translation_of[source] = target
            taken.add(target)
    return np.array(list(translation_of.items()), int).reshape(-1, 2)
