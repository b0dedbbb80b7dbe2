"""The files of a MarianMT folder."""

from pathlib import Path

from mt.errors import MtError
from mt.storage.reading import CONFIG, damaged, read_json

GENERATION_CONFIG = "generation_config.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
SAFETENSORS = "model.safetensors"
PICKLE = "pytorch_model.bin"
INDEX_SUFFIX = ".index.json"  # of a file that lists the shards of a large model
WEIGHT_FILES = (SAFETENSORS, SAFETENSORS + INDEX_SUFFIX, PICKLE, PICKLE + INDEX_SUFFIX)  # the best first


def require_marian(folder: Path, name: str) -> None:
    kind = read_json(folder / CONFIG).get("model_type")
    if kind != "marian":
        what = f"a '{kind}' model" if kind else "a model of an unknown kind"
        raise MtError(f"{name} is {what}. Give a model that mt trained, or a MarianMT (OPUS-MT) model.")


def weight_files(folder: Path) -> list[str]:
    """The names of the files that hold the weights. It is empty if the folder has none."""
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
