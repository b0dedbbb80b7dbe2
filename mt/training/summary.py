"""What a run tells its user: the plan at the start, and samples, scores and the next command at the end."""

import os
import shlex
import subprocess
from pathlib import Path

from mt.console import duration, say
from mt.devices import DTYPES, device_name
from mt.evaluation.scores import Scores
from mt.model.config import TransformerConfig
from mt.settings.plan import Plan
from mt.training.distributed import Ranks
from mt.training.run.model_card import describe_architecture
from mt.training.run.run import Run
from mt.training.validation import Validator, evenly_spread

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


def show_result(run: Run, validator: Validator, test: Scores | None) -> None:
    samples = evenly_spread(validator.pairs, SAMPLES)
    sources = [source for source, _ in samples]
    for (source, reference), translation in zip(samples, validator.translator().translate(sources), strict=True):
        say(f"\n  source       {source}\n  translation  {translation}\n  reference    {reference}")

    best = run.best
    kept = f"The best model, from step {best.step:,}," if best.step else "Nothing beat the parent model, so it"
    say(f"\nTrained for {run.state.step:,} steps in {duration(run.state.elapsed)}. {kept} is in {run.folder}.")
    say(f"Validation (greedy): BLEU {best.bleu:.1f}, chrF {best.chrf:.1f}")
    if test:
        say(f"Test (beam {run.settings.decoding.beam}): BLEU {test.bleu:.1f}, chrF {test.chrf:.1f}")

    example = sources[0] if len(sources[0]) < LONGEST_EXAMPLE else ANY_TEXT
    say(f"Next:\n  {_command('translate', run.folder, example)}")
    say(f"  {_command('evaluate', run.folder, '--test', run.settings.data.test or 'YOUR_TEST_SET')}")


def show_finished(folder: Path, step: int) -> None:
    say(f"{folder} has already finished, at step {step:,}. A larger budget trains it further.")
    say(f"Next:\n  {_command('translate', folder, ANY_TEXT)}")


def _describe_recipe(plan: Plan) -> str:
    optimizer = "Muon" if plan.optimizer == "muon" else "AdamW"
    parts = [f"{optimizer} at {plan.learning_rate:g}", f"dropout {plan.dropout:g}"]
    if plan.rdrop:
        parts.append(f"R-Drop {plan.rdrop:g}")
    if plan.subword_sampling:
        parts.append(f"subword sampling {plan.subword_sampling:g}")
    if plan.both_directions:
        parts.append(f"both directions for {plan.both_directions} epochs")
    return ", ".join(parts)


def _describe_device(plan: Plan, ranks: Ranks) -> str:
    count = f"{ranks.size} x " if ranks.size > 1 else ""
    parts = [count + device_name(ranks.device), str(DTYPES[plan.precision]).removeprefix("torch.")]
    if plan.cuda_graphs:
        parts.append("CUDA graphs")
    if plan.compile:
        parts.append("compiled")
    if plan.accumulate > 1:
        parts.append(f"each update in {plan.accumulate} parts")
    return ", ".join(parts)


def _command(*arguments: str | Path) -> str:
    """Quoted for the user's shell."""
    words = ["mt", *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
