"""Opening one of our CTranslate2 exports. Its weights are left for CTranslate2 to read."""

from pathlib import Path
from typing import Any

from mt.errors import MtError
from mt.storage.description import EXPORT_DESCRIPTION, load_described_tokenizer
from mt.storage.model import Model
from mt.storage.reading import CONFIG, whole_file

WEIGHTS = "model.bin"


def is_ctranslate2(folder: Path, config: dict[str, Any]) -> bool:
    if not config:
        return (folder / WEIGHTS).is_file()
    return "add_source_eos" in config


def load_ctranslate2(folder: Path) -> Model:
    if not (folder / EXPORT_DESCRIPTION).is_file():
        raise MtError(
            f"{folder} is a CTranslate2 model without {EXPORT_DESCRIPTION}, so mt did not export it. "
            "Give the model that it was converted from."
        )
    description, tokenizer = load_described_tokenizer(folder / EXPORT_DESCRIPTION)
    whole_file(folder / WEIGHTS)
    whole_file(folder / CONFIG)
    return Model(description, tokenizer, weights=folder)
