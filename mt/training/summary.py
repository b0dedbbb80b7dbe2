"""What a run tells its user: the plan at the start, and samples, scores and the next command at the end."""

import os
import shlex
import subprocess
from pathlib import Path

from mt.console import duration, say, warn
from mt.devices import DTYPES, device_name
from mt.model.config import TransformerConfig
from mt.settings.plan import Plan
from mt.settings.schema import DecodingSettings
from mt.storage.description import ModelDescription
from mt.text.direction import Direction
from mt.training.closing import Outcome
from mt.training.distributed import Ranks
from mt.training.run.model_card import describe_architecture
from mt.training.run.run import Run
from mt.training.run.state import TrainingState, ValidationResult
from mt.training.tuning import options_of
from mt.training.validation import PairSets, ScoreSets, Validator, mean_scores, translate

SAMPLES = 3
LONGEST_EXAMPLE = 80  # characters in the sentence of a suggested command
ANY_TEXT = "Your text."


def show_plan(plan: Plan, config: TransformerConfig, ranks: Ranks) -> None:
    say(
        "Plan\n"
        f"  Model    {describe_architecture(config)}\n"
        f"  Budget   {plan.budget.amount:,g} {plan.budget.unit}, {plan.batch_tokens:,} tokens a step, "
        f"validation every {plan.validate_every:,} steps\n"
        f"  Recipe   {_describe_recipe(plan)}\n"
        f"  Device   {_describe_device(plan, ranks)}"
    )


def show_validation(result: ValidationResult, state: TrainingState, validator: Validator, elapsed: float) -> None:
    when = f"Step {state.step:,}, epoch {state.position.epochs:.1f}" if state.step else "The parent model"
    scores = validator.describe(result.bleu, result.chrf)
    best = " (best)" if result == state.best else ""
    say(f"{when}, {duration(elapsed)}: validation loss {result.loss:.3f}, {scores}{best}")
    if result.directions and len(result.directions) > 1:
        for direction, own in result.directions.items():
            say(f"  {direction}: loss {own.loss:.3f}, {validator.describe(own.bleu, own.chrf)}")


def show_result(run: Run, validator: Validator, outcome: Outcome) -> None:
    decoding = run.description.decoding
    samples = validator.sample(SAMPLES)
    _show_samples(samples, validator, decoding)

    best = run.best
    kept = f"The best model, from step {best.step:,}," if best.step else "The best model"
    if run.settings.training.init_from and not best.step:
        kept = "Nothing beat the parent model, so it"
    say(f"\nTrained for {run.state.step:,} steps in {duration(run.state.elapsed)}. {kept} is in {run.folder}.")
    say(f"Validation (greedy): {validator.describe(best.bleu, best.chrf)}")
    _show_scores(f"Validation ({decoding.summary}, now the model's default)", outcome.tuned, validator)
    _show_scores(f"Test ({decoding.summary})", outcome.test, validator)
    _warn_if_no_better_than_copying(run, validator, outcome)

    direction, pairs = next(iter(samples.items()))
    source = pairs[0][0]
    example = source if len(source) < LONGEST_EXAMPLE else ANY_TEXT
    say(f"Next:\n  {_command('translate', run.folder, *_choice_of(direction, run.description), example)}")
    test = next(iter(run.settings.data.names("test")), "YOUR_TEST_SET")
    say(f"  {_command('evaluate', run.folder, '--test', test)}")


def _show_samples(samples: PairSets, validator: Validator, decoding: DecodingSettings) -> None:
    translator = validator.translator()
    for direction, pairs in samples.items():
        heading = f"\n  {direction}" if len(samples) > 1 else ""
        translations = translate(translator, [source for source, _ in pairs], direction, options_of(decoding))
        for (source, reference), translation in zip(pairs, translations, strict=True):
            say(f"{heading}\n  source       {source}\n  translation  {translation}\n  reference    {reference}")


