"""Finding the folder that a model's name stands for, on this disk or on the Hugging Face Hub."""

import difflib
import os
from pathlib import Path

import regex

from mt.errors import MtError
from mt.files.paths import refuse_link_loop
from mt.storage.reading import CONFIG

HUB_NAME = regex.compile(r"[A-Za-z0-9][\w.-]*/\w[\w.-]*", flags=regex.ASCII)
PUBLISHERS = ("Helsinki-NLP/", "facebook/", "google/", "google-t5/")
# The files of any kind of model folder. A user may keep translations and reports beside these.
MODEL_FILES = (
    *("*.safetensors", "*.bin", "*.index.json", "checkpoints/*"),
    *("*.model", "*.spm", "*vocab*.json", "markers.txt", "*token*.json"),
    *("*config.json", "mt.json", "run.json", "run.yaml", "metrics.jsonl", "dropped.jsonl", "README.md"),
    "synthetic/*/*.tsv",
)


def locate(name: str | Path) -> Path:
    """Return the model's folder, and download it first if the name is one of the Hub."""
    if not str(name):
        raise MtError("The model's name is empty. Give a model's folder, or its name on the Hugging Face Hub.")
    path = Path(name)
    if str(name).startswith(("~/", "~\\")):
        path = path.expanduser()
    refuse_link_loop(path)
    if path.is_dir():
        return path
    if path.exists():
        raise MtError(f"{path} is a file. Give the model's folder, such as {path.parent}.")
    if isinstance(name, str) and is_hub_name(name):
        from mt.storage.download import download  # the Hub's library is slow to import

        return download(name)
    raise _no_such_folder(path)


def model_files(name: str) -> list[Path]:
    """List the files of a local model, or of each model of an ensemble. No output may replace them."""
    folders = [Path(os.path.expanduser(each)) for each in {name, *name.split("+")} if each]  # noqa: PTH111 (never raises)
    return [file for folder in folders if folder.is_dir() for pattern in MODEL_FILES for file in folder.glob(pattern)]


def is_hub_name(name: str) -> bool:
    """Return whether to ask the Hub for a name. If a folder `runs` exists, runs/dee is only a typing mistake."""
    if not HUB_NAME.fullmatch(name):
        return False
    return name.startswith(PUBLISHERS) or not Path(name).parent.is_dir()


def _no_such_folder(path: Path) -> MtError:
    neighbours = [config.parent.name for config in path.parent.glob(f"*/{CONFIG}")]
    similar = difflib.get_close_matches(path.name, neighbours, n=1)
    if similar:
        return MtError(f"There is no folder {path}. Did you mean {path.with_name(similar[0])}?")
    return MtError(f"There is no folder {path}. Give a model folder, or a Hub name such as google-t5/t5-small.")
