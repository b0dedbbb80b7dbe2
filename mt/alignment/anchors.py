"""Cutting two long documents into small regions that translate each other, in about linear time.

A *probe* is a run of sentences from the middle of the shorter document. The pattern of its lengths is looked for in
the whole of the other document, so a missing passage may have any length. Where it is found, both documents are cut,
and each half is treated in the same way.
"""

import math
from collections.abc import Iterator

import numpy as np

from mt.alignment.lattice import Region
from mt.alignment.lengths import Lengths

PROBE_SENTENCES = 120  # One sentence's length says little, but this many find their place among 100,000.
MOST_CELLS = 50_000  # of a region that is searched whole
PROBE_PLACES = (1 / 2, 1 / 4, 3 / 4, 1 / 8, 7 / 8, 3 / 8, 5 / 8)  # They are tried in turn, until one is found.
LEAST_ODDS = 100  # that a match is not chance
RIVAL_SHARE = 0.5  # A match with this share of the best score may be another copy of a repeated text.
STEP_PROBABILITIES = {(1, 1): 0.8, (1, 2): 0.06, (2, 1): 0.06}
GAP_PROBABILITY = 0.04


def small_regions(region: Region, lengths: Lengths) -> Iterator[Region]:
    """Yield regions that cover both sides of `region`, in order."""
    source, target = region
    if len(source) * len(target) <= MOST_CELLS or min(len(source), len(target)) <= PROBE_SENTENCES:
        yield region
        return
    row, column = _anchor(region, lengths) or (len(source) // 2, len(target) // 2)
    yield from small_regions(Region(source[:row], target[:column]), lengths)
    yield from small_regions(Region(source[row:], target[column:]), lengths)


def _anchor(region: Region, lengths: Lengths) -> tuple[int, int] | None:
    """Return a cell that the path goes through, counted from the region's start, or None if no probe is found."""
    is_target_probed = len(region.target) < len(region.source)
    probed, searched = region[::-1] if is_target_probed else region
    for stop in dict.fromkeys(max(int(place * len(probed)), PROBE_SENTENCES) for place in PROBE_PLACES):
        scores = _probe(probed[stop - PROBE_SENTENCES : stop], searched, lengths, is_target_probed)
        if scores.max() > math.log(LEAST_ODDS * len(searched)):
            found = _nearest_peak(scores, stop * len(searched) // len(probed))
            return (found, stop) if is_target_probed else (stop, found)
    return None


def _probe(probe: range, searched: range, lengths: Lengths, is_target_probed: bool) -> np.ndarray:
    """Return the log-likelihood ratio that the probe's translation ends at each place, wherever it starts."""
    stops = np.arange(searched.start, searched.stop + 1)
    rows = [np.zeros(len(stops)), np.ones(len(stops))]  # the last two rows of the forward algorithm
    log_scale = 0.0
    for stop in range(probe.start + 1, probe.stop + 1):
        row = GAP_PROBABILITY * rows[-1]
        for (a, b), probability in STEP_PROBABILITIES.items():
            link = lengths.scores((b, a), stops[b:], stop) if is_target_probed else lengths.scores((a, b), stop, stops[b:])
            row[b:] += probability * np.exp(link) * rows[-a][:-b]
        row[1:] += GAP_PROBABILITY * row[:-1]
        scale = row.max()
        rows = [rows[-1] / scale, row / scale]
        log_scale += math.log(scale)
    return np.log(rows[-1].clip(np.finfo(float).tiny)) + log_scale


def _nearest_peak(scores: np.ndarray, expected: int) -> int:
    """Return the peak that is nearest to the expected place, of those that rival the highest."""
    rivals = np.flatnonzero(scores >= RIVAL_SHARE * scores.max())
    nearest = rivals[np.argmin(np.abs(rivals - expected))]
    around = rivals[np.abs(rivals - nearest) <= PROBE_SENTENCES // 2]
    return int(around[np.argmax(scores[around])])
