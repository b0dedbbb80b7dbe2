"""Reading what every folder of `transformers` has, whatever its family: the weights, the settings and the card."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

import regex
import safetensors.torch
import torch
import yaml
from pydantic import ValidationError

from mt.errors import MtError
from mt.settings.schema import DecodingSettings
from mt.storage.description import (
    EXPORT_DESCRIPTION,
    Architecture,
    ModelDescription,
    Origin,
    TokenizerDescription,
    load_description,
)
from mt.storage.reading import CONFIG, MODEL_CARD, damaged, read_json, whole_file
from mt.storage.weights import Weights
from mt.text.direction import Direction
from mt.tokenizers.base import Tokenizer

GENERATION_CONFIG = "generation_config.json"
SAFETENSORS = "model.safetensors"
PICKLE = "pytorch_model.bin"
INDEX_SUFFIX = ".index.json"  # Such a file lists the shards of a large model.
WEIGHT_FILES = (SAFETENSORS, SAFETENSORS + INDEX_SUFFIX, PICKLE, PICKLE + INDEX_SUFFIX)  # The first is preferred.

TASK = regex.compile(r"translation_(?P<source>[\w-]+?)_to_(?P<target>[\w-]+)")  # T5 lists its directions like this.
FRONT_MATTER = regex.compile(r"\ufeff?\s*---\s*?\n(.*?)\n---", regex.DOTALL)


def describe(
    folder: Path, name: str, architecture: Architecture, tokenizer: Tokenizer, direction: Direction
) -> ModelDescription:
    """Return the model's description. An export of ours has one already."""
    described_tokenizer = TokenizerDescription.of(tokenizer)
    if (folder / EXPORT_DESCRIPTION).is_file():
        exported = load_description(folder / EXPORT_DESCRIPTION)
        update = {"architecture": architecture, "tokenizer": described_tokenizer}
        return exported.model_copy(update=update)
    description = ModelDescription(
        source_lang=direction.source,
        target_lang=direction.target,
        architecture=architecture,
        tokenizer=described_tokenizer,
        decoding=read_decoding(folder),
        origin=read_origin(folder, name),
    )
    listed = list(translation_tasks(folder))
    return description.with_directions(listed) if listed else description


def translation_tasks(folder: Path) -> dict[Direction, dict[str, Any]]:
    """Return the prompt and the decoding settings of each direction that config.json lists."""
    tasks = read_json(folder / CONFIG).get("task_specific_params")
    found = {}
    for name, fields in tasks.items() if isinstance(tasks, dict) else ():
        match = TASK.fullmatch(name)
        if match and isinstance(fields, dict) and isinstance(fields.get("prefix"), str):
            found[Direction(match["source"], match["target"])] = fields
    return found


def read_decoding(folder: Path) -> DecodingSettings:
    # Older models keep their decoding defaults in config.json.
    fields = read_json(folder / GENERATION_CONFIG) or read_json(folder / CONFIG)
    fields = next(iter(translation_tasks(folder).values()), {}) | fields
    stated = {"beam": fields.get("num_beams"), "length_penalty": fields.get("length_penalty")}
    try:
        return DecodingSettings.model_validate({key: value for key, value in stated.items() if value is not None})
    except ValidationError:  # such as a negative penalty, which our search does not have
        return DecodingSettings()


def read_origin(folder: Path, name: str) -> Origin:
    """Return the licence that the model's card states, and its name if it came from the Hub."""
    origin = {} if Path(name).expanduser().is_dir() else {"base_model": name}
    card = folder / MODEL_CARD
    match = FRONT_MATTER.match(card.read_text("utf-8", errors="replace")) if card.is_file() else None
    try:
        stated = yaml.safe_load(match[1]) if match else {}
        return Origin.model_validate(
            {key: stated[key] for key in Origin.model_fields if "license" in key and key in stated} | origin
        )
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):  # Translating needs no card.
        return Origin.model_validate(origin)


def read_weights(folder: Path) -> Weights:
    files = weight_files(folder)
    if not files:
        raise MtError(f"{folder} has neither {SAFETENSORS} nor {PICKLE}. Download one of them into it.")
    weights: Weights = {}
    for name in files:
        weights |= _read_shard(whole_file(folder / name))
    return weights


def _read_shard(path: Path) -> Weights:
    try:
        if path.suffix == ".safetensors":
            return safetensors.torch.load_file(path)
        with warnings.catch_warnings(action="ignore"):
            shard = torch.load(path, map_location="cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
        return {str(name): tensor.detach() for name, tensor in shard.items()}
    except Exception:  # a broken pickle can raise nearly anything
        raise damaged(path, "it is cut short, or holds something other than weights") from None


def weight_files(folder: Path) -> list[str]:
    """List the files that contain the weights. The list is empty if the folder has none."""
    for name in WEIGHT_FILES:
        path = folder / name
        if path.is_file():
            return _shards(path) if name.endswith(INDEX_SUFFIX) else [name]
    return []


def _shards(index: Path) -> list[str]:
    shards = read_json(index).get("weight_map")
    if not isinstance(shards, dict) or any(Path(str(name)).name != name for name in shards.values()):
        raise damaged(index, "weight_map must name files in the folder itself")
    return sorted(set(shards.values()))
