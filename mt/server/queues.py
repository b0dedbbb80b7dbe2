"""The queues in which requests wait for a model. Short requests share batches, and long work runs beside them.

    short requests    BatchQueue     one permanent thread translates all that have arrived as one batch
    long requests     SerialQueue    one at a time
    documents         SerialQueue    one at a time

torch keeps a team of OpenMP threads for each thread that calls it. While there are two teams, both sleep between
operations instead of spinning, which is much slower. So the BatchQueue works on the thread that loaded the models, and
each long job gets a thread that ends with it.

When a request is cancelled, as its client has gone, its job leaves the queue. A long job that is running stops too.
"""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

from mt import console
from mt.cancellation import cancelled_by
from mt.server import limits
from mt.server.errors import busy

Answer = TypeVar("Answer", covariant=True)

BATCH_CHARACTERS = 4_000  # a full batch of short sentences, which is about a second of work for two cores
GATHERING_SHARE = 0.1  # After a batch, wait this share of its time for the same clients to ask again.
WAKING_SECONDS = 0.5  # On Windows, a thread that waits without a timeout does not see signals.


class Task(Hashable, Protocol[Answer]):
    """What is to be done with some texts. Requests with equal tasks share a batch."""

    def __call__(self, texts: list[str]) -> Sequence[Answer]:
        """Return an answer for each text."""


class Queues:
    def __init__(self) -> None:
        self.short = BatchQueue()
        self._short_room = _Room(limits.WAITING_REQUESTS)
        self._long = SerialQueue()
        self.documents = SerialQueue()

    async def run(self, task: Task[Answer], texts: list[str]) -> Sequence[Answer]:
        """Run a task in the queue for short requests or for long requests, depending on the length of its texts."""
        if sum(map(len, texts)) > limits.SHORT_CHARACTERS:
            return await self._long.run(partial(task, texts))
        async with self._short_room.place():
            return await asyncio.wrap_future(self.short.submit(task, texts))


class _Room:
    """The places in a queue. If all are taken, a request waits a while for one, and is then refused."""

    def __init__(self, places: int) -> None:
        self._free = asyncio.Semaphore(places)

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(limits.ROOM_SECONDS):
                await self._free.acquire()
        except TimeoutError:
            raise busy() from None
        try:
            yield
        finally:
            self._free.release()


class _Job(NamedTuple):
    task: Task[Any]
    texts: list[str]
    characters: int
    answers: Future[Sequence[Any]]


class BatchQueue:
    """Short requests, which run together in batches. Any thread may call `submit`, and one thread calls `work`."""

    def __init__(self) -> None:
        self._waiting: list[_Job] = []
        self._is_closed = False
        self._changed = threading.Condition()

    def submit(self, task: Task[Answer], texts: list[str]) -> Future[Sequence[Answer]]:
        job = _Job(task, texts, sum(map(len, texts)), Future())
        with self._changed:
            self._waiting = [each for each in self._waiting if not each.answers.cancelled()]
            self._waiting.append(job)
            self._changed.notify()
        return job.answers

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()

    def work(self) -> None:
        """Run batches until the queue is closed and empty."""
        for batch in iter(self._next_batch, []):
            began = time.monotonic()
            wanted = [job for job in batch if job.answers.set_running_or_notify_cancel()]
            outcomes = _outcomes(wanted) if wanted else []
            expected = len(self._waiting) + len(wanted)
            for job, outcome in zip(wanted, outcomes, strict=True):
                if isinstance(outcome, Exception):
                    job.answers.set_exception(outcome)
                else:
                    job.answers.set_result(outcome)
            self._gather(expected, GATHERING_SHARE * (time.monotonic() - began))

    def _gather(self, expected: int, seconds: float) -> None:
        """Wait briefly for the clients that were just answered, as the first alone would be an inefficient batch."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._waiting) >= expected, seconds)

    def _next_batch(self) -> list[_Job]:
        """Take the oldest job and others with the same task. An empty batch means that the queue is closed."""
        with self._changed:
            while not self._waiting and not self._is_closed:
                self._changed.wait(WAKING_SECONDS)
            batch = self._waiting[:1]
            characters = sum(job.characters for job in batch)
            others = []
            for job in self._waiting[1:]:
                if job.task == batch[0].task and characters + job.characters <= BATCH_CHARACTERS:
                    batch.append(job)
                    characters += job.characters
                else:
                    others.append(job)
            self._waiting = others
        return batch


def _outcomes(batch: list[_Job]) -> list[Sequence[Any] | Exception]:
    """Run a batch, and return the answers or the error for each job. If the batch fails, try each job alone."""
    try:
        with console.muted():  # A notice may quote the user's text, which must not be logged.
            answers = iter(batch[0].task([text for job in batch for text in job.texts]))
        return [[next(answers) for _ in job.texts] for job in batch]
    except Exception as error:
        if len(batch) == 1:
            return [error]
    return [outcome for job in batch for outcome in _outcomes([job])]


class SerialQueue:
    """Long jobs, which run one at a time in the order of arrival."""

    def __init__(self) -> None:
        self._room = _Room(limits.WAITING_LONG)
        self._turn = asyncio.Lock()

    async def run(self, work: Callable[[], Answer]) -> Answer:
        is_cancelled = threading.Event()

        def work_quietly() -> Answer:
            with console.muted(), cancelled_by(is_cancelled):
                return work()

        async with self._room.place(), self._turn:
            thread = ThreadPoolExecutor(1)
            running = asyncio.wrap_future(thread.submit(work_quietly))
            thread.shutdown(wait=False)
            try:
                await asyncio.wait([running])
                return running.result()
            finally:
                is_cancelled.set()
                await asyncio.gather(running, return_exceptions=True)  # The next job must not start beside it.
