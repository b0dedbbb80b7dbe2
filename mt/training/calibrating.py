"""Fitting a model's calibration to its translations of validation pairs."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from sacrebleu.metrics import CHRF

from mt.corpus.corpus import Pairs
from mt.storage.calibration import Calibration, SearchKind
from mt.storage.description import Calibrations
from mt.storage.model import Model
from mt.training.validation import Scored, with_unrelated_references
from mt.translation.estimation import features_of
from mt.translation.results import Result

FEWEST_PAIRS = 10  # The chrF of single lines varies by about 15, so the mean of fewer would mislead.


def calibrate(model: Model, searches: Mapping[SearchKind, Scored]) -> Calibrations:
    """Return a calibration for each direction and kind of search that has enough pairs."""
    calibrations: Calibrations = {}
    for kind, scored in searches.items():
        for direction, results in scored.results.items():
            if calibration := _calibration(model, scored.pairs[direction], results):
                calibrations.setdefault(str(direction), {})[kind] = calibration
    return calibrations


def _calibration(model: Model, pairs: Pairs, results: Sequence[Result]) -> Calibration | None:
    metric = CHRF()

    def chrf(text: str, reference: str) -> float:
        return metric.sentence_score(text, [reference]).score

    # A score of 0 means that the model had nothing to translate.
    translated = [(result, reference) for result, (_, reference) in zip(results, pairs, strict=True) if result.score]
    unrelated = with_unrelated_references(pairs)
    if len(translated) < FEWEST_PAIRS or not unrelated:
        return None
    return Calibration.fit(
        features=[features_of(model, result.source, result.score) for result, _ in translated],
        chrfs=[chrf(result.translation, reference) for result, reference in translated],
        copied=[chrf(result.source, reference) for result, reference in translated],
        unrelated=fmean(chrf(other, reference) for other, reference in unrelated),
    )
