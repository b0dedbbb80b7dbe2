"""Checkpoints: a run's tensors and its state, in one safetensors file with a checksum."""

import zlib
from pathlib import Path

import safetensors
import safetensors.torch
from torch import Tensor

from mt.console import warn
from mt.files.writing import write_atomic
from mt.storage.weights import shapes
from mt.training.run.state import TrainingState

FOLDER = "checkpoints"
KEPT = 2  # so that there is one to fall back on
STATE_KEY = "standing"  # in the file's metadata
CHECKSUM_KEY = "checksum"


def checkpoints(folder: Path) -> list[Path]:
    """Those of a run's folder, newest first."""
    return sorted((folder / FOLDER).glob("step-*.safetensors"), reverse=True)


def save_checkpoint(folder: Path, tensors: dict[str, Tensor], state: TrainingState) -> None:
    copies = {name: tensor.to("cpu", copy=True) for name, tensor in tensors.items()}
    state_json = state.model_dump_json()
    metadata = {STATE_KEY: state_json, CHECKSUM_KEY: _checksum(copies, state_json)}
    path = folder / FOLDER / f"step-{state.step:09}.safetensors"
    write_atomic(path, safetensors.torch.save(copies, metadata))

    found = checkpoints(folder)
    newest = found.index(path)  # any that seems newer was damaged
    for old in found[:newest] + found[newest + KEPT :]:
        old.unlink()


def load_checkpoint(folder: Path, tensors: dict[str, Tensor]) -> TrainingState | None:
    """Copy the newest whole checkpoint into `tensors`, if there is one."""
    for path in checkpoints(folder):
        try:
            saved, state = _read(path)
            if shapes(saved) != shapes(tensors):
                raise ValueError("it belongs to another model")
        except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError):
            warn(f"{path} is damaged, so it is passed over.")
            continue
        for name, tensor in tensors.items():
            tensor.copy_(saved[name])
        return state
    return None


def _read(path: Path) -> tuple[dict[str, Tensor], TrainingState]:
    with safetensors.safe_open(path, "pt") as file:
        metadata = file.metadata()
        names = file.keys()
        tensors = {name: file.get_tensor(name) for name in names}
    if metadata[CHECKSUM_KEY] != _checksum(tensors, metadata[STATE_KEY]):
        raise ValueError("its checksum is wrong")
    return tensors, TrainingState.model_validate_json(metadata[STATE_KEY])


def _checksum(tensors: dict[str, Tensor], state_json: str) -> str:
    checksum = zlib.crc32(state_json.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(name.encode(), checksum)
        checksum = zlib.crc32(tensors[name].numpy().tobytes(), checksum)
    return str(checksum)
