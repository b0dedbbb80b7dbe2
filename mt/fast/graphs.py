"""CUDA graphs: fixed work is recorded once, and then launched whole, with no Python between its kernels."""

import threading
from collections.abc import Callable

import torch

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

    def record(self, work: Work) -> Work:
        """Do the work once, which also warms it up, and return a function that does it again."""
        self._stream.wait_stream(torch.cuda.current_stream())
        try:
            with torch.cuda.stream(self._stream):
                work()
        finally:
            torch.cuda.current_stream().wait_stream(self._stream)
        graph = torch.cuda.CUDAGraph()
        # Other threads, such as NCCL's watchdog, may call CUDA while this one records.
        recording = torch.cuda.graph(graph, pool=self._pool, stream=self._stream, capture_error_mode="thread_local")
        with CUDA_TURN, recording:
            work()
        return graph.replay
