"""Loops: text that a weak model repeats again and again, as in `bogenbogenbogenbogen`."""

import re

LONGEST_UNIT = 30  # characters in the part that is repeated
FEWEST_REPEATS = 4  # many languages repeat a syllable or a word two or three times, but almost never more
# Words that appear twice in a row in correct sentences, as in "Leute, die die Sonne genießen" and "nous nous levons".
OFTEN_DOUBLED = ("das", "dat", "de", "den", "der", "det", "die", "had", "je", "nous", "se", "sie", "that", "vous", "ze")

_LOOP = re.compile(rf"(?!\d)(.{{1,{LONGEST_UNIT}}}?)\1{{{FEWEST_REPEATS - 1},}}")  # digits may repeat freely
# This finds the same texts, and is nearly three times as fast, but its unit need not be the shortest.
_ANY_LOOP = re.compile(rf"(?!\d)(.{{1,{LONGEST_UNIT}}})" + r"\1" * (FEWEST_REPEATS - 1))
_REPETITION = re.compile(rf"(?i)([^\W\d].{{0,{LONGEST_UNIT}}}?)\W{{0,3}}\1\W{{0,3}}\1|(\W)\2\2\2")


def loops(text: str) -> bool:
    return bool(_ANY_LOOP.search(f"{text} "))  # with the space, the last word of "ha ha ha ha" counts too


def adds_loop(translation: str, source: str) -> bool:
    """Return whether the translation has a loop, although its source has no repetition such as "No, no, no!"."""
    return loops(translation) and not _REPETITION.search(source)


def without_loops(text: str) -> str:
    """Replace each loop with one copy of its repeated part. A loop may contain another loop."""
    while loops(text):
        text = _LOOP.sub(r"\1", f"{text} ").rstrip(" ")
    return text
