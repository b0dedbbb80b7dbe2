"""The systems that are evaluated: their translations and their scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sacrebleu.metrics.base import Metric

from mt.console import Progress
from mt.evaluation.significance import Measurement
from mt.evaluation.test_sets import TestSet


@dataclass(frozen=True)
class System:
    """A model's translations of the test set, or a file of translations."""

    name: str
    translations: list[str]
    beam: int | None = None  # None for a file
    decoding: str | None = None  # a description of the model's search


@dataclass(frozen=True, kw_only=True)
class ScoredSystem(System):
    measurements: dict[str, Measurement]  # by the metric's key, with the main metric first

    def sentence_chrf(self, sentence: int) -> float:
        return self.measurements["chrf"].score_of([sentence])

    def length_ratio(self) -> float:
        """Return the length of the translations divided by the length of the references, in tokens."""
        translation_tokens, reference_tokens, *_ = self.measurements["bleu"].counts.sum(axis=0)
        return float(translation_tokens / max(reference_tokens, 1))

    def as_json(self, baseline: "ScoredSystem") -> dict[str, Any]:
        """Return this system's entry in the result's `systems`."""
        measurements = self.measurements.items()
        p_values = {key: measurement.p_value(baseline.measurements[key]) for key, measurement in measurements}
        return {
            "name": self.name,
            **{key: measurement.score for key, measurement in measurements},
            "margins": {key: measurement.margin for key, measurement in measurements},
            "p_values": None if self is baseline else p_values,
            "length_ratio": self.length_ratio(),
            "beam": self.beam,
            "decoding": self.decoding,
        }


def score_systems(systems: Sequence[System], test_set: TestSet, metrics: Mapping[str, Metric]) -> list[ScoredSystem]:
    scored = []
    with Progress("Scoring", len(systems) * len(metrics) * len(test_set), "%") as progress:
        for system in systems:
            measurements = {}
            for key, metric in metrics.items():
                measurements[key] = Measurement(metric, system.translations, test_set.references, progress)
            scored.append(ScoredSystem(**vars(system), measurements=measurements))
    return scored
