"""Running the work of a training step, with or without CUDA graphs."""

from collections.abc import Hashable

import numpy as np
import torch
from torch import Tensor

from mt.fast.graphs import Graphs, Work


class Replayer:
    """A runner of training work, with or without graphs. Each kind of work reads fixed memory, and has one graph."""

    def __init__(self, device: torch.device, graphs: Graphs | None) -> None:
        self._device = device
        self._graphs = graphs
        self._inputs: dict[Hashable, Tensor] = {}
        self._replays: dict[Hashable, Work] = {}
        self._last_step: torch.cuda.Event | None = None

    def stage(self, kind: Hashable, array: np.ndarray) -> Tensor:
        """Copy an array to the device, into the one tensor that this kind of work reads."""
        source = torch.from_numpy(array)
        if kind not in self._inputs:
            self._inputs[kind] = torch.empty_like(source, device=self._device)
        if self._device.type == "cuda":
            return self._inputs[kind].copy_(source.pin_memory(), non_blocking=True)
        return self._inputs[kind].copy_(source)

    def run(self, kind: Hashable, work: Work) -> None:
        """Do the work. With graphs, the first call for a kind records it, and later calls replay that recording."""
        if self._graphs is None:
            work()
        elif kind in self._replays:
            self._replays[kind]()
        else:
            self._replays[kind] = self._graphs.record(work)

    def end_step(self) -> None:
        """Wait until the GPU has finished the step before this one.

        The CPU is then one step ahead, so the GPU is never idle. It is no further ahead, so measured times are correct.
        """
        if self._device.type != "cuda":
            return
        if self._last_step:
            self._last_step.synchronize()
        self._last_step = torch.cuda.current_stream().record_event()
