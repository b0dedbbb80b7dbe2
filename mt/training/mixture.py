"""What an epoch is made of: each direction's pairs and the synthetic ones, and how often each is seen."""

from collections.abc import Mapping
from math import sqrt

import numpy as np

from mt.corpus.corpus import Corpora
from mt.corpus.store import TokenPairs
from mt.errors import MtError
from mt.formats.notices import listed
from mt.settings.schema import DataSettings
from mt.text.direction import Direction
from mt.tokenizers.base import Tokenizer
from mt.training.batches.loader import Part, count_epoch_tokens
from mt.training.data import tokenize

SAMPLED_PAIRS = 30_000  # of each direction
MOST_SYNTHETIC_RATIO = 10  # synthetic pairs in a round, for each real one. The next round takes other lines.


def taught_directions(corpora: Corpora) -> list[Direction]:
    """Those that were asked for, and the reverse ones that back-translation needs."""
    backward = [direction.reverse for direction in usable_lines(corpora) if corpora.is_back_translated]
    return list(dict.fromkeys(corpora.directions + backward))


def usable_lines(corpora: Corpora) -> dict[Direction, int]:
    """For each direction that has monolingual text: the most lines that a teacher, or a round, translates."""
    lines = {}
    for text in corpora.monolingual:
        for direction in corpora.directions:
            if direction.language(corpora.mono_side) == text.language:
                most = MOST_SYNTHETIC_RATIO * corpora.of(direction).size if corpora.is_back_translated else text.size
                lines[direction] = min(text.size, most)
    return lines


def check_weights(data: DataSettings) -> None:
    names = [*data.train, *map(str, data.directions)]
    for name in data.weight_by_name:
        if name not in names:
            raise MtError(
                f"data.weights names {name}, which is no --train and no direction. They are: {listed(names)}."
            )


class Mixture:
    def __init__(self, corpora: Corpora, data: DataSettings, tokenizer: Tokenizer, max_length: int) -> None:
        self._corpora = corpora
        self._max_length = max_length
        self._weight_by_name = data.weight_by_name
        self.tokenized = {
            direction: tokenize(corpora, direction, tokenizer, max_length) for direction in taught_directions(corpora)
        }
        self.real_tokens = count_epoch_tokens(_balanced([self._real(direction) for direction in corpora.directions]))
        # Synthetic pairs count from the start, so that all epochs are equally long.
        self.epoch_tokens = self.real_tokens
        for direction, lines in usable_lines(corpora).items():
            pairs = self.tokenized[direction].pairs
            self.epoch_tokens += lines * pairs.target_tokens // len(pairs)

    @property
    def lengths(self) -> np.ndarray:
        """[pairs, 2], of the real pairs."""
        return np.concatenate([each.pairs.lengths for each in self.tokenized.values()])

    def sample(self, side: int) -> np.ndarray:
        """The tokens of one side of some real pairs, which are spread evenly over each direction."""
        samples = []
        for pairs, _ in self.tokenized.values():
            samples.append(pairs.select(slice(None, None, len(pairs) // SAMPLED_PAIRS + 1)).side(side))
        return np.concatenate(samples)

    def parts(self, synthetic: Mapping[Direction, TokenPairs], *, backward: bool) -> list[Part]:
        """With `backward`, the directions that only back-translation needs are trained too."""
        directions = list(self.tokenized) if backward else self._corpora.directions
        parts = [self._real(direction) for direction in directions]
        parts += [Part(pairs, self._weight_of(str(direction))) for direction, pairs in synthetic.items() if len(pairs)]
        parts = _balanced(parts)
        return _scaled(parts, [self.epoch_tokens / count_epoch_tokens(parts)] * len(parts))

    def taught_parts(self, taught: Mapping[Direction, TokenPairs]) -> list[Part]:
        """Each direction has a pair in place of each of its corpus's, and then those from monolingual text."""
        parts = []
        for direction, pairs in taught.items():
            weights = np.full(len(pairs), self._weight_of(str(direction)))
            weights[: self._corpora.of(direction).size] = self._given_weights(direction)
            fits = pairs.lengths.max(axis=1) <= self._max_length
            parts.append(Part(pairs.select(fits), weights[fits]))
        return _balanced(parts)

    def _real(self, direction: Direction) -> Part:
        pairs, too_long = self.tokenized[direction]
        weights = self._given_weights(direction)
        return Part(pairs, np.delete(weights, too_long) if isinstance(weights, np.ndarray) else weights)

    def _given_weights(self, direction: Direction) -> np.ndarray | float:
        """Of each pair of the corpus, or of every pair."""
        corpus = self._corpora.of(direction)
        weights = [self._weight_of(name) * self._weight_of(str(direction)) for name in corpus.train_names]
        return weights[0] if len(set(weights)) == 1 else np.repeat(weights, corpus.sizes)

    def _weight_of(self, name: str) -> float:
        return self._weight_by_name.get(name, 1.0)


def _balanced(parts: list[Part]) -> list[Part]:
    """Each is seen in proportion to the square root of its size, and the largest once in an epoch."""
    largest = max(len(part.pairs) for part in parts)
    return _scaled(parts, [sqrt(largest / len(part.pairs)) for part in parts])


def _scaled(parts: list[Part], factors: list[float]) -> list[Part]:
    return [Part(part.pairs, part.weights * factor) for part, factor in zip(parts, factors, strict=True)]