def _show_scores(title: str, scores: ScoreSets, validator: Validator) -> None:
    if not scores:
        return
    mean = mean_scores(scores)
    say(f"{title}: {validator.describe(mean.bleu, mean.chrf)}")
    if len(scores) > 1:
        for direction, own in scores.items():
            say(f"  {direction}: {validator.describe(own.bleu, own.chrf)}")


def _warn_if_no_better_than_copying(run: Run, validator: Validator, outcome: Outcome) -> None:
    best = run.best
    copying = validator.score_copying(outcome.tuning_pairs or validator.pairs)
    weak = []
    for direction, copied in copying.items():
        greedy = (best.directions or {}).get(str(direction), best)
        chrf = outcome.tuned[direction].chrf if outcome.tuned else greedy.chrf
        if chrf <= copied.chrf:
            weak.append(f"{direction}: chrF {chrf:.1f} against {copied.chrf:.1f}")
    if weak:
        warn(f"The model does no better than copying the source ({'; '.join(weak)}). {_advice(run)}")


def _advice(run: Run) -> str:
    """What is left to try."""
    settings = run.settings
    ways = ["more pairs that are like the validation text"]
    if run.best.step == run.state.step:  # it was still improving
        ways.insert(0, "a larger budget")
    if len(settings.data.directions) == 1:
        ways.append("a related language in the same model (-t a,b)")
    if not settings.data.mono and not settings.training.teacher:
        ways.append("text in the target language (--mono)")
    if not settings.training.init_from:
        ways.append("a model of a similar language to start from (--init-from)")
    return f"What helps: {'; '.join(ways)}."


def _choice_of(direction: Direction, description: ModelDescription) -> list[str]:
    """The options that choose a direction, for each side that has several languages."""
    source = [] if description.source_lang else ["-s", direction.source]
    target = [] if description.target_lang else ["-t", direction.target]
    return source + target


def show_finished(run: Run, step: int) -> None:
    folder = run.folder
    choice = _choice_of(run.description.directions[0], run.description) if run.description.directions else []
    say(f"{folder} has already finished, at step {step:,}. A larger budget trains it further.")
    say(f"Next:\n  {_command('translate', folder, *choice, ANY_TEXT)}")


def _describe_recipe(plan: Plan) -> str:
    optimizer = "Muon" if plan.optimizer == "muon" else "AdamW"
    parts = [f"{optimizer} at {plan.learning_rate:g}", f"dropout {plan.dropout:g}"]
    if plan.rdrop:
        parts.append(f"R-Drop {plan.rdrop:g}")
    if plan.sampled_pieces:
        parts.append("sampled softmax")
    if plan.copying:
        parts.append(f"copying {plan.copying:g}")
    if plan.joining:
        parts.append(f"joining {plan.joining:g}")
    if plan.subword_sampling:
        parts.append(f"subword sampling {plan.subword_sampling:g}")
    if plan.both_directions:
        parts.append(f"both directions for {plan.both_directions} epochs")
    if plan.teacher:
        parts.append(f"targets by {plan.teacher}")
    if plan.synthetic_pairs:
        parts.append(f"back-translating {plan.synthetic_pairs:,} lines")
    return ", ".join(parts)


def _describe_device(plan: Plan, ranks: Ranks) -> str:
    count = f"{ranks.size} x " if ranks.size > 1 else ""
    parts = [count + device_name(ranks.device), str(DTYPES[plan.precision]).removeprefix("torch.")]
    if plan.cuda_graphs:
        parts.append("CUDA graphs")
    if plan.compile:
        parts.append("compiling in the background" if plan.compile_beside else "compiled")
    if plan.accumulate > 1:
        parts.append(f"each update in {plan.accumulate} parts")
    return ", ".join(parts)


def _command(*arguments: str | Path) -> str:
    """Quoted for the user's shell."""
    words = ["mt", *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
