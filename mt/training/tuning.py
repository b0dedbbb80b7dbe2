"""The end of a run: tuning the decoding settings and calibrating on validation data, and scoring the test set."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

from mt.console import muted
from mt.settings.plan import Plan
from mt.settings.schema import DecodingSettings
from mt.storage.calibration import SearchKind
from mt.storage.folder import load_folder
from mt.training.calibrating import calibrate
from mt.training.plan.costs import BEAM_COST, MBR_COST, TUNING_COST
from mt.training.run.checkpoint import LEAST_RELIABLE_BLEU, ValidationResult
from mt.training.run.run import Run
from mt.training.validation import PairSets, Scored, ScoreSets, Validator, count_characters, mean_scores

# Length penalties. They are tried in order, until the score stops improving.
LONGER_PENALTIES = (1.5, 2.0, 3.0)
SHORTER_PENALTIES = (0.6, 0.2)
LEAST_GAIN_ON_ONE_PAIR = 10  # noise shrinks with the square root of the pairs, so on 400 pairs a gain of 0.5 counts
SAMPLES = 3  # translations that a run shows at its end
RESCORING_COST = 1.5  # relative to a validation, which also computes the loss
UNTUNED_CALIBRATION_PAIRS = 200  # A run that does not tune translates this many, with greedy search, to calibrate.
STRONG_CHRF = 50  # above this score, MBR loses more BLEU than it gains chrF


class FinalScores(NamedTuple):
    """The scores of the best model with its default decoding settings."""

    valid_pairs: PairSets
    valid: ScoreSets  # on `valid_pairs`. Both are empty if the settings were not tuned.
    test: ScoreSets


class Trial(NamedTuple):
    settings: DecodingSettings
    scored: Scored


class Tuning(NamedTuple):
    chosen: DecodingSettings
    best_by_kind: dict[SearchKind, Scored]
    """The best beam search, and MBR if that was tried."""


def tune_and_test(run: Run, validator: Validator, plan: Plan) -> FinalScores:
    """Load the best model, save its tuned decoding settings and its calibration, and score the test set."""
    best = load_folder(run.folder)  # the best model may not be the latest model
    validator.use(best.network)
    decoding = run.description.decoding
    valid = Scored({}, {}, {})
    with muted():
        if plan.tuning_pairs:
            pairs = validator.sample(plan.tuning_pairs)
            decoding, searches = tune_decoding(validator, pairs, run.settings.decoding)
            # The few pairs that chose the search give a noisy score. Beam search is quick enough to score more.
            if not decoding.mbr and count_characters(validator.pairs) > count_characters(pairs):
                searches["beam"] = validator.score(validator.pairs, options_of(decoding))
            valid = searches["mbr" if decoding.mbr else "beam"]
        else:
            searches = {"beam": validator.score(_untuned_pairs(validator, plan), {"beam": 1})}
    run.describe(decoding=decoding, calibrations=calibrate(validator.model, searches))
    return FinalScores(valid.pairs, valid.scores, validator.score(validator.test, options_of(decoding)).scores)


def _untuned_pairs(validator: Validator, plan: Plan) -> PairSets:
    return validator.sample(min(plan.valid_pairs, UNTUNED_CALIBRATION_PAIRS))


def tune_and_test_cost(validator: Validator, plan: Plan, best: ValidationResult | None) -> float:
    """Estimate the time of `tune_and_test` and of the examples, as a multiple of the time of one validation."""
    characters = count_characters(validator.test) + count_characters(validator.sample(SAMPLES))
    test = characters * (MBR_COST if _may_be_mbr(plan, best) else BEAM_COST)
    return test / max(count_characters(validator.pairs), 1) + tuning_cost(validator, plan, best)


def tuning_cost(validator: Validator, plan: Plan, best: ValidationResult | None) -> float:
    pairs = validator.sample(plan.tuning_pairs) if plan.tuning_pairs else _untuned_pairs(validator, plan)
    share = count_characters(pairs) / max(count_characters(validator.pairs), 1)
    if not plan.tuning_pairs:
        return share
    cost = share * (TUNING_COST + (MBR_COST if _may_be_mbr(plan, best) else 0))
    return cost + (RESCORING_COST if 0 < share < 1 and not _may_be_mbr(plan, best) else 0)


def _may_be_mbr(plan: Plan, best: ValidationResult | None) -> bool:
    return bool(plan.tuning_pairs) and (best is None or best.chrf < STRONG_CHRF)


def tune_decoding(validator: Validator, sets: PairSets, usual: DecodingSettings) -> Tuning:
    """Choose the usual beam search, unless another length penalty or MBR is clearly better.

    Both BLEU and chrF count, because MBR optimises chrF. But the BLEU of a weak model is unreliable, and its beam
    search often loops. So for a weak model chrF alone decides, and MBR wins a tie.
    """

    def attempt(settings: DecodingSettings) -> Trial:
        return Trial(settings, validator.score(sets, options_of(settings)))

    first = attempt(usual.model_copy(update={"mbr": False}))
    is_weak = mean_scores(first.scored.scores).bleu < LEAST_RELIABLE_BLEU
    least_gain = LEAST_GAIN_ON_ONE_PAIR / sqrt(sum(map(len, sets.values())))

    def gain(trial: Trial, over: Trial) -> float:
        new = mean_scores(trial.scored.scores)
        old = mean_scores(over.scored.scores)
        return new.chrf - old.chrf + (0 if is_weak else new.bleu - old.bleu)

    def climb(best: Trial, penalties: Sequence[float]) -> Trial:
        for penalty in penalties:
            trial = attempt(best.settings.model_copy(update={"length_penalty": penalty}))
            if gain(trial, best) <= 0:
                break
            best = trial
        return best

    best = climb(first, [penalty for penalty in LONGER_PENALTIES if penalty > usual.length_penalty])
    if best is first:
        best = climb(first, [penalty for penalty in SHORTER_PENALTIES if penalty < usual.length_penalty])
    if gain(best, first) < least_gain:
        best = first
    if mean_scores(best.scored.scores).chrf >= STRONG_CHRF:
        return Tuning(best.settings, {"beam": best.scored})
    mbr = attempt(best.settings.model_copy(update={"mbr": True}))
    chosen = mbr if gain(mbr, best) >= (0 if is_weak else least_gain) else best
    return Tuning(chosen.settings, {"beam": best.scored, "mbr": mbr.scored})


def options_of(settings: DecodingSettings) -> dict[str, object]:
    """Return the options that make a Translator use these settings, whatever the model's defaults are."""
    return settings.model_dump(include={"mbr", "mbr_samples"} if settings.mbr else {"beam", "length_penalty"})
