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

MOST_SYNTHETIC_RATIO = 10  # synthetic pairs in a round, for each real one. The next round takes other lines.


def taught_directions(corpora: Corpora) -> list[Direction]:
    """Those that were asked for, and the reverse ones that back-translation needs."""
    backward = [direction.reverse for direction in usable_lines(corpora)]
    return list(dict.fromkeys(corpora.directions + backward))


def usable_lines(corpora: Corpora) -> dict[Direction, int]:
    """For each direction that has monolingual text in its target language: the most lines that a round can use."""
    lines = {}
    for text in corpora.monolingual:
        for direction in corpora.directions:
            if direction.target == text.language:
                lines[direction] = min(text.size, MOST_SYNTHETIC_RATIO * corpora.of(direction).size)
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

    def parts(self, synthetic: Mapping[Direction, TokenPairs], *, backward: bool) -> list[Part]:
        """With `backward`, the directions that only back-translation needs are trained too."""
        directions = list(self.tokenized) if backward else self._corpora.directions
        parts = [self._real(direction) for direction in directions]
        parts += [Part(pairs, self._weight_of(str(direction))) for direction, pairs in synthetic.items() if len(pairs)]
        parts = _balanced(parts)
        return _scaled(parts, [self.epoch_tokens / count_epoch_tokens(parts)] * len(parts))

    def _real(self, direction: Direction) -> Part:
        """With the weights that the user gave."""
        pairs, too_long = self.tokenized[direction]
        corpus = self._corpora.of(direction)
        weights = [self._weight_of(name) * self._weight_of(str(direction)) for name in corpus.train_names]
        if len(set(weights)) == 1:
            return Part(pairs, weights[0])
        return Part(pairs, np.delete(np.repeat(weights, corpus.sizes), too_long))

    def _weight_of(self, name: str) -> float:
        return self._weight_by_name.get(name, 1.0)


def _balanced(parts: list[Part]) -> list[Part]:
    """Each is seen in proportion to the square root of its size, and the largest once in an epoch."""
    largest = max(len(part.pairs) for part in parts)
    return _scaled(parts, [sqrt(largest / len(part.pairs)) for part in parts])


def _scaled(parts: list[Part], factors: list[float]) -> list[Part]:
    return [Part(part.pairs, part.weights * factor) for part, factor in zip(parts, factors, strict=True)]
