"""The processes that `torchrun` starts. Without it there is one, and all of this does nothing."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from mt.console import muted
from mt.devices import choose_device
from mt.errors import MtError

T = TypeVar("T")
LONGEST_WAIT = timedelta(hours=6)  # the others wait while the first rank prepares a corpus of any size


@dataclass(frozen=True)
class Ranks:
    """The first rank owns the run's folder. The others need only the data."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def add_up(self, tensor: Tensor) -> None:
        if self.size > 1:
            dist.all_reduce(tensor)

    def largest(self, *values: float) -> list[float]:
        """Makes decisions that rest on clocks and signals the same everywhere."""
        if self.size == 1:
            return list(values)
        shared = torch.tensor(values, dtype=torch.float64)
        dist.all_reduce(shared, dist.ReduceOp.MAX)
        return shared.tolist()

    def from_first(self, value: T) -> T:
        """The first rank's value, whatever the others give."""
        box = [value]
        if self.size > 1:
            dist.broadcast_object_list(box, device=torch.device("cpu"))
        return box[0]

    def copy_from_first(self, tensors: Iterable[Tensor]) -> None:
        if self.size > 1:
            for tensor in tensors:
                dist.broadcast(tensor, 0)


@contextmanager
def join_ranks(device_name: str) -> Iterator[Ranks]:
    device = choose_device(device_name)
    if int(os.environ.get("WORLD_SIZE", "1")) == 1 or "RANK" not in os.environ:
        yield Ranks(device)
        return
    backend = "gloo"
    if device.type == "cuda":
        device = _take_own_gpu()
        backend = "cpu:gloo,cuda:nccl"
    dist.init_process_group(backend, timeout=LONGEST_WAIT)
    ranks = Ranks(device, dist.get_rank(), dist.get_world_size())
    try:
        with muted(not ranks.is_first):
            yield ranks
    except RuntimeError as error:
        if isinstance(error, dist.DistError) or "gloo" in str(error).lower():
            raise MtError("Another process of this job has stopped. Start the job again to resume it.") from None
        raise
    dist.destroy_process_group()


def _take_own_gpu() -> torch.device:
    device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
    if device.index >= torch.cuda.device_count():
        raise MtError(f"This machine has {torch.cuda.device_count()} GPUs. Start at most that many processes.")
    torch.cuda.set_device(device)
    return device
