"""Evidence from how sentences end: with which sign, before a small letter or not, and at a paragraph's end or not.

An ending tells two things. A question is translated by a question. And some endings, such as a colon, are often inside
a link, while the end of a paragraph hardly ever is.
"""

from collections.abc import Sequence

import numpy as np
import regex

from mt.alignment.lattice import Link, Shape
from mt.alignment.side import Side

SIGNS = ("?？؟", "!！", ".。।።", ":：", ";；؛", ",，、،")  # The first that a sentence ends with names its ending.
JOINING_WEIGHT = 10  # The share of all endings that are inside a link counts as much as this many of one kind.
AGREEMENT_SMOOTHING = 1  # links that are added to each count

_LAST_SIGNS = regex.compile(r"(?r)[^\p{L}\p{N}]*+")
_STARTS_SMALL = regex.compile(r"\P{L}*+\p{Ll}")


class Punctuation:
    def __init__(self, source: Side, target: Side) -> None:
        self._source = _Endings(source)
        self._target = _Endings(target)
        self._agreement: list[np.ndarray] = []  # a table for each feature, by the source's kind and the target's

    def learn(self, pairs: Sequence[Link]) -> None:
        self._source.learn([link.source for link in pairs])
        self._target.learn([link.target for link in pairs])
        source_ends = [link.source[-1] for link in pairs]
        target_ends = [link.target[-1] for link in pairs]
        self._agreement = []
        for source, target in zip(self._source.shared_features, self._target.shared_features, strict=True):
            counts = np.zeros((source.max() + 1, target.max() + 1))
            np.add.at(counts, (source[source_ends], target[target_ends]), 1)
            by_chance = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(pairs)
            self._agreement.append(np.log((counts + AGREEMENT_SMOOTHING) / (by_chance + AGREEMENT_SMOOTHING)))

    def scores(self, shape: Shape, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        scores = self._source.joining_scores(shape[0], rows) + self._target.joining_scores(shape[1], columns)
        features = zip(self._agreement, self._source.shared_features, self._target.shared_features, strict=False)
        for table, source, target in features:
            scores += table[source[rows - 1], target[columns - 1]]
        return scores


class _Endings:
    """The kinds of ending that one side's sentences have. A feature gives each sentence a small number."""

    def __init__(self, side: Side) -> None:
        signs = np.array([_sign_of(sentence.text) for sentence in side.sentences])
        paragraphs = np.array([sentence.ends_paragraph for sentence in side.sentences], int)
        before_small = np.array([*(bool(_STARTS_SMALL.match(each.text)) for each in side.sentences[1:]), False])
        self.shared_features = (signs, paragraphs)
        self._joining_features = (2 * signs + before_small, paragraphs)
        self._joining_offsets = np.zeros(len(side) + 1)  # the total score of joining all endings before a sentence

    def learn(self, links: Sequence[range]) -> None:
        inner = [index for sentences in links for index in sentences[:-1]]
        outer = [sentences[-1] for sentences in links]
        usual_share = (len(inner) + 1) / (len(inner) + len(outer) + 2)
        scores = np.zeros(len(self._joining_offsets) - 1)
        for kinds in self._joining_features:
            joined, cut = (np.bincount(kinds[indices], minlength=kinds.max() + 1) for indices in (inner, outer))
            shares = (joined + JOINING_WEIGHT * usual_share) / (joined + cut + JOINING_WEIGHT)
            scores += (_log_odds(shares) - _log_odds(usual_share))[kinds]
        self._joining_offsets[1:] = np.cumsum(scores)

    def joining_scores(self, size: int, stops: np.ndarray) -> np.ndarray:
        """Score the endings inside the runs of `size` sentences that end before `stops`."""
        return self._joining_offsets[np.maximum(stops - 1, 0)] - self._joining_offsets[np.maximum(stops - size, 0)]


def _sign_of(text: str) -> int:
    last_signs = set(_LAST_SIGNS.match(text)[0])
    return next((kind for kind, signs in enumerate(SIGNS) if last_signs.intersection(signs)), len(SIGNS))


def _log_odds(share: np.ndarray | float) -> np.ndarray:
    return np.log(share / (1 - share))
