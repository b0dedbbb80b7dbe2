"""The batches of a student, whose targets are the teacher's translations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from mt.corpus.corpus import Corpora, Pairs
from mt.corpus.store import TokenPairs
from mt.corpus.tokenizing import encode_in_chunks
from mt.settings.plan import Plan
from mt.storage.model import Model
from mt.text.direction import Direction
from mt.training.batches.loader import Loader
from mt.training.batches.packing import BatchShape
from mt.training.distillation.teacher import Teacher
from mt.training.mixture import Mixture
from mt.training.run.state import TrainingState
from mt.training.synthetic import is_clean


@dataclass(frozen=True)
class StudentFeed:
    corpora: Corpora
    mixture: Mixture
    teacher: Teacher
    model: Model
    shapes: list[BatchShape]
    plan: Plan

    def round_is_due(self, state: TrainingState) -> bool:
        return False

    def loader(self, state: TrainingState, between_chunks: Callable[[], None]) -> Loader:
        tokenizer = self.model.tokenizer
        waiting = {direction: self.corpora.pairs(direction) for direction in self.corpora.directions}
        encoded: dict[Direction, list[TokenPairs]] = {direction: [] for direction in waiting}
        for direction, taught in self.teacher.chunks(state, between_chunks):
            encoded[direction] += encode_in_chunks(_usable(taught, waiting[direction]), tokenizer, direction)
        for direction, untaught in waiting.items():
            encoded[direction] += encode_in_chunks(untaught, tokenizer, direction)

        parts = self.mixture.taught_parts({each: TokenPairs.concatenated(chunks) for each, chunks in encoded.items()})
        return Loader(parts, tokenizer, self.shapes, self.plan, self.model.description.architecture.max_length)


def _usable(taught: Pairs, originals: Iterator[tuple[str, str]]) -> Pairs:
    """A translation that cleaning would drop gives way to the corpus's own. Monolingual text has none, and is last."""
    usable = []
    for pair in taught:
        original = next(originals, None)
        if is_clean(*pair):
            usable.append(pair)
        elif original:
            usable.append(original)
    return usable
