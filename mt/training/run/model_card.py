"""The README.md of a model folder, which the Hugging Face Hub shows as the model's page."""

from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Any

import regex
import yaml

from mt.corpus import huggingface
from mt.corpus.corpus import Corpora
from mt.files.writing import write_atomic
from mt.model.config import TransformerConfig
from mt.settings.loading import dump_settings
from mt.settings.schema import Settings
from mt.storage.description import Architecture, Origin
from mt.storage.locating import is_hub_name
from mt.storage.reading import MODEL_CARD
from mt.storage.weights import count_parameters
from mt.text.direction import codes_of
from mt.text.languages import language_named
from mt.training.run.run import Run
from mt.training.tuning import FinalScores
from mt.training.validation import Validator
from mt.version import VERSION

CARD = """\
---
{metadata}---

# Translation model

{model}

A Transformer trained by mt {version} for {steps:,} steps ({epochs:.1f} epochs). These are the weights that validated \
best, at step {best_step:,}. Use them with `mt translate FOLDER "Your text."`{frames}
{parent}
## Data

{data}

## Scores

| Direction | Set | Pairs | BLEU | chrF |
|---|---|---|---|---|
{scores}

{signatures}

## Settings

{settings}

{private_files}"""
PRIVATE_FILES = """\
## Before you share it

In the folder that `mt train` writes, these files are private:

| File | It contains |
|---|---|
| `dropped.jsonl` | Training text, and the paths of its files |
| `synthetic/` | Training text, with a model's translations of it |
| `run.json`, `run.yaml` | The paths of the data, and of a parent model or a teacher |
| `tensorboard/` | The name of the computer |

Translation needs none of them, and `mt export` writes a folder without them. Any model still has words of its
training text in its vocabulary and in `config.json`, and may repeat sentences that it has learnt.
"""
UNFINISHED_CARD = f"""\
# Translation model

Training has not finished. The scores and the settings will be written here at its end.

{PRIVATE_FILES}"""
FRAME_ADVICE = " Outside mt, the model must be told its direction:\n\n{}"
PARENT = """
## Parent

These weights are fine-tuned from another model, and its licence applies to them too.

{}
"""


def write_model_card(run: Run, corpora: Corpora, validator: Validator, final: FinalScores) -> None:
    languages = ", ".join(f"{direction.source} to {direction.target}" for direction in corpora.directions)
    frames = [f"For {each}, {how}." for each in corpora.directions if (how := run.tokenizer.how_to_ask(each))]
    card = CARD.format(
        metadata=yaml.safe_dump(_metadata(run, corpora), sort_keys=False),
        model=_code_block([languages, describe_architecture(run.description.architecture)]),
        version=VERSION,
        steps=run.state.step,
        epochs=run.state.position.epochs,
        best_step=run.best.step,
        frames=FRAME_ADVICE.format(_code_block(frames)) if frames else "",
        parent=_describe_parent(run),
        data=_code_block(_data_lines(run, corpora)),
        scores="\n".join(_score_rows(run, corpora, validator, final)),
        signatures=_code_block(f"{name}: {signature}" for name, signature in run.best.signatures.items()),
        settings=_code_block([dump_settings(_without_paths(run.settings))]),
        private_files=PRIVATE_FILES,
    )
    write_atomic(run.folder / MODEL_CARD, card)


def write_unfinished_card(folder: Path) -> None:
    """Write a card that lists the private files, which the folder has from the start of training."""
    if not (folder / MODEL_CARD).exists():
        write_atomic(folder / MODEL_CARD, UNFINISHED_CARD)


def describe_architecture(config: Architecture) -> str:
    variant = f"{config.norm}-norm" if isinstance(config, TransformerConfig) else config.family.name
    return (
        f"{count_parameters(config) / 1e6:.1f}M parameters: {config.encoder_layers} encoder and "
        f"{config.decoder_layers} decoder layers, width {config.d_model}, {config.heads} heads, {variant}, "
        f"vocabulary of {config.vocab_size:,}"
    )


def _describe_parent(run: Run) -> str:
    origin = run.description.origin
    parent = run.settings.training.init_from
    if not parent or (origin == Origin() and isinstance(run.description.architecture, TransformerConfig)):
        return ""
    licence = origin.license_name or origin.license or "not stated in the parent's README.md"
    limit = " (non-commercial use only)" if "-nc" in str(licence) else ""
    return PARENT.format(
        _code_block([f"Model: {origin.base_model or _without_folders(parent)}", f"Licence: {licence}{limit}"])
    )


