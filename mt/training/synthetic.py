"""Training pairs that a model writes: back-translations of monolingual text, or a teacher's translations.

The pairs are saved in the run's folder in chunks, so that a stopped run does not translate them again. The first rank
reads or makes each chunk, and sends it to the other ranks.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

import torch

from mt.console import Progress, muted, say, warn
from mt.corpus.cleaning import drop_reason, length, normalise
from mt.corpus.corpus import Corpora, Pairs
from mt.corpus.filtering import split_row
from mt.corpus.store import TokenPairs
from mt.corpus.tokenizing import encode_in_chunks
from mt.engines.starting import engine_for
from mt.files.writing import write_atomic
from mt.settings.plan import Plan
from mt.settings.schema import CleaningSettings
from mt.text.direction import Direction
from mt.tokenizers.base import SYNTHETIC, Tokenizer
from mt.training import distributed
from mt.training.fine_tuning import GivenModels
from mt.training.plan.costs import TEACHER_TIME_SHARE
from mt.training.run.checkpoint import TrainingState
from mt.training.run.folder import SYNTHETIC_FOLDER
from mt.training.schedule import Clock
from mt.training.validation import GREEDY, translate
from mt.translation.translator import Options, Translator

Chunk = tuple[Direction, Pairs]
StopCheck = Callable[[], None]  # called between chunks. It raises an exception if the user wants to stop.

CLEANING = CleaningSettings()

# Back-translation. The model that writes the second round has learnt from the first round.
ROUNDS = (0.25, 0.55)  # the progress at which each round begins
ROUND_CHUNK_LINES = 2000
MOST_SYNTHETIC_RATIO = 10  # synthetic pairs in a round, for each real pair

# A teacher's chunks double while they are quick. So a slow teacher stops on time, and a fast teacher has full batches.
FIRST_CHUNK_LINES = 32
MOST_CHUNK_LINES = 16_384
QUICK_CHUNK_SECONDS = 3


class BackTranslator:
    """The source of back-translated pairs. The model learns both directions, so it is its own back-translator."""

    def __init__(
        self, corpora: Corpora, most_pairs: int, new_translator: Callable[[], Translator], folder: Path
    ) -> None:
        usable = usable_lines(corpora)
        share = min(1, most_pairs / max(sum(usable.values()), 1))
        self._line_counts = {direction: round(share * lines) for direction, lines in usable.items()}
        self._texts = {text.language: text for text in corpora.monolingual}
        self._new_translator = new_translator  # for the current weights
        self._folder = folder / SYNTHETIC_FOLDER

    def round_is_due(self, state: TrainingState) -> bool:
        return self.has_rounds_left(state) and rounds_passed(state.progress) > state.rounds

    def has_rounds_left(self, state: TrainingState) -> bool:
        return any(self._line_counts.values()) and state.rounds < len(ROUNDS)

    def pairs(self, state: TrainingState, tokenizer: Tokenizer, check_stop: StopCheck) -> dict[Direction, TokenPairs]:
        """Return the encoded pairs of the current round. There are none before the first round."""
        texts: dict[Direction, Pairs] = defaultdict(list)
        for direction, pairs in self._chunks(state) if state.rounds else ():
            texts[direction] += pairs
            check_stop()
        return {direction: _encode_marked(pairs, direction, tokenizer) for direction, pairs in texts.items()}

    def _chunks(self, state: TrainingState) -> Iterator[Chunk]:
        with Progress("Back-translating", sum(self._line_counts.values()), "lines") as progress:
            for number, direction in enumerate(self._line_counts):
                lines = self._lines(direction, state.rounds)
                for start in range(0, len(lines), ROUND_CHUNK_LINES):
                    chunk = lines[start : start + ROUND_CHUNK_LINES]
                    path = self._folder / f"step-{state.round_step}" / f"{number}-{start}.tsv"
                    if distributed.is_first() and not path.is_file():
                        _write_chunk(path, self._translate(chunk, direction))
                    yield direction, distributed.from_first(_read_chunk(path) if distributed.is_first() else [])
                    progress.advance(len(chunk))

    def _lines(self, direction: Direction, round_number: int) -> list[str]:
        """Return a round's lines, spread evenly over the text. If there are enough lines, each round gets others."""
        text = self._texts[direction.target]
        count = self._line_counts[direction]
        stride = text.size // max(count, 1)
        return list(islice(islice(text.lines(), round_number % stride, None, stride), count))

    def _translate(self, targets: list[str], direction: Direction) -> Pairs:
        sources = _translate_quietly(self._new_translator(), targets, direction.reverse, GREEDY)
        return [pair for pair in zip(sources, targets, strict=True) if _is_clean(*pair)]


