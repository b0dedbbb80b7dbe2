"""Choosing a model's decoding settings on validation data."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

from mt.console import muted
from mt.settings.schema import DecodingSettings
from mt.training.validation import PairSets, ScoreSets, Validator, mean_scores

# Length penalties, each tried for as long as the one before it gained.
LONGER = (1.5, 2.0, 3.0)
SHORTER = (0.6, 0.2)
LEAST_GAIN_ON_ONE_PAIR = 10  # noise shrinks with the square root of the pairs, so on 400 a gain of 0.5 counts
STRONG_CHRF = 50  # for a model that scores more, MBR loses more BLEU than it gains chrF


class Trial(NamedTuple):
    settings: DecodingSettings
    scores: ScoreSets

    @property
    def quality(self) -> float:
        """Of both metrics, since MBR favours its own."""
        mean = mean_scores(self.scores)
        return mean.bleu + mean.chrf


def may_choose_mbr(chrf: float) -> bool:
    return chrf < STRONG_CHRF


def tune_decoding(validator: Validator, sets: PairSets, usual: DecodingSettings) -> Trial:
    """The usual beam search, unless another length penalty or MBR is clearly better."""
    least_gain = LEAST_GAIN_ON_ONE_PAIR / sqrt(sum(map(len, sets.values())))

    def attempt(settings: DecodingSettings) -> Trial:
        with muted():
            return Trial(settings, validator.score(sets, options_of(settings)))

    def climb(best: Trial, penalties: Sequence[float]) -> Trial:
        for penalty in penalties:
            trial = attempt(best.settings.model_copy(update={"length_penalty": penalty}))
            if trial.quality <= best.quality:
                break
            best = trial
        return best

    first = attempt(usual.model_copy(update={"mbr": False}))
    best = climb(first, [penalty for penalty in LONGER if penalty > usual.length_penalty])
    if best is first:
        best = climb(first, [penalty for penalty in SHORTER if penalty < usual.length_penalty])
    if best.quality < first.quality + least_gain:
        best = first
    if may_choose_mbr(mean_scores(best.scores).chrf):
        mbr = attempt(best.settings.model_copy(update={"mbr": True}))
        if mbr.quality >= best.quality + least_gain:
            return mbr
    return best


def options_of(settings: DecodingSettings) -> dict[str, object]:
    """What asks a Translator for these settings, whatever the model's own are."""
    return settings.model_dump(include={"mbr", "mbr_samples"} if settings.mbr else {"beam", "length_penalty"})
