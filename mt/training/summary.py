"""What a run prints: the plan at the start, each validation, and examples, scores and next commands at the end."""

import os
import shlex
import subprocess
from pathlib import Path

import torch

from mt.console import duration, say
from mt.devices import DTYPES, device_name
from mt.pretrained.config import PretrainedConfig
from mt.settings.plan import Plan
from mt.settings.schema import DecodingSettings
from mt.storage.description import Architecture, ModelDescription
from mt.text.direction import Direction
from mt.training import distributed
from mt.training.run.checkpoint import TrainingState, ValidationResult
from mt.training.run.model_card import describe_architecture
from mt.training.run.run import Run
from mt.training.tuning import SAMPLES, FinalScores, options_of
from mt.training.validation import PairSets, ScoreSets, Validator, mean_scores, translate

LONGEST_EXAMPLE = 80  # characters in the sentence of a suggested command
ANY_TEXT = "Your text."


def show_plan(plan: Plan, config: Architecture, trained_pieces: int, device: torch.device) -> None:
    rows = {
        "Model": describe_architecture(config),
        **({"Trained": _describe_trained(plan, trained_pieces)} if isinstance(config, PretrainedConfig) else {}),
        "Budget": _describe_budget(plan),
        "Learning": _describe_learning(plan),
        **_describe_data(plan),
        "Validation": f"{_validation_times(plan)}; the best model is kept",
        "Device": _describe_device(plan, device),
    }
    width = max(map(len, rows))
    say("Plan (run.yaml lists every setting)")
    for label, text in rows.items():
        say(f"  {label:<{width}}  {text}")


def show_validation(result: ValidationResult, state: TrainingState, validator: Validator, elapsed: float) -> None:
    when = f"Step {state.step:,}, epoch {state.position.epochs:.1f}" if state.step else "The parent model"
    scores = validator.describe(result.bleu, result.chrf)
    best = " (best so far)" if result == state.best else ""
    say(f"{when}, after {duration(elapsed)}: validation loss {result.loss:.3f}, {scores}{best}")
    if len(result.directions) > 1:
        for direction, own in result.directions.items():
            say(f"  {direction}: loss {own.loss:.3f}, {validator.describe(own.bleu, own.chrf)}")


def show_result(run: Run, validator: Validator, final: FinalScores) -> None:
    decoding = run.description.decoding
    _show_samples(validator.sample(SAMPLES), validator, decoding)

    best = run.best
    kept = f"The best model, from step {best.step:,}," if best.step else "The best model"
    if run.settings.training.init_from and not best.step:
        kept = "Nothing beat the parent model, so a copy of it"
    say(f"\nTrained for {run.state.step:,} steps in {duration(run.state.elapsed)}. {kept} is in {run.folder}.")
    if run.settings.data.finish_on_valid:
        say("The run trained on the other validation pairs. Only those below, or a test set, can score its model.")
    greedy_pairs = validator.describe_pairs(validator.pairs)
    say(f"Validation (greedy search) on {greedy_pairs}: {validator.describe(best.bleu, best.chrf)}")
    title = f"Validation ({decoding.summary}, now the model's default) on {validator.describe_pairs(final.valid_pairs)}"
    _show_scores(title, final.valid, validator)
    _show_scores(f"Test ({decoding.summary})", final.test, validator)


def show_next_commands(run: Run, validator: Validator) -> None:
    direction, examples = next(iter(validator.sample(SAMPLES).items()))
    source = examples[0][0]
    example = source if len(source) < LONGEST_EXAMPLE else ANY_TEXT
    say(f"Next, try:\n  {_command('translate', run.folder, *_direction_options(direction, run.description), example)}")
    test = next(iter(run.settings.data.names("test")), "YOUR_TEST_SET")
    say(f"  {_command('evaluate', run.folder, '--test', test)}")


def show_finished(run: Run, step: int) -> None:
    folder = run.folder
    choice = _direction_options(run.description.directions[0], run.description) if run.description.directions else []
    say(f"{folder} has already finished, at step {step:,}. For more training, raise --steps, --epochs or --minutes.")
    say(f"Next, try:\n  {_command('translate', folder, *choice, ANY_TEXT)}")


