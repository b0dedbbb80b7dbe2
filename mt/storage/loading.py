"""The one way to open a model, whatever its family."""

import os
from pathlib import Path

from mt.storage.ctranslate2.load import is_ctranslate2, load_ctranslate2
from mt.storage.ensemble import ensemble_of
from mt.storage.locating import locate
from mt.storage.model import Model
from mt.storage.reading import CONFIG, read_json


def load_model(name: str | Path) -> Model:
    """One of our folders or exports, or a MarianMT folder or Hub name, on the CPU and ready to translate.

    Several names with + between them are an ensemble, unless a folder has that very name.
    """
    names = str(name).split("+")
    if len(names) > 1 and all(names) and not Path(os.path.expanduser(name)).exists():  # noqa: PTH111 (never raises)
        return ensemble_of(names, [_load_one(each) for each in names])
    return _load_one(name)


def _load_one(name: str | Path) -> Model:
    """torch takes seconds to import, so only a family that needs it imports it."""
    folder = locate(name)
    config = read_json(folder / CONFIG)
    if "model_type" in config:  # as `transformers` writes it
        from mt.storage.marian.load import load_marian

        return load_marian(folder, str(name))
    if is_ctranslate2(folder, config):
        return load_ctranslate2(folder)
    from mt.storage.folder import load_folder

    return load_folder(folder)
