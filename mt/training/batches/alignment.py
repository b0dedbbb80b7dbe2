"""Word alignment: which words of a pair translate each other, and which phrases those links make.

The model is IBM model 2 with a diagonal prior (Dyer et al., 2013). Both directions are trained to agree (Liang et al.,
2006), which gives fewer links and surer ones.
"""

from typing import NamedTuple

import numpy as np

from mt.corpus.store import ranges
from mt.text.direction import SOURCE, TARGET
from mt.training.batches.words import Words

ITERATIONS = 3
DIAGONAL_TENSION = 2.0  # half of the usual value, as languages such as Japanese and English differ in word order
NULL_WEIGHT = 0.5  # how many words of the other side a word's own frequency counts as
SMOOTHING = 1.0  # added to each word's count, or a rare word collects all the words that have no translation
LEAST_POSTERIOR = 0.5
UNLINKED = np.iinfo(np.int32).max


class Links(NamedTuple):
    """Pairs of words that translate each other. Each array has indices into the `Words` of its side."""

    sources: np.ndarray
    targets: np.ndarray


class Phrases(NamedTuple):
    """Runs of words that translate each other. Each array is [phrases, 2], with indices into each side's `Words`."""

    firsts: np.ndarray
    lasts: np.ndarray


def align(sources: Words, targets: Words) -> Links:
    """Return the links that either direction is sure of."""
    table = _Cooccurrences(sources, targets)
    counts = table.first_counts()
    for _ in range(ITERATIONS):
        counts = np.bincount(table.entries, table.posterior(counts, SOURCE) * table.posterior(counts, TARGET))
    is_linked = np.maximum(table.posterior(counts, SOURCE), table.posterior(counts, TARGET)) > LEAST_POSTERIOR
    return Links(table.words[SOURCE][is_linked], table.words[TARGET][is_linked])


class _Cooccurrences:
    """Each source word with each target word of its pair. Those of the same two types share an entry of the lexicon."""

    def __init__(self, sources: Words, targets: Words) -> None:
        firsts = np.searchsorted(targets.pairs, sources.pairs)
        partners = np.searchsorted(targets.pairs, sources.pairs, side="right") - firsts
        self.words = (np.repeat(np.arange(len(partners)), partners), ranges(firsts, partners))
        source_words, target_words = self.words
        self._types = [np.unique(words.keys, return_inverse=True)[1] for words in (sources, targets)]
        width = len(targets.keys) + 1
        type_pairs = self._types[SOURCE][source_words] * width + self._types[TARGET][target_words]
        distinct, self.entries = np.unique(type_pairs, return_inverse=True)
        self._entry_types = np.divmod(distinct, width)
        self._type_counts = [np.bincount(types) for types in self._types]
        distances = np.abs(sources.relative_places()[source_words] - targets.relative_places()[target_words])
        self._prior = np.exp(-DIAGONAL_TENSION * distances)

    def first_counts(self) -> np.ndarray:
        """Return counts for the entries that follow Dice's coefficient. Starting from them saves some iterations."""
        together = np.bincount(self.entries, self._prior)
        return together**2 / sum(self._type_counts[side][self._entry_types[side]] for side in (SOURCE, TARGET))

    def posterior(self, counts: np.ndarray, side: int) -> np.ndarray:
        """Return, for each co-occurrence, how likely its word on this side is to come from its other word."""
        given = self._entry_types[1 - side]
        probabilities = (counts / (np.bincount(given, counts) + SMOOTHING)[given]).astype(np.float32)
        weights = probabilities[self.entries] * self._prior
        types = self._types[side]
        null = NULL_WEIGHT * self._type_counts[side][types] / max(len(types), 1)
        totals = (np.bincount(self.words[side], weights, len(types)) + null).astype(np.float32)
        return weights / totals[self.words[side]]


def extract_phrases(sources: Words, targets: Words, links: Links, longest: int) -> Phrases:
    """Return the phrases of up to `longest` words in which each word is linked, and only within the phrase.

    Phrase-based translation extracted them in this way (Koehn et al., 2003), but also took words without a link.
    """
    to_target = _reach(links.sources, links.targets, len(sources.pairs))
    to_source = _reach(links.targets, links.sources, len(targets.pairs))
    firsts = np.tile(np.arange(len(sources.pairs)), longest)
    lasts = firsts + np.repeat(np.arange(longest), len(sources.pairs))
    is_whole = sources.are_adjacent(firsts, lasts)
    firsts, lasts = firsts[is_whole], lasts[is_whole]

    target_firsts, target_lasts = _reach_of_runs(to_target, firsts, lasts, longest)
    is_whole = (target_lasts - target_firsts <= longest) & (target_lasts < UNLINKED)
    is_whole[is_whole] = targets.are_adjacent(target_firsts[is_whole], target_lasts[is_whole])
    all_firsts = np.stack([firsts, target_firsts], axis=1)[is_whole]
    all_lasts = np.stack([lasts, target_lasts], axis=1)[is_whole]

    lowest, highest = _reach_of_runs(to_source, all_firsts[:, TARGET], all_lasts[:, TARGET], longest + 1)
    is_closed = (lowest == all_firsts[:, SOURCE]) & (highest == all_lasts[:, SOURCE])
    return Phrases(all_firsts[is_closed], all_lasts[is_closed])


def _reach(own: np.ndarray, others: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last word that each word is linked to. A word without a link reaches UNLINKED."""
    lowest = np.full(count, UNLINKED, np.int64)
    highest = np.full(count, -1, np.int64)
    np.minimum.at(lowest, own, others)
    np.maximum.at(highest, own, others)
    return lowest, np.where(highest < 0, UNLINKED, highest)


def _reach_of_runs(
    reach: tuple[np.ndarray, np.ndarray], firsts: np.ndarray, lasts: np.ndarray, longest: int
) -> tuple[np.ndarray, np.ndarray]:
    lowest, highest = reach
    words = np.minimum(firsts + np.arange(longest)[:, None], lasts)  # [longest, runs]
    return lowest[words].min(axis=0), highest[words].max(axis=0)
