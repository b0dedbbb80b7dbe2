"""The search for links: the forward-backward algorithm over a band of the two documents' grid.

A *cell* (i, j) is the state in which i source sentences and j target sentences have been used. A path leads from
(0, 0) to the last cell. Each of its steps is a link, or a gap: a sentence or a passage that the other side lacks.

              target sentences
              0   1   2   3   4
    source 0  o
                `.                      a 1-1 link
           1      o
                    `-.__               a 1-2 link
           2              o---o         a gap in the source

All scores are logarithms of likelihood ratios, against the hypothesis that the sentences are unrelated.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

Shape = tuple[int, int]  # the numbers of source sentences and of target sentences in a link
Cell = tuple[int, int]

MOST_SENTENCES = 5  # on one side of a link
IMPOSSIBLE = -1e30  # A finite number, so that sums and differences of it are never NaN.
LEAST_PROBABILITY = 0.05  # A link that is less likely is never chosen.
GAP_WEIGHT = 0.7  # A sentence is left alone only if that is clearly likelier, as a doubtful pair can still be reviewed.
MOST_HOLE_CELLS = 100_000  # between two links


class Link(NamedTuple):
    """Sentences that translate each other, by their indices. One side is empty if the other has no translation."""

    source: range
    target: range
    probability: float

    @property
    def is_pair(self) -> bool:
        return bool(self.source and self.target)


class Region(NamedTuple):
    """Source sentences and target sentences that are aligned with each other, such as those of two documents."""

    source: range
    target: range


class Gaps(NamedTuple):
    """The log-probabilities of the steps that leave sentences out."""

    source_alone: float
    target_alone: float
    passage: float
    two_passages: float
    """That of a passage on each side, which do not translate each other."""
    passage_continues: float


class Band:
    """The cells of a region that are searched, numbered row by row. Rows and columns count from the region's start.

    Row i has the columns from `starts[i]` up to `stops[i]`. Neither of these ever decreases.
    """

    def __init__(self, region: Region, starts: np.ndarray, stops: np.ndarray) -> None:
        self.region = region
        self.starts = starts
        self.stops = stops
        self.sources = len(region.source)
        self.targets = len(region.target)
        self.offsets = np.concatenate([[0], np.cumsum(stops - starts)])  # of each row's first cell
        self.size = int(self.offsets[-1])

    @classmethod
    def whole(cls, region: Region) -> "Band":
        rows = len(region.source) + 1
        return cls(region, np.zeros(rows, int), np.full(rows, len(region.target) + 1))

    @classmethod
    def around(cls, region: Region, pairs: Sequence[Link], radius: int) -> "Band":
        """Return the cells of all paths through these links, and through the links moved by up to `radius` rows."""
        source, target = region
        starts = [(link.source.start - source.start, link.target.start - target.start) for link in pairs]
        rows, columns = np.array(list(_with_bridges([(0, 0), *starts, (len(source), len(target))]))).T
        each_row = np.arange(len(source) + 1)
        before = np.maximum(np.searchsorted(rows, each_row - radius, "left") - 1, 0)
        after = np.minimum(np.searchsorted(rows, each_row + radius, "right"), len(rows) - 1)
        return cls(region, columns[before], columns[after] + 1)

    @cached_property
    def rows(self) -> np.ndarray:
        return np.repeat(np.arange(self.sources + 1), self.stops - self.starts)

    @cached_property
    def columns(self) -> np.ndarray:
        return np.arange(self.size) - self.offsets[self.rows] + self.starts[self.rows]

    @cached_property
    def source_stops(self) -> np.ndarray:
        """For each cell, the index in the whole side of the source sentence that comes next."""
        return self.rows + self.region.source.start

    @cached_property
    def target_stops(self) -> np.ndarray:
        return self.columns + self.region.target.start

    def cells_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return the numbers of the cells. A place outside the band gets the number `size`."""
        row = np.clip(rows, 0, self.sources)
        is_inside = (row == rows) & (self.starts[row] <= columns) & (columns < self.stops[row])
        return np.where(is_inside, self.offsets[row] + columns - self.starts[row], self.size)

    def reversed(self) -> "Band":
        """Return the band of the two documents read backwards. Its cells are these, in the opposite order."""
        return Band(self.region, self.targets + 1 - self.stops[::-1], self.targets + 1 - self.starts[::-1])

    def transposed(self) -> "Band":
        """Return the band with the source and the target exchanged."""
        columns = np.arange(self.targets + 1)
        starts, stops = (np.searchsorted(edges, columns, "right") for edges in (self.stops, self.starts))
        return Band(Region(self.region.target, self.region.source), starts, stops)


