"""The end of a run: choose how to decode, score the test set, and say how long all that will take."""

from dataclasses import dataclass

from mt.settings.plan import Plan
from mt.storage.folder import load_folder
from mt.training.plan.costs import BEAM_COST, MBR_COST, TUNING_COST
from mt.training.run.run import Run
from mt.training.run.state import ValidationResult
from mt.training.tuning import may_choose_mbr, options_of, tune_decoding
from mt.training.validation import PairSets, ScoreSets, Validator, count_characters


@dataclass(frozen=True)
class Outcome:
    """How the best model scores with its own decoding settings."""

    tuning_pairs: PairSets
    tuned: ScoreSets
    """On those pairs. Both are empty if the settings were not chosen."""
    test: ScoreSets


def closing_cost(validator: Validator, plan: Plan, best: ValidationResult | None) -> float:
    """In validations."""
    may_be_mbr = plan.tuning_pairs and (best is None or may_choose_mbr(best.chrf))
    test = count_characters(validator.test) * (MBR_COST if may_be_mbr else BEAM_COST)
    tuning = count_characters(validator.sample(plan.tuning_pairs)) * (TUNING_COST + (MBR_COST if may_be_mbr else 0))
    return (test + tuning) / max(count_characters(validator.pairs), 1)


def close(run: Run, validator: Validator, plan: Plan) -> Outcome:
    best = load_folder(run.folder)  # which may not be the last
    validator.model.transformer.load_state_dict(best.transformer.state_dict())
    pairs: PairSets = {}
    tuned: ScoreSets = {}
    if plan.tuning_pairs:
        pairs = validator.sample(plan.tuning_pairs)
        decoding, tuned = tune_decoding(validator, pairs, run.settings.decoding)
        run.save_decoding(decoding)
    return Outcome(pairs, tuned, validator.score(validator.test, options_of(run.description.decoding)))
