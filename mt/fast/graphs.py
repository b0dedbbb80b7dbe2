"""CUDA graphs: fixed work is recorded once, and then launched whole, with no Python between its kernels."""

import threading
from collections.abc import Callable

import torch

from mt.console import warn
from mt.errors import is_out_of_memory

Work = Callable[[], None]

# A process records one graph at a time, and has one choice of attention kernels. So its threads take turns at both.
CUDA_TURN = threading.RLock()


class Graphs:
    """Records work as CUDA graphs that share their scratch memory.

    The work must keep its results in tensors that exist beforehand, and must never read a value back.
    """

    def __init__(self) -> None:
        self._pool = torch.cuda.graph_pool_handle()
        self._stream = torch.cuda.Stream()
        self._has_failed = False

    def record(self, work: Work) -> Work:
        """Do the work once, which also warms it up, and return a function that does it again.

        If it cannot be recorded, that function is the work itself.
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
            warn(f"A CUDA graph could not be recorded ({cause}). The work goes on without graphs, and more slowly.")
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
        # A failed recording would not give the thread its own stream back.
        with CUDA_TURN, torch.cuda.stream(torch.cuda.current_stream()), recording:
            work()
        return graph.replay
