"""`mt score`: a score for each pair of a corpus, and its word alignment."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from mt import console
from mt.corpus.cleaning import normalise
from mt.corpus.reader import local_files, read_pairs
from mt.corpus.survey import directions_in
from mt.engines.engine import Engine
from mt.errors import MtError
from mt.files.outputs import check_outputs
from mt.formats.notices import count_pairs
from mt.formats.reading import Pair
from mt.settings.schema import DataSettings
from mt.text.direction import Direction
from mt.translation.scoring import encode_pairs, score_encoded

CHUNK = 2048  # pairs: enough to sort into batches of like length


class ScoredPair(NamedTuple):
    file: str
    line: int
    source: str
    target: str
    score: float | None
    """None for a pair that is too long for the model."""
    alignment: str | None


def score_corpus(engine: Engine, data: str, settings: DataSettings, *, align: bool) -> Iterator[ScoredPair]:
    """In the corpus's order, and in bounded memory. Nothing is cleaned away."""
    direction = _direction(engine, data, settings)
    check_outputs([], local_files(data, settings.for_direction(direction)))
    pairs = read_pairs(data, settings.for_direction(direction))
    too_long = 0
    with console.Progress("Scoring", None, "pairs") as progress:
        while chunk := list(islice(pairs, CHUNK)):
            for scored in _score_chunk(engine, chunk, direction, align):
                too_long += scored.score is None
                yield scored
            progress.advance(len(chunk))
    if too_long:
        console.warn(f"No score for {count_pairs(too_long)} with over {engine.model.most_tokens} tokens on a side.")


def _direction(engine: Engine, data: str, settings: DataSettings) -> Direction:
    """Where the model leaves a choice, the data may settle it."""
    model = engine.model
    asked = model.direction(settings.source_lang, settings.target_lang)
    if not model.description.directions or (asked.source and asked.target):
        return asked
    found = directions_in(data, settings, "train", model.directions_for(asked.source, asked.target))
    if len(found) > 1:
        raise MtError(f"{data} can be scored as {' or '.join(map(str, found))}. Choose one with -s and -t.")
    return found[0]


def _score_chunk(engine: Engine, chunk: list[Pair], direction: Direction, align: bool) -> Iterator[ScoredPair]:
    texts = [(normalise(pair.source), normalise(pair.target)) for pair in chunk]
    scores = score_encoded(engine, encode_pairs(engine.model, texts, direction))
    alignments = _alignments(engine, texts, direction) if align else [None] * len(chunk)
    for pair, (source, target), score, alignment in zip(chunk, texts, scores, alignments, strict=True):
        yield ScoredPair(pair.file, pair.line, source, target, score, alignment)


def _alignments(engine: Engine, texts: list[tuple[str, str]], direction: Direction) -> list[str]:
    from mt.engines.alignment import align  # it needs torch, which CTranslate2 does not

    return [
        " ".join(f"{source}-{target}" for source, target in links) for links in align(engine.model, texts, direction)
    ]
