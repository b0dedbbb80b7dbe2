"""Evidence from full stops inside a line: a line that has two sentences often translates two lines."""

from collections.abc import Sequence

import numpy as np
import regex

from mt.alignment.lattice import Link, Shape
from mt.alignment.side import Side

MOST_STOPS = 3  # More than this many are rare, and count as this many.
SMOOTHING = 1  # links that are added to each count
FEWER, EQUAL, MORE = range(3)  # how a number of the source compares with that of the target

_INNER_STOP = regex.compile(r"\p{Sentence_Terminal}[^\w\s]{0,3}+\s\W{0,5}+\w|[。！？]\w")
_TYPICAL_SHAPES = {FEWER: (1, 2), EQUAL: (1, 1), MORE: (2, 1)}


class InnerStops:
    def __init__(self, source: Side, target: Side) -> None:
        self._source = _Counts(source)
        self._target = _Counts(target)
        self._table = np.zeros((3, 3))  # by which side has more lines, and then by which has more inner stops

    def learn(self, pairs: Sequence[Link]) -> None:
        counts = np.zeros((3, 3))
        for source, target, _ in pairs:
            stops = self._source.ending_at(source.stop, len(source)), self._target.ending_at(target.stop, len(target))
            counts[_compare(len(source), len(target)), _compare(*stops)] += 1
        numbers = np.arange(MOST_STOPS + 1)
        comparisons = _compare(numbers[:, None], numbers).ravel()
        for kind, (a, b) in _TYPICAL_SHAPES.items():
            shares = np.bincount(comparisons, np.outer(self._source.shares(a), self._target.shares(b)).ravel())
            self._table[kind] = np.log((counts[kind] + SMOOTHING) / (counts[kind].sum() * shares + SMOOTHING))

    def scores(self, shape: Shape, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        a, b = shape
        return self._table[
            _compare(a, b), _compare(self._source.ending_at(rows, a), self._target.ending_at(columns, b))
        ]


class _Counts:
    def __init__(self, side: Side) -> None:
        self._offsets = np.cumsum([0, *(len(_INNER_STOP.findall(sentence.text)) for sentence in side.sentences)])

    def ending_at(self, stops: np.ndarray | int, size: int) -> np.ndarray:
        """Count the inner stops in the runs of `size` lines that end before `stops`."""
        return np.minimum(self._offsets[stops] - self._offsets[np.maximum(stops - size, 0)], MOST_STOPS)

    def shares(self, size: int) -> np.ndarray:
        """Return the share of all runs of `size` lines that have each number of inner stops."""
        counts = self.ending_at(np.arange(1, len(self._offsets)), size)
        return np.bincount(counts, minlength=MOST_STOPS + 1) / len(counts)


def _compare(source: np.ndarray | int, target: np.ndarray | int) -> np.ndarray:
    return EQUAL + np.sign(source - target)
