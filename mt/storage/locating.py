"""Finding the folder that a model's name stands for, on this disk or on the Hugging Face Hub."""

import difflib
from pathlib import Path

import regex

from mt.errors import MtError
from mt.storage.reading import CONFIG

HUB_NAME = regex.compile(r"[A-Za-z0-9][\w.-]*/\w[\w.-]*", flags=regex.ASCII)
PUBLISHER = "Helsinki-NLP/"


def locate(name: str | Path) -> Path:
    if not str(name):
        raise MtError("The model's name is empty. Give a model folder, or a MarianMT folder or Hub name.")
    path = Path(name)
    if str(name).startswith(("~/", "~\\")):
        path = path.expanduser()
    if path.is_dir():
        return path
    if path.exists():
        raise MtError(f"{path} is a file. Give the model's folder, such as {path.parent}.")
    if isinstance(name, str) and is_hub_name(name):
        from mt.storage.marian.download import download_marian  # the Hub's library is slow to import

        return download_marian(name)
    raise _no_such_folder(path)


def is_hub_name(name: str) -> bool:
    """Next to a folder `runs`, runs/dee is a slip of the hand, and no business of the Hub's."""
    if not HUB_NAME.fullmatch(name):
        return False
    return name.startswith(PUBLISHER) or not Path(name).parent.is_dir()


def _no_such_folder(path: Path) -> MtError:
    neighbours = [config.parent.name for config in path.parent.glob(f"*/{CONFIG}")]
    similar = difflib.get_close_matches(path.name, neighbours, n=1)
    if similar:
        return MtError(f"There is no folder {path}. Did you mean {path.with_name(similar[0])}?")
    return MtError(f"There is no folder {path}. Give a model folder, or a Hub name such as {PUBLISHER}opus-mt-en-de.")
