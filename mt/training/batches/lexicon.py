"""A rough dictionary, learnt from which words occur in the same pairs."""

import numpy as np

from mt.corpus.store import TokenPairs, ranges
from mt.text.direction import SOURCE, TARGET
from mt.training.batches.editing import Places
from mt.training.batches.words import WordFinder, Words, in_pair

# How much of the corpus is looked at: pairs, and meetings of a source token with a target token.
MOST_PAIRS = 30_000
MOST_MEETINGS = 10_000_000

FEWEST_MEETINGS = 3
LEAST_DICE = 0.3
RARE_SHARE = 1 / 200  # of the pairs. Words that are rarer all get about the same weight.


class Lexicon:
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
        # Higher for a rare word, which is likelier to be a content word.
        self._weights = 1 / (source_counts[matches[:, SOURCE]] + len(self.sample) * RARE_SHARE)

    def links(self, sources: Words, targets: Words) -> Places:
        """Where a word stands in a source, and its translation in the target."""
        sources = sources.unrepeated()
        targets = targets.unrepeated()
        is_known, entries = _look_up(sources.keys, self._words)
        sources = sources.select(is_known)
        wanted = in_pair(sources.pairs, self._translations[entries])
        is_found, places = _look_up(wanted, in_pair(targets.pairs, targets.keys))
        sources = sources.select(is_found)
        targets = targets.select(places)
        return Places(
            pairs=sources.pairs,
            starts=np.stack([sources.starts, targets.starts], axis=1),
            lengths=np.stack([sources.lengths, targets.lengths], axis=1),
            weights=self._weights[entries[is_found]],
        )


def _look_up(keys: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which keys are in the table, and where those are."""
    order = np.argsort(table)
    places = np.searchsorted(table[order], keys)
    is_found = places < len(table)
    is_found[is_found] = table[order[places[is_found]]] == keys[is_found]
    return is_found, order[places[is_found]]


def _sample(corpus: TokenPairs) -> TokenPairs:
    corpus = corpus.select(slice(None, None, len(corpus) // MOST_PAIRS + 1))
    meetings = int(corpus.lengths.prod(axis=1).sum())
    return corpus.select(slice(None, None, meetings // MOST_MEETINGS + 1)).loaded()


def _match(sources: Words, targets: Words) -> np.ndarray:
    """[matches, 2]: words, whose keys count from 0, one to one in the order of Dice's 2 |A ∩ B| / (|A| + |B|)."""
    source_counts = np.bincount(sources.keys)
    target_counts = np.bincount(targets.keys)
    firsts = np.searchsorted(targets.pairs, sources.pairs)
    partners = np.searchsorted(targets.pairs, sources.pairs, side="right") - firsts
    meetings = np.repeat(sources.keys, partners) * len(target_counts) + targets.keys[ranges(firsts, partners)]
    meetings, together = np.unique(meetings, return_counts=True)
    candidates = np.stack(np.divmod(meetings, len(target_counts)), axis=1)
    dice = 2 * together / (source_counts[candidates[:, SOURCE]] + target_counts[candidates[:, TARGET]])
    is_likely = (together >= FEWEST_MEETINGS) & (dice >= LEAST_DICE)

    translation_of: dict[int, int] = {}
    taken = set()
    for source, target in candidates[is_likely][np.argsort(-dice[is_likely], kind="stable")].tolist():
        if source not in translation_of and target not in taken:
            translation_of[source] = target
            taken.add(target)
    return np.array(list(translation_of.items()), int).reshape(-1, 2)
