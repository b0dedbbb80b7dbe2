"""Train, run and score Transformer translation models.

The public names are `train`, `Translator`, `evaluate` and `MtError`. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mt.errors import MtError

if TYPE_CHECKING:
    from mt.evaluation.evaluate import evaluate
    from mt.training.run import train
    from mt.translation.translator import Translator

__version__ = "0.1.0"
__all__ = ["MtError", "Translator", "evaluate", "train"]

# Imported on first use: torch takes seconds to load, and `mt --help` must not wait for it.
_HOMES = {"train": "mt.training.run", "Translator": "mt.translation.translator", "evaluate": "mt.evaluation.evaluate"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mt' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
