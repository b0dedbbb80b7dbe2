"""How likely a model finds translations that it is given."""

from collections.abc import Iterable

from mt.corpus.cleaning import normalise
from mt.engines.engine import Engine
from mt.errors import MtError
from mt.text.direction import Direction
from mt.text.segment import Segment
from mt.translation.preparation import clean_text, encode_sources, take_tag


def score_pairs(engine: Engine, pairs: Iterable[tuple[str, str]], direction: Direction) -> list[float]:
    """The model sees each source as a raw search does. Two empty sides score 0, as a blank line does there."""
    tokenizer = engine.model.tokenizer
    sources = []
    directions = []
    targets = []
    for source, target in pairs:
        untagged, own_direction = take_tag(Segment(clean_text(source)), direction, tokenizer)
        sources.append(normalise(untagged.text))
        directions.append(own_direction)
        targets.append(normalise(clean_text(target)))
    if not sources:
        return []
    source_ids = encode_sources(tokenizer, sources, directions)
    target_ids = tokenizer.encode_target(targets)
    _check_lengths(source_ids, target_ids, engine.model.most_tokens)
    scores = engine.score(source_ids, target_ids)
    for index, (source, target) in enumerate(zip(sources, targets, strict=True)):
        if not source and not target:
            scores[index] = 0.0
    return scores


def _check_lengths(sources: list[list[int]], targets: list[list[int]], limit: int) -> None:
    """A pair cannot be cut into parts as a source can, and the score of a part of it would mislead."""
    for number, (source, target) in enumerate(zip(sources, targets, strict=True), 1):
        longer = max(len(source), len(target))
        if longer > limit:
            raise MtError(
                f"Pair {number} has a side of {longer:,} tokens, and the model holds {limit}. Split it into sentences."
            )
