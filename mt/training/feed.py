"""The batches of a run, whose mixture changes with each round of back-translation."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from mt.corpus.corpus import Pairs
from mt.settings.plan import Plan
from mt.storage.model import Model
from mt.text.direction import Direction
from mt.training.back_translation import BackTranslator, encode_synthetic
from mt.training.batches.loader import Loader
from mt.training.batches.packing import BatchShape
from mt.training.mixture import Mixture
from mt.training.run.state import TrainingState


class Feed(Protocol):
    def round_is_due(self, state: TrainingState) -> bool:
        """Whether the run needs a new loader."""

    def loader(self, state: TrainingState, between_chunks: Callable[[], None]) -> Loader:
        """For the state's round. Making its synthetic pairs may take long, and `between_chunks` may stop that."""


@dataclass(frozen=True)
class CorpusFeed:
    mixture: Mixture
    back_translator: BackTranslator
    model: Model
    shapes: list[BatchShape]
    plan: Plan

    def round_is_due(self, state: TrainingState) -> bool:
        return self.back_translator.round_is_due(state)

    def loader(self, state: TrainingState, between_chunks: Callable[[], None]) -> Loader:
        texts: dict[Direction, Pairs] = defaultdict(list)
        for direction, pairs in self.back_translator.chunks(state):
            texts[direction] += pairs
            between_chunks()
        synthetic = {direction: encode_synthetic(pairs, direction, self.model) for direction, pairs in texts.items()}
        parts = self.mixture.parts(synthetic, backward=self.back_translator.has_rounds_left(state))
        max_length = self.model.description.architecture.max_length
        return Loader(parts, self.model.tokenizer, self.shapes, self.plan, max_length)
