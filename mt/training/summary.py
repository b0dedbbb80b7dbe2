"""What a run tells its user: the plan at the start; samples, the next command and the model card at the end."""

import os
import shlex
import subprocess
from pathlib import Path

import mt
from mt.console import duration, say
from mt.corpus.prepare import Corpus
from mt.devices import device_name
from mt.evaluation.scores import Scores
from mt.files.writing import write_atomic
from mt.model.config import TransformerConfig
from mt.settings.loading import dump_settings
from mt.settings.schema import Settings
from mt.storage.weights import count_parameters
from mt.training.checkpoint import Standing
from mt.training.step import Stepper
from mt.training.validation import Validator, evenly

SAMPLES = 3


def command(*words: str | Path) -> str:
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(["mt", *map(str, words)])


def _model_line(shape: TransformerConfig) -> str:
    return (
        f"{count_parameters(shape) / 1e6:.1f}M parameters: {shape.encoder_layers}+{shape.decoder_layers} layers, width "
        f"{shape.d_model}, {shape.heads} heads, {shape.norm}-norm, {shape.vocab_size:,} pieces"
    )


def show_plan(settings: Settings, stepper: Stepper) -> None:
    training, ranks = settings.training, stepper.ranks
    unit = next(unit for unit in ("minutes", "epochs", "steps") if getattr(training, unit))
    recipe = [
        f"{'Muon' if training.optimizer == 'muon' else 'AdamW'} at {training.learning_rate:g}",
        f"dropout {training.dropout:g}",
        training.rdrop and f"R-Drop {training.rdrop:g}",
        training.subword_sampling and f"subword sampling {training.subword_sampling:g}",
        training.both_directions and f"both directions for {training.both_directions} epochs",
    ]
    device = [
        f"{ranks.size} x " * (ranks.size > 1) + device_name(ranks.device),
        str(stepper.precision).removeprefix("torch."),
        ranks.device.type == "cuda" and training.cuda_graphs and "CUDA graphs",
        training.compile and "compiled",
        stepper.accumulate > 1 and f"each update in {stepper.accumulate} parts",
    ]
    say(
        f"Plan\n  Model    {_model_line(stepper.model.config)}\n"
        f"  Budget   {getattr(training, unit):,g} {unit}, {training.batch_tokens:,} tokens a step, "
        f"validation every {training.validate_every:,} steps\n"
        f"  Recipe   {', '.join(part for part in recipe if part)}\n"
        f"  Device   {', '.join(part for part in device if part)}"
    )


def show_result(run: Path, settings: Settings, standing: Standing, validator: Validator, test: Scores | None) -> None:
    best, pairs = standing.best, evenly(validator.pairs, SAMPLES)
    assert best
    translations = validator.translator().translate([source for source, _ in pairs])
    for (source, reference), translation in zip(pairs, translations, strict=True):
        say(f"\n  source       {source}\n  translation  {translation}\n  reference    {reference}")
    kept = f"The best model, from step {best.step:,}," if best.step else "Nothing beat the parent model, so it"
    say(f"\nTrained for {standing.step:,} steps in {duration(standing.elapsed)}. {kept} is in {run}.")
    say(f"Validation (greedy): BLEU {best.bleu:.1f}, chrF {best.chrf:.1f}")
    if test:
        say(f"Test (beam {settings.decoding.beam}): BLEU {test.bleu:.1f}, chrF {test.chrf:.1f}")
    say(f"Next:\n  {command('translate', run, pairs[0][0] if len(pairs[0][0]) < 80 else 'Your text.')}")
    say(f"  {command('evaluate', run, '--test', settings.data.test or 'YOUR_TEST_SET')}")


def write_card(
    run: Path, settings: Settings, standing: Standing, validator: Validator, corpus: Corpus, test: Scores | None
) -> None:
    best, data = standing.best, settings.data
    assert best
    origin = "held out from the training data" if corpus.held_out else "given"
    rows = [f"| Validation ({origin}), greedy | {len(validator.pairs):,} | {best.bleu:.2f} | {best.chrf:.2f} |"]
    if test and corpus.test:
        rows.append(
            f"| Test, beam {settings.decoding.beam} | {len(corpus.test):,} | {test.bleu:.2f} | {test.chrf:.2f} |"
        )

    def verbatim(lines: list[str]) -> list[str]:  # indented, so that a file's name can never act as markup
        return [f"    {line}" for text in lines for line in text.splitlines()]

    card = [
        "# Translation model",
        "",
        *verbatim([f"{data.source_lang} to {data.target_lang}", _model_line(validator.saved.transformer.config)]),
        "",
        f"A Transformer trained by mt {mt.__version__} for {standing.step:,} steps ({standing.place.epochs:.1f} "
        f"epochs). These are the weights that validated best, at step {best.step:,}. Use them with "
        '`mt translate FOLDER "Your text."`',
        "",
        "## Data",
        "",
        *verbatim(corpus.messages),
        "",
        "## Scores",
        "",
        "| Set | Pairs | BLEU | chrF |",
        "|---|---|---|---|",
        *rows,
        "",
        *verbatim([f"{name}: {signature}" for name, signature in best.signatures.items()]),
        "",
        "## Settings",
        "",
        *verbatim([dump_settings(settings)]),
    ]
    write_atomic(run / "README.md", "\n".join(card) + "\n")
