"""Opening a model, whatever its kind."""

from pathlib import Path

from mt.decoding.engine import Engine
from mt.decoding.torch_engine import TorchEngine
from mt.devices import choose_device
from mt.model.folder import SavedModel, load_folder


def load_model(path: str | Path) -> SavedModel:
    return load_folder(Path(path))


def load_engine(path: str | Path, device: str = "auto", engine: str = "torch") -> Engine:
    return TorchEngine.on(load_model(path), choose_device(device))
