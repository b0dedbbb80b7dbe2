"""How likely a model finds translations that it is given."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from mt.corpus.cleaning import normalise
from mt.engines.engine import Engine
from mt.errors import MtError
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
