"""The endless stream of training batches. It depends only on the seed, so a run can rejoin it anywhere."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from mt.corpus.store import TokenPairs
from mt.settings.plan import Plan
from mt.tokenizers.base import Tokenizer
from mt.training.batches.augmentation import SubwordSampler, reverse_half
from mt.training.batches.packing import Batch, BatchShape, pack
from mt.training.batches.placeholders import PlaceholderTeacher

WINDOW_TOKENS = 1_000_000  # an epoch is packed in windows of about this many target tokens, to bound memory

# Each use of the seed has a stream of random numbers of its own.
EPOCH_STREAM = 0
WINDOW_STREAM = 1


class DataPosition(NamedTuple):
    """Where the next batch is."""

    window: int = 0  # counted over all epochs
    batch: int = 0
    epochs: float = 0.0  # how much lies before it


class Loader:
    def __init__(
        self, pairs: TokenPairs, tokenizer: Tokenizer, shapes: list[BatchShape], plan: Plan, max_length: int
    ) -> None:
        self._pairs = pairs
        self._shapes = shapes
        self._plan = plan
        self._start_id = tokenizer.decoder_start_id
        self._windows_in_epoch = pairs.target_tokens // WINDOW_TOKENS + 1
        self._shuffled_epoch: int | None = None
        self._order = np.arange(0)
        self._augmentations: list[PlaceholderTeacher | SubwordSampler] = []
        if plan.stand_ins and tokenizer.placeholder_ids:
            self._augmentations.append(PlaceholderTeacher(pairs, tokenizer, plan.stand_ins, max_length))
        if plan.subword_sampling:
            self._augmentations.append(SubwordSampler(tokenizer, plan.subword_sampling, max_length))

    def batches(self, start: DataPosition) -> Generator[tuple[Batch, DataPosition], None, None]:
        """Each batch from `start` on, and the position after it. The next window is packed in the background."""
        window = start.window
        done = start.batch
        batches = self.window(window)
        with ThreadPoolExecutor(1) as background:
            while True:
                upcoming = background.submit(self.window, window + 1)
                for batch in batches[done:]:
                    done += 1
                    epochs = (window + done / len(batches)) / self._windows_in_epoch
                    yield batch, DataPosition(window, done, epochs)
                window += 1
                done = 0
                batches = upcoming.result()

    def window(self, number: int) -> list[Batch]:
        epoch, part = divmod(number, self._windows_in_epoch)
        pairs = self._pairs.select(self._order_of(epoch)[part :: self._windows_in_epoch])
        random = np.random.default_rng([self._plan.seed, WINDOW_STREAM, number])
        for augment in self._augmentations:
            pairs = augment(pairs, random)
        if epoch < self._plan.both_directions:
            pairs = reverse_half(pairs, random)
        batches = pack(pairs, self._shapes, self._start_id)
        return [batches[index] for index in random.permutation(len(batches))]

    def _order_of(self, epoch: int) -> np.ndarray:
        if epoch != self._shuffled_epoch:
            self._order = np.random.default_rng([self._plan.seed, EPOCH_STREAM, epoch]).permutation(len(self._pairs))
            self._shuffled_epoch = epoch
        return self._order
