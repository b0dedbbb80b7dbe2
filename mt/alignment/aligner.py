"""Aligning documents: search for links, learn from them what translations look like, and search again.

The first round knows only lengths and equal words, and searches everywhere. Later rounds have all the evidence, and
search near the links of the round before. All documents of a folder learn together.

A lexicon can be learnt even from unrelated texts, as neighbouring sentences share their topic's words. So a last search
without the lexicon checks that the documents are translations at all.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from statistics import fmean
from typing import NamedTuple

from mt import console
from mt.alignment.anchors import small_parts
from mt.alignment.evidence import SHAPES, Evidence, unavoidable_score
from mt.alignment.lattice import Band, Link, Region, Search
from mt.alignment.sentence import Sentence

FIRST_SHAPES = [(1, 1), (1, 2), (2, 1), (2, 2)]
FEW_GUESSES = 0.2  # So small a share of guessed parts is mended by the later rounds.
ROUNDS = 4  # after the first
MANY_SENTENCES = 2000  # So many teach a good lexicon at once.
ROUNDS_FOR_MANY = 2  # unless a document still has to be cut again
RADIUS = 8  # sentences by which a round may move a link
CHECKING_RADIUS = 3

# These are log-odds. Whoever aligns two documents believes that they belong together, and a few sentences cannot prove
# it. But unrelated documents can also gain some evidence by chance, which grows with the root of their length.
BENEFIT_OF_THE_DOUBT = 9
CHANCE_EVIDENCE = 3
LEAST_RELATEDNESS = 0.5
SURE = 0.9
LEAST_SURE_SHARE = 0.05  # of the shorter document. Unrelated articles of one encyclopedia give up to 3% in sure pairs.
FEWEST_PAIRS_BEYOND_DOUBT = 500  # In a long document, chance pairs far fewer than half of the sentences.


class DocumentPair(NamedTuple):
    source: Sequence[Sentence]
    target: Sequence[Sentence]
    translations: Sequence[Sentence] = ()
    """A model's translation of each source sentence, if there is a model."""


class _Draft(NamedTuple):
    """The pairs that have been found in two documents so far."""

    pairs: list[Link]
    is_guess: bool
    """Whether long documents were cut at guessed places. The next round then searches everywhere again."""


def align(documents: Sequence[DocumentPair]) -> list[list[Link]]:
    """Return the links of each pair of documents, in order. Every document must have a sentence.

    Each sentence is in exactly one link. Documents that do not translate each other get no link with two sides.
    """
    sources = _ranges([len(each.source) for each in documents])
    targets = _ranges([len(each.target) for each in documents])
    regions = list(map(Region, sources, targets))
    evidence = Evidence(
        sources=[sentence for each in documents for sentence in each.source],
        targets=[sentence for each in documents for sentence in each.target],
        translations=[sentence for each in documents for sentence in each.translations],
    )
    rounds = ROUNDS if sources[-1].stop < MANY_SENTENCES else ROUNDS_FOR_MANY
    with console.Progress("Aligning", 1 + rounds, "%") as progress:
        drafts = [_search_everywhere(region, evidence) for region in regions]
        for number in range(1, ROUNDS + 1):
            progress.advance(number <= rounds)
            is_cut_again = any(draft.is_guess for draft in drafts)
            earlier = _places(drafts)
            evidence.learn(regions, [draft.pairs for draft in drafts])
            found = []
            for index, region in enumerate(regions):
                draft = _search_everywhere(region, evidence) if drafts[index].is_guess else drafts[index]
                found.append(evidence.search(Band.around(region, draft.pairs, RADIUS), SHAPES))
                drafts[index] = draft._replace(pairs=found[-1].pairs)
            if _places(drafts) == earlier or (number >= rounds and not is_cut_again):
                break
    evidence.forget_words()
    return [
        list(_all_links(region, each, _relatedness(region, each.pairs, evidence)))
        for region, each in zip(regions, found, strict=True)
    ]


def _search_everywhere(region: Region, evidence: Evidence) -> _Draft:
    parts = list(small_parts(region, evidence))
    pairs = []
    for small in (part.region for part in parts if part.region.source and part.region.target):
        # The delay of subtitles may not be known yet, so their times count only if they agree.
        choices = (True, False) if evidence.times.are_known(small) else (False,)
        searches = [evidence.search(Band.whole(small), FIRST_SHAPES, use_times=choice) for choice in choices]
        pairs += max(searches, key=lambda each: each.evidence).pairs
    return _Draft(pairs, is_guess=fmean(part.is_guess for part in parts) > FEW_GUESSES)


def _places(drafts: Sequence[_Draft]) -> list[tuple[range, range]]:
    return [(link.source, link.target) for draft in drafts for link in draft.pairs]


def _relatedness(region: Region, pairs: Sequence[Link], evidence: Evidence) -> float:
    """Return the probability that two documents translate each other, at least in part."""
    sentences = min(len(region.source), len(region.target))
    if sum(link.probability >= SURE for link in pairs) < int(LEAST_SURE_SHARE * sentences):
        return 0
    if len(pairs) > max(sentences / 2, FEWEST_PAIRS_BEYOND_DOUBT):
        return 1
    check = evidence.search(Band.around(region, pairs, CHECKING_RADIUS), SHAPES)
    by_chance = unavoidable_score(region) + CHANCE_EVIDENCE * math.sqrt(sentences)
    log_odds = check.evidence - by_chance + BENEFIT_OF_THE_DOUBT
    return (1 + math.tanh(log_odds / 2)) / 2  # the logistic function, in a form that cannot overflow


def _all_links(region: Region, found: Search, relatedness: float) -> Iterator[Link]:
    """Yield the pairs, and a link for each sentence between them. Indices count from the region's start."""
    source_alone, target_alone = (1 - relatedness * (1 - alone) for alone in (found.source_alone, found.target_alone))

    def gaps(sources: range, targets: range) -> Iterator[Link]:
        yield from (Link(range(i, i + 1), range(0), float(source_alone[i])) for i in sources)
        yield from (Link(range(0), range(j, j + 1), float(target_alone[j])) for j in targets)

    row = column = 0
    for link in found.pairs if relatedness >= LEAST_RELATEDNESS else ():
        source = range(link.source.start - region.source.start, link.source.stop - region.source.start)
        target = range(link.target.start - region.target.start, link.target.stop - region.target.start)
        yield from gaps(range(row, source.start), range(column, target.start))
        yield Link(source, target, relatedness * link.probability)
        row, column = source.stop, target.stop
    yield from gaps(range(row, len(region.source)), range(column, len(region.target)))


def _ranges(sizes: Sequence[int]) -> list[range]:
    return [range(start, stop) for start, stop in pairwise(accumulate(sizes, initial=0))]
