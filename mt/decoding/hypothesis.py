"""What any search finds, and the rules that all searches share. It needs no torch."""

from typing import NamedTuple

from mt.settings.schema import DecodingSettings

# Room for a target language that takes more tokens than the source, and for a source of a word or two.
MOST_LENGTH_RATIO = 3
LENGTH_SLACK = 10
STUTTER_PENALTY = 6.0  # on a log-probability: a repeat has to be 400 times as likely as another token


class Rules(NamedTuple):
    """What the text layer asks of a search. By default, nothing."""

    no_stutter: bool = False
    """Penalise any of the model's `stutter_ids` right after itself, unless the source too has such a pair."""
    no_digits: bool = False


PLAIN_SEARCH = Rules()


class Hypothesis(NamedTuple):
    ids: list[int]  # without the end mark
    score: float  # mean log-probability a token, the end mark included


def output_limit(source_length: int, max_length: int) -> int:
    """The most tokens, end mark included, that a translation of `source_length` tokens may have."""
    return min(MOST_LENGTH_RATIO * source_length + LENGTH_SLACK, max_length)


def penalised_length(length: int, settings: DecodingSettings) -> float:
    """Hypotheses are ranked by their log-probability over this, raised to the length penalty."""
    if settings.length_norm == "gnmt":
        return (5 + length) / 6  # Wu et al., 2016
    return length
