"""Evidence from words: IBM model 1 (Brown et al., 1993), learnt from the links of the last round.

A lexicon predicts the words of one side from the *given* words of the other. A predicted word is either a translation
of one given word, or any word of its side. A word that nothing is known about thus counts neither for a link nor
against it. Before any learning, a word is only expected to translate as itself, which finds names and numbers.

A sentence is always scored without the counts from its own link. Otherwise the first errors would confirm themselves.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mt.alignment.lattice import Band, Link, Shape
from mt.alignment.side import Side

TRANSLATED_SHARE = 0.65  # of the predicted words. The others are independent of the given words.
PRIOR_WEIGHT = 6.0  # What is expected of a word before learning counts as much as this many uses of it.
COPIED_SHARE = 0.7  # of the uses of a word that both sides use equally often
TENSION = 5.0  # how strongly learning prefers words at the same relative place, as in fast_align (Dyer et al., 2013)
ITERATIONS = 4
LEAST_PROBABILITY = 0.7  # of a link to learn from
LEAST_COUNT = 0.02  # Smaller counts are dropped, which makes the table several times smaller.
MOST_WORD_PAIRS = 1_500_000  # to learn from: about 2,500 links. More make few links better, and cost time and memory.
BLIND_RADIUS = 1  # The links of this many neighbours on each side are left out too, as they share a topic.
BLOCK_SENTENCES = 16  # given sentences that are scored at once


class _Counts(NamedTuple):
    """How often each predicted word was the translation of a given word, in each link. They are in order of link."""

    link: np.ndarray
    given: np.ndarray
    predicted: np.ndarray
    times: np.ndarray


class Lexicon:
    def __init__(self, given: Side, predicted: Side, vocabulary_size: int) -> None:
        self._given = given
        self._predicted = predicted
        self._size = vocabulary_size
        given_uses = np.bincount(given.words, minlength=vocabulary_size)
        predicted_uses = np.bincount(predicted.words, minlength=vocabulary_size)
        self._frequencies = predicted_uses / len(predicted.words)
        # A word that one side uses far more often, such as "die" in German and English, is not the same word.
        balance = np.minimum(given_uses, predicted_uses) / np.maximum(given_uses, predicted_uses).clip(1)
        self._copied_shares = COPIED_SHARE * balance
        self.learn([])

    def learn(self, pairs: Sequence[Link]) -> None:
        """Learn from links whose `source` is the given side."""
        links = self._sample([link for link in pairs if link.probability >= LEAST_PROBABILITY])
        self._link_starts = np.array([link.source.start for link in links], int)
        self._link_stops = np.array([link.source.stop for link in links], int)
        self._counts = counts = self._count(links)
        self._link_offsets = np.searchsorted(counts.link, np.arange(len(links) + 1))
        # The table is sparse, with a row for each given word.
        keys, entries = np.unique(counts.given * self._size + counts.predicted, return_inverse=True)
        self._row_offsets = np.searchsorted(keys, np.arange(self._size + 1) * self._size)
        self._columns = keys % self._size
        self._values = np.bincount(entries, counts.times)
        self._totals = np.bincount(counts.given, counts.times, self._size)

    def scores(self, band: Band, shapes: Sequence[Shape]) -> np.ndarray:
        """Return [shapes, cells]: the log-likelihood ratio of each link's predicted words. Rows are the given side."""
        scores = np.zeros((len(shapes), band.size), np.float32)
        for first in range(1, band.sources + 1, BLOCK_SENTENCES):
            cells = slice(band.offsets[first], band.offsets[min(first + BLOCK_SENTENCES, band.sources + 1)])
            scores[:, cells] = self._score_block(band.source_stops[cells], band.target_stops[cells], shapes)
        return scores

    def _score_block(self, rows: np.ndarray, columns: np.ndarray, shapes: Sequence[Shape]) -> np.ndarray:
        """Score the links that end in these cells. Each word is scored once for each run of given sentences."""
        sizes = np.array(shapes)
        given = range(max(rows[0] - sizes[:, 0].max(), 0), rows[-1])
        predicted = range(max(columns[0] - sizes[:, 1].max(), 0), columns[-1])
        scores = np.zeros((len(shapes), len(rows)), np.float32)
        if not predicted:
            return scores
        offsets = self._predicted.word_offsets[predicted.start : predicted.stop + 1]
        words, places = np.unique(self._predicted.words[offsets[0] : offsets[-1]], return_inverse=True)
        ratio_sums = _offsets(self._ratios(given, words), axis=0)  # [given sentences + 1, words]
        given_offsets = self._given.word_offsets[given.start : given.stop + 1]
        stops = np.arange(rows[0], rows[-1] + 1) - given.start
        for size in np.unique(sizes[:, 0]):
            starts = np.maximum(stops - size, 0)
            given_words = given_offsets[stops] - given_offsets[starts]
            mean_ratios = (ratio_sums[stops] - ratio_sums[starts]) / given_words[:, None]
            by_word = np.log((1 - TRANSLATED_SHARE + TRANSLATED_SHARE * mean_ratios).astype(np.float32))
            by_sentence = np.add.reduceat(by_word[:, places], offsets[:-1] - offsets[0], axis=1)
            sums = _offsets(by_sentence, axis=1)  # [rows, predicted sentences + 1]
            of_size = sizes[:, 0] == size
            first_columns = np.maximum(columns - predicted.start - sizes[of_size, 1:], 0)
            scores[of_size] = sums[rows - rows[0], columns - predicted.start] - sums[rows - rows[0], first_columns]
        return scores

    def _ratios(self, sentences: range, words: np.ndarray) -> np.ndarray:
        """Return [sentences, words]: the sum of p(word | given word) / p(word) over each sentence's given words."""
        offsets = self._given.word_offsets[sentences.start : sentences.stop + 1]
        given, given_places = np.unique(self._given.words[offsets[0] : offsets[-1]], return_inverse=True)
        owners = np.repeat(np.arange(len(sentences)), np.diff(offsets))
        uses = _table(owners, given_places, None, (len(sentences), len(given)))
        column_of = np.full(self._size, len(words))  # The extra column collects the words that are not asked for.
        column_of[words] = np.arange(len(words))
        width = len(words) + 1

        # What the links near each sentence have added to the totals and to the table.
        first_links = np.searchsorted(self._link_stops, np.array(sentences) - BLIND_RADIUS, "right")
        next_links = np.searchsorted(self._link_starts, np.array(sentences) + BLIND_RADIUS, "right")
        owners, own = _ranges(self._link_offsets[first_links], self._link_offsets[next_links])
        own_places = np.searchsorted(given, self._counts.given[own]).clip(max=len(given) - 1)
        own_counts = self._counts.times[own] * (given[own_places] == self._counts.given[own])
        weights = uses / (self._totals[given] - _table(owners, own_places, own_counts, uses.shape) + PRIOR_WEIGHT)
        own_columns = column_of[self._counts.predicted[own]]
        left_out = _table(owners, own_columns, own_counts * weights[owners, own_places], (len(sentences), width))

        # The part of the table for these words, with the prior's share for copying.
        rows, entries = _ranges(self._row_offsets[given], self._row_offsets[given + 1])
        table = np.zeros((len(given), width))
        table[rows, column_of[self._columns[entries]]] = self._values[entries]
        table[np.arange(len(given)), column_of[given]] += PRIOR_WEIGHT * self._copied_shares[given]
        learnt = (weights @ table - left_out)[:, :-1].clip(0) / self._frequencies[words]
        return learnt + PRIOR_WEIGHT * weights @ (1 - self._copied_shares[given, None])

    def _sample(self, links: list[Link]) -> list[Link]:
        """Return evenly spread links, as many as the limit allows."""
        given, predicted = self._word_ranges(links)
        word_pairs = int(np.sum((given[1] - given[0]) * (predicted[1] - predicted[0])))
        return links[:: word_pairs // MOST_WORD_PAIRS + 1]

    def _word_ranges(self, links: Sequence[Link]) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each side, [2, links]: where the words of each link start and stop."""
        edges = np.array([(a.start, a.stop, b.start, b.stop) for a, b, _ in links], int).reshape(-1, 4).T
        return self._given.word_offsets[edges[:2]], self._predicted.word_offsets[edges[2:]]

    def _count(self, links: Sequence[Link]) -> _Counts:
        """Run expectation maximisation. It has an entry for each predicted word with each given word of its link."""
        given_ranges, predicted_ranges = self._word_ranges(links)
        link_of_word, positions = _ranges(*predicted_ranges)
        word_of_entry, given_positions = _ranges(*given_ranges[:, link_of_word])
        link_of_entry = link_of_word[word_of_entry]
        words = self._predicted.words[positions]
        given, predicted = self._given.words[given_positions], words[word_of_entry]

        places = _relative(positions, predicted_ranges[:, link_of_word])[word_of_entry]
        closeness = np.exp(-TENSION * np.abs(_relative(given_positions, given_ranges[:, link_of_entry]) - places))
        chosen_shares = TRANSLATED_SHARE * closeness / np.bincount(word_of_entry, closeness)[word_of_entry]
        keys, pair_of_entry = np.unique(given * self._size + predicted, return_inverse=True)
        pair_given, pair_predicted = np.divmod(keys, self._size)
        copied = self._copied_shares[pair_given]
        prior = (1 - copied) * self._frequencies[pair_predicted] + copied * (pair_given == pair_predicted)
        weights = np.array([link.probability for link in links])[link_of_word]

        probabilities = prior
        for _ in range(ITERATIONS):
            joint = chosen_shares * probabilities[pair_of_entry]
            totals = np.bincount(word_of_entry, joint) + (1 - TRANSLATED_SHARE) * self._frequencies[words]
            counts = joint * (weights / totals)[word_of_entry]
            by_pair = np.bincount(pair_of_entry, counts)
            by_given = np.bincount(pair_given, by_pair)[pair_given]
            probabilities = (by_pair + PRIOR_WEIGHT * prior) / (by_given + PRIOR_WEIGHT)
        kept = counts > LEAST_COUNT
        return _Counts(link_of_entry[kept], given[kept], predicted[kept], counts[kept])


def _ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join several ranges. Return, for each of their numbers, the index of its range and the number itself."""
    lengths = stops - starts
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (stops - np.cumsum(lengths))[owners]


def _relative(positions: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    return (positions - ranges[0] + 0.5) / (ranges[1] - ranges[0])


def _table(rows: np.ndarray, columns: np.ndarray, values: np.ndarray | None, shape: tuple[int, ...]) -> np.ndarray:
    """Return a dense table with the sum of the values in each cell, or without values, their number."""
    return np.bincount(rows * shape[1] + columns, values, shape[0] * shape[1]).reshape(shape)


def _offsets(values: np.ndarray, axis: int) -> np.ndarray:
    """Return the cumulative sums along an axis, starting with 0."""
    zeros = np.zeros((1, values.shape[1]) if axis == 0 else (values.shape[0], 1))
    return np.concatenate([zeros, values], axis).cumsum(axis)
