"""CUDA graphs: fixed work is recorded once, and then replayed with no Python between its kernels."""

import threading
from collections.abc import Callable, Hashable

import numpy as np
import torch
from torch import Tensor

from mt.console import warn
from mt.errors import is_out_of_memory

Work = Callable[[], None]

# A process records one graph at a time, and has one choice of attention kernels. Threads lock this for either.
CUDA_LOCK = threading.RLock()


class Graphs:
    """A recorder of CUDA graphs that share their scratch memory.

    The work must write its results into tensors that exist already, and must never copy a value to the CPU.
    """

    def __init__(self) -> None:
        self._pool = torch.cuda.graph_pool_handle()
        self._stream = torch.cuda.Stream()
        self._has_failed = False

    def record(self, work: Work) -> Work:
        """Do the work once, which also warms it up, and return a function that does it again.

        If the work cannot be recorded, that function is the work itself.
        """
        self._warm_up(work)
        if self._has_failed:
            return work
        try:
            return self._capture(work)
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise
            cause, _, _ = str(error).strip().partition("\n")
            warn(f"A CUDA graph could not be recorded ({cause}). mt continues without graphs, which is slower.")
            self._has_failed = True
            return work

    def _warm_up(self, work: Work) -> None:
        self._stream.wait_stream(torch.cuda.current_stream())
        try:
            with torch.cuda.stream(self._stream):
                work()
        finally:
            torch.cuda.current_stream().wait_stream(self._stream)

    def _capture(self, work: Work) -> Work:
        graph = torch.cuda.CUDAGraph()
        # Other threads, such as NCCL's watchdog, may call CUDA while this one records.
        recording = torch.cuda.graph(graph, pool=self._pool, stream=self._stream, capture_error_mode="thread_local")
        # The outer `stream` restores the thread's stream, which a failed recording would not do.
        with CUDA_LOCK, torch.cuda.stream(torch.cuda.current_stream()), recording:
            work()
        return graph.replay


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
