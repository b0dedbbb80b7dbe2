"""The result of a search, and the rules that all engines share. This module does not import torch."""

from typing import NamedTuple

from mt.settings.schema import DecodingSettings

# Room for a target language that takes more tokens than the source, and for a source of a word or two.
MOST_LENGTH_RATIO = 3
LENGTH_SLACK = 10
STUTTER_PENALTY = 6.0  # on a log-probability: a repeat has to be 400 times as likely as another token


class Rules(NamedTuple):
    """The rules that the text layer adds to a search. By default there are none."""

    no_stutter: bool = False
    """Whether to penalise each of the model's `stutter_ids` right after itself, unless the source also doubles one."""
    no_digits: bool = False
    """Whether to ban the pieces that have a digit."""


PLAIN_SEARCH = Rules()


class Hypothesis(NamedTuple):
    ids: list[int]  # without EOS
    score: float  # the mean log-probability of a token, including EOS


def output_limit(source_length: int, max_length: int) -> int:
    """Return the most tokens, including EOS, that a translation of `source_length` tokens may have."""
    return min(MOST_LENGTH_RATIO * source_length + LENGTH_SLACK, max_length)


def penalised_length(length: int, settings: DecodingSettings) -> float:
    """Return the length that, raised to the length penalty, divides a log-probability to rank a hypothesis."""
    if settings.length_norm == "gnmt":
        return (5 + length) / 6  # Wu et al., 2016
    return length