def _describe_trained(plan: Plan, pieces: int) -> str:
    layers = f"LoRA adapters of rank {plan.lora}" if plan.lora else "the whole layers (no LoRA)"
    embeddings = f", and {pieces:,} of the embeddings" if pieces else ""
    return f"{layers}{embeddings}; gradient checkpointing is {'on' if plan.checkpointing else 'off'}"


def _describe_budget(plan: Plan) -> str:
    budget = plan.budget
    unit = budget.unit.removesuffix("s") if budget.amount == 1 else budget.unit
    return f"{budget.amount:,.10g} {unit}, with {plan.batch_tokens:,} target tokens in each step"


def _validation_times(plan: Plan) -> str:
    if plan.validations and plan.validations > 1:
        return f"about {plan.validations} times or more"
    if plan.steps and plan.steps <= plan.validate_every:
        return "at the end"
    return f"every {plan.validate_every:,} steps and at the end"


def _describe_learning(plan: Plan) -> str:
    optimizer = "Muon" if plan.optimizer == "muon" else "AdamW"
    parts = [f"{optimizer} optimizer", f"learning rate {plan.learning_rate:g}", f"dropout {plan.dropout:g}"]
    if plan.rdrop:
        parts.append(f"R-Drop {plan.rdrop:g}")
    if plan.sampled_pieces:
        parts.append("sampled softmax")
    return ", ".join(parts)


def _describe_data(plan: Plan) -> dict[str, str]:
    """Return a label and a description for each way in which the run changes its training pairs."""
    rows = {}
    if plan.teacher:
        rows["Teacher"] = f"translations by {plan.teacher} replace the targets"
    if plan.synthetic_pairs:
        rows["Monolingual"] = f"{plan.synthetic_pairs:,} lines are back-translated into more pairs"
    if plan.short_text:
        rows["Short text"] = f"{100 * plan.short_text:g}% more pairs teach single words, phrases, brackets and quotes"
    if plan.copying:
        rows["Copying"] = f"{100 * plan.copying:g}% of the pairs get the same name, number or rare word on both sides"
    if plan.joining:
        rows["Joining"] = f"{100 * plan.joining:g}% of the pairs are joined to another pair, to teach longer sentences"
    if plan.subword_sampling:
        rows["Subwords"] = f"{100 * plan.subword_sampling:g}% of the tokens are split in two (subword sampling)"
    if plan.both_directions:
        rows["Reversing"] = f"half of the pairs are reversed until epoch {plan.both_directions:,} ends"
    return rows


def _describe_device(plan: Plan, device: torch.device) -> str:
    count = f"{distributed.world_size()} x " if distributed.world_size() > 1 else ""
    parts = [count + device_name(device), str(DTYPES[plan.precision]).removeprefix("torch.")]
    if plan.cuda_graphs:
        parts.append("CUDA graphs")
    if plan.compile:
        parts.append("compiling in the background" if plan.compile_in_background else "compiled")
    if plan.accumulate > 1:
        parts.append(f"each batch split into {plan.accumulate} parts")
    return ", ".join(parts)


def _show_samples(samples: PairSets, validator: Validator, decoding: DecodingSettings) -> None:
    say("\nExamples from the validation data:")
    translator = validator.translator()
    for direction, pairs in samples.items():
        heading = f"\n  {direction}" if len(samples) > 1 else ""
        results = translate(translator, [source for source, _ in pairs], direction, options_of(decoding))
        for (source, reference), translation in zip(pairs, (each.translation for each in results), strict=True):
            say(f"{heading}\n  source       {source}\n  translation  {translation}\n  reference    {reference}")


def _show_scores(title: str, scores: ScoreSets, validator: Validator) -> None:
    if not scores:
        return
    mean = mean_scores(scores)
    say(f"{title}: {validator.describe(mean.bleu, mean.chrf)}")
    if len(scores) > 1:
        for direction, own in scores.items():
            say(f"  {direction}: {validator.describe(own.bleu, own.chrf)}")


def _direction_options(direction: Direction, description: ModelDescription) -> list[str]:
    """Return the options that choose a direction, for each side on which the model has several languages."""
    source = [] if description.source_lang else ["-s", direction.source]
    target = [] if description.target_lang else ["-t", direction.target]
    return source + target


def _command(*arguments: str | Path) -> str:
    """Return an `mt` command, quoted for the user's shell."""
    words = ["mt", *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
