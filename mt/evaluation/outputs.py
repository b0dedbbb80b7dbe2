"""Finding out before long work that a file cannot be written, or should not be."""

import os
from collections.abc import Iterable
from pathlib import Path

from mt.errors import MtError
from mt.files import refuse_to_overwrite


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    refuse_to_overwrite(path, inputs)
    if path.is_dir():
        raise MtError(f"{path} is a folder. Give the name of a file to write.")
    if path.exists() and not os.access(path, os.W_OK):
        raise MtError(f"{path} is read-only. Choose another output file.")
    if path.exists() and not path.is_file():  # a device or a pipe is written in place
        return
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir():
        raise MtError(f"{path} cannot be written: {folder} is a file, not a folder.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise MtError(f"{path} cannot be written: you may not write in {folder}.")
