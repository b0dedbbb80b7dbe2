"""The teacher's part: before the first step, it translates the training sources and then the monolingual text."""

import time
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from mt.console import Progress, say, warn
from mt.corpus.corpus import Corpora, Pairs
from mt.engines.torch_engine import TorchEngine
from mt.settings.plan import Plan
from mt.storage.loading import load_model
from mt.text.direction import Direction
from mt.training.distributed import Ranks
from mt.training.mixture import usable_lines
from mt.training.plan.costs import TEACHER_TIME_SHARE
from mt.training.run.folder import SYNTHETIC_FOLDER
from mt.training.run.state import TrainingState
from mt.training.schedule import Clock
from mt.training.synthetic import kept_chunk, translate_quietly
from mt.translation.translator import Translator

# A chunk doubles for as long as it is quick. So a slow teacher stops on time, and a fast one has full batches.
FIRST_CHUNK_LINES = 32
MOST_CHUNK_LINES = 16_384
QUICK_CHUNK_SECONDS = 3

Chunk = tuple[Direction, Pairs]


class Teacher:
    def __init__(self, corpora: Corpora, plan: Plan, folder: Path, ranks: Ranks, clock: Clock) -> None:
        self._corpora = corpora
        self._plan = plan
        self._folder = folder / SYNTHETIC_FOLDER / "teacher"
        self._ranks = ranks
        self._clock = clock
        self._chunk_lines = FIRST_CHUNK_LINES
        self._total = sum(corpora.of(each).size for each in corpora.directions) + sum(usable_lines(corpora).values())

    def chunks(self, state: TrainingState, between_chunks: Callable[[], None]) -> Iterator[Chunk]:
        """Each direction's lines in their order, as far as the teacher got. The first rank reads or makes them."""
        is_new = state.taught_lines is None
        if is_new:
            say(f"The teacher translates {self._total:,} lines.")
        own_chunks = self._own_chunks(state.taught_lines) if self._ranks.is_first else iter(())
        done = 0
        with Progress("Teacher", state.taught_lines or self._total, "lines") as progress:
            while chunk := self._ranks.from_first(next(own_chunks, None)):
                yield chunk
                done += len(chunk[1])
                progress.advance(len(chunk[1]))
                between_chunks()
        state.taught_lines = done
        if is_new and done < self._total:
            warn(
                f"The teacher had time for {done:,} of {self._total:,} lines. The other pairs keep their own targets. "
                "For all of them, train in a new folder with more --minutes, or with --epochs."
            )

    def _own_chunks(self, taught_lines: int | None) -> Iterator[Chunk]:
        """Once a run has settled how many lines it is taught, the clock has no more say."""
        done = 0
        for direction, lines, count in self._texts():
            end = done + count if taught_lines is None else min(done + count, taught_lines)
            while done < end:
                path = self._folder / f"{done:09}.tsv"
                if path.is_file():
                    pairs = kept_chunk(path, list)
                    list(islice(lines, len(pairs)))
                elif taught_lines is None and done and self._is_out_of_time():
                    return
                else:
                    chunk = list(islice(lines, min(self._chunk_lines, end - done)))
                    pairs = kept_chunk(path, partial(self._translate, chunk, direction))
                yield direction, pairs
                done += len(pairs)

    def _texts(self) -> Iterator[tuple[Direction, Iterator[str], int]]:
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
        translations = translate_quietly(translator, sources, direction, {})
        if time.monotonic() - began < QUICK_CHUNK_SECONDS:
            self._chunk_lines = min(2 * self._chunk_lines, MOST_CHUNK_LINES)
        return list(zip(sources, translations, strict=True))

    @cached_property
    def _translator(self) -> Translator:
        """A run that has all of its chunks no longer needs the teacher."""
        name = str(self._plan.teacher)
        model = load_model(name)
        if isinstance(model.weights, Path):
            return Translator.load(name, engine="ctranslate2", device=self._ranks.device.type)
        return Translator(TorchEngine.fastest(model, self._ranks.device))
