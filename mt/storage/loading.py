"""The one way to open a model, whatever its family."""

from pathlib import Path

from mt.storage.ctranslate2.load import is_ctranslate2, load_ctranslate2
from mt.storage.locating import locate
from mt.storage.model import Model
from mt.storage.reading import CONFIG, read_json


def load_model(name: str | Path) -> Model:
    """One of our folders or exports, or a MarianMT folder or Hub name, on the CPU and ready to translate.

    torch takes seconds to import, so only a family that needs it imports it.
    """
    folder = locate(name)
    config = read_json(folder / CONFIG)
    if "model_type" in config:  # as `transformers` writes it
        from mt.storage.marian.load import load_marian

        return load_marian(folder, str(name))
    if is_ctranslate2(folder, config):
        return load_ctranslate2(folder)
    from mt.storage.folder import load_folder

    return load_folder(folder)
