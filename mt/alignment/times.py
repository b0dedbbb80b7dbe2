"""Evidence from the times of subtitles: a sentence and its translation are shown together.

Two files may be for different cuts or frame rates of a film. So the delay between them is learnt, and may drift.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mt.alignment.lattice import Band, Link, Region, Shape
from mt.alignment.side import Side

START, END = 0, 1
NEIGHBOURS = 7  # The delay at a link is the median over this many links on each side.
FIRST_SPREAD = 1.0  # seconds
LEAST_SPREAD = 0.2
OUTLIER_SHARE = 0.05


class Times:
    def __init__(self, source: Side, target: Side) -> None:
        # [sentences, 2], with NaN for a sentence that is not from subtitles
        self._source, self._target = (
            np.array([each.times or (np.nan, np.nan) for each in side.sentences]) for side in (source, target)
        )
        self._delays = np.zeros(len(source))  # of the target, at each source sentence
        self._spreads = np.full(len(source), FIRST_SPREAD)

    def are_known(self, region: Region) -> bool:
        return not np.isnan(self._source[region.source.start, START] + self._target[region.target.start, START])

    def learn(self, sentences: range, pairs: Sequence[Link]) -> None:
        """Learn the delays in one document, which has these source sentences."""
        firsts = [link.source.start for link in pairs]
        delays = self._target[[link.target.start for link in pairs], START] - self._source[firsts, START]
        windows = sliding_window_view(np.pad(delays, NEIGHBOURS, "reflect"), 2 * NEIGHBOURS + 1)
        usual = np.median(windows, axis=1)
        self._delays[sentences] = np.interp(sentences, firsts, usual)
        self._spreads[sentences] = max(np.median(np.abs(delays - usual)) / np.log(2), LEAST_SPREAD)

    def scores(self, shape: Shape, band: Band) -> np.ndarray:
        """Return the mean of the scores of each link's start and of its end."""
        source, target = band.region
        # In unrelated subtitles, the nearest edge of a sentence may be anywhere within the time of one sentence.
        pace = np.ptp(self._source[source]) / len(source)
        scores = np.zeros(band.size)
        for edge, (a, b) in ((START, shape), (END, (1, 1))):
            rows = np.maximum(band.source_stops - a, source.start)
            columns = np.maximum(band.target_stops - b, target.start)
            errors = np.abs(self._target[columns, edge] - self._source[rows, edge] - self._delays[rows])
            spreads = self._spreads[rows]
            ratios = np.exp(-errors / spreads) * np.maximum(pace / spreads, 1)  # Laplace's density over a uniform one
            scores += np.log(OUTLIER_SHARE + (1 - OUTLIER_SHARE) * ratios) / 2
        return scores
