"""What an epoch contains: the real and the synthetic pairs of each direction, and how often each pair is seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt

import numpy as np

from mt.corpus.corpus import Corpora
from mt.corpus.store import TokenPairs
from mt.errors import MtError
from mt.formats.notices import listed
from mt.settings.plan import Plan
from mt.settings.schema import DataSettings
from mt.text.direction import SOURCE, Direction
from mt.tokenizers.base import Tokenizer
from mt.training.batches.loader import Loader, Part, count_epoch_tokens
from mt.training.batches.packing import BatchShape
from mt.training.data import tokenize
from mt.training.run.checkpoint import TrainingState
from mt.training.synthetic import BackTranslator, StopCheck, Teacher, usable_lines

SAMPLED_PAIRS = 30_000  # the size of a sample, for each direction


class Mixture:
    """The encoded pairs of each direction, and their weights."""

    def __init__(self, corpora: Corpora, data: DataSettings, tokenizer: Tokenizer, max_length: int) -> None:
        self._corpora = corpora
        self.tokenizer = tokenizer
        self.max_length = max_length
        self._weight_by_name = data.weight_by_name
        self.tokenized = {
            direction: tokenize(corpora, direction, tokenizer, max_length) for direction in trained_directions(corpora)
        }
        self.epoch_tokens = count_epoch_tokens(_balanced([self._real(direction) for direction in corpora.directions]))
        # Synthetic pairs count from the start, so that all epochs are equally long.
        for direction, lines in usable_lines(corpora).items():
            pairs = self.tokenized[direction].pairs
            self.epoch_tokens += lines * pairs.target_tokens // len(pairs)

    @property
    def lengths(self) -> np.ndarray:
        """Return the source and target lengths of the real pairs: [pairs, 2]."""
        return np.concatenate([each.pairs.lengths for each in self.tokenized.values()])

    @property
    def longest_framed(self) -> int:
        """Return the most tokens that a side can have, once the loader has added the rest of its frame."""
        frames = [self.tokenizer.frame(direction) for direction in self.tokenized]
        return self.max_length - 1 + max(len(end) for frame in frames for end in (frame.source_end, frame.target_start))

    def sample(self, side: int) -> np.ndarray:
        """Return the tokens on one side of some real pairs, spread evenly over each direction."""
        samples = []
        for pairs, _ in self.tokenized.values():
            samples.append(pairs.select(slice(None, None, len(pairs) // SAMPLED_PAIRS + 1)).side(side))
        return np.concatenate(samples)

    def parts(self, synthetic: Mapping[Direction, TokenPairs], *, backward: bool) -> list[Part]:
        """Return the parts of an epoch. `backward` adds the directions that only back-translation needs."""
        directions = list(self.tokenized) if backward else self._corpora.directions
        parts = [self._real(direction) for direction in directions]
        for direction, pairs in synthetic.items():
            fits = self._is_usable(pairs)
            if fits.any():
                parts.append(Part(pairs.select(fits), self._weight_of(str(direction)), direction))
        parts = _balanced(parts)
        factor = self.epoch_tokens / count_epoch_tokens(parts)
        return [part._replace(weights=part.weights * factor) for part in parts]

    def student_parts(self, translated: Mapping[Direction, TokenPairs]) -> list[Part]:
        """Return the parts of an epoch. In `translated`, the corpus's pairs come before those from monolingual text."""
        parts = []
        for direction, pairs in translated.items():
            weights = np.full(len(pairs), self._weight_of(str(direction)))
            weights[: self._corpora.of(direction).size] = self._given_weights(direction)
            fits = self._is_usable(pairs)
            parts.append(Part(pairs.select(fits), weights[fits], direction))
        return _balanced(parts)

    def _is_usable(self, synthetic: TokenPairs) -> np.ndarray:
        """Return whether each pair is short enough, and has no <unk>. A teacher may write new letters."""
        unknowns = np.add.reduceat(synthetic.tokens == self.tokenizer.unk_id, synthetic.starts[:, SOURCE])
        return (synthetic.lengths.max(axis=1) <= self.max_length) & (unknowns == 0)

    def _real(self, direction: Direction) -> Part:
        pairs, too_long = self.tokenized[direction]
        weights = self._given_weights(direction)
        return Part(pairs, np.delete(weights, too_long) if isinstance(weights, np.ndarray) else weights, direction)

    def _given_weights(self, direction: Direction) -> np.ndarray | float:
        """Return the user's weight for each pair of the corpus, or one number if all weights are equal."""
        corpus = self._corpora.of(direction)
        weights = [self._weight_of(name) * self._weight_of(str(direction)) for name in corpus.train_names]
        return weights[0] if len(set(weights)) == 1 else np.repeat(weights, corpus.sizes)

    def _weight_of(self, name: str) -> float:
        return self._weight_by_name.get(name, 1.0)


@dataclass(frozen=True)
class BatchSource:
    """The source of a run's batches. It makes a new loader for each round of back-translation."""

    mixture: Mixture
    shapes: list[BatchShape]
    plan: Plan
    synthetic: BackTranslator | Teacher
    """The source of synthetic pairs. Without monolingual text, a back-translator has no rounds and no pairs."""

    def round_is_due(self, state: TrainingState) -> bool:
        return isinstance(self.synthetic, BackTranslator) and self.synthetic.round_is_due(state)

    def loader(self, state: TrainingState, check_stop: StopCheck) -> Loader:
        """Return the loader for the current round. This takes long if its synthetic pairs must be translated first."""
        mixture = self.mixture
        pairs = self.synthetic.pairs(state, mixture.tokenizer, check_stop)
        if isinstance(self.synthetic, Teacher):
            parts = mixture.student_parts(pairs)
        else:
            parts = mixture.parts(pairs, backward=self.synthetic.has_rounds_left(state))
        return Loader(parts, mixture.tokenizer, self.shapes, self.plan, mixture.max_length)


def trained_directions(corpora: Corpora) -> list[Direction]:
    """Return the directions that the user asked for, and the reverse directions that back-translation needs."""
    backward = [direction.reverse for direction in usable_lines(corpora) if corpora.is_back_translated]
    return list(dict.fromkeys(corpora.directions + backward))


def check_weights(data: DataSettings) -> None:
    """Refuse an entry of `data.weights` that names no corpus and no direction."""
    names = [*data.train, *map(str, data.directions)]
    for name in data.weight_by_name:
        if name not in names:
            raise MtError(
                f"data.weights names {name}, which is neither a --train nor a direction. Use one of: {listed(names)}."
            )


def _balanced(parts: list[Part]) -> list[Part]:
    """Weight the parts so that each is seen in proportion to the square root of its size, and the largest once."""
    largest = max(len(part.pairs) for part in parts)
    return [part._replace(weights=part.weights * sqrt(largest / len(part.pairs))) for part in parts]
