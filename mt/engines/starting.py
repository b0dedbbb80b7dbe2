"""Starting an engine by its name. Each is imported only when it is asked for, as torch takes seconds to load."""

from pathlib import Path

from mt.engines.engine import Engine
from mt.errors import MtError, import_extra
from mt.storage.loading import load_model


def start_engine(model: str | Path, engine: str = "torch", device: str = "auto") -> Engine:
    """Load a model by its name, and start the engine that runs it."""
    if engine == "torch":
        loaded = load_model(model)
        from mt.devices import choose_device
        from mt.engines.torch_engine import TorchEngine

        return TorchEngine.fastest(loaded, choose_device(device))
    if engine == "ctranslate2":
        import_extra("ctranslate2", "ctranslate2", "--engine ctranslate2")
        from mt.engines.ctranslate2_engine import CTranslate2Engine

        return CTranslate2Engine(load_model(model), device)
    raise MtError(f"There is no engine '{engine}'. Choose torch or ctranslate2.")
