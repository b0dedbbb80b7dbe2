"""A model's calibration: how the chrF of its translations of the validation pairs depended on what it knows of them.

    chrF = what copying the source would score + a gain that grows with the model's confidence

Within the range of the validation pairs, the gain is a straight line. Text from far outside the corpus is below that
range, where the line is often 10 points too high. So there the gain falls to nothing, with the square of the
confidence. This form and its constants were chosen on nine models into five languages.
`benchmarks/estimate.py` measures it.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, FiniteFloat

from mt.settings.schema import Section

SearchKind = Literal["beam", "mbr"]  # The two score their translations differently, so each has its own calibration.

USUAL_CONFIDENCES = (0.25, 0.99)  # the quantiles between which the gain is a straight line
LEAST_SPREAD = 1e-3  # Values that differ by less show no slope.
PERFECT = 100.0


class Features(NamedTuple):
    """What is known about a translation without its reference."""

    confidence: float
    """The mean probability of a token, times the share of the source's words that training had."""
    length: int  # of the source


class Line(Section):
    slope: FiniteFloat
    intercept: FiniteFloat

    @classmethod
    def fit(cls, xs: np.ndarray, ys: np.ndarray) -> Self:
        """Return the least-squares line that does not fall. A falling line would be noise."""
        slope = max(np.cov(xs, ys, bias=True)[0, 1] / xs.var(), 0) if xs.std() > LEAST_SPREAD else 0
        return cls(slope=slope, intercept=ys.mean() - slope * xs.mean())

    def at(self, x: float) -> float:
        return self.slope * x + self.intercept


class Calibration(Section):
    copying: Line
    """The chrF of the source itself, by the logarithm of its length."""
    gain: Line
    """What the translation adds to that, by confidence."""
    low_confidence: Annotated[float, Field(gt=0, le=1)]
    high_confidence: Annotated[float, Field(gt=0, le=1)]
    unrelated: FiniteFloat
    """The mean chrF of unrelated text in the target language."""

    @classmethod
    def fit(
        cls, features: Sequence[Features], chrfs: Sequence[float], copied: Sequence[float], unrelated: float
    ) -> Self:
        """Take, for each validation pair, its features, the chrF of its translation, and that of its copied source."""
        confidences, lengths = np.array(features).T
        copying = Line.fit(np.log1p(lengths), np.array(copied))
        gains = np.array(chrfs) - [max(copying.at(math.log1p(length)), 0) for length in lengths]
        low, high = np.quantile(confidences, USUAL_CONFIDENCES).clip(LEAST_SPREAD, 1)
        gain = Line.fit(confidences, gains)
        return cls(copying=copying, gain=gain, low_confidence=low, high_confidence=high, unrelated=unrelated)

    def estimate(self, features: Features) -> float:
        """Return the expected chrF, to one decimal."""
        confidence, length = features
        gain = self.gain.at(min(max(confidence, self.low_confidence), self.high_confidence))
        fading = min(confidence / self.low_confidence, 1) ** 2
        chrf = max(self.copying.at(math.log1p(length)), 0) + fading * gain
        return round(min(max(chrf, 0.0), PERFECT), 1)
