"""The interface of an engine, which searches and scores on token ids."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from mt.decoding.hypothesis import PLAIN_SEARCH, Hypothesis, Rules
from mt.settings.decoding import DecodingOptions
from mt.storage.model import Model
from mt.text.direction import Direction

Sentences = Sequence[Sequence[int]]  # Each has at most the model's `most_tokens` ids, and no EOS.
ANY_DIRECTION = Direction("", "")  # This is enough for a model whose frame is the same in all directions.


class Engine(Protocol):
    """Runs a model. Several threads may call one engine at once."""

    model: Model
    can_sample: bool

    def search(
        self,
        sources: Sentences,
        options: DecodingOptions,
        keys: Sequence[int] | None = None,
        rules: Rules = PLAIN_SEARCH,
        direction: Direction = ANY_DIRECTION,
    ) -> list[list[Hypothesis]]:
        """Return up to `nbest` hypotheses for each source, best first, each of at least one token.

        When sampling, a source's draws depend only on the seed and its entry in `keys`, which defaults to its index.
        """

    def score(self, sources: Sentences, targets: Sentences, direction: Direction = ANY_DIRECTION) -> list[float]:
        """Return the mean log-probability of a token in each target, including EOS, as `search` reports it."""


def longest_first(lengths: Sequence[int], batch_size: Callable[[int], int]) -> Iterator[list[int]]:
    """Yield indices in batches of similar length. `batch_size` says how many fit, given the longest."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, batch_size(lengths[order[start]]))
        yield order[start : start + size]
        start += size
