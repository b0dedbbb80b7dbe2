"""All the evidence for links together, as far as it has been learnt."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mt.alignment.inner_stops import InnerStops
from mt.alignment.lattice import MOST_SENTENCES, Band, Gaps, Link, Region, Search, Shape, search
from mt.alignment.lengths import Lengths
from mt.alignment.lexicon import Lexicon
from mt.alignment.punctuation import Punctuation
from mt.alignment.sentence import Sentence
from mt.alignment.side import Side, new_vocabulary
from mt.alignment.times import Times

SHAPES = [(a, b) for a in range(1, MOST_SENTENCES + 1) for b in range(1, MOST_SENTENCES + 2 - a)]
FEWEST_LINKS_TO_LEARN = 3
LEXICON_WEIGHT = 0.45  # of each direction. Both see the same words, and words are not independent.
TRANSLATION_WEIGHT = 0.6  # With a model's translations, they and the sources each count this much.

# The probabilities of the steps, before any are counted.
ONE_TO_ONE = 0.75
EACH_FURTHER_SENTENCE = 0.15
SENTENCE_ALONE = 0.03
PRIOR_WEIGHT = 30  # They count as much as this many links.
PASSAGE = 0.001
TWO_PASSAGES = 0.00001  # It must be under (1 - PASSAGE_CONTINUES) squared, or skipping would gain probability.
PASSAGE_CONTINUES = 0.99
SHORTEST_PASSAGE = 4  # sentences


class Evidence:
    def __init__(
        self, sources: Sequence[Sentence], targets: Sequence[Sentence], translations: Sequence[Sentence]
    ) -> None:
        """`translations` has a model's translation of each source, or is empty. Its words count like the source's."""
        vocabulary = new_vocabulary()
        source = Side(sources, vocabulary)
        target = Side(targets, vocabulary)
        source_texts = [source, Side(translations, vocabulary)] if translations else [source]
        self._lexicons = [Lexicon(text, target, len(vocabulary)) for text in source_texts]
        self._reverse_lexicons = [Lexicon(target, text, len(vocabulary)) for text in source_texts]
        self._punctuation = Punctuation(source, target)
        self._inner_stops = InnerStops(source, target)
        self._word_weight = LEXICON_WEIGHT * (TRANSLATION_WEIGHT if translations else 1)
        self._steps = _step_scores([])
        self.lengths = Lengths(source, target)
        self.times = Times(source, target)
        self.knows_words = False

    def learn(self, regions: Sequence[Region], pairs_by_region: Sequence[Sequence[Link]]) -> None:
        pairs = [link for each in pairs_by_region for link in each]
        if len(pairs) < FEWEST_LINKS_TO_LEARN:
            return
        self._steps = _step_scores(pairs_by_region)
        self._punctuation.learn(pairs)
        self._inner_stops.learn(pairs)
        self.lengths.learn(pairs)
        for lexicon in self._lexicons:
            lexicon.learn(pairs)
        for lexicon in self._reverse_lexicons:
            lexicon.learn([Link(target, source, probability) for source, target, probability in pairs])
        self.knows_words = True
        for region, own in zip(regions, pairs_by_region, strict=True):
            if self.times.are_known(region) and len(own) >= FEWEST_LINKS_TO_LEARN:
                self.times.learn(region.source, own)

    def forget_words(self) -> None:
        for lexicon in self._lexicons + self._reverse_lexicons:
            lexicon.learn([])
        self.knows_words = False

    def search(self, band: Band, shapes: Sequence[Shape], *, use_times: bool = True) -> Search:
        rows, columns = band.source_stops, band.target_stops
        scores = self._word_scores(band, shapes)
        for of_shape, shape in zip(scores, shapes, strict=True):
            of_shape += self._steps[shape] + self.lengths.scores(shape, rows, columns)
            of_shape += self._punctuation.scores(shape, rows, columns) + self._inner_stops.scores(shape, rows, columns)
            if use_times and self.times.are_known(band.region):
                of_shape += self.times.scores(shape, band)
        passages = map(math.log, (PASSAGE, TWO_PASSAGES, PASSAGE_CONTINUES))
        gaps = Gaps(self._steps[1, 0], self._steps[0, 1], *passages)
        return search(band, shapes, scores, gaps)

    def one_way_scores(self, band: Band, shapes: Sequence[Shape], is_transposed: bool) -> np.ndarray:
        """Score links quickly, with one lexicon. If `is_transposed`, the band's rows are the target's sentences."""
        lexicon = (self._reverse_lexicons if is_transposed else self._lexicons)[0]
        return 2 * LEXICON_WEIGHT * lexicon.scores(band, shapes)

    def _word_scores(self, band: Band, shapes: Sequence[Shape]) -> np.ndarray:
        transposed = band.transposed()
        cells = transposed.cells_at(band.columns, band.rows)
        scores = np.zeros((len(shapes), band.size), np.float32)
        for lexicon, reverse in zip(self._lexicons, self._reverse_lexicons, strict=True):
            scores += lexicon.scores(band, shapes)
            scores += reverse.scores(transposed, [(b, a) for a, b in shapes])[:, cells]
        scores *= self._word_weight
        return scores


def unavoidable_score(region: Region) -> float:
    """Return the score of the steps that even a perfect translation needs, because one side has more sentences."""
    surplus = abs(len(region.source) - len(region.target))
    return max(surplus * math.log(EACH_FURTHER_SENTENCE), math.log(PASSAGE) + surplus * math.log(PASSAGE_CONTINUES))


def _step_scores(pairs_by_region: Sequence[Sequence[Link]]) -> dict[Shape, float]:
    """Return the log-probability of each shape of link, and of a sentence alone, by how often they were found."""
    counts: Counter[Shape] = Counter()
    for pairs in pairs_by_region:
        counts.update((len(link.source), len(link.target)) for link in pairs)
        for earlier, later in pairwise(pairs):
            sources = later.source.start - earlier.source.stop
            targets = later.target.start - earlier.target.stop
            counts[1, 0] += sources if sources < SHORTEST_PASSAGE else 0
            counts[0, 1] += targets if targets < SHORTEST_PASSAGE else 0
    priors = {(a, b): ONE_TO_ONE * EACH_FURTHER_SENTENCE ** (a + b - 2) for a, b in SHAPES}
    priors |= {(1, 0): SENTENCE_ALONE, (0, 1): SENTENCE_ALONE}
    total = counts.total() + PRIOR_WEIGHT
    return {shape: math.log((counts[shape] + PRIOR_WEIGHT * prior) / total) for shape, prior in priors.items()}
