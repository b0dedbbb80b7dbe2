"""The interface of an engine, which searches and scores on token ids."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from mt.decoding.hypothesis import PLAIN_SEARCH, Hypothesis, Rules
from mt.settings.decoding import DecodingOptions
from mt.storage.model import Model
from mt.text.direction import Direction

Sentences = Sequence[Sequence[int]]  # Each has at most the model's `most_tokens` ids, and no EOS.
ANY_DIRECTION = Direction("", "")  # This is enough for a model whose frame is the same in all directions.
OnSearched = Callable[[Sequence[int]], object]  # is given the indices of the sources in each finished batch


def unreported(_indices: Sequence[int]) -> None:
    """This is the `OnSearched` of a caller that shows no progress."""


class Engine(Protocol):
    """Runs a model. Several threads may call one engine at once."""

    model: Model
    can_sample: bool
    prunes: bool
    """Whether it drops hypotheses that are far behind. It never does so if `nbest` is more than 1."""

    def prepare_search(self) -> None:
        """Convert the weights now, instead of in the first search."""

    def search(
        self,
        sources: Sentences,
        options: DecodingOptions,
        keys: Sequence[int] | None = None,
        rules: Rules = PLAIN_SEARCH,
        direction: Direction = ANY_DIRECTION,
        on_searched: OnSearched = unreported,
    ) -> list[list[Hypothesis]]:
        """Return up to `nbest` hypotheses for each source, best first, each of at least one token.

        When sampling, a source's draws depend only on the seed and its entry in `keys`, which defaults to its index.
        """

    def score(self, sources: Sentences, targets: Sentences, direction: Direction = ANY_DIRECTION) -> list[float]:
        """Return the mean log-probability of a token in each target, including EOS, as `search` reports it."""


def longest_first(
    lengths: Sequence[int], batch_size: Callable[[int], int], enough_tokens: float = math.inf
) -> Iterator[list[int]]:
    """Yield indices in batches of similar length. `batch_size` says how many fit, given the longest."""
    batch: list[int] = []
    size = tokens = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if not batch:
            size, tokens = batch_size(lengths[index]), 0
        batch.append(index)
        tokens += lengths[index]
        if len(batch) >= size or tokens >= enough_tokens:
            yield batch
            batch = []
    if batch:
        yield batch
