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
QUANTIZATIONS = ("none", "int8")

# With int8, the torch engine drops a hypothesis whose log-probability is this far behind the best one's. On validation
# data, 2 costs up to 0.2 BLEU together with the rounding, and 1.5 up to 0.35.
INT8_MARGIN = 2.0
PACKED_MEMORY_SHARE = 0.5  # A copy of the weights makes a search on a CPU faster, and may take this much free memory.


def start_engine(
    name: str | Path, engine: str = "torch", device: str = "auto", quantize: str = "none", *, cuda_graphs: bool = True
) -> Engine:
    """Load a model by its name, and start the engine that the user chose for it."""
    if engine not in ENGINES:
        raise MtError(f"There is no engine '{engine}'. Choose {' or '.join(ENGINES)}.")
    if quantize not in QUANTIZATIONS:
        raise MtError(f"There is no --quantize {quantize}. Choose {' or '.join(QUANTIZATIONS)}.")
    model = load_model(name)
    if engine == "ctranslate2":
        return _ctranslate2_engine(model, device, quantize)
    if quantize == "int8":
        return _int8_engine(model, device)
    from mt.devices import choose_device

    return _torch_engine(model, choose_device(device), cuda_graphs=cuda_graphs)


def engine_for(model: Model, device: "torch.device", *, cuda_graphs: bool) -> Engine:
    """Start the torch engine, or CTranslate2 for a model that only it can run."""
    if model.can(Ability.RUN_IN_TORCH):
        return _torch_engine(model, device, cuda_graphs=cuda_graphs)
    return _ctranslate2_engine(model, device.type, quantize="none")


def _torch_engine(model: Model, device: "torch.device", *, cuda_graphs: bool) -> Engine:
    from mt.devices import free_host_bytes
    from mt.engines.torch_engine import TorchEngine
    from mt.fast.onednn import PACKED, SHARED

    weight_bytes = sum(weight.nbytes for network in model.networks for weight in network.parameters())
    products = PACKED if weight_bytes <= PACKED_MEMORY_SHARE * free_host_bytes() else SHARED
    return TorchEngine.fastest(model, device, cuda_graphs=cuda_graphs, products=products)


def _int8_engine(model: Model, device: str) -> Engine:
    from mt.engines.torch_engine import TorchEngine
    from mt.fast.int8 import INT8
    from mt.fast.onednn import has_onednn

    model.require(Ability.RUN_IN_TORCH)
    if device not in ("auto", "cpu"):
        raise MtError(f"--quantize int8 runs on the CPU, and not on --device {device}. Leave out one of the two.")
    if not has_onednn():
        raise MtError("On this processor, --quantize int8 needs --engine ctranslate2. Add that option.")
    return TorchEngine(model, products=INT8, margin=INT8_MARGIN)


def _ctranslate2_engine(model: Model, device: str, quantize: str) -> Engine:
    import_extra("ctranslate2", "ctranslate2", "--engine ctranslate2")
    from mt.engines.ctranslate2_engine import CTranslate2Engine

    return CTranslate2Engine(model, device, quantize)
