"""Spreading the work on a corpus over the cores. Results come in order, and are the same for any number of cores."""

import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import chain, islice
from typing import TypeVar

import loky

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WORKERS = 8  # one process reads the corpus, and cannot keep more of them busy
CHUNKS_AHEAD = 2  # for each worker, which bounds memory
FEWEST_CHUNKS = 4  # fewer are done before the workers would have started
IDLE_SECONDS = 30  # after which a worker ends by itself, as it must if mt was killed


def in_chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def map_on_all_cores(work: Callable[[Item], Result], chunks: Iterator[Item]) -> Iterator[Result]:
    """Unlike those of `multiprocessing`, loky's workers never run the caller's script again."""
    workers = min(loky.cpu_count(), MOST_WORKERS)
    first_chunks = list(islice(chunks, FEWEST_CHUNKS))
    is_worth_it = workers > 1 and len(first_chunks) == FEWEST_CHUNKS
    chunks = chain(first_chunks, chunks)
    if not is_worth_it:
        yield from map(work, chunks)
        return
    ignore_ctrl_c = (signal.SIGINT, signal.SIG_IGN)
    waiting: deque[Future[Result]] = deque()
    with loky.ProcessPoolExecutor(
        workers, timeout=IDLE_SECONDS, initializer=signal.signal, initargs=ignore_ctrl_c
    ) as pool:
        for chunk in chunks:  # `pool.map` would read them all at once
            waiting.append(pool.submit(work, chunk))
            if len(waiting) > CHUNKS_AHEAD * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
