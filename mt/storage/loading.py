"""The one way to open a model. This is where a folder's family is recognised."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mt.errors import MtError
from mt.storage.description import EXPORT_DESCRIPTION, ModelDescription, load_described_tokenizer
from mt.storage.locating import locate
from mt.storage.model import CTRANSLATE2_EXPORT, ENSEMBLE, Ability, Model
from mt.storage.reading import (
    ADAPTER_CONFIG,
    CONFIG,
    CTRANSLATE2_WEIGHTS,
    MERGE_ADAPTER,
    read_json,
    require_known_family,
    whole_file,
)
from mt.text.direction import Direction, shared_directions


def load_model(name: str | Path) -> Model:
    """Open a model folder, an export, or a published model. The model is on the CPU, ready to translate.

    Several names with + between them are an ensemble, unless a folder has exactly that name.
    """
    names = str(name).split("+")
    if len(names) > 1 and all(names) and not Path(os.path.expanduser(name)).exists():  # noqa: PTH111 (never raises)
        return ensemble_of(names, [_load_one(each) for each in names])
    return _load_one(name)


def _load_one(name: str | Path) -> Model:
    """Open one folder. torch takes seconds to import, so only a family that needs it imports it."""
    folder = locate(name)
    config = read_json(folder / CONFIG)
    if "model_type" in config:  # `transformers` writes this field.
        require_known_family(folder, str(name))
        return _load_published(folder, str(name), config["model_type"])
    if not config and (folder / ADAPTER_CONFIG).is_file():
        raise MtError(f"{folder} holds only an adapter, and no whole model. {MERGE_ADAPTER}")
    if _is_ctranslate2(folder, config):
        return _load_ctranslate2(folder)
    from mt.storage.folder import load_folder

    return load_folder(folder)


def _load_published(folder: Path, name: str, model_type: str) -> Model:
    """Open a folder of `transformers`. Most MarianMT models fit our own Transformer, which is faster."""
    from mt.storage.marian.load import load_marian
    from mt.storage.pretrained.load import load_pretrained

    return (model_type == "marian" and load_marian(folder, name)) or load_pretrained(folder, name)


def _is_ctranslate2(folder: Path, config: dict[str, Any]) -> bool:
    if not config:
        return (folder / CTRANSLATE2_WEIGHTS).is_file()
    return "add_source_eos" in config


def _load_ctranslate2(folder: Path) -> Model:
    """Open one of our CTranslate2 exports, and leave its weights for CTranslate2 to read."""
    if not (folder / EXPORT_DESCRIPTION).is_file():
        raise MtError(
            f"{folder} is a CTranslate2 model without {EXPORT_DESCRIPTION}, so mt did not export it. "
            "Give the model that it was converted from."
        )
    description, tokenizer = load_described_tokenizer(folder / EXPORT_DESCRIPTION)
    whole_file(folder / CTRANSLATE2_WEIGHTS)
    whole_file(folder / CONFIG)
    return Model(description, tokenizer, networks=(), kind=CTRANSLATE2_EXPORT, folder=folder)


def ensemble_of(names: Sequence[str], models: Sequence[Model]) -> Model:
    """Join several models into one, which has the decoding settings of the first and no calibration."""
    first = models[0]
    for name, model in zip(names, models, strict=True):
        model.require(Ability.JOIN_ENSEMBLE)
        if _vocabulary(model) != _vocabulary(first):
            raise MtError(
                f"{names[0]} and {name} have different vocabularies ({len(first.tokenizer):,} and "
                f"{len(model.tokenizer):,} pieces), so they cannot be an ensemble. Train its models on the same data "
                "with the same tokenizer.vocab_size and another --seed, or fine-tune them from one model."
            )
    descriptions = [model.description for model in models]
    shortest = min(model.max_length for model in models)
    architecture = first.description.architecture.model_copy(update={"max_length": shortest})
    description = first.description.model_copy(update={"architecture": architecture, "calibrations": {}})
    shared = _require_shared_directions(names, descriptions)
    description = description.with_directions(shared)
    if not any(each.directions for each in descriptions):  # Then any tag may be chosen, as in each model.
        description = description.model_copy(update={"directions": []})
    kind = ENSEMBLE._replace(abilities=ENSEMBLE.abilities.intersection(*(model.kind.abilities for model in models)))
    return Model(description, first.tokenizer, tuple(model.network for model in models), kind)


def _vocabulary(model: Model) -> tuple[object, ...]:
    return model.tokenizer.pieces, model.tokenizer.decoder_start_id


def _require_shared_directions(names: Sequence[str], descriptions: Sequence[ModelDescription]) -> list[Direction]:
    """Return the directions that all models have. Fine-tuned models can share a vocabulary and differ in these."""
    own = [description.known_directions for description in descriptions]
    shared = shared_directions(own)
    if not shared:
        listed = "; ".join(f"{name} has {', '.join(map(str, each))}" for name, each in zip(names, own, strict=True))
        raise MtError(f"The models share no direction ({listed}), so they cannot be an ensemble.")
    return shared
