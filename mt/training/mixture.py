"""What an epoch contains: the real and the synthetic pairs of each direction, and how often each pair is seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from mt.console import say
from mt.corpus.corpus import Corpora, Pairs
from mt.corpus.store import TokenPairs
from mt.corpus.tokenizing import encode_in_chunks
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
from mt.training.styles import style_weights
from mt.training.synthetic import BackTranslator, StopCheck, Teacher, rounds_passed, usable_lines

SAMPLED_PAIRS = 30_000  # the size of a sample, for each direction

# The last part of a run, which turns to the validation text's styles and, if asked, to its pairs.
FINISHING_STARTS = 0.6  # the progress at which it starts. Turning to the styles from the first step gains less.
FINISHING_PASSES = 20  # how often it shows each validation pair, if it has the time
MOST_FINISHING_SHARE = 0.8  # of its tokens. The training pairs fill the rest, so that the model does not forget them.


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
        self._finishing = [self._finishing_part(each) for each in corpora.directions if corpora.of(each).finishing]
        self.epoch_tokens = count_epoch_tokens(_balanced([self._real(direction) for direction in corpora.directions]))
        # Synthetic pairs count from the start, so that all epochs are equally long.
        for direction, lines in usable_lines(corpora).items():
            pairs = self.tokenized[direction].pairs
            self.epoch_tokens += lines * pairs.target_tokens // len(pairs)

    @property
    def lengths(self) -> np.ndarray:
        """Return the source and target lengths of the real pairs: [pairs, 2]."""
        return np.concatenate([pairs.lengths for pairs in self._real_pairs])

    @property
    def longest_framed(self) -> int:
        """Return the most tokens that a side can have, once the loader has added the rest of its frame."""
        frames = [self.tokenizer.frame(direction) for direction in self.tokenized]
        return self.max_length - 1 + max(len(end) for frame in frames for end in (frame.source_end, frame.target_start))

    def sample(self, side: int) -> np.ndarray:
        """Return the tokens on one side of some real pairs, spread evenly over each direction."""
        return np.concatenate([sample_of(pairs).side(side) for pairs in self._real_pairs])

    def encode(self, pairs: Pairs, direction: Direction) -> TokenPairs:
        return TokenPairs.concatenated(list(encode_in_chunks(pairs, self.tokenizer, direction)))

    @property
    def has_finishing_pairs(self) -> bool:
        return any(len(part.pairs) for part in self._finishing)

    @cached_property
    def style_weights(self) -> dict[Direction, np.ndarray]:
        """Return the weights of the real pairs, for the directions whose validation text has another mix of styles."""
        found = {}
        for direction in self._corpora.directions:
            if not self._corpora.of(direction).held_out:
                pairs = self.tokenized[direction].pairs
                valid = self.encode(self._corpora.valid(direction) + self._corpora.finishing(direction), direction)
                found[direction] = style_weights(pairs, sample_of(pairs), valid, len(self.tokenizer))
        return {direction: weights for direction, weights in found.items() if weights is not None}

    def parts(self, synthetic: Mapping[Direction, TokenPairs], *, backward: bool, styled: bool = False) -> list[Part]:
        """Return the parts of an epoch. `backward` adds the directions that only back-translation needs.

        `styled` applies the `style_weights`.
        """
        directions = list(self.tokenized) if backward else self._corpora.directions
        parts = [self._real(direction) for direction in directions]
        if styled:
            parts = [part._replace(weights=part.weights * self.style_weights.get(part.direction, 1)) for part in parts]
        for direction, pairs in synthetic.items():
            fits = self._is_usable(pairs)
            if fits.any():
                parts.append(Part(pairs.select(fits), self._weight_of(str(direction)), direction))
        parts = _balanced(parts)
        return _scaled(parts, self.epoch_tokens / count_epoch_tokens(parts))

    def student_parts(self, translated: Mapping[Direction, TokenPairs]) -> list[Part]:
        """Return the parts of an epoch. In `translated`, the corpus's pairs come before those from monolingual text."""
        parts = []
        for direction, pairs in translated.items():
            weights = np.full(len(pairs), self._weight_of(str(direction)))
            weights[: self._corpora.of(direction).size] = self._given_weights(direction)
            fits = self._is_usable(pairs)
            parts.append(Part(pairs.select(fits), weights[fits], direction))
        return _balanced(parts)

    def with_finishing_pairs(self, parts: list[Part], epochs: float) -> list[Part]:
        """Add the validation pairs to the parts, for the last `epochs` of a run. An epoch stays equally long."""
        finishing = [part for part in self._finishing if len(part.pairs)]
        tokens = count_epoch_tokens(finishing)
        epoch_tokens = count_epoch_tokens(parts)
        share = min(FINISHING_PASSES * tokens / (epochs * epoch_tokens), MOST_FINISHING_SHARE)
        return _scaled(parts, 1 - share) + _scaled(finishing, share * epoch_tokens / tokens)

    @property
    def _real_pairs(self) -> list[TokenPairs]:
        return [each.pairs for each in self.tokenized.values()] + [part.pairs for part in self._finishing]

    def _finishing_part(self, direction: Direction) -> Part:
        pairs = self.encode(self._corpora.finishing(direction), direction)
        return Part(pairs.select(self._is_usable(pairs)), self._weight_of(str(direction)), direction)

    def _is_usable(self, pairs: TokenPairs) -> np.ndarray:
        """Return whether each pair is short enough, and has no <unk>. A teacher may write new letters."""
        unknowns = np.add.reduceat(pairs.tokens == self.tokenizer.unk_id, pairs.starts[:, SOURCE])
        return (pairs.lengths.max(axis=1) <= self.max_length) & (unknowns == 0)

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
    """The source of a run's batches. It makes a new loader for each round of back-translation, and to finish."""

    mixture: Mixture
    shapes: list[BatchShape]
    plan: Plan
    synthetic: BackTranslator | Teacher
    """The source of synthetic pairs. Without monolingual text, a back-translator has no rounds and no pairs."""

    def start_round_if_due(self, state: TrainingState) -> bool:
        """Record in `state` any round that starts at its progress, and return whether the run needs a new loader."""
        back_translates = isinstance(self.synthetic, BackTranslator) and self.synthetic.round_is_due(state)
        if back_translates:
            state.rounds = rounds_passed(state.progress)
            state.round_step = state.step
        finishes = state.progress >= FINISHING_STARTS and not state.finishing_epochs and bool(self.describe_finishing())
        if finishes:
            state.finishing_epochs = state.position.epochs * (1 - state.progress) / state.progress
            say(self.describe_finishing())
        return back_translates or finishes

    def describe_finishing(self) -> str:
        """Say how the last part of the run differs from the rest. The text is empty if it does not."""
        lines = []
        if self.plan.match_styles and self.mixture.style_weights:
            directions = listed(list(map(str, self.mixture.style_weights)))
            lines.append(f"From here on, training prefers the pairs that are like the validation text ({directions}).")
        if self.mixture.has_finishing_pairs:
            lines.append("From here on, training includes most of the validation pairs.")
        return "\n".join(lines)

    def loader(self, state: TrainingState, check_stop: StopCheck) -> Loader:
        """Return the loader for the current round. This takes long if its synthetic pairs must be translated first."""
        mixture = self.mixture
        pairs = self.synthetic.pairs(state, mixture.tokenizer, check_stop)
        if isinstance(self.synthetic, Teacher):
            parts = mixture.student_parts(pairs)
        else:
            styled = self.plan.match_styles and bool(state.finishing_epochs)
            parts = mixture.parts(pairs, backward=self.synthetic.has_rounds_left(state), styled=styled)
        if state.finishing_epochs and mixture.has_finishing_pairs:
            parts = mixture.with_finishing_pairs(parts, state.finishing_epochs)
        return Loader(parts, mixture.tokenizer, self.shapes, self.plan, mixture.max_length)


def sample_of(pairs: TokenPairs) -> TokenPairs:
    return pairs.select(slice(None, None, len(pairs) // SAMPLED_PAIRS + 1))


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


def _scaled(parts: list[Part], factor: float) -> list[Part]:
    return [part._replace(weights=part.weights * factor) for part in parts]


def _balanced(parts: list[Part]) -> list[Part]:
    """Weight the parts so that each is seen in proportion to the square root of its size, and the largest once."""
    largest = max(len(part.pairs) for part in parts)
    return [part._replace(weights=part.weights * sqrt(largest / len(part.pairs))) for part in parts]
