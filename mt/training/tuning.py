"""Choosing a model's decoding settings on validation data."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

from mt.console import muted
from mt.settings.schema import DecodingSettings
from mt.training.validation import LEAST_TELLING_BLEU, PairSets, ScoreSets, Validator, mean_scores

# Length penalties, each tried for as long as the one before it gained.
LONGER = (1.5, 2.0, 3.0)
SHORTER = (0.6, 0.2)
LEAST_GAIN_ON_ONE_PAIR = 10  # noise shrinks with the square root of the pairs, so on 400 a gain of 0.5 counts
STRONG_CHRF = 50  # for a model that scores more, MBR loses more BLEU than it gains chrF


class Trial(NamedTuple):
    settings: DecodingSettings
    scores: ScoreSets


def may_choose_mbr(chrf: float) -> bool:
    return chrf < STRONG_CHRF


def tune_decoding(validator: Validator, sets: PairSets, usual: DecodingSettings) -> Trial:
    """The usual beam search, unless another length penalty or MBR is clearly better.

    Both metrics count, since MBR favours its own. But a weak model's BLEU says little, and its beam search loops. So
    there chrF alone decides, and MBR need only be as good.
    """

    def attempt(settings: DecodingSettings) -> Trial:
        with muted():
            return Trial(settings, validator.score(sets, options_of(settings)))

    first = attempt(usual.model_copy(update={"mbr": False}))
    is_weak = mean_scores(first.scores).bleu < LEAST_TELLING_BLEU
    least_gain = LEAST_GAIN_ON_ONE_PAIR / sqrt(sum(map(len, sets.values())))

    def gain(trial: Trial, over: Trial) -> float:
        new = mean_scores(trial.scores)
        old = mean_scores(over.scores)
        return new.chrf - old.chrf + (0 if is_weak else new.bleu - old.bleu)

    def climb(best: Trial, penalties: Sequence[float]) -> Trial:
        for penalty in penalties:
            trial = attempt(best.settings.model_copy(update={"length_penalty": penalty}))
            if gain(trial, best) <= 0:
                break
            best = trial
        return best

    best = climb(first, [penalty for penalty in LONGER if penalty > usual.length_penalty])
    if best is first:
        best = climb(first, [penalty for penalty in SHORTER if penalty < usual.length_penalty])
    if gain(best, first) < least_gain:
        best = first
    if may_choose_mbr(mean_scores(best.scores).chrf):
        mbr = attempt(best.settings.model_copy(update={"mbr": True}))
        if gain(mbr, best) >= (0 if is_weak else least_gain):
            return mbr
    return best


def options_of(settings: DecodingSettings) -> dict[str, object]:
    """What asks a Translator for these settings, whatever the model's own are."""
    return settings.model_dump(include={"mbr", "mbr_samples"} if settings.mbr else {"beam", "length_penalty"})
