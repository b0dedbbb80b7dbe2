"""Linking each word of a translation to the source words that it came from, to show them to a reader."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import regex

from mt.engines.attention import token_weights
from mt.storage.model import Model
from mt.text.characters import WORD
from mt.text.direction import Direction
from mt.text.sentence_places import sentence_places
from mt.translation.results import Place, WordLink

LEAST_WEIGHT = 0.4  # of a word's strongest link. Attention gives a little weight to every word.

_LINE = regex.compile(r"(?m)^.*$")
_UNBROKEN = regex.compile(r"\S+")


class _Encoded(NamedTuple):
    """A sentence's token ids, with the positions of its tokens and of its words in the whole text."""

    ids: list[int]
    tokens: list[Place]
    words: list[Place]

    def tokens_in_words(self) -> np.ndarray:
        """Return a [tokens, words] matrix that says whether the token is a part of the word."""
        token_starts, token_ends = np.reshape(self.tokens, (-1, 2)).T
        word_starts, word_ends = np.reshape(self.words, (-1, 2)).T
        return (token_starts[:, None] < word_ends) & (token_ends[:, None] > word_starts)


def link_words(model: Model, source: str, translation: str, direction: Direction) -> list[WordLink]:
    """Link the words by the model's attention. A sentence that is too long for the model gets no links."""
    tokenizer = model.tokenizer
    sources = []
    targets = []
    for source_place, target_place in _sentence_pairs(source, translation, direction):
        sources.append(_encoded(source, source_place, tokenizer.encode_untagged, tokenizer.spellings))
        targets.append(_encoded(translation, target_place, tokenizer.encode_target, tokenizer.spellings))
    found = dict(token_weights(model, [each.ids for each in sources], [each.ids for each in targets], direction))
    return [link for number in sorted(found) for link in _links(found[number], sources[number], targets[number])]


def _sentence_pairs(source: str, translation: str, direction: Direction) -> Iterator[tuple[Place, Place]]:
    """Pair the sentences of two lines if both have equally many, and otherwise pair the whole lines."""
    source_lines = [line.span() for line in _LINE.finditer(source)]
    target_lines = [line.span() for line in _LINE.finditer(translation)]
    if len(source_lines) != len(target_lines):
        source_lines = [(0, len(source))]
        target_lines = [(0, len(translation))]
    for source_line, target_line in zip(source_lines, target_lines, strict=True):
        sources = _sentences(source, source_line, direction.source)
        targets = _sentences(translation, target_line, direction.target)
        if len(sources) == len(targets):
            yield from zip(sources, targets, strict=True)
        else:
            yield source_line, target_line


def _sentences(text: str, line: Place, language: str) -> list[Place]:
    offset, line_end = line
    return [(offset + start, offset + end) for start, end in sentence_places(text[offset:line_end], language)]


def _encoded(
    text: str, place: Place, encode: Callable[[Sequence[str]], list[list[int]]], spellings: Sequence[bytes]
) -> _Encoded:
    runs = list(_UNBROKEN.finditer(text, *place))
    ids: list[int] = []
    tokens: list[Place] = []
    for run, run_ids in zip(runs, encode([run[0] for run in runs]), strict=True):
        ids += run_ids
        pieces = [spellings[number].lstrip(b" ") for number in run_ids]
        tokens += [(run.start() + start, run.start() + end) for start, end in _places_of(pieces, run[0])]
    return _Encoded(ids, tokens, [word.span() for word in WORD.finditer(text, *place)])


def _places_of(pieces: list[bytes], run: str) -> list[Place]:
    """Return the position of each piece in the run. If the tokenizer changed the text, each piece covers all of it."""
    if b"".join(pieces) != run.encode():
        return [(0, len(run))] * len(pieces)
    character_of_byte = [index for index, character in enumerate(run) for _ in character.encode()]
    places = []
    for piece, end in zip(pieces, accumulate(map(len, pieces)), strict=True):
        places.append((character_of_byte[end - len(piece)], character_of_byte[end - 1] + 1) if piece else (0, 0))
    return places


def _links(weights: np.ndarray, source: _Encoded, target: _Encoded) -> Iterator[WordLink]:
    by_words = target.tokens_in_words().T @ weights @ source.tokens_in_words()  # [target words, source words]
    for target_word, row in zip(target.words, by_words, strict=True):
        if not row.any():
            continue
        for source_word, weight in zip(source.words, (row / row.max()).tolist(), strict=True):
            if weight >= LEAST_WEIGHT:
                yield WordLink(source_word, target_word, round(weight, 2))