def _with_bridges(cells: list[Cell]) -> Iterator[Cell]:
    """Add cells across each hole that is too large to search. They continue the diagonals at both of its ends."""
    for (top, left), (bottom, right) in pairwise(cells):
        yield top, left
        if (bottom - top) * (right - left) > MOST_HOLE_CELLS:
            half = min(bottom - top, right - left) // 2
            yield from ((top + step, left + step) for step in range(1, half + 1))
            yield from ((bottom - step, right - step) for step in range(half, 0, -1))
    yield cells[-1]


class Search(NamedTuple):
    pairs: list[Link]
    """The chosen links that have both sides, in order."""
    source_alone: np.ndarray
    """For each source sentence, the probability that it has no translation."""
    target_alone: np.ndarray
    evidence: float
    """The log-likelihood ratio of all paths together."""


def search(band: Band, shapes: Sequence[Shape], scores: np.ndarray, gaps: Gaps) -> Search:
    """Find the most likely links. `scores[k, cell]` is the score of the link of `shapes[k]` that ends in that cell."""
    steps = [*shapes, (1, 0)]
    scores = np.vstack([scores, np.full(band.size, gaps.source_alone, scores.dtype)])
    origins = np.array([band.cells_at(band.rows - a, band.columns - b) for a, b in steps], np.int32)
    forward = _forward(band, origins, scores, gaps)
    backward = _forward(band.reversed(), *_reversed_steps(origins, scores), gaps)[-2::-1]
    evidence = float(forward[band.size - 1])

    candidates = []
    source_alone = np.ones(band.sources)
    target_alone = np.ones(band.targets)
    for index, (a, b) in enumerate(shapes):
        probabilities = np.exp(forward[origins[index]] + scores[index] + backward - evidence)
        _subtract_links(source_alone, band.rows, a, probabilities)
        _subtract_links(target_alone, band.columns, b, probabilities)
        likely = np.flatnonzero(probabilities >= LEAST_PROBABILITY)
        ends = zip(band.rows[likely].tolist(), band.columns[likely].tolist(), strict=True)
        for (i, j), probability in zip(ends, probabilities[likely].clip(max=1).tolist(), strict=True):
            candidates.append(Link(range(i - a, i), range(j - b, j), probability))
    source_alone = source_alone.clip(0, 1)
    target_alone = target_alone.clip(0, 1)
    source, target = band.region
    pairs = [
        Link(source[rows.start : rows.stop], target[columns.start : columns.stop], probability)
        for rows, columns, probability in _choose(candidates, source_alone.tolist(), target_alone.tolist())
    ]
    return Search(pairs, source_alone, target_alone, evidence)


def _forward(band: Band, origins: np.ndarray, scores: np.ndarray, gaps: Gaps) -> np.ndarray:
    """Return the total score of the paths to each cell. A last entry stands for all places outside the band."""
    totals = np.full(band.size + 1, IMPOSSIBLE)
    passages = _Passages(band.targets, gaps)
    # Skipping k target sentences costs k times `target_alone`, or `passage` and k times `passage_continues`.
    ramps = np.outer([gaps.target_alone, gaps.passage_continues], np.arange((band.stops - band.starts).max()))
    openings = np.array([[0], [gaps.passage]])
    for index, (start, stop) in enumerate(zip(band.starts.tolist(), band.stops.tolist(), strict=True)):
        cells = slice(band.offsets[index], band.offsets[index + 1])
        row = _log_sum(totals[origins[:, cells]] + scores[:, cells])
        row = np.logaddexp(row, passages.ending_in(index, start, stop))
        if index == 0:
            row[0] = 0
        ramp = ramps[:, : len(row)]
        skips = np.logaddexp.accumulate(row - ramp, axis=1)[:, :-1] + ramp[:, 1:] + openings
        row[1:] = np.logaddexp(row[1:], np.logaddexp(skips[0], skips[1]))
        totals[cells] = row
        passages.add_starts(index, start, row)
    return totals


