"""How likely a model finds translations that it is given."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, islice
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
from mt.storage.model import Model
from mt.text.direction import Direction
from mt.text.segment import Segment
from mt.translation.preparation import clean_text, encode_sources, require_text, take_tag


class EncodedPair(NamedTuple):
    source: list[int]
    target: list[int]

    @property
    def length(self) -> int:
        return max(len(self.source), len(self.target))


def encode_pairs(model: Model, pairs: Iterable[tuple[str, str]], direction: Direction) -> list[EncodedPair]:
    """The model sees each source as a raw search does."""
    sources = []
    directions = []
    targets = []
    for source, target in pairs:
        untagged, own_direction = take_tag(Segment(clean_text(source)), direction, model)
        sources.append(normalise(untagged.text))
        directions.append(own_direction)
        targets.append(normalise(clean_text(target)))
    source_ids = encode_sources(model.tokenizer, sources, directions)
    return list(map(EncodedPair, source_ids, model.tokenizer.encode_target(targets)))


def score_encoded(engine: Engine, pairs: Sequence[EncodedPair]) -> list[float | None]:
    """Two empty sides score 0, as a blank line does in a search.

    A pair that the model cannot hold has no score: it cannot be cut as a source can, and a part's score would mislead.
    """
    scores: list[float | None] = [None if pair.length else 0.0 for pair in pairs]
    held = [index for index, pair in enumerate(pairs) if 0 < pair.length <= engine.model.most_tokens]
    if held:
        found = engine.score([pairs[index].source for index in held], [pairs[index].target for index in held])
        for index, score in zip(held, found, strict=True):
            scores[index] = score
    return scores


def score_pairs(engine: Engine, pairs: Iterable[tuple[str, str]], direction: Direction) -> list[float]:
    """A score for every pair, or an error."""
    encoded = encode_pairs(engine.model, map(_checked_pair, pairs, count(1)), direction)
    limit = engine.model.most_tokens
    for number, pair in enumerate(encoded, 1):
        if pair.length > limit:
            raise MtError(
                f"Pair {number} has a side of {pair.length:,} tokens, and the model holds {limit}. "
                "Split it into sentences."
            )
    return [score for score in score_encoded(engine, encoded) if score is not None]


def _checked_pair(pair: object, number: int) -> tuple[str, str]:
    sides = list(pair) if isinstance(pair, Iterable) and not isinstance(pair, str | Mapping) else []
    if len(sides) != 2:
        raise MtError(f"Pair {number} is {repr(pair)[:60]}. Give each pair as (source, translation).")
    return require_text(sides[0], f"Source {number}"), require_text(sides[1], f"Translation {number}")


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
    from mt.engines.word_alignment import align  # it needs torch, which CTranslate2 does not

    return [
        " ".join(f"{source}-{target}" for source, target in links) for links in align(engine.model, texts, direction)
    ]