class Teacher:
    """The source of a student's pairs, for sequence-level distillation (Kim and Rush, 2016).

    Before the first step, the teacher translates the training sources, and then the monolingual text.
    """

    def __init__(
        self, models: GivenModels, corpora: Corpora, plan: Plan, folder: Path, device: torch.device, clock: Clock
    ) -> None:
        self._models = models
        self._corpora = corpora
        self._plan = plan
        self._folder = folder / SYNTHETIC_FOLDER / "teacher"
        self._device = device
        self._clock = clock
        self._chunk_lines = FIRST_CHUNK_LINES
        self._total = sum(corpora.of(each).size for each in corpora.directions) + sum(usable_lines(corpora).values())

    def pairs(self, state: TrainingState, tokenizer: Tokenizer, check_stop: StopCheck) -> dict[Direction, TokenPairs]:
        """Return the student's encoded pairs. A pair that the teacher had no time for keeps its original target."""
        originals = {direction: self._corpora.pairs(direction) for direction in self._corpora.directions}
        encoded: dict[Direction, list[TokenPairs]] = {direction: [] for direction in originals}
        for direction, translated in self._chunks(state, check_stop):
            pairs = _clean_or_original(translated, originals[direction])
            encoded[direction] += encode_in_chunks(pairs, tokenizer, direction)
        for direction, remaining in originals.items():
            encoded[direction] += encode_in_chunks(remaining, tokenizer, direction)
        return {direction: TokenPairs.concatenated(chunks) for direction, chunks in encoded.items()}

    def _chunks(self, state: TrainingState, check_stop: StopCheck) -> Iterator[Chunk]:
        """Yield the translated lines of each direction in order, and then record their number in `state`."""
        is_new = state.taught_lines is None
        if is_new:
            say(f"The teacher translates {self._total:,} lines.")
        own_chunks = self._read_or_translate(state.taught_lines) if distributed.is_first() else iter(())
        done = 0
        with Progress("Teacher", state.taught_lines or self._total, "lines") as progress:
            while chunk := distributed.from_first(next(own_chunks, None)):
                yield chunk
                done += len(chunk[1])
                progress.advance(len(chunk[1]))
                check_stop()
        state.taught_lines = done
        if is_new and done < self._total:
            warn(
                f"The teacher had time for {done:,} of {self._total:,} lines. The other pairs keep their own targets. "
                "To translate all lines, train in a new folder with more --minutes, or with --epochs."
            )

    def _read_or_translate(self, taught_lines: int | None) -> Iterator[Chunk]:
        """Yield chunks up to the recorded number of lines or, if none is recorded, until the teacher's time is over."""
        done = 0
        for direction, lines, count in self._texts():
            end = done + count if taught_lines is None else min(done + count, taught_lines)
            while done < end:
                path = self._folder / f"{done:09}.tsv"
                if path.is_file():
                    pairs = _read_chunk(path)
                    list(islice(lines, len(pairs)))  # skips their sources
                elif taught_lines is None and done and self._is_out_of_time():
                    return
                else:
                    pairs = self._translate(list(islice(lines, min(self._chunk_lines, end - done))), direction)
                    _write_chunk(path, pairs)
                yield direction, pairs
                done += len(pairs)

    def _texts(self) -> Iterator[tuple[Direction, Iterator[str], int]]:
        """Yield each text to translate: its direction, its lines, and how many of them to use."""
        corpora = self._corpora
        for direction in corpora.directions:
            yield direction, (source for source, _ in corpora.pairs(direction)), corpora.of(direction).size
        texts = {text.language: text for text in corpora.monolingual}
        for direction, count in usable_lines(corpora).items():
            yield direction, texts[direction.source].lines(), count

    def _is_out_of_time(self) -> bool:
        minutes = self._plan.minutes
        return minutes is not None and self._clock.elapsed > TEACHER_TIME_SHARE * 60 * minutes

    def _translate(self, sources: list[str], direction: Direction) -> Pairs:
        translator = self._translator
        began = time.monotonic()
        translations = _translate_quietly(translator, sources, direction, {})
        if time.monotonic() - began < QUICK_CHUNK_SECONDS:
            self._chunk_lines = min(2 * self._chunk_lines, MOST_CHUNK_LINES)
        return list(zip(sources, translations, strict=True))

    @cached_property
    def _translator(self) -> Translator:
        """Start the teacher on first use. A run that has all of its chunks no longer needs the teacher."""
        return Translator(engine_for(self._models.teacher, self._device, cuda_graphs=self._plan.cuda_graphs))


def usable_lines(corpora: Corpora) -> dict[Direction, int]:
    """Return how many monolingual lines of each direction a teacher, or a round of back-translation, may translate."""
    lines = {}
    for text in corpora.monolingual:
        for direction in corpora.directions:
            if direction.language(corpora.mono_side) == text.language:
                most = MOST_SYNTHETIC_RATIO * corpora.of(direction).size if corpora.is_back_translated else text.size
                lines[direction] = min(text.size, most)
    return lines


def rounds_passed(progress: float) -> int:
    return sum(start <= progress for start in ROUNDS)


def _encode_marked(pairs: Pairs, direction: Direction, tokenizer: Tokenizer) -> TokenPairs:
    """Encode back-translated pairs. A marker before the text tells the model that the source is synthetic."""
    sources = tokenizer.encode_source([source for source, _ in pairs], direction)
    targets = tokenizer.encode_target([target for _, target in pairs])
    start = len(tokenizer.frame(direction).source_start)
    marked = [[*ids[:start], tokenizer.ids[SYNTHETIC], *ids[start:]] for ids in sources]
    return TokenPairs.of(marked, targets, tokenizer.eos_id)


def _clean_or_original(translated: Pairs, originals: Iterator[tuple[str, str]]) -> Pairs:
    """Replace each translation that cleaning would drop with the corpus's original pair.

    Monolingual lines come after the last original, so a bad translation of such a line is dropped.
    """
    usable = []
    for pair in translated:
        original = next(originals, None)
        if _is_clean(*pair):
            usable.append(pair)
        elif original:
            usable.append(original)
    return usable


def _is_clean(source: str, target: str) -> bool:
    """Return whether cleaning would keep the pair. For example, it drops a translation that loops."""
    return not drop_reason(source, target, length(source), length(target), CLEANING)


def _translate_quietly(translator: Translator, lines: list[str], direction: Direction, options: Options) -> list[str]:
    with muted():
        return [normalise(result.translation) for result in translate(translator, lines, direction, options)]


def _write_chunk(path: Path, pairs: Pairs) -> None:
    write_atomic(path, "".join(f"{source}\t{target}\n" for source, target in pairs))


def _read_chunk(path: Path) -> Pairs:
    with path.open("rb") as rows:
        return [split_row(row) for row in rows]
