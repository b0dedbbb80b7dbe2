"""The endless stream of training batches. It depends only on the seed, so a run can resume at any position."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from mt.corpus.store import TokenPairs
from mt.settings.plan import Plan
from mt.text.direction import TARGET, Direction
from mt.tokenizers.base import Tokenizer
from mt.training.batches.augmentation import Joiner, SubwordSampler, reverse_half
from mt.training.batches.copying import CopyInserter, words_to_copy
from mt.training.batches.frames import Framer
from mt.training.batches.lexicon import Lexicon
from mt.training.batches.packing import Batch, BatchShape, pack
from mt.training.batches.placeholders import PlaceholderInserter, can_teach_placeholders
from mt.training.batches.short_text import ShortTextAdder
from mt.training.batches.words import WordFinder

Augmentation = Callable[[TokenPairs, np.random.Generator], TokenPairs]

WINDOW_TOKENS = 1_000_000  # an epoch is packed in windows of about this many target tokens, to bound memory
FOR_OWN_VOCABULARY = ("copying", "short_text")  # the settings whose augmentations spell new text

# Each use of the seed has its own stream of random numbers.
EPOCH_STREAM = 0
WINDOW_STREAM = 1
SHORTLIST_STREAM = 2


class DataPosition(NamedTuple):
    """The position of the next batch in the stream."""

    window: int = 0  # counted over all epochs
    batch: int = 0
    epochs: float = 0.0  # the epochs that come before this position


class Part(NamedTuple):
    """The pairs of one direction, and how often an epoch contains them."""

    pairs: TokenPairs
    weights: np.ndarray | float = 1.0
    """How often an epoch contains each pair, or one number for all pairs. A fraction is a probability."""
    direction: Direction = Direction("", "")


def count_epoch_tokens(parts: Iterable[Part]) -> int:
    """Return the number of target tokens in an epoch."""
    total = sum(float(np.sum(part.pairs.lengths[:, TARGET] * part.weights)) for part in parts)
    return max(round(total), 1)


class Loader:
    def __init__(
        self, parts: list[Part], tokenizer: Tokenizer, shapes: list[BatchShape], plan: Plan, max_length: int
    ) -> None:
        self._framers = [Framer(tokenizer, part.direction) for part in parts]
        self._parts = [
            part._replace(pairs=framer.bare(part.pairs)) for part, framer in zip(parts, self._framers, strict=True)
        ]
        self._tokenizer = tokenizer
        self._shapes = shapes
        self._plan = plan
        self._windows_in_epoch = count_epoch_tokens(parts) // WINDOW_TOKENS + 1
        self._shuffled_epoch: int | None = None
        self._orders: list[np.ndarray] = []
        self._augmentations = _augmentations(
            self._parts, tokenizer, plan, max_length - max(len(framer.prompt) for framer in self._framers)
        )

    def batches(self, start: DataPosition) -> Generator[tuple[Batch, DataPosition], None, None]:
        """Yield each batch from `start` on, with the position after it. The next window is packed in the background."""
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
        """Return the augmented, packed and shuffled batches of one window."""
        epoch, offset = divmod(number, self._windows_in_epoch)
        random = np.random.default_rng([self._plan.seed, WINDOW_STREAM, number])
        shares = []
        for part, order, augmentations in zip(self._parts, self._orders_of(epoch), self._augmentations, strict=True):
            pairs = part.pairs.select(order[offset :: self._windows_in_epoch])
            for augment in augmentations if len(pairs) else ():
                pairs = augment(pairs, random)
            shares.append(pairs)
        shares = [framer.framed(pairs) for framer, pairs in zip(self._framers, shares, strict=True)]
        start_ids = np.repeat([framer.start_id for framer in self._framers], list(map(len, shares)))
        pairs = shares[0]
        if len(shares) > 1:
            order = random.permutation(len(start_ids))
            pairs = TokenPairs.concatenated(shares).select(order)
            start_ids = start_ids[order]
        if epoch < self._plan.both_directions:
            pairs = reverse_half(pairs, self._tokenizer.marker_ids, random)
        batches = pack(pairs, self._shapes, start_ids)
        return [batches[index] for index in random.permutation(len(batches))]

    def _orders_of(self, epoch: int) -> list[np.ndarray]:
        if epoch != self._shuffled_epoch:
            random = np.random.default_rng([self._plan.seed, EPOCH_STREAM, epoch])
            self._orders = [_shuffled(part, random) for part in self._parts]
            self._shuffled_epoch = epoch
        return self._orders


def has_own_vocabulary(tokenizer: Tokenizer) -> bool:
    """Return whether mt made this vocabulary, so that it spells any text exactly, and alike on both sides."""
    return bool(tokenizer.placeholders.ids)


def _shuffled(part: Part, random: np.random.Generator) -> np.ndarray:
    """Return the index of each pair, as many times as its weight says, in a random order."""
    chances, counts = np.modf(np.broadcast_to(part.weights, len(part.pairs)))
    if chances.any():
        counts += random.random(len(counts)) < chances
    return random.permutation(np.repeat(np.arange(len(counts)), counts.astype(int)))


def _augmentations(parts: list[Part], tokenizer: Tokenizer, plan: Plan, max_length: int) -> list[list[Augmentation]]:
    """Return each part's augmentations, in the order in which they apply."""
    shared: list[Augmentation] = []
    if plan.joining:
        shared.append(Joiner(tokenizer, plan.joining, max_length))
    if plan.subword_sampling:
        shared.append(SubwordSampler(tokenizer, plan.subword_sampling, max_length))
    teaches_placeholders = plan.stand_ins and can_teach_placeholders(tokenizer)
    if not (plan.short_text or plan.copying or teaches_placeholders):
        return [shared] * len(parts)

    find_words = WordFinder(tokenizer)
    augmentations = []
    for part in parts:
        own: list[Augmentation] = []
        lexicon = Lexicon(part.pairs, find_words)
        if plan.short_text:
            own.append(
                ShortTextAdder(
                    lexicon, tokenizer, part.direction, plan.short_text, seed=plan.seed, max_length=max_length
                )
            )
        if plan.copying:
            words = words_to_copy(lexicon, tokenizer, len(part.pairs), plan.seed)
            own.append(CopyInserter(lexicon, words, tokenizer, plan.copying, max_length))
        if teaches_placeholders:
            own.append(PlaceholderInserter(lexicon, tokenizer, plan.stand_ins, max_length))
        augmentations.append(own + shared)
    return augmentations
