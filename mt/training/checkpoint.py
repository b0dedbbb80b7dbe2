"""Checkpoints: a run's tensors and its standing, in one safetensors file with a checksum."""

import json
import zlib
from pathlib import Path

import safetensors
import safetensors.torch
from pydantic import BaseModel
from torch import Tensor

from mt.console import warn
from mt.files.writing import atomic_path
from mt.training.loader import Place
from mt.training.validation import Verdict

FOLDER = "checkpoints"
KEPT = 2


class Standing(BaseModel):
    """Where a run is."""

    step: int = 0
    place: Place = Place()
    target_tokens: int = 0
    seconds: float = 0.0  # in training steps
    elapsed: float = 0.0  # in everything
    budget: tuple[int | None, int | None, float | None] = (None, None, None)  # epochs, steps and minutes
    progress: float = 0.0  # through that budget
    restarted: float = 0.0  # the progress at which the budget last grew
    best: Verdict | None = None
    stale: int = 0  # validations since the best


def _checksum(tensors: dict[str, Tensor], standing: str) -> int:
    checksum = zlib.crc32(standing.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].numpy().tobytes(), zlib.crc32(name.encode(), checksum))
    return checksum


def checkpoints(run: Path) -> list[Path]:
    """Newest first."""
    return sorted((run / FOLDER).glob("step-*.safetensors"), reverse=True)


def save_checkpoint(run: Path, state: dict[str, Tensor], standing: Standing) -> None:
    tensors, text = {name: tensor.to("cpu", copy=True) for name, tensor in state.items()}, standing.model_dump_json()
    metadata = {"standing": text, "checksum": json.dumps(_checksum(tensors, text))}
    path = run / FOLDER / f"step-{standing.step:09}.safetensors"
    with atomic_path(path) as partial:
        partial.write_bytes(safetensors.torch.save(tensors, metadata))
    found = checkpoints(run)
    for old in found[: found.index(path)] + found[found.index(path) + KEPT :]:  # any newer one was damaged
        old.unlink()


def load_checkpoint(run: Path, state: dict[str, Tensor]) -> Standing | None:
    """Copy the newest whole checkpoint into `state`."""
    for path in checkpoints(run):
        try:
            with safetensors.safe_open(path, "pt") as file:
                metadata, names = file.metadata(), file.keys()
                tensors = {name: file.get_tensor(name) for name in names}
            whole = json.loads(metadata["checksum"]) == _checksum(tensors, metadata["standing"])
        except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError):
            whole = False
        if whole and _shapes(tensors) == _shapes(state):
            for name, tensor in state.items():
                tensor.copy_(tensors[name])
            return Standing.model_validate_json(metadata["standing"])
        warn(f"{path} is damaged, so it is passed over.")
    return None


def _shapes(tensors: dict[str, Tensor]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(tensor.shape) for name, tensor in tensors.items()}
