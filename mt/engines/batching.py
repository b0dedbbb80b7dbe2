"""Doing the torch engine's work in batches: their sizes, the workers that take them, and running out of memory."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import torch

from mt.console import say
from mt.engines.engine import OnSearched, longest_first, unreported
from mt.engines.workers import count_workers, side_by_side
from mt.errors import MtError, is_out_of_memory
from mt.fast.attention import attention_kernels
from mt.fast.graphs import free_gpu_memory
from mt.fast.sizes import ceil_divide, round_up

Result = TypeVar("Result")


class BatchLimits(NamedTuple):
    hypotheses: int
    cache_bytes: int
    scored_tokens: int  # scoring keeps a whole vocabulary of logits for each
    logits: int

    def for_vocabulary(self, size: int) -> "BatchLimits":
        rows = self.logits // size
        return self._replace(hypotheses=min(self.hypotheses, rows), scored_tokens=min(self.scored_tokens, rows))


CPU_LIMITS = BatchLimits(hypotheses=1280, cache_bytes=2**29, scored_tokens=1024, logits=2**25)  # the fastest measured
GPU_LIMITS = BatchLimits(hypotheses=2560, cache_bytes=2**31, scored_tokens=2048, logits=2**28)
FEWEST_SHARED = 128  # sentences. Fewer are faster as one batch, whose threads read each weight only once.


class Batcher:
    def __init__(self, device: torch.device, free_memory: Callable[[], None]) -> None:
        self._device = device
        self._free_memory = free_memory

    def run(
        self,
        work: Callable[[list[int]], list[Result]],
        lengths: Sequence[int],
        batch_size: Callable[[int], int],
        on_done: OnSearched = unreported,
    ) -> list[Result]:
        """Return a result for each index. When memory runs out, the rest is done in batches of half the size."""
        most = len(lengths)

        def in_parts(batch: list[int]) -> list[Result]:
            nonlocal most
            found: list[Result] = []
            while part := batch[len(found) :][:most]:
                try:
                    with torch.inference_mode(), attention_kernels(self._device):
                        found += work(part)
                    continue
                except (MemoryError, RuntimeError) as error:
                    if not is_out_of_memory(error):
                        raise
                most = self._recover_memory(len(part))  # The failed work holds its memory until here.
            return found

        workers = count_workers(self._device)
        batches = _even_batches(lengths, batch_size, workers)
        results: dict[int, Result] = {}
        with side_by_side(in_parts, batches, workers) as done:
            for batch, found in zip(batches, done, strict=True):
                results.update(zip(batch, found, strict=True))
                on_done(batch)
        return [results[index] for index in range(len(lengths))]

    def _recover_memory(self, failed_size: int) -> int:
        """Free what memory can be freed, and return the batch size to continue with."""
        if failed_size == 1:
            raise MtError(
                "There is too little memory for one sentence. Close other programs, lower --beam, or use --device cpu."
            )
        self._free_memory()
        free_gpu_memory()
        say(f"Out of memory. Continuing with {failed_size // 2} sentences at a time.")
        return failed_size // 2


def _even_batches(lengths: Sequence[int], batch_size: Callable[[int], int], workers: int) -> list[list[int]]:
    """Return batches that have about the same number of tokens, so that the workers finish together."""
    batches = list(longest_first(lengths, batch_size))
    if workers == 1 or len(lengths) < FEWEST_SHARED:
        return batches
    share = ceil_divide(sum(lengths), round_up(len(batches), workers))
    return list(longest_first(lengths, batch_size, share))
