"""Communication between the processes that `torchrun` starts, which are called ranks.

The first rank owns the run's folder, and the other ranks need only the data. As in `torch.distributed`, the group
belongs to the process, so any code can call these functions. Without `torchrun` there is one rank, and nothing is sent.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from mt.console import muted
from mt.devices import choose_device
from mt.errors import MtError

T = TypeVar("T")
LONGEST_WAIT = timedelta(hours=6)  # the other ranks wait while the first rank prepares a corpus of any size


@contextmanager
def join(device_name: str) -> Iterator[torch.device]:
    """Join the other ranks, if there are any, and yield this rank's device. Only the first rank prints messages."""
    device = choose_device(device_name)
    if not _is_under_torchrun():
        yield device
        return
    backend = "gloo"
    if device.type == "cuda":
        device = _take_own_gpu()
        backend = "cpu:gloo,cuda:nccl"
    dist.init_process_group(backend, timeout=LONGEST_WAIT)
    try:
        with muted(not is_first()):
            yield device
    except RuntimeError as error:
        if isinstance(error, dist.DistError) or "gloo" in str(error).lower():
            raise MtError("Another process of this job has stopped. Start the job again to resume it.") from None
        raise
    dist.destroy_process_group()


def world_size() -> int:
    return dist.get_world_size() if _is_under_torchrun() and dist.is_initialized() else 1


def rank() -> int:
    return dist.get_rank() if world_size() > 1 else 0


def is_first() -> bool:
    return rank() == 0


def add_up(tensor: Tensor) -> None:
    """Replace the tensor with its sum over all ranks."""
    if world_size() > 1:
        dist.all_reduce(tensor)


def largest(*values: float) -> list[float]:
    """Return each value's maximum over all ranks, so that all ranks decide alike from their clocks and signals."""
    if world_size() == 1:
        return list(values)
    shared = torch.tensor(values, dtype=torch.float64)
    dist.all_reduce(shared, dist.ReduceOp.MAX)
    return shared.tolist()


def from_first(value: T) -> T:
    """Return the first rank's value. The values of the other ranks are ignored."""
    box = [value]
    if world_size() > 1:
        dist.broadcast_object_list(box, device=torch.device("cpu"))
    return box[0]


def copy_from_first(tensors: Iterable[Tensor]) -> None:
    if world_size() > 1:
        for tensor in tensors:
            dist.broadcast(tensor, 0)


def _is_under_torchrun() -> bool:
    return "RANK" in os.environ and int(os.environ.get("WORLD_SIZE", "1")) > 1


def _take_own_gpu() -> torch.device:
    device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
    if device.index >= torch.cuda.device_count():
        raise MtError(f"This machine has {torch.cuda.device_count()} GPUs. Start at most that many processes.")
    torch.cuda.set_device(device)
    return device
