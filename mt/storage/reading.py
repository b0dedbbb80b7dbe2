"""Reading the files of any model's folder, with the same messages for missing and damaged files."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mt.errors import MtError
from mt.pretrained.config import FAMILIES
from mt.tokenizers.base import Tokenizer, TokenizerKind
from mt.tokenizers.joint import JointTokenizer
from mt.tokenizers.marian import MarianTokenizer
from mt.tokenizers.pretrained import PretrainedTokenizer

CONFIG = "config.json"  # Every kind of model folder has this file, and is recognised by it.
CTRANSLATE2_WEIGHTS = "model.bin"
MODEL_CARD = "README.md"
ADAPTER_CONFIG = "adapter_config.json"  # `peft` writes this.
MERGE_ADAPTER = "Merge the adapter into its base model with peft's merge_and_unload(), and give the saved folder."
LFS_POINTER = b"version https://git-lfs"
TOKENIZERS: dict[TokenizerKind, Callable[[Mapping[str, bytes], int | None], Tokenizer]] = {
    "joint": JointTokenizer,
    "marian": MarianTokenizer,
    "pretrained": PretrainedTokenizer,
}


def damaged(path: Path, cause: str) -> MtError:
    return MtError(f"{path} is damaged: {cause}. Copy or download the model again.")


def whole_file(path: Path) -> Path:
    """Return the path, after checking that the file exists and is not just a pointer to it."""
    if not path.is_file():
        raise MtError(f"{path} is missing. Give the whole model folder, as it was trained, exported or published.")
    with path.open("rb") as file:
        if file.read(len(LFS_POINTER)) == LFS_POINTER:
            raise MtError(f"{path} is a Git LFS pointer, and not the file itself. Run `git lfs pull` in {path.parent}.")
    return path


def read_json(path: Path) -> dict[str, Any]:
    """Return the JSON object in the file, or an empty one if there is no such file."""
    if not path.is_file():
        return {}
    try:
        fields = json.loads(whole_file(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise damaged(path, f"it is not JSON ({error})") from None
    if not isinstance(fields, dict):
        raise damaged(path, "it is not a JSON object")
    return fields


def require_known_family(folder: Path, name: str) -> None:
    """Refuse a model of `transformers` that mt cannot run. Only its config.json is needed."""
    config = read_json(folder / CONFIG)
    model_type = config.get("model_type")
    if not isinstance(model_type, str) or model_type not in FAMILIES:
        what = f"a '{model_type}' model" if model_type else "a model of an unknown kind"
        raise MtError(
            f"{name} is {what}. Give a model that mt trained, or one of these families: "
            "NLLB, M2M-100, mBART, T5 (also mT5, umT5, ByT5 and MADLAD-400) or MarianMT (OPUS-MT)."
        )
    if config.get("quantization_config"):
        raise MtError(f"{name} has quantised weights, which mt cannot read. Give the model that it was made from.")


def read_tokenizer(
    folder: Path, kind: TokenizerKind, names: Sequence[str], decoder_start_id: int | None = None
) -> Tokenizer:
    files = {name: whole_file(folder / name).read_bytes() for name in names}
    place = folder / names[0] if len(names) == 1 else folder
    try:
        return TOKENIZERS[kind](files, decoder_start_id)
    except ValueError as error:
        raise damaged(place, str(error)) from None
    except KeyError as error:
        raise damaged(place, f"the tokenizer has no {error.args[0]}") from None
