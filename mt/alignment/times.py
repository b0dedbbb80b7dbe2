"""Evidence from the times of subtitles: a sentence and its translation are shown together.

Two files may be for different cuts or frame rates of a film. So the delay between them is learnt, and may change slowly.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mt.alignment.lattice import Link, Shape
from mt.alignment.side import Side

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

    def are_known(self, source: range, target: range) -> bool:
        return not np.isnan(self._source[source.start, 0] + self._target[target.start, 0])

    def learn(self, sentences: range, pairs: Sequence[Link]) -> None:
        """Learn the delays in one document, which has these source sentences."""
        firsts = [link.source.start for link in pairs]
        delays = self._target[[link.target.start for link in pairs], 0] - self._source[firsts, 0]
        windows = sliding_window_view(np.pad(delays, NEIGHBOURS, "reflect"), 2 * NEIGHBOURS + 1)
        usual = np.median(windows, axis=1)
        self._delays[sentences] = np.interp(sentences, firsts, usual)
        self._spreads[sentences] = max(np.median(np.abs(delays - usual)) / np.log(2), LEAST_SPREAD)

    def scores(self, shape: Shape, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return the mean of the scores of each link's start and its end."""
        first_rows, first_columns = np.maximum(rows - shape[0], 0), np.maximum(columns - shape[1], 0)
        # In unrelated subtitles, the nearest start of a sentence may be anywhere within the time of one sentence.
        pace = np.median(np.abs(np.diff(self._source[rows[0] : rows[-1]].mean(axis=1)))) if rows[-1] > rows[0] + 1 else 0
        starts = self._score(self._target[first_columns.clip(max=len(self._target) - 1), 0], first_rows, 0, pace)
        ends = self._score(self._target[columns - 1, 1], rows - 1, 1, pace)
        return np.nan_to_num((starts + ends) / 2)

    def _score(self, target_times: np.ndarray, rows: np.ndarray, edge: int, pace: float) -> np.ndarray:
        errors = np.abs(target_times - self._source[rows, edge] - self._delays[rows])
        spreads = self._spreads[rows]
        ratios = np.exp(-errors / spreads) * np.maximum(pace / spreads, 1)  # Laplace's density, over a uniform one
        return np.log(OUTLIER_SHARE + (1 - OUTLIER_SHARE) * ratios)
