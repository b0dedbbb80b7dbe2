"""Aligning documents: search for links, learn from them what translations look like, and search again.

The first round knows only lengths and equal words, and searches everywhere. Later rounds have all the evidence, and
search near the links of the round before. All documents of a folder learn together.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from mt import console
from mt.alignment.anchors import small_regions
from mt.alignment.lattice import MOST_SENTENCES, Band, Gaps, Link, Region, Search, Shape, search
from mt.alignment.lengths import Lengths
from mt.alignment.lexicon import Lexicon
from mt.alignment.punctuation import Punctuation
from mt.alignment.sentence import Sentence
from mt.alignment.side import Side, new_vocabulary
from mt.alignment.times import Times

FIRST_SHAPES = [(1, 1), (1, 2), (2, 1), (2, 2)]
SHAPES = [(a, b) for a in range(1, MOST_SENTENCES + 1) for b in range(1, MOST_SENTENCES + 2 - a)]
MOST_ROUNDS = 6
SETTLED_SHARE = 0.99  # The rounds end when this share of the links has not changed.
RADIUS = 8  # sentences by which a round may move a link
FEWEST_LINKS_TO_LEARN = 3
LEXICON_WEIGHT = 0.45  # of each direction. Both see the same words, and words are not independent.

# The probabilities of the steps, before any are counted.
ONE_TO_ONE = 0.75
EACH_FURTHER_SENTENCE = 0.1
SENTENCE_ALONE = 0.03
PRIOR_WEIGHT = 30  # They count as much as this many links.
PASSAGE = 0.001
PASSAGE_CONTINUES = 0.95
SHORTEST_PASSAGE = 4  # sentences

LEAST_EVIDENCE = 0.0


class DocumentPair(NamedTuple):
    source: Sequence[Sentence]
    target: Sequence[Sentence]
    translations: Sequence[Sentence] = ()
    """A model's translation of each source sentence, if there is a model."""


class Alignment(NamedTuple):
    links: list[Link]
    """The links in order, with indices into the pair's own sentences. Each sentence is in exactly one."""
    is_related: bool
    evidence: float = 0


def align(documents: Sequence[DocumentPair]) -> list[Alignment]:
    """Align each pair of documents. Every document must have a sentence."""
    regions = list(
        map(Region, _ranges([len(each.source) for each in documents]), _ranges([len(each.target) for each in documents]))
    )
    model = _Model(documents)
    with console.Progress("Aligning", MOST_ROUNDS, "%") as progress:
        found = [model.search_everywhere(region) for region in regions]
        for _ in range(MOST_ROUNDS - 1):
            progress.advance()
            model.learn(regions, found)
            earlier = _places(found)
            found = [model.search_near(region, each.pairs) for region, each in zip(regions, found, strict=True)]
            if len(earlier & _places(found)) >= SETTLED_SHARE * len(earlier | _places(found)):
                break
    return [_alignment(region, each) for region, each in zip(regions, found, strict=True)]


