"""Starting an engine. Each is imported only when it is needed, because torch takes seconds to load."""

from pathlib import Path
from typing import TYPE_CHECKING

from mt.engines.engine import Engine
from mt.errors import MtError, import_extra
from mt.storage.loading import load_model
from mt.storage.model import Ability, Model

if TYPE_CHECKING:
    import torch

ENGINES = ("torch", "ctranslate2")


def start_engine(name: str | Path, engine: str = "torch", device: str = "auto") -> Engine:
    """Load a model by its name, and start the engine that the user chose for it."""
    if engine not in ENGINES:
        raise MtError(f"There is no engine '{engine}'. Choose {' or '.join(ENGINES)}.")
    model = load_model(name)
    if engine == "ctranslate2":
        return _ctranslate2_engine(model, device)
    from mt.devices import choose_device

    return _torch_engine(model, choose_device(device))


def engine_for(model: Model, device: "torch.device") -> Engine:
    """Start the torch engine, or CTranslate2 for a model that only it can run."""
    if model.can(Ability.RUN_IN_TORCH):
        return _torch_engine(model, device)
    return _ctranslate2_engine(model, device.type)


def _torch_engine(model: Model, device: "torch.device") -> Engine:
    from mt.engines.torch_engine import TorchEngine

    return TorchEngine.fastest(model, device)


def _ctranslate2_engine(model: Model, device: str) -> Engine:
    import_extra("ctranslate2", "ctranslate2", "--engine ctranslate2")
    from mt.engines.ctranslate2_engine import CTranslate2Engine

    return CTranslate2Engine(model, device)
