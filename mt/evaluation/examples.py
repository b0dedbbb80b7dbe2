"""The example sentences of a report, with the words in which each translation differs from its reference.

A report shows each system's best and worst sentences, and its largest gains and losses against the first system.
"""

from dataclasses import dataclass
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

Match = tuple[int, int]  # the indices of one unit in two sentences


class Part(NamedTuple):
    """A part of a sentence, and whether it differs from the other sentence."""

    text: str
    differs: bool


@dataclass(frozen=True)
class Comparison:
    """One system's translation of a sentence, compared with a reference."""

    translation: list[Part]
    reference: list[Part]
    is_exact: bool
    chrf: float


@dataclass(frozen=True)
class Example:
    number: int  # counted from 1
    source: str | None
    own: Comparison
    baseline: Comparison | None  # the first system's translation, only in the lists of gains and losses


class ExamplePicker:
    """A chooser of examples. It ranks sentences by chrF, because BLEU means little for a single sentence."""

    def __init__(self, test_set: TestSet, chrf: CHRF) -> None:
        self._test_set = test_set
        self._chrf = chrf
        self._candidates = []  # the sentences that have a reference, as any other always scores 0
        for sentence in range(len(test_set)):
            if any(lines[sentence].strip() for lines in test_set.references):
                self._candidates.append(sentence)

    def lists(self, system: ScoredSystem, baseline: ScoredSystem) -> dict[str, list[Example]]:
        """Return a system's lists of examples, by their headings."""
        best, worst = self._best_and_worst(system)
        lists = {
            "Best": self._examples(best, system),
            "Worst": self._examples(worst, system),
        }
        if system is not baseline:
            gains, losses = self._gains_and_losses(system, baseline)
            lists["Largest gains over the first system"] = self._examples(gains, system, baseline)
            lists["Largest losses against the first system"] = self._examples(losses, system, baseline)
        return lists

    def _best_and_worst(self, system: ScoredSystem) -> tuple[list[int], list[int]]:
        def quality(sentence: int) -> tuple[float, int]:
            # Among equal scores, a longer sentence is more informative.
            return system.sentence_chrf(sentence), len(system.translations[sentence])

        ranked = sorted(self._candidates, key=quality, reverse=True)
        half = (len(ranked) + 1) // 2  # so that a small set has no sentence in both lists
        best = ranked[:half][:SHOWN]
        worst = ranked[half:][::-1][:SHOWN]
        return best, worst

    def _gains_and_losses(self, system: ScoredSystem, baseline: ScoredSystem) -> tuple[list[int], list[int]]:
        change = {}
        for sentence in self._candidates:
            change[sentence] = system.sentence_chrf(sentence) - baseline.sentence_chrf(sentence)
        ranked = sorted(change, key=lambda sentence: change[sentence])
        gains = [sentence for sentence in reversed(ranked) if change[sentence] > 0]
        losses = [sentence for sentence in ranked if change[sentence] < 0]
        return gains[:SHOWN], losses[:SHOWN]

    def _examples(
        self, sentences: list[int], system: ScoredSystem, baseline: ScoredSystem | None = None
    ) -> list[Example]:
        sources = self._test_set.sources
        examples = []
        for sentence in sentences:
            reference = self._closest_reference(sentence, system.translations[sentence])
            example = Example(
                number=sentence + 1,
                source=_shortened(sources[sentence]) if sources else None,
                own=_compare(system, sentence, reference),
                baseline=_compare(baseline, sentence, reference) if baseline else None,
            )
            examples.append(example)
        return examples

    def _closest_reference(self, sentence: int, translation: str) -> str:
        references = [lines[sentence] for lines in self._test_set.references]
        return max(references, key=lambda reference: self._chrf.sentence_score(translation, [reference]).score)


def find_differences(translation: str, reference: str) -> tuple[list[Part], list[Part]]:
    """Split both sentences into the parts that they share and the parts that differ, word by word."""
    ours = UNIT.findall(translation)
    theirs = UNIT.findall(reference)
    matches = _align(ours, theirs)
    our_shared = {index for index, _ in matches}
    their_shared = {index for _, index in matches}
    return _parts(ours, our_shared), _parts(theirs, their_shared)


def _compare(system: ScoredSystem, sentence: int, reference: str) -> Comparison:
    translation = system.translations[sentence]
    our_parts, their_parts = find_differences(_shortened(translation), _shortened(reference))
    return Comparison(our_parts, their_parts, is_exact=translation == reference, chrf=system.sentence_chrf(sentence))


def _shortened(text: str) -> str:
    if len(text) <= LONGEST_SHOWN:
        return text
    return f"{text[:LONGEST_SHOWN]} […]"


def _align(ours: list[str], theirs: list[str]) -> list[Match]:
    """Match the words first, and then the spaces between them. Otherwise a word could be lost to match more spaces."""
    our_words = [index for index, unit in enumerate(ours) if not unit.isspace()]
    their_words = [index for index, unit in enumerate(theirs) if not unit.isspace()]
    words = _common_subsequence(ours, our_words, theirs, their_words)
    spaces = []
    bounds = [(-1, -1), *words, (len(ours), len(theirs))]
    for (our_start, their_start), (our_end, their_end) in pairwise(bounds):
        our_gap = list(range(our_start + 1, our_end))
        their_gap = list(range(their_start + 1, their_end))
        spaces += _common_subsequence(ours, our_gap, theirs, their_gap)
    return words + spaces


def _common_subsequence(
    ours: list[str], our_indices: list[int], theirs: list[str], their_indices: list[int]
) -> list[Match]:
    """Return the longest common subsequence of the units at these indices."""
    our_units = [ours[index] for index in our_indices]
    their_units = [theirs[index] for index in their_indices]
    matches = []
    for block in LCSseq.editops(our_units, their_units).as_matching_blocks():
        for offset in range(block.size):
            matches.append((our_indices[block.a + offset], their_indices[block.b + offset]))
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