class _Passages:
    """The steps that skip a passage of the source, alone or together with one of the target. They may leave the band.

    Such a step costs the same for each sentence that it skips. So the cost of skipping from (0, 0) is taken off at its
    start and put on at its end, and all starts in a column can be added up.
    """

    def __init__(self, targets: int, gaps: Gaps) -> None:
        self._gaps = gaps
        self._costs = gaps.passage_continues * np.arange(targets + 1)
        self._by_column = np.full(targets + 1, IMPOSSIBLE)
        self._first_column = 0  # of the last row
        self._further_left = IMPOSSIBLE  # the sum of the columns before that

    def add_starts(self, row: int, start: int, totals: np.ndarray) -> None:
        columns = slice(start, start + len(totals))
        costs = self._costs[columns] + row * self._gaps.passage_continues
        self._by_column[columns] = np.logaddexp(self._by_column[columns], totals - costs)

    def ending_in(self, row: int, start: int, stop: int) -> np.ndarray:
        """Return the total score of the passages that end in each of a row's cells. Rows must be asked in order."""
        columns = np.append(self._further_left, self._by_column[self._first_column : stop - 1])
        to_the_left = np.logaddexp.accumulate(columns)[start - self._first_column :]
        self._first_column, self._further_left = start, to_the_left[0]
        opened = np.logaddexp(self._by_column[start:stop] + self._gaps.passage, to_the_left + self._gaps.two_passages)
        return opened + self._costs[start:stop] + row * self._gaps.passage_continues


def _log_sum(terms: np.ndarray) -> np.ndarray:
    """Add up the rows of an array of logarithms. This is several times as fast as `np.logaddexp.reduce`."""
    largest = terms.max(axis=0)
    return largest + np.log(np.exp(terms - largest).sum(axis=0))


def _reversed_steps(origins: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the origins and the scores of the same steps in the reversed band, where each leads the other way."""
    steps, size = origins.shape
    ends = np.full((steps, size + 1), size, origins.dtype)
    np.put_along_axis(ends, origins, np.arange(size - 1, -1, -1), axis=1)
    by_origin = np.zeros((steps, size + 1), scores.dtype)
    np.put_along_axis(by_origin, origins, scores, axis=1)
    return ends[:, -2::-1], by_origin[:, -2::-1]


def _subtract_links(alone: np.ndarray, stops: np.ndarray, length: int, probabilities: np.ndarray) -> None:
    """Subtract the probability of each link from each of its `length` sentences, which end before `stops`."""
    by_stop = np.bincount(stops, probabilities, len(alone) + 1)
    for back in range(1, min(length, len(alone)) + 1):
        alone[: len(by_stop) - back] -= by_stop[back:]


def _choose(candidates: list[Link], source_alone: list[float], target_alone: list[float]) -> list[Link]:
    """Take the likeliest links first. Skip any that conflicts with those, or is less likely than a gap would be."""
    chosen: list[Link] = []
    starts: list[int] = []
    for link in sorted(candidates, key=lambda link: -link.probability):
        source, target, probability = link
        alone = max(*source_alone[source.start : source.stop], *target_alone[target.start : target.stop])
        place = bisect_left(starts, source.start)
        follows = place == 0 or _is_before(chosen[place - 1], link)
        precedes = place == len(chosen) or _is_before(link, chosen[place])
        if follows and precedes and probability > GAP_WEIGHT * alone:
            chosen.insert(place, link)
            starts.insert(place, source.start)
    return chosen


def _is_before(first: Link, second: Link) -> bool:
    return first.source.stop <= second.source.start and first.target.stop <= second.target.start
