"""Making pairs from monolingual text. The model learns both ways, and so is its own back-translator."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from mt.console import Progress
from mt.corpus.corpus import Corpora, Pairs
from mt.corpus.store import TokenPairs
from mt.storage.model import Model
from mt.text.direction import Direction
from mt.tokenizers.base import SYNTHETIC
from mt.training.distributed import Ranks
from mt.training.mixture import usable_lines
from mt.training.run.folder import SYNTHETIC_FOLDER
from mt.training.run.state import TrainingState
from mt.training.synthetic import is_clean, kept_chunk, translate_quietly
from mt.translation.translator import Translator

ROUNDS = (0.25, 0.55)  # the progress at which each begins. The model that makes the second has learnt from the first.
CHUNK_LINES = 2000


class BackTranslator:
    def __init__(
        self, corpora: Corpora, most_pairs: int, new_translator: Callable[[], Translator], folder: Path, ranks: Ranks
    ) -> None:
        """`new_translator` gives one for the weights as they are then."""
        usable = usable_lines(corpora)
        share = min(1, most_pairs / max(sum(usable.values()), 1))
        self._line_counts = {direction: round(share * lines) for direction, lines in usable.items()}
        self._texts = {text.language: text for text in corpora.monolingual}
        self._new_translator = new_translator
        self._folder = folder / SYNTHETIC_FOLDER
        self._ranks = ranks

    def round_is_due(self, state: TrainingState) -> bool:
        return self.has_rounds_left(state) and rounds_passed(state.progress) > state.rounds

    def has_rounds_left(self, state: TrainingState) -> bool:
        return any(self._line_counts.values()) and state.rounds < len(ROUNDS)

    def chunks(self, state: TrainingState) -> Iterator[tuple[Direction, Pairs]]:
        """The pairs of the state's round. The first rank reads or makes them, and every rank gets them."""
        if not state.rounds:
            return
        with Progress("Back-translating", sum(self._line_counts.values()), "lines") as progress:
            for number, direction in enumerate(self._line_counts):
                lines = self._lines(direction, state.rounds)
                for start in range(0, len(lines), CHUNK_LINES):
                    chunk = lines[start : start + CHUNK_LINES]
                    path = self._folder / f"step-{state.round_step}" / f"{number}-{start}.tsv"
                    make = partial(self._translate, chunk, direction)
                    yield direction, self._ranks.from_first(kept_chunk(path, make) if self._ranks.is_first else [])
                    progress.advance(len(chunk))

    def _lines(self, direction: Direction, round_number: int) -> list[str]:
        """Spread evenly over the text. Where there is more than a round takes, each round takes other lines."""
        text = self._texts[direction.target]
        count = self._line_counts[direction]
        stride = text.size // max(count, 1)
        return list(islice(islice(text.lines(), round_number % stride, None, stride), count))

    def _translate(self, targets: list[str], direction: Direction) -> Pairs:
        sources = translate_quietly(self._new_translator(), targets, direction.reverse, {"beam": 1, "raw": True})
        return [pair for pair in zip(sources, targets, strict=True) if is_clean(*pair)]


def rounds_passed(progress: float) -> int:
    return sum(start <= progress for start in ROUNDS)


def encode_synthetic(pairs: Pairs, direction: Direction, model: Model) -> TokenPairs:
    """Each source has the mark after its tag, so that the model can tell its own text from people's."""
    tokenizer = model.tokenizer
    sources = tokenizer.encode_source([source for source, _ in pairs], direction)
    targets = tokenizer.encode_target([target for _, target in pairs])
    marked = [[tag, tokenizer.ids[SYNTHETIC], *text] for tag, *text in sources]
    encoded = TokenPairs.of(marked, targets, tokenizer.eos_id)
    return encoded.select(encoded.lengths.max(axis=1) <= model.description.architecture.max_length)
