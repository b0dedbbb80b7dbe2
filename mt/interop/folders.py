"""The files of other libraries' model folders, and the `mt.json` that mt adds to its exports."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from mt.errors import MtError
from mt.model.description import FORMAT_VERSION, ModelDescription, first_problem
from mt.tokenizers.marian import FILES, MarianTokenizer

CONFIG, GENERATION_CONFIG, TOKENIZER_CONFIG = "config.json", "generation_config.json", "tokenizer_config.json"
DESCRIPTION = "mt.json"  # what our own config.json holds: both libraries have taken that name
MARIAN_WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
CTRANSLATE2_WEIGHTS = "model.bin"
LFS_POINTER = b"version https://git-lfs"


def damaged(path: Path, cause: str) -> MtError:
    return MtError(f"{path} is damaged: {cause}. Copy or download the model again.")


def whole_file(path: Path) -> Path:
    if not path.is_file():
        raise MtError(f"{path} is missing. Copy or download the whole model folder.")
    with path.open("rb") as file:
        if file.read(len(LFS_POINTER)) == LFS_POINTER:
            raise MtError(f"{path} is a Git LFS pointer, and not the file itself. Run `git lfs pull` in {path.parent}.")
    return path


def read_json(path: Path) -> dict[str, Any]:
    """The object in the file, or an empty one if there is no such file."""
    if not path.is_file():
        return {}
    try:
        fields = json.loads(whole_file(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise damaged(path, f"it is not JSON ({error})") from None
    if not isinstance(fields, dict):
        raise damaged(path, "it is not a JSON object")
    return fields


def write_json(path: Path, fields: dict[str, Any]) -> None:
    path.write_bytes(json.dumps(fields, indent=2).encode() + b"\n")


def require_marian(config: dict[str, Any], name: str) -> None:
    if (kind := config.get("model_type")) != "marian":
        what = f"a '{kind}' model" if kind else "a model of an unknown kind"
        raise MtError(f"{name} is {what}. Give a model that mt trained, or a MarianMT (OPUS-MT) model.")


def weight_files(first: Path) -> list[str]:
    """The names of the files that hold the weights, given one of `MARIAN_WEIGHTS`."""
    if first.suffix != ".json":
        return [first.name]
    shards = read_json(first).get("weight_map")
    if not isinstance(shards, dict) or not all(Path(str(name)).name == name for name in shards.values()):
        raise damaged(first, "weight_map must name files in the folder itself")
    return sorted(set(shards.values()))


def read_tokenizer(folder: Path) -> MarianTokenizer:
    try:
        return MarianTokenizer({name: whole_file(folder / name).read_bytes() for name in FILES})
    except ValueError as error:
        raise damaged(folder, str(error)) from None


def read_description(folder: Path) -> ModelDescription | None:
    """None if the folder is not an export of ours."""
    path = folder / DESCRIPTION
    if not path.is_file():
        return None
    fields = read_json(path)
    if isinstance(version := fields.get("format_version"), int) and version > FORMAT_VERSION:
        raise MtError(f"{folder} was exported by a newer mt. Upgrade mt to open it.")
    try:
        return ModelDescription.model_validate(fields)
    except ValidationError as error:
        raise damaged(path, first_problem(error)) from None
