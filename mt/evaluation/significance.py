"""Scores with confidence intervals, and the paired bootstrap test.

The draws and formulas are those of `sacrebleu --paired-bs`. sacreBLEU's own class is not used, because it keeps
every resample in memory at once (72 kB a sentence for chrF), and gives identical systems its smallest p-value.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from sacrebleu.metrics.base import Metric
from sacrebleu.significance import estimate_ci

from mt.console import Progress

RESAMPLES = 1000
SEED = 12345  # sacreBLEU's default
SIGNIFICANT_BELOW = 0.05
CHUNK = 200  # sentences whose reference n-grams are in memory at once


class Measurement:
    """One metric's result for one system. It keeps each sentence's counts, so any subset is quick to score."""

    def __init__(
        self, metric: Metric, hypotheses: Sequence[str], references: Sequence[Sequence[str]], progress: Progress
    ) -> None:
        self._metric = metric
        counts = []
        for start in range(0, len(hypotheses), CHUNK):
            chunk = slice(start, start + CHUNK)
            chunk_references = [lines[chunk] for lines in references]
            chunk_counts = metric._extract_corpus_statistics(hypotheses[chunk], chunk_references)
            counts.extend(chunk_counts)
            progress.advance(len(chunk_counts))
        self.counts = np.array(counts, dtype=np.float64)  # [sentences, the metric's statistics]
        self.score = self._score_from(self.counts.sum(axis=0))

    def score_of(self, sentences: Sequence[int]) -> float:
        """Return the score of a test set that has only these sentences."""
        return self._score_from(self.counts[list(sentences)].sum(axis=0))

    @cached_property
    def resampled(self) -> np.ndarray:
        """The score of each resample. Every system gets the same draws, which makes the test a paired one."""
        random = np.random.default_rng(SEED)
        size = len(self.counts)
        scores = []
        for _ in range(RESAMPLES):
            drawn = random.integers(size, size=size)
            times_drawn = np.bincount(drawn, minlength=size)
            scores.append(self._score_from(times_drawn @ self.counts))
        return np.array(scores)

    @property
    def margin(self) -> float:
        """Half the width of the 95% confidence interval."""
        _mean, margin = estimate_ci(self.resampled)
        return float(margin)

    def p_value(self, baseline: "Measurement") -> float:
        """Return how often chance alone gives a difference at least as large. It is 1 for equal outputs."""
        observed = abs(self.score - baseline.score)
        differences = np.abs(self.resampled - baseline.resampled)
        by_chance = differences - differences.mean()  # centred, as they would be if neither system were better
        as_large = int((by_chance >= observed).sum())
        return (as_large + 1) / (RESAMPLES + 1)

    def _score_from(self, totals: np.ndarray) -> float:
        return float(self._metric._compute_score_from_stats(totals.tolist()).score)
