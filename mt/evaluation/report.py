"""The HTML report: the scores, the scores by sentence length, and examples. Its template is `report.html`."""

from bisect import bisect_right
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import regex

from mt.evaluation.examples import ExamplePicker
from mt.evaluation.scores import Scorer, label_of
from mt.evaluation.systems import ScoredSystem
from mt.evaluation.table import score_table
from mt.evaluation.test_sets import TestSet, sample_text

LENGTH_GROUPS = 5
RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
LEFT_TO_RIGHT = regex.compile(r"\p{Bidi_Class=L}")
# Names and placeholders put many Latin letters into Arabic text, but Latin text rarely has Arabic letters.
RIGHT_TO_LEFT_WEIGHT = 3
NOT_IN_HTML = regex.compile(r"(?!\t)[\p{Control}\p{Surrogate}\p{Noncharacter_Code_Point}]")


class ScoredSet(NamedTuple):
    """One test set in one direction, with each system's scores on it."""

    result: dict[str, Any]
    test_set: TestSet
    systems: list[ScoredSystem]
    scorer: Scorer


class LengthScores(NamedTuple):
    """The scores on a group of sentences whose references have a similar length."""

    shortest: int
    longest: int
    sentences: int
    scores: list[float]  # one for each system


class TextLayout:
    """The `lang` and `dir` attributes that a browser needs for the sentences of one language."""

    def __init__(self, language: str, lines: Sequence[str]) -> None:
        self.language = language.replace("_", "-")
        sample = sample_text(lines)
        right_to_left = len(RIGHT_TO_LEFT.findall(sample))
        left_to_right = len(LEFT_TO_RIGHT.findall(sample))
        self._is_right_to_left = RIGHT_TO_LEFT_WEIGHT * right_to_left > left_to_right

    def dir_attribute(self, text: str) -> str:
        """Return a sentence's `dir`. `auto` follows the first letter, which is wrong for Arabic after a Latin name."""
        if self._is_right_to_left and RIGHT_TO_LEFT.search(text):
            return "rtl"
        return "auto"


def render_report(scored_sets: Sequence[ScoredSet]) -> str:
    """Make one self-contained HTML page."""
    score_rows, footnotes = score_table([scored.result for scored in scored_sets])
    template = jinja2.Template(
        files("mt.evaluation").joinpath("report.html").read_text(encoding="utf-8"),
        autoescape=True,
        finalize=_printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return template.render(
        test_names=[scored.test_set.name for scored in scored_sets],
        notice=scored_sets[0].scorer.notice,
        score_rows=score_rows,
        footnotes=footnotes,
        system_names=[system.name for system in scored_sets[0].systems],
        sections=list(map(_section, scored_sets)),
    )


def _section(scored: ScoredSet) -> dict[str, Any]:
    result, test_set, systems, scorer = scored
    length_unit, lengths = _reference_lengths(test_set, scorer)
    by_length = _scores_by_length(lengths, systems, scorer.main_metric)
    picker = ExamplePicker(test_set, scorer.chrf)
    return {
        "test_name": test_set.name,
        "lead_metric": label_of(scorer.main_metric, result["signatures"][scorer.main_metric]),
        "length_unit": length_unit,
        "by_length": by_length,
        "highest_score": max(max(group.scores) for group in by_length),
        "examples": [(system.name, picker.lists(system, systems[0])) for system in systems],
        "source": TextLayout(test_set.direction.source, test_set.sources),
        "target": TextLayout(test_set.direction.target, test_set.references[0]),
    }


def length_groups(lengths: Sequence[int]) -> list[list[int]]:
    """Group the sentence numbers by length, shortest first. Groups have a similar size, and equal lengths share one."""
    ordered = sorted(lengths)
    quantiles = {ordered[len(ordered) * part // LENGTH_GROUPS] for part in range(LENGTH_GROUPS)}
    starts = sorted(quantiles)
    groups: list[list[int]] = [[] for _ in starts]
    for sentence, length in enumerate(lengths):
        group = bisect_right(starts, length) - 1
        groups[group].append(sentence)
    return groups


def _reference_lengths(test_set: TestSet, scorer: Scorer) -> tuple[str, list[int]]:
    """Return the unit of length, and each reference's length. The unit is tokens if BLEU can find the words."""
    references = test_set.references[0]
    if scorer.main_metric == "bleu":
        return "Tokens", [len(scorer.bleu.tokenizer(line).split()) for line in references]
    return "Characters", [len(line) for line in references]


def _scores_by_length(lengths: Sequence[int], systems: Sequence[ScoredSystem], metric: str) -> list[LengthScores]:
    rows = []
    for group in length_groups(lengths):
        group_lengths = [lengths[sentence] for sentence in group]
        scores = [system.measurements[metric].score_of(group) for system in systems]
        rows.append(LengthScores(min(group_lengths), max(group_lengths), len(group), scores))
    return rows


def _printable(value: object) -> object:
    """Replace the characters that HTML cannot escape. A macro's result is markup already, and is not changed."""
    if isinstance(value, str) and not hasattr(value, "__html__"):
        return NOT_IN_HTML.sub("\ufffd", value)
    return value
