"""Train, run and score Transformer translation models.

The public names are `train`, `Translator`, `evaluate` and `MtError`. Every submodule is private.
"""

from typing import TYPE_CHECKING, Any

from mt.errors import MtError
from mt.version import VERSION

if TYPE_CHECKING:
    from mt.evaluation.evaluate import evaluate
    from mt.training.train import train
    from mt.translation.translator import Translator

__version__ = VERSION
__all__ = ["MtError", "Translator", "evaluate", "train"]


def __getattr__(name: str) -> Any:
    """Import a public name on its first use, so that `mt --help` does not wait for the libraries behind it."""
    if name == "train":
        from mt.training.train import train

        return train
    if name == "Translator":
        from mt.translation.translator import Translator

        return Translator
    if name == "evaluate":
        from mt.evaluation.evaluate import evaluate

        return evaluate
    raise AttributeError(f"module 'mt' has no attribute {name!r}")
