"""What the text layer asks of whatever runs a model."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from mt.decoding.hypothesis import PLAIN_SEARCH, Hypothesis, Rules
from mt.settings.decoding import DecodingOptions
from mt.storage.model import Model

Sentences = Sequence[Sequence[int]]  # token ids without the end mark, and fewer than the model's `max_length`


class Engine(Protocol):
    """Several threads may call one engine at once."""

    model: Model
    can_sample: bool

    def search(
        self,
        sources: Sentences,
        options: DecodingOptions,
        keys: Sequence[int] | None = None,
        rules: Rules = PLAIN_SEARCH,
    ) -> list[list[Hypothesis]]:
        """Up to `nbest` hypotheses for each source, best first, each of at least one token.

        When sampling, a source's draws depend only on the seed and its entry in `keys`, which defaults to its index.
        """

    def score(self, sources: Sentences, targets: Sentences) -> list[float]:
        """Each target's mean log-probability a token, the end mark included, as `search` gives it."""


def longest_first(lengths: Sequence[int], batch_size: Callable[[int], int]) -> Iterator[list[int]]:
    """Indices in batches of like length. `batch_size` says how many fit when the longest has the given length."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, batch_size(lengths[order[start]]))
        yield order[start : start + size]
        start += size
