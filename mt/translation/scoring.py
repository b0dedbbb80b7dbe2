"""Scoring given translations: the mean log-probability per token that the model assigns to each.

`score_pairs` is for `Translator.score`, and `score_corpus` for `mt score`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from mt import console
from mt.corpus.cleaning import normalise
from mt.corpus.cores import in_chunks
from mt.corpus.reader import local_files, read_pairs
from mt.corpus.survey import directions_in
from mt.engines.engine import Engine
from mt.errors import MtError
from mt.files.outputs import check_outputs
from mt.formats.notices import count_pairs
from mt.formats.reading import Pair
from mt.settings.schema import DataSettings
from mt.storage.model import Model
from mt.text.direction import Direction, indices_by_direction
from mt.text.segment import Segment
from mt.translation.preparation import clean_text, encode_sources, require_text, take_tag

CHUNK = 2048  # pairs that are read at once: enough to sort into batches of similar length


class ScoredPair(NamedTuple):
    file: str
    line: int
    verse: str
    """The reference, such as `RUT 1:4`, if the pair is from scripture."""
    source: str
    target: str
    score: float | None
    """The score, or None if the pair is too long for the model."""
    alignment: str | None
    """The word alignment in Pharaoh format, such as "0-0 1-2", if it was asked for."""


class _EncodedPair(NamedTuple):
    source: list[int]
    target: list[int]
    direction: Direction

    @property
    def length(self) -> int:
        return max(len(self.source), len(self.target))


def score_pairs(engine: Engine, pairs: Iterable[tuple[str, str]], direction: Direction) -> list[float]:
    """Score each (source, translation) pair. A pair that is too long for the model is an error."""
    encoded = _encode_pairs(engine.model, map(_checked_pair, pairs, count(1)), direction)
    limit = engine.model.most_tokens
    for number, pair in enumerate(encoded, 1):
        if pair.length > limit:
            raise MtError(
                f"Pair {number} has a side of {pair.length:,} tokens, but the model's limit is {limit}. "
                "Split it into sentences."
            )
    return [score for score in _score_encoded(engine, encoded) if score is not None]


def score_corpus(engine: Engine, data: str, settings: DataSettings, *, align: bool) -> Iterator[ScoredPair]:
    """Score every pair of a corpus, in order and in bounded memory. No pair is filtered out."""
    direction = _direction(engine, data, settings)
    check_outputs([], local_files(data, settings.for_direction(direction)))
    pairs = read_pairs(data, settings.for_direction(direction))
    too_long = 0
    with console.Progress("Scoring", None, "pairs") as progress:
        for chunk in in_chunks(pairs, CHUNK):
            for scored in _score_chunk(engine, chunk, direction, align):
                too_long += scored.score is None
                yield scored
            progress.advance(len(chunk))
    if too_long:
        console.warn(f"No score for {count_pairs(too_long)} with over {engine.model.most_tokens} tokens on a side.")


def _checked_pair(pair: object, number: int) -> tuple[str, str]:
    sides = list(pair) if isinstance(pair, Iterable) and not isinstance(pair, str | Mapping) else []
    if len(sides) != 2:
        raise MtError(f"Pair {number} is {repr(pair)[:60]}. Give each pair as (source, translation).")
    return require_text(sides[0], f"Source {number}"), require_text(sides[1], f"Translation {number}")


def _direction(engine: Engine, data: str, settings: DataSettings) -> Direction:
    """Return the direction to score. If the model and the options allow several, the data decides."""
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
    scores = _score_encoded(engine, _encode_pairs(engine.model, texts, direction))
    alignments = _alignments(engine, texts, direction) if align else [None] * len(chunk)
    for pair, (source, target), score, alignment in zip(chunk, texts, scores, alignments, strict=True):
        yield ScoredPair(pair.file, pair.line, pair.verse, source, target, score, alignment)


def _encode_pairs(model: Model, pairs: Iterable[tuple[str, str]], direction: Direction) -> list[_EncodedPair]:
    """Tokenize the pairs. Each source is prepared as for a translation with `--raw`."""
    sources = []
    directions = []
    targets = []
    for source, target in pairs:
        untagged, tagged_direction = take_tag(Segment(clean_text(source)), direction, model)
        sources.append(normalise(untagged.text))
        directions.append(tagged_direction)
        targets.append(normalise(clean_text(target)))
    source_ids = encode_sources(model.tokenizer, sources, directions)
    return list(map(_EncodedPair, source_ids, model.tokenizer.encode_target(targets), directions))


def _score_encoded(engine: Engine, pairs: Sequence[_EncodedPair]) -> list[float | None]:
    """Score the pairs. A pair with two empty sides scores 0, like a blank line in a translation.

    A pair that is too long for the model gets None. It cannot be split as a source can, and the score of a part would
    be misleading.
    """
    scores: list[float | None] = [None if pair.length else 0.0 for pair in pairs]
    fitting = [index for index, pair in enumerate(pairs) if 0 < pair.length <= engine.model.most_tokens]
    for direction, places in indices_by_direction(pairs[index].direction for index in fitting).items():
        indices = [fitting[place] for place in places]
        sources = [pairs[index].source for index in indices]
        targets = [pairs[index].target for index in indices]
        for index, score in zip(indices, engine.score(sources, targets, direction), strict=True):
            scores[index] = score
    return scores


def _alignments(engine: Engine, texts: list[tuple[str, str]], direction: Direction) -> list[str]:
    from mt.engines.attention import align  # it imports torch, which CTranslate2 does not need

    aligned = align(engine.model, texts, direction)
    return [" ".join(f"{source}-{target}" for source, target in links) for links in aligned]
