"""Spreading work over the CPU cores. The results come in order, and are the same for any number of cores."""

import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import chain, islice
from typing import TypeVar

import loky

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WORKERS = 8  # One process reads the corpus, and it cannot keep more workers busy.
CHUNKS_AHEAD = 2  # Only this many chunks wait for each worker, which limits memory.
FEWEST_CHUNKS = 4  # Fewer chunks are finished before the workers would have started.
IDLE_SECONDS = 30  # An idle worker then ends by itself, so none is left if mt is killed.


def in_chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def map_on_all_cores(work: Callable[[Item], Result], chunks: Iterator[Item]) -> Iterator[Result]:
    """Yield the result of `work` for each chunk, in order.

    The workers come from loky, because the workers of `multiprocessing` may run the caller's script again.
    """
    workers = min(loky.cpu_count(), MOST_WORKERS)
    first_chunks = list(islice(chunks, FEWEST_CHUNKS))
    chunks = chain(first_chunks, chunks)
    if workers == 1 or len(first_chunks) < FEWEST_CHUNKS:
        yield from map(work, chunks)
        return
    ignore_ctrl_c = (signal.SIGINT, signal.SIG_IGN)
    waiting: deque[Future[Result]] = deque()
    with loky.ProcessPoolExecutor(
        workers, timeout=IDLE_SECONDS, initializer=signal.signal, initargs=ignore_ctrl_c
    ) as pool:
        for chunk in chunks:  # `pool.map` would read all chunks at once.
            waiting.append(pool.submit(work, chunk))
            if len(waiting) > CHUNKS_AHEAD * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