class _Model:
    """All the evidence for links, as far as it has been learnt."""

    def __init__(self, documents: Sequence[DocumentPair]) -> None:
        vocabulary = new_vocabulary()
        source = Side([sentence for each in documents for sentence in each.source], vocabulary)
        target = Side([sentence for each in documents for sentence in each.target], vocabulary)
        translations = [sentence for each in documents for sentence in each.translations]
        source_texts = [source, Side(translations, vocabulary)] if translations else [source]
        self._lexicons = [Lexicon(text, target, len(vocabulary)) for text in source_texts]
        self._reverse_lexicons = [Lexicon(target, text, len(vocabulary)) for text in source_texts]
        self._lengths = Lengths(source, target)
        self._punctuation = Punctuation(source, target)
        self._times = Times(source, target)
        self._steps = _step_scores([])

    def learn(self, regions: Sequence[Region], found: Sequence[Search]) -> None:
        pairs = [link for each in found for link in each.pairs]
        if len(pairs) < FEWEST_LINKS_TO_LEARN:
            return
        self._steps = _step_scores(found)
        self._lengths.learn(pairs)
        self._punctuation.learn(pairs)
        for lexicon in self._lexicons:
            lexicon.learn(pairs)
        for lexicon in self._reverse_lexicons:
            lexicon.learn([Link(target, source, probability) for source, target, probability in pairs])
        for region, each in zip(regions, found, strict=True):
            if self._times.are_known(*region) and len(each.pairs) >= FEWEST_LINKS_TO_LEARN:
                self._times.learn(region.source, each.pairs)

    def search_everywhere(self, region: Region) -> Search:
        """Find the first links. The times of subtitles count only if they agree without a delay."""
        choices = (True, False) if self._times.are_known(*region) else (False,)
        parts = []
        for part in small_regions(region, self._lengths):
            if part.source and part.target:
                searches = [self._search(Band.whole(part), FIRST_SHAPES, use_times) for use_times in choices]
                parts.append(max(searches, key=lambda each: each.evidence))
        pairs = [link for part in parts for link in part.pairs]
        return Search(pairs, np.ones(len(region.source)), np.ones(len(region.target)), 0)

    def search_near(self, region: Region, pairs: Sequence[Link]) -> Search:
        return self._search(Band.around(region, pairs, RADIUS), SHAPES, self._times.are_known(*region))

    def _search(self, band: Band, shapes: Sequence[Shape], use_times: bool) -> Search:
        rows, columns = band.source_stops, band.target_stops
        transposed = band.transposed()
        cells = transposed.cells_at(band.columns, band.rows)
        scores = np.zeros((len(shapes), band.size), np.float32)
        for lexicon, reverse in zip(self._lexicons, self._reverse_lexicons, strict=True):
            scores += lexicon.scores(band, shapes)
            scores += reverse.scores(transposed, [(b, a) for a, b in shapes])[:, cells]
        scores *= LEXICON_WEIGHT / len(self._lexicons) ** TRANSLATION_EXPONENT
        for of_shape, shape in zip(scores, shapes, strict=True):
            of_shape += self._steps[shape] + self._lengths.scores(shape, rows, columns)
            of_shape += self._punctuation.scores(shape, rows, columns)
            if use_times:
                of_shape += self._times.scores(shape, rows, columns)
        gaps = Gaps(self._steps[1, 0], self._steps[0, 1], math.log(PASSAGE), math.log(PASSAGE_CONTINUES))
        return search(band, shapes, scores, gaps)


TRANSLATION_EXPONENT = 1


def _step_scores(found: Sequence[Search]) -> dict[Shape, float]:
    """Return the log-probability of each shape of link, and of a sentence alone, by how often they were found."""
    counts: Counter[Shape] = Counter()
    for each in found:
        counts.update((len(link.source), len(link.target)) for link in each.pairs)
        for earlier, later in pairwise(each.pairs):
            skipped = {(1, 0): later.source.start - earlier.source.stop, (0, 1): later.target.start - earlier.target.stop}
            counts.update({shape: count for shape, count in skipped.items() if count < SHORTEST_PASSAGE})
    priors = {(a, b): ONE_TO_ONE * EACH_FURTHER_SENTENCE ** (a + b - 2) for a, b in SHAPES}
    priors |= {(1, 0): SENTENCE_ALONE, (0, 1): SENTENCE_ALONE}
    total = counts.total() + PRIOR_WEIGHT
    return {shape: math.log((counts[shape] + PRIOR_WEIGHT * prior) / total) for shape, prior in priors.items()}


def _alignment(region: Region, found: Search) -> Alignment:
    surplus = abs(len(region.source) - len(region.target))  # So many sentences are left out even by the best path.
    unavoidable = max(surplus * math.log(EACH_FURTHER_SENTENCE), math.log(PASSAGE) + surplus * math.log(PASSAGE_CONTINUES))
    evidence = found.evidence - unavoidable
    if evidence < LEAST_EVIDENCE or not found.pairs:
        found = Search([], np.ones(len(region.source)), np.ones(len(region.target)), evidence)
    return Alignment(list(_with_gaps(region, found)), is_related=bool(found.pairs), evidence=evidence)


def _with_gaps(region: Region, found: Search) -> Iterator[Link]:
    """Yield the pairs, and between them a link for each sentence that has no partner."""
    row = column = 0
    end = Link(region.source[len(region.source) :], region.target[len(region.target) :], 0)
    for link in [*found.pairs, end]:
        source = range(link.source.start - region.source.start, link.source.stop - region.source.start)
        target = range(link.target.start - region.target.start, link.target.stop - region.target.start)
        yield from (Link(range(i, i + 1), range(0), float(found.source_alone[i])) for i in range(row, source.start))
        yield from (Link(range(0), range(j, j + 1), float(found.target_alone[j])) for j in range(column, target.start))
        if link is not end:
            yield Link(source, target, link.probability)
        row, column = source.stop, target.stop


def _places(found: Sequence[Search]) -> set[tuple[range, range]]:
    return {(link.source, link.target) for each in found for link in each.pairs}


def _ranges(sizes: Sequence[int]) -> list[range]:
    return [range(start, stop) for start, stop in pairwise(accumulate(sizes, initial=0))]
