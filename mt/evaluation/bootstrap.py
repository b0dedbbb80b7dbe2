"""Scores with confidence intervals, and the paired bootstrap test.

The draws and formulas are those of `sacrebleu --paired-bs`. sacreBLEU's own class is not used, because it holds
every resample in memory at once (72 kB a sentence for chrF), and gives identical systems its smallest p-value.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from sacrebleu.metrics.base import Metric
from sacrebleu.significance import estimate_ci

RESAMPLES = 1000
SEED = 12345  # sacreBLEU's default
SIGNIFICANT_BELOW = 0.05
CHUNK = 200  # sentences whose reference n-grams are held at a time


class Measurement:
    """One metric on one system. It keeps each sentence's counts, so that any selection of them is quick to score."""

    def __init__(
        self,
        metric: Metric,
        hypotheses: Sequence[str],
        references: Sequence[Sequence[str]],
        advance: Callable[[int], None] = lambda sentences: None,
    ) -> None:
        self._metric = metric
        counts = []
        for start in range(0, len(hypotheses), CHUNK):
            chunk = slice(start, start + CHUNK)
            counts += metric._extract_corpus_statistics(hypotheses[chunk], [lines[chunk] for lines in references])
            advance(len(hypotheses[chunk]))
        self.counts = np.array(counts, dtype=np.float64)  # [sentences, the metric's statistics]
        self.score = self._from_totals(self.counts.sum(0))

    def _from_totals(self, totals: np.ndarray) -> float:
        return float(self._metric._compute_score_from_stats(totals.tolist()).score)

    def score_of(self, sentences: Sequence[int]) -> float:
        """The score of a test set that has only these sentences."""
        return self._from_totals(self.counts[list(sentences)].sum(0))

    @cached_property
    def resampled(self) -> np.ndarray:
        """The score of each resample. Every system gets the same draws, which is what pairs the test."""
        random, size = np.random.default_rng(SEED), len(self.counts)
        times_drawn = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(RESAMPLES))
        return np.array([self._from_totals(times @ self.counts) for times in times_drawn])

    @property
    def margin(self) -> float:
        """Half the width of the 95% confidence interval."""
        return float(estimate_ci(self.resampled)[1])

    def p_value(self, baseline: "Measurement") -> float:
        """How often chance alone gives a difference at least as large. "At least" makes it 1 for equal outputs."""
        differences = np.abs(self.resampled - baseline.resampled)
        as_large = differences - differences.mean() >= abs(self.score - baseline.score)
        return (int(as_large.sum()) + 1) / (RESAMPLES + 1)
