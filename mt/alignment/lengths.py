"""Evidence from lengths: a long sentence has a long translation (Gale and Church, 1993).

Lengths are compared as logarithms, whose difference has about the same spread for short and for long sentences.
"""

import math
from collections.abc import Sequence

import numpy as np

from mt.alignment.lattice import MOST_SENTENCES, Link, Shape
from mt.alignment.side import Side

NEARBY_SENTENCES = 200
SMOOTHING = 4  # characters that are added to each length, as one letter more says little even in a short heading
DEGREES_OF_FREEDOM = 10  # of Student's t. Its tails allow for a free translation.
FIRST_SPREAD = 0.25
FIRST_SPREAD_WEIGHT = 5  # It counts as much as this many links.
SPREAD_PER_DEVIATION = 1.1  # the scale of the t distribution, relative to the mean absolute deviation
SCALE_PER_STANDARD_DEVIATION = 0.92
LEAST_STANDARD_DEVIATION = 0.3  # A document with a few sentences of one length says nothing about others.
MOST_SPLITTING_BIAS = 0.15  # how far the ratio of mean sentence lengths may be from that of translations, as a log


class Lengths:
    def __init__(self, source: Side, target: Side) -> None:
        self._source = _LogLengths(source)
        self._target = _LogLengths(target)
        # A missing passage distorts the ratio of whole texts, and joined sentences distort the ratio of their means.
        whole = math.log(target.character_offsets[-1] / source.character_offsets[-1])
        by_sentence = whole - math.log(len(target) / len(source))
        self._ratio = float(np.clip(whole, by_sentence - MOST_SPLITTING_BIAS, by_sentence + MOST_SPLITTING_BIAS))
        self._spread = FIRST_SPREAD

    def learn(self, pairs: Sequence[Link]) -> None:
        ratios = np.array([self._target.of(link.target) - self._source.of(link.source) for link in pairs])
        self._ratio = float(np.median(ratios))
        spreads = SPREAD_PER_DEVIATION * np.abs(ratios - self._ratio)
        self._spread = (spreads.sum() + FIRST_SPREAD * FIRST_SPREAD_WEIGHT) / (len(pairs) + FIRST_SPREAD_WEIGHT)

    def scores(self, shape: Shape, rows: np.ndarray | int, columns: np.ndarray | int) -> np.ndarray:
        """Score the links of this shape that end before these source sentences and target sentences."""
        a, b = shape
        ratios = self._target.ending[b][columns] - self._source.ending[a][rows]
        by_chance = (self._source.by_chance[a][rows] + self._target.by_chance[b][columns]) / 2
        return _log_density(ratios - self._ratio, self._spread) - by_chance


class _LogLengths:
    """The length of every run of a few sentences, and the log-density of that length among the runs nearby.

    Those nearby are the right comparison. Otherwise any list of short lines would seem to translate any other.
    """

    def __init__(self, side: Side) -> None:
        self.ending: dict[int, np.ndarray] = {}  # by the number of sentences, and then by the index after the last
        self.by_chance: dict[int, np.ndarray] = {}
        offsets = side.character_offsets
        for size in range(1, MOST_SENTENCES + 1):
            lengths = np.log(offsets - offsets[np.maximum(np.arange(len(offsets)) - size, 0)] + SMOOTHING)
            first_whole = min(size, len(side))
            means = _means_nearby(lengths, first_whole)
            variances = _means_nearby(lengths**2, first_whole) - means**2
            scales = SCALE_PER_STANDARD_DEVIATION * np.sqrt(variances.clip(LEAST_STANDARD_DEVIATION**2 / size))
            self.ending[size] = lengths
            self.by_chance[size] = _log_density(lengths - means, scales)

    def of(self, sentences: range) -> float:
        return self.ending[len(sentences)][sentences.stop]


def _means_nearby(values: np.ndarray, first: int) -> np.ndarray:
    """Return the mean of a window around each value. Windows keep their size at the ends, and start from `first`."""
    width = min(NEARBY_SENTENCES, len(values) - first)
    starts = (np.arange(len(values)) - width // 2).clip(first, len(values) - width)
    sums = np.concatenate([[0], np.cumsum(values)])
    return (sums[starts + width] - sums[starts]) / width


def _log_density(deviations: np.ndarray, scale: np.ndarray | float) -> np.ndarray:
    """Return the log-density of Student's t, without its constant, which cancels in a ratio."""
    return -np.log(scale) - (DEGREES_OF_FREEDOM + 1) / 2 * np.log1p((deviations / scale) ** 2 / DEGREES_OF_FREEDOM)
