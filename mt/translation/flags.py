"""Review flags: reasons to check a translation. `benchmarks/flags.py` measures how well each flag finds bad lines."""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from mt.corpus.cleaning import length
from mt.formats.notices import listed
from mt.text.characters import words_of
from mt.text.direction import Direction
from mt.text.negation import is_negated
from mt.text.numbers import changed_numbers
from mt.text.repetition import adds_loop

LOW_SCORE = -0.9  # mean log-probability per token
SHORTEST_RATIO = 0.6  # of a translation's length to its source's
LONGEST_RATIO = 1.7
LENGTH_SLACK = 6  # characters, because "OK" may become "D'accord"
COPIED_SHARE = 0.7  # of the words. A translation that copies this many is mostly a copy.
FEWEST_WORDS_FOR_SHARE = 4  # in a shorter text, a name alone would reach that share
_BRACKETS = ("(（", ")）", "[［【", "]］】")
_SHOWN = 3  # the most numbers or spans that one reason lists


class Flag(StrEnum):
    """The kinds of flag, worst first. A reason starts with one of these and a colon, and programs may rely on that."""

    LOOP = "loop"
    COPY = "copy"
    NUMBER = "number"
    LENGTH = "length"
    SCORE = "score"
    SPAN = "span"
    TERM = "term"
    NEGATION = "negation"
    BRACKET = "bracket"
    PLURAL = "plural"

    def because(self, explanation: str) -> str:
        return f"{self}: {explanation}"


COPIED_PLURAL = Flag.PLURAL.because("a form that the source lacks is a copy of another, so check its grammar")


def flag_of(reason: str) -> Flag:
    return Flag(reason.partition(":")[0])


def first_reason_per_flag(reasons: Iterable[str]) -> list[str]:
    """Keep the first reason for each flag, and sort them with the worst flag first."""
    first: dict[Flag, str] = {}
    for reason in reasons:
        first.setdefault(flag_of(reason), reason)
    return [first[flag] for flag in Flag if flag in first]


def severity(reasons: Iterable[str]) -> int:
    """Return a number that is higher for worse reasons. Each flag counts by its rank."""
    return sum(len(Flag) - list(Flag).index(flag_of(reason)) for reason in reasons)


def is_untranslated(reasons: Iterable[str]) -> bool:
    return Flag.COPY in map(flag_of, reasons)


def lost_spans(spans: list[str]) -> str:
    return Flag.SPAN.because(f"the model lost {listed(spans, _SHOWN)}, so check where it was put back")


def check_sentence(source: str, output: str, score: float, direction: Direction) -> Iterator[str]:
    """Yield the reasons to check one sentence's translation. Both texts must be without their spans."""
    if adds_loop(output, source):
        yield Flag.LOOP.because("the model repeated itself")
    if _is_copy(source, output):
        yield Flag.COPY.because("the text was left untranslated")
    yield from check_numbers(source, output, direction)
    yield from _check_length(length(source.strip()), length(output.strip()))
    if score < LOW_SCORE:
        yield Flag.SCORE.because("the model is unsure")
    negations = {is_negated(source, direction.source), is_negated(output, direction.target)}
    if negations == {True, False}:
        yield Flag.NEGATION.because("only one side says no")
    if any(_count(forms, source) != _count(forms, output) for forms in _BRACKETS):
        yield Flag.BRACKET.because("the brackets differ from the source's")


def check_numbers(source: str, output: str, direction: Direction) -> Iterator[str]:
    missing, added = changed_numbers(source, output, direction)
    if missing:
        yield Flag.NUMBER.because(f"{listed(missing, _SHOWN)} is missing")
    elif added:
        yield Flag.NUMBER.because(f"{listed(added, _SHOWN)} is not in the source")


def _is_copy(source: str, output: str) -> bool:
    words = words_of(source)
    written = words_of(output)
    if len(words) < FEWEST_WORDS_FOR_SHARE:
        return bool(words) and words == written
    known = set(words)
    return sum(word in known for word in written) >= COPIED_SHARE * max(len(words), len(written))


def _check_length(source: int, output: int) -> Iterator[str]:
    if output + LENGTH_SLACK < SHORTEST_RATIO * source:
        yield Flag.LENGTH.because("much shorter than the source")
    elif output - LENGTH_SLACK > LONGEST_RATIO * source:
        yield Flag.LENGTH.because("much longer than the source")


def _count(forms: str, text: str) -> int:
    return sum(map(text.count, forms))