def _metadata(run: Run, corpora: Corpora) -> dict[str, Any]:
    """Return the card's metadata. The Hub accepts only ISO 639 codes, and only its own data sets and base models."""
    codes = [language_named(code) for code in codes_of(corpora.directions)]
    hub_data = [huggingface.Spec.parse(name).name for name in run.settings.data.train if _is_hub_data(name)]
    parent = run.settings.training.init_from
    fields = {
        "language": list(dict.fromkeys(code.partition("-")[0] for code in codes if code)),
        "pipeline_tag": "translation",
        "tags": ["translation"],
        "datasets": list(dict.fromkeys(hub_data)),
        "base_model": parent if parent and _is_hub_model(parent) else None,
        **run.description.origin.model_dump(exclude_none=True),
        "metrics": ["bleu", "chrf"],
    }
    return {key: value for key, value in fields.items() if value}


def _data_lines(run: Run, corpora: Corpora) -> list[str]:
    lines = []
    for corpus in corpora.parallel:
        names = ", ".join(map(_without_folders, corpus.train_names))
        dropped = sum(corpus.dropped.values())
        lines.append(f"{corpus.direction}: {corpus.size:,} pairs from {names}. Cleaning dropped {dropped:,} others.")
        if corpus.finishing:
            lines.append(
                f"  With --finish-on-valid, the run also trained on {len(corpus.finishing):,} validation pairs. Only "
                f"the other {len(corpus.valid):,} were unseen, so do not score this model on the validation set."
            )
    use = "back-translation" if corpora.is_back_translated else "the teacher"
    lines += [f"{text.language}: {text.size:,} lines for {use}." for text in corpora.monolingual]
    teacher = run.settings.training.teacher
    if teacher:
        lines.append(
            f"The targets of {run.state.taught_lines:,} lines are translations by {_model_without_folders(teacher)}."
        )
    return lines


def _score_rows(run: Run, corpora: Corpora, validator: Validator, final: FinalScores) -> list[str]:
    decoding = run.description.decoding.summary
    rows = []
    for direction in corpora.directions:
        origin = "held out from the training data" if corpora.of(direction).held_out else "given"
        greedy = run.best.directions[str(direction)]
        sets = [
            (f"Validation ({origin}), greedy", validator.pairs, greedy),
            (f"Validation, {decoding} (chosen on it)", final.valid_pairs, final.valid.get(direction)),
            (f"Test, {decoding}", validator.test, final.test.get(direction)),
        ]
        name = regex.sub(r"[^\w-]", " ", str(direction))  # a custom language code must not act as markup
        for title, pairs, scores in sets:
            if scores:
                rows.append(f"| {name} | {title} | {len(pairs[direction]):,} | {scores.bleu:.2f} | {scores.chrf:.2f} |")
    return rows


def _without_paths(settings: Settings) -> Settings:
    data = settings.data
    training = settings.training
    mono = [entry.partition("=") for entry in data.mono]
    changes: dict[str, Any] = {
        f"data.{split}": [*map(_without_folders, data.names(split))] for split in ("train", "valid", "test")
    }
    changes["data.mono"] = [f"{language}={_without_folders(file)}" for language, _, file in mono]
    changes["data.weights"] = [f"{_without_folders(name)}={weight:g}" for name, weight in data.weight_by_name.items()]
    changes["training.init_from"] = training.init_from and _model_without_folders(training.init_from)
    changes["training.teacher"] = training.teacher and _model_without_folders(training.teacher)
    return settings.changed(changes)


def _model_without_folders(name: str) -> str:
    """Return a model's name, or the names of an ensemble, without local folders."""
    return "+".join(each if _is_hub_model(each) else _without_folders(each) for each in name.split("+"))


def _without_folders(data: str) -> str:
    """Return a DATA argument or a model's name without the folders that it is in."""
    if _is_hub_data(data):
        return data
    return "::".join(PurePath(name).name or "." for name in data.split("::"))


def _is_hub_data(data: str) -> bool:
    return data.startswith(huggingface.PREFIX) and not huggingface.Spec.parse(data).is_local


def _is_hub_model(name: str) -> bool:
    return is_hub_name(name) and not Path(name).exists()


def _code_block(texts: Iterable[str]) -> str:
    """Indent text as a Markdown code block, so that a file's name can never act as markup."""
    lines = "\n".join(texts).splitlines()
    return "\n".join(f"    {line}" for line in lines)
