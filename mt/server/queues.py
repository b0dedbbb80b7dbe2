"""The queues in which requests wait for a model. Short requests share batches, and long work runs beside them.

    short requests    BatchQueue     one permanent thread translates all that have arrived as one batch
    long requests     SerialQueue    one at a time
    documents         SerialQueue    one at a time

torch keeps a team of OpenMP threads for each thread that calls it. While there are two teams, both sleep between
operations instead of spinning, which is much slower. So the BatchQueue works on the thread that loaded the models, and
each long job gets a thread that ends with it.
"""

import asyncio
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, Protocol, TypeVar

from starlette.requests import ClientDisconnect, Request

from mt import console
from mt.server import limits
from mt.server.errors import busy
from mt.translation.pipeline import OnProgress

Answer = TypeVar("Answer", covariant=True)

BATCH_CHARACTERS = 4_000  # a full batch of short sentences, which is about a second of work for two cores
GATHERING_SHARE = 0.1  # After a batch, wait this share of its time for the same clients to ask again.
WAKING_SECONDS = 0.5  # On Windows, a thread that waits without a timeout does not see signals.


class Task(Hashable, Protocol[Answer]):
    """What is to be done with some texts. Requests with equal tasks share a batch."""

    def __call__(self, texts: list[str], progress: OnProgress) -> Sequence[Answer]:
        """Return an answer for each text."""


class Queues:
    def __init__(self) -> None:
        self.short = BatchQueue()
        self.long = SerialQueue()
        self.documents = SerialQueue()

    async def run(self, task: Task[Answer], texts: list[str], request: Request) -> Sequence[Answer]:
        """Run a task in the queue for short requests or for long requests, depending on the length of its texts."""
        if sum(map(len, texts)) > limits.SHORT_CHARACTERS:
            return await self.long.run(lambda progress: task(texts, progress), request)
        return await asyncio.wrap_future(self.short.submit(task, texts))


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
            characters = sum(each.characters for each in self._waiting) + job.characters
            if len(self._waiting) >= limits.WAITING_REQUESTS or characters > limits.WAITING_CHARACTERS:
                raise busy()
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
            answers = iter(batch[0].task([text for job in batch for text in job.texts], lambda share: None))
        return [[next(answers) for _ in job.texts] for job in batch]
    except Exception as error:
        if len(batch) == 1:
            return [error]
    return [outcome for job in batch for outcome in _outcomes([job])]


class SerialQueue:
    """Long jobs, which run one at a time in the order of arrival. A job is cancelled if its client disconnects."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._jobs = 0

    def check_room(self) -> None:
        if self._jobs >= limits.WAITING_LONG:
            raise busy()

    async def run(self, work: Callable[[OnProgress], Answer], request: Request) -> Answer:
        """Run a job when its turn comes. The request's body must have been read, so that only a disconnect can come."""
        self.check_room()
        disconnection = asyncio.ensure_future(request.receive())

        def check_client(_share: float) -> None:
            if disconnection.done():
                raise ClientDisconnect

        def work_quietly() -> Answer:
            check_client(0)
            with console.muted():
                return work(check_client)

        self._jobs += 1
        thread = ThreadPoolExecutor(1)
        try:
            async with self._turn:
                return await asyncio.wrap_future(thread.submit(work_quietly))
        finally:
            self._jobs -= 1
            disconnection.cancel()
            thread.shutdown(wait=False)
