"""Searching two batches at once on a CPU, each with half of the threads.

A step is a hundred small operations. Threads that share each of them mostly wait for one another, and all wait for
Python in between.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

import torch

from mt.cancellation import cancelled_by

Item = TypeVar("Item")
Result = TypeVar("Result")

WORKERS = 2  # More would compete for Python's lock.

_starting = threading.Lock()
_running: set[ThreadPoolExecutor] = set()  # the pools that keep all cores busy


def count_workers(device: torch.device) -> int:
    return min(WORKERS, torch.get_num_threads()) if device.type == "cpu" else 1


@contextmanager
def side_by_side(work: Callable[[Item], Result], items: Sequence[Item], workers: int) -> Iterator[Iterator[Result]]:
    """Give the result for each item, in order. Work that is left when the block ends is cancelled."""
    is_shared = min(workers, len(items)) > 1
    # Beside other workers, all threads together would wait at each operation for the one that has no core.
    if not is_shared and not (workers > 1 and _running):
        yield map(work, items)
        return
    pool = ThreadPoolExecutor(workers, initializer=_use_threads, initargs=(torch.get_num_threads() // workers,))
    has_ended = threading.Event()
    if is_shared:
        _running.add(pool)
    try:
        with cancelled_by(has_ended):
            futures = [pool.submit(copy_context().run, work, item) for item in items]
        yield (future.result() for future in futures)
    finally:
        has_ended.set()
        pool.shutdown(cancel_futures=True)
        _running.discard(pool)


def _use_threads(count: int) -> None:
    """Set torch's threads for this thread only. torch also makes it the default of new threads, which is undone."""
    with _starting:
        default = torch.get_num_threads()
        torch.set_num_threads(count)
        undoing = threading.Thread(target=torch.set_num_threads, args=[default])
        undoing.start()
        undoing.join()
