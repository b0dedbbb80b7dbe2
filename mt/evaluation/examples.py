"""The example sentences of a report, with the words in which each translation differs from its reference.

A report shows each system's best and worst sentences, and its largest gains and losses against the first system.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import regex
from rapidfuzz.distance import LCSseq
from sacrebleu.metrics import CHRF

from mt.evaluation.systems import ScoredSystem
from mt.evaluation.test_sets import TestSet
from mt.text.characters import LETTER

SHOWN = 10  # sentences in each list
LONGEST_SHOWN = 2000  # characters of one sentence; comparing two takes quadratic time
# What is compared: a whole word where the script has spaces, so that a highlight never separates joined letters.
# Elsewhere, one visible character.
UNIT = regex.compile(rf"(?:(?={LETTER})\X)+|\X", regex.V1)

Matches = dict[int, int]  # from a unit's index in one sentence to its index in the other


class Part(NamedTuple):
    text: str
    differs: bool  # from the other sentence


class Comparison(NamedTuple):
    translation: list[Part]
    reference: list[Part]
    is_exact: bool
    chrf: float


class Example(NamedTuple):
    name: str
    source: str | None
    own: Comparison
    baseline: Comparison | None  # the first system's translation, only in the lists of gains and losses


class ExamplePicker:
    """Chooses the examples. It ranks sentences by chrF, because BLEU means little for a single sentence."""

    def __init__(self, test_set: TestSet, chrf: CHRF) -> None:
        self._test_set = test_set
        self._chrf = chrf
        self._candidates = []  # the sentences that have a reference, as any other always scores 0
        for sentence in range(len(test_set)):
            if any(lines[sentence].strip() for lines in test_set.references):
                self._candidates.append(sentence)

    def lists(self, system: ScoredSystem, baseline: ScoredSystem) -> dict[str, list[Example]]:
        """Return a system's lists of examples, by their headings."""
        chrf = {sentence: system.sentence_chrf(sentence) for sentence in self._candidates}
        # Among equal scores, a longer sentence is more informative.
        ranked = sorted(chrf, key=lambda sentence: (chrf[sentence], len(system.translations[sentence])), reverse=True)
        half = (len(ranked) + 1) // 2  # so that a small set has no sentence in both lists
        lists = {"Best": self._examples(ranked[:half], system), "Worst": self._examples(ranked[half:][::-1], system)}
        if system is not baseline:
            change = {sentence: score - baseline.sentence_chrf(sentence) for sentence, score in chrf.items()}
            ranked = sorted(change, key=lambda sentence: change[sentence])
            gains = [sentence for sentence in reversed(ranked) if change[sentence] > 0]
            losses = [sentence for sentence in ranked if change[sentence] < 0]
            lists["Largest gains over the first system"] = self._examples(gains, system, baseline)
            lists["Largest losses against the first system"] = self._examples(losses, system, baseline)
        return lists

    def _examples(self, ranked: list[int], system: ScoredSystem, baseline: ScoredSystem | None = None) -> list[Example]:
        sources = self._test_set.sources
        examples = []
        for sentence in ranked[:SHOWN]:
            reference = self._closest_reference(sentence, system.translations[sentence])
            example = Example(
                name=self._test_set.name_of(sentence),
                source=_shortened(sources[sentence]) if sources else None,
                own=_compare(system, sentence, reference),
                baseline=_compare(baseline, sentence, reference) if baseline else None,
            )
            examples.append(example)
        return examples

    def _closest_reference(self, sentence: int, translation: str) -> str:
        references = [lines[sentence] for lines in self._test_set.references]
        return max(references, key=lambda reference: self._chrf.sentence_score(translation, [reference]).score)


def _compare(system: ScoredSystem, sentence: int, reference: str) -> Comparison:
    translation = system.translations[sentence]
    our_parts, their_parts = find_differences(_shortened(translation), _shortened(reference))
    return Comparison(our_parts, their_parts, is_exact=translation == reference, chrf=system.sentence_chrf(sentence))


def _shortened(text: str) -> str:
    if len(text) <= LONGEST_SHOWN:
        return text
    return f"{text[:LONGEST_SHOWN]} […]"


def find_differences(translation: str, reference: str) -> tuple[list[Part], list[Part]]:
    """Split both sentences into the parts that they share and the parts that differ, word by word."""
    ours = UNIT.findall(translation)
    theirs = UNIT.findall(reference)
    matches = _align(ours, theirs)
    return _parts(ours, shared=set(matches)), _parts(theirs, shared=set(matches.values()))


def _align(ours: list[str], theirs: list[str]) -> Matches:
    """Match the words first, and then the spaces between them. Otherwise a word could be lost to match more spaces."""
    our_words = [index for index, unit in enumerate(ours) if not unit.isspace()]
    their_words = [index for index, unit in enumerate(theirs) if not unit.isspace()]
    matches = _common_subsequence(ours, our_words, theirs, their_words)
    bounds = [(-1, -1), *matches.items(), (len(ours), len(theirs))]
    for (our_start, their_start), (our_end, their_end) in pairwise(bounds):
        our_gap = range(our_start + 1, our_end)
        their_gap = range(their_start + 1, their_end)
        matches |= _common_subsequence(ours, our_gap, theirs, their_gap)
    return matches


def _common_subsequence(
    ours: list[str], our_indices: Sequence[int], theirs: list[str], their_indices: Sequence[int]
) -> Matches:
    our_units = [ours[index] for index in our_indices]
    their_units = [theirs[index] for index in their_indices]
    matches = {}
    for block in LCSseq.editops(our_units, their_units).as_matching_blocks():
        for offset in range(block.size):
            matches[our_indices[block.a + offset]] = their_indices[block.b + offset]
    return matches


def _parts(units: list[str], shared: set[int]) -> list[Part]:
    """Join neighbouring units that are all shared, or that all differ."""
    parts = []
    for differs, indices in groupby(range(len(units)), lambda index: _differs(units, index, shared)):
        text = "".join(units[index] for index in indices)
        words = text.strip(" ")
        if differs and words:  # a highlight without spaces at its ends is easier to read
            before, _, after = text.partition(words)
            parts += [Part(before, False), Part(words, True), Part(after, False)]
        else:
            parts.append(Part(text, differs))
    return [part for part in parts if part.text]


def _differs(units: list[str], index: int, shared: set[int]) -> bool:
    if index not in shared:
        return True
    # A space between two words that differ joins them in one highlight.
    is_inner_space = units[index] == " " and 0 < index < len(units) - 1
    return is_inner_space and index - 1 not in shared and index + 1 not in shared
