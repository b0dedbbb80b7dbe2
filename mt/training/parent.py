"""The model whose weights a run starts from."""

from mt.settings.schema import Settings
from mt.storage.loading import load_model
from mt.storage.model import Model
from mt.training.distillation.student import shrunk


def load_parent(asked: Settings) -> Model | None:
    """None trains from scratch."""
    if asked.training.init_from:
        return load_model(asked.training.init_from)
    if asked.training.teacher:
        return shrunk(load_model(asked.training.teacher), asked)
    return None
