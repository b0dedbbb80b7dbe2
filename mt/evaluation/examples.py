"""The sentences that a report shows: each system's best and worst, and those that differ most from the first's."""

from dataclasses import dataclass

from sacrebleu.metrics import CHRF

from mt.evaluation.differences import Piece, find_differences
from mt.evaluation.systems import ScoredSystem
from mt.evaluation.test_sets import TestSet

SHOWN = 10  # sentences in each list
LONGEST_SHOWN = 2000  # characters of one sentence; comparing two takes quadratic time


@dataclass(frozen=True)
class Comparison:
    """One system's translation of a sentence, set against a reference."""

    translation: list[Piece]
    reference: list[Piece]
    is_exact: bool
    chrf: float


@dataclass(frozen=True)
class Example:
    number: int  # counted from 1
    source: str | None
    own: Comparison
    baseline: Comparison | None  # the first system's, in the lists of gains and losses


class ExamplePicker:
    """Picks sentences by their own chrF, which unlike BLEU is meaningful for one sentence."""

    def __init__(self, test_set: TestSet, chrf: CHRF) -> None:
        self._test_set = test_set
        self._chrf = chrf
        self._candidates = []  # without a reference, every translation scores 0
        for sentence in range(len(test_set)):
            if any(lines[sentence].strip() for lines in test_set.references):
                self._candidates.append(sentence)

    def lists(self, system: ScoredSystem, baseline: ScoredSystem) -> dict[str, list[Example]]:
        """A system's examples, under their headings."""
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
            # Among equal scores, the longer sentence is the more telling.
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


def _compare(system: ScoredSystem, sentence: int, reference: str) -> Comparison:
    translation = system.translations[sentence]
    our_pieces, their_pieces = find_differences(_shortened(translation), _shortened(reference))
    return Comparison(our_pieces, their_pieces, is_exact=translation == reference, chrf=system.sentence_chrf(sentence))


def _shortened(text: str) -> str:
    if len(text) <= LONGEST_SHOWN:
        return text
    return f"{text[:LONGEST_SHOWN]} […]"
