"""Cutting two long documents into small regions that translate each other, in about linear time.

A *probe* is a run of sentences from the middle of the shorter document. It is looked for in the whole of the other
document, so a missing passage may have any length. Where it is found, both documents are cut, and each half is treated
in the same way. At first a probe is recognised by its lengths, and once there is a lexicon, by its words too.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mt.alignment.evidence import Evidence
from mt.alignment.lattice import Band, Region, Shape

PROBE_BY_LENGTHS = 120  # sentences. One length says little, but this many usually find their place among 100,000.
PROBE_BY_WORDS = 16
MOST_CELLS = 25_000  # of a region that is searched whole
PROBE_PLACES = (1 / 2, 1 / 4, 3 / 4, 1 / 8, 7 / 8, 3 / 8, 5 / 8)  # They are tried in turn.
PLACES_AFTER_A_GUESS = 2  # Where all probes have failed, those in the halves mostly fail too.
LEAST_ODDS = 100  # that a match is not chance
RIVAL_SHARE = 0.5  # A match with this share of the best score may be another copy of a repeated text.
WASTE_COST = 0.1  # on a match's score, for each sentence that it would leave without a partner
LITTLE_WASTE = 200  # sentences. A match that wastes no more is taken at once.
MOST_LINK_SCORE = 5  # No single link may make a match, as a sentence can be repeated anywhere.
STEP_PROBABILITIES = {(1, 1): 0.8, (1, 2): 0.06, (2, 1): 0.06}
GAP_PROBABILITY = 0.04


class Part(NamedTuple):
    region: Region
    is_guess: bool
    """Whether one of its corners is a guess, because no probe was found."""


class _Match(NamedTuple):
    waste: int
    row: int
    column: int


def small_parts(region: Region, evidence: Evidence, is_guess: bool = False) -> Iterator[Part]:
    """Yield parts that cover both sides of `region`, in order."""
    source, target = region
    if len(source) * len(target) <= MOST_CELLS or min(len(source), len(target)) <= PROBE_BY_LENGTHS:
        yield Part(region, is_guess)
        return
    match = _best_match(region, evidence, PROBE_PLACES[:PLACES_AFTER_A_GUESS] if is_guess else PROBE_PLACES)
    row, column = (match.row, match.column) if match else (len(source) // 2, len(target) // 2)
    for half in (Region(source[:row], target[:column]), Region(source[row:], target[column:])):
        yield from small_parts(half, evidence, is_guess or match is None)


def _best_match(region: Region, evidence: Evidence, places: Sequence[float]) -> _Match | None:
    """Return a cell that the path goes through, counted from the region's start."""
    is_transposed = len(region.target) < len(region.source)
    probed, searched = region[::-1] if is_transposed else region
    size = PROBE_BY_WORDS if evidence.knows_words else PROBE_BY_LENGTHS
    matches = []
    for stop in dict.fromkeys(max(int(place * len(probed)), size) for place in places):
        scores = _probe(Region(probed[stop - size : stop], searched), evidence, is_transposed)
        scores -= max(np.median(scores), 0)  # If all sentences are equally long, a probe fits everywhere.
        least_score = max(math.log(LEAST_ODDS * len(searched)), RIVAL_SHARE * scores.max())
        if scores.max() < least_score:
            continue
        # The other side's surplus may be before or after the cut. Any greater shift leaves more sentences out.
        shifts = np.arange(len(scores)) - stop
        wastes = 2 * np.abs(shifts - shifts.clip(0, len(searched) - len(probed)))
        found = int(np.argmax(np.where(scores >= least_score, scores - WASTE_COST * wastes, -np.inf)))
        matches.append(_Match(wastes[found], *((found, stop) if is_transposed else (stop, found))))
        if wastes[found] <= LITTLE_WASTE:
            break
    return min(matches, default=None)


def _probe(region: Region, evidence: Evidence, is_transposed: bool) -> np.ndarray:
    """Return the log-likelihood ratio that the probe's translation ends at each place, wherever it starts.

    The region's `source` is the probe. If `is_transposed`, it is really from the target, and is found in the source.
    """
    shapes = list(STEP_PROBABILITIES)
    width = len(region.target) + 1
    stops = np.arange(region.target.start, region.target.stop + 1)
    by_words = evidence.one_way_scores(Band.whole(region), shapes, is_transposed) if evidence.knows_words else None

    def link_scores(shape: Shape, row: int) -> np.ndarray:
        stop = region.source.start + row
        if is_transposed:
            scores = evidence.lengths.scores(shape[::-1], stops, stop)
        else:
            scores = evidence.lengths.scores(shape, stop, stops)
        return scores if by_words is None else scores + by_words[shapes.index(shape), row * width : (row + 1) * width]

    rows = [np.zeros(width), np.ones(width)]  # the last two rows of the forward algorithm, both divided by one scale
    log_scale = 0.0
    for index in range(1, len(region.source) + 1):
        row = GAP_PROBABILITY * rows[-1]
        for (a, b), probability in STEP_PROBABILITIES.items():
            row[b:] += probability * np.exp(link_scores((a, b), index)[b:].clip(max=MOST_LINK_SCORE)) * rows[-a][:-b]
        row[1:] += GAP_PROBABILITY * row[:-1]
        scale = row.max()
        rows = [rows[-1] / scale, row / scale]
        log_scale += math.log(scale)
    return np.log(rows[-1].clip(np.finfo(float).tiny)) + log_scale
