"""What the text layer asks of whatever runs a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from mt.model.description import ModelDescription
from mt.tokenizers.base import Tokenizer


@dataclass(frozen=True)
class Sampling:
    top_k: int | None = None
    top_p: float | None = None
    temperature: float = 1.0
    seed: int = 1


@dataclass(frozen=True)
class SearchOptions:
    beam: int = 5
    nbest: int = 1
    length_penalty: float = 1.0
    length_norm: str = "power"
    batch_size: int | None = None  # sentences; None lets the engine choose
    sampling: Sampling | None = None  # replaces beam search, and draws `nbest` samples


class Hypothesis(NamedTuple):
    ids: list[int]  # without the end mark
    score: float  # mean log-probability a token, the end mark included


class Engine(Protocol):
    description: ModelDescription
    tokenizer: Tokenizer

    def search(
        self, sources: Sequence[Sequence[int]], options: SearchOptions, keys: Sequence[int] | None = None
    ) -> list[list[Hypothesis]]:
        """Up to `nbest` hypotheses for each source, best first, each of at least one token.

        A source has no end mark, and is shorter than `description.architecture.max_length`. When sampling, a
        source's draws depend only on the seed and its entry in `keys`, which defaults to its index.
        """
        ...


def output_limit(source_length: int, max_length: int) -> int:
    """The most tokens, end mark included, that a translation of `source_length` tokens may have."""
    return min(3 * source_length + 10, max_length)
