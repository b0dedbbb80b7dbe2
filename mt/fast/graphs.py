"""CUDA graphs: fixed work is recorded once, and then replayed with no Python between its kernels.

When torch 2.13 destroys a graph, it frees the cuBLAS workspace of every graph that was recorded on the same stream
(pytorch#193402). So graphs come in families. A family has a stream to itself, and its graphs are only destroyed
together, once none of them can be replayed any more.
"""

import gc
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import torch

from mt.console import warn
from mt.errors import MtError, first_line, is_out_of_memory

Work = Callable[[], object]

FAMILY_SIZE = 64  # A server records for ever. It starts new families, so that the old ones can end.
STREAMS = 32  # torch hands out the same ones in turn.
STREAM_PRIORITY = -1  # Each priority has its own streams, and torch's compiler records its trials on those of 0.

# A process records one graph at a time, and has one choice of attention kernels. Threads lock this for either.
CUDA_LOCK = threading.RLock()


class _Family:
    """Graphs that share a stream and their scratch memory. It lives as long as a function can replay one of them."""

    def __init__(self, stream: torch.cuda.Stream) -> None:
        self.stream = stream
        self.pool = torch.cuda.graph_pool_handle()
        self.graphs: list[torch.cuda.CUDAGraph] = []

    def replay(self, number: int) -> None:
        self.graphs[number].replay()


class _Lease(NamedTuple):
    """A stream that is in use. This keeps the graphs, because the garbage collector may end a family at any moment."""

    family: weakref.ref[_Family]
    graphs: list[torch.cuda.CUDAGraph]


_leases: dict[torch.cuda.Stream, _Lease] = {}


class Graphs:
    """A recorder of CUDA graphs.

    The work must write its results into tensors that exist already, and must never copy a value to the CPU.
    """

    def __init__(self) -> None:
        self._family: Callable[[], _Family | None] = lambda: None
        self._has_failed = False

    def record(self, work: Work) -> Work:
        """Do the work once, which also warms it up, and return a function that does it again.

        If the work cannot be recorded, that function is the work itself.
        """
        with CUDA_LOCK:
            family = None if self._has_failed else self._family_with_room()
            if family is None:
                work()
                return work
            _warm_up(work, family.stream)
            try:
                return _capture(work, family)
            except Exception as error:  # The work has just run, so whatever fails now is due to the recording.
                if is_out_of_memory(error):
                    raise
                _recover_from_failed_capture(family, error)
                self._give_up(first_line(error))
                return work

    def _family_with_room(self) -> _Family | None:
        family = self._family()
        if family is None or len(family.graphs) >= FAMILY_SIZE:
            family = _new_family()
        if family is None:
            self._give_up("all CUDA streams are in use")
        else:
            self._family = weakref.ref(family)
        return family

    def _give_up(self, cause: str) -> None:
        warn(f"A CUDA graph could not be recorded ({cause}). mt continues without graphs, which is slower.")
        self._has_failed = True


def free_gpu_memory() -> None:
    """Give back the memory of the tensors and graphs that are no longer used."""
    gc.collect()
    with CUDA_LOCK:
        _destroy_ended_families()
        torch.cuda.empty_cache()


def _new_family() -> _Family | None:
    _destroy_ended_families()
    for _ in range(STREAMS):
        stream = torch.cuda.Stream(priority=STREAM_PRIORITY)
        if stream not in _leases:
            family = _Family(stream)
            _leases[stream] = _Lease(weakref.ref(family), family.graphs)
            return family
    return None


def _destroy_ended_families() -> None:
    for stream in [stream for stream, lease in _leases.items() if lease.family() is None]:
        torch.cuda.synchronize(stream.device)  # A replay may still be running.
        for graph in _leases.pop(stream).graphs:
            graph.reset()


def _warm_up(work: Work, stream: torch.cuda.Stream) -> None:
    stream.wait_stream(torch.cuda.current_stream())
    try:
        with torch.cuda.stream(stream):
            work()
    finally:
        torch.cuda.current_stream().wait_stream(stream)


def _capture(work: Work, family: _Family) -> Work:
    graph = torch.cuda.CUDAGraph()
    family.graphs.append(graph)  # Destroying it would free the workspace even if the recording fails.
    # Other threads, such as NCCL's watchdog, may call CUDA while this one records.
    recording = torch.cuda.graph(graph, pool=family.pool, stream=family.stream, capture_error_mode="thread_local")
    # The outer `stream` restores the thread's stream, which a failed recording would not do.
    with torch.cuda.stream(torch.cuda.current_stream()), recording:
        work()
    return partial(family.replay, len(family.graphs) - 1)


def _recover_from_failed_capture(family: _Family, cause: Exception) -> None:
    """Tell the allocator and the random generator that the recording is over, as torch 2.11 fails to (pytorch#180395).

    A recording that succeeds does this for the generator. If random numbers still fail, the process cannot go on.
    """
    with suppress(RuntimeError):  # It has been told already.
        torch._C._cuda_endAllocateToPool(torch.cuda.current_device(), family.pool)
    family.pool = torch.cuda.graph_pool_handle()
    try:
        probe = torch.empty(1, device="cuda")
        _capture(partial(torch.rand, 1, out=probe), family)
        torch.rand(1, out=probe).item()
    except RuntimeError:
        raise MtError(
            f"A CUDA graph could not be recorded ({first_line(cause)}), and the GPU did not recover. Run the command "
            "again with --no-cuda-graphs, or for mt train with --set training.cuda_graphs=false."
        ) from None
