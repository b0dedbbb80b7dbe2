"""The endless stream of training batches. It depends only on the seed, so a run can rejoin it anywhere."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from mt.corpus.store import TokenPairs
from mt.settings.schema import TrainingSettings
from mt.tokenizers.base import Tokenizer
from mt.training.augment import SubwordSampler, reverse_half
from mt.training.packing import Batch, Shape, pack
from mt.training.stand_ins import StandInTeacher

WINDOW_TOKENS = 1_000_000  # an epoch is packed in windows of about this many target tokens, to bound memory


class Place(NamedTuple):
    """Where the next batch is."""

    window: int = 0  # counted over all epochs
    batch: int = 0
    epochs: float = 0.0  # how much lies before it


class Loader:
    def __init__(
        self, pairs: TokenPairs, tokenizer: Tokenizer, shapes: list[Shape], settings: TrainingSettings, max_length: int
    ) -> None:
        self.pairs, self.shapes, self.settings, self.start_id = pairs, shapes, settings, tokenizer.decoder_start_id
        self.windows = int(pairs.lengths[:, 1].sum()) // WINDOW_TOKENS + 1  # in an epoch
        self._order: tuple[int, np.ndarray] | None = None
        self._teacher = self._sampler = None
        if settings.stand_ins and tokenizer.placeholder_ids:
            self._teacher = StandInTeacher(pairs, tokenizer, settings.stand_ins, max_length)
        if settings.subword_sampling:
            self._sampler = SubwordSampler(tokenizer, settings.subword_sampling, max_length)

    def batches(self, place: Place) -> Generator[tuple[Batch, Place], None, None]:
        """Each batch from `place` on, and the place after it. The next window is packed in the background."""
        window, first = place.window, place.batch
        with ThreadPoolExecutor(1) as background:
            batches = self.window(window)
            while True:
                upcoming = background.submit(self.window, window + 1)
                for done, batch in enumerate(batches[first:], first + 1):
                    yield batch, Place(window, done, (window + done / len(batches)) / self.windows)
                window, first, batches = window + 1, 0, upcoming.result()

    def window(self, number: int) -> list[Batch]:
        epoch, part = divmod(number, self.windows)
        if self._order is None or self._order[0] != epoch:
            self._order = epoch, np.random.default_rng([self.settings.seed, 0, epoch]).permutation(len(self.pairs))
        pairs = self.pairs.select(self._order[1][part :: self.windows])
        random = np.random.default_rng([self.settings.seed, 1, number])
        if self._teacher:
            pairs = self._teacher(pairs, random)
        if self._sampler:
            pairs = self._sampler(pairs, random)
        if epoch < (self.settings.both_directions or 0):
            pairs = reverse_half(pairs, random)
        batches = pack(pairs, self.shapes, self.start_id)
        return [batches[index] for index in random.permutation(len(batches))]
