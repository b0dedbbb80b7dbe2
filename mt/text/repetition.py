"""Text that loops, as a weak model writes it: `bogenbogenbogenbogen`."""

import re

LONGEST_UNIT = 30  # characters
FEWEST_REPEATS = 4  # many languages say a syllable or a word two or three times, and hardly ever more
# Words that stand twice in a row in ordinary sentences, as in "Leute, die die Sonne genießen" and "nous nous levons".
OFTEN_DOUBLED = ("das", "dat", "de", "den", "der", "det", "die", "had", "je", "nous", "se", "sie", "that", "vous", "ze")

_LOOP = re.compile(rf"(?!\d)(.{{1,{LONGEST_UNIT}}}?)\1{{{FEWEST_REPEATS - 1},}}")  # a number may have any digits
_SAID_AGAIN = re.compile(rf"(?i)([^\W\d].{{0,{LONGEST_UNIT}}}?)\W{{0,3}}\1\W{{0,3}}\1|(\W)\2\2\2")


def loops(text: str) -> bool:
    return bool(_LOOP.search(f"{text} "))  # the space completes a last word


def has_own_loop(translation: str, source: str) -> bool:
    """A translation has reason to loop if its source says something again and again, as "No, no, no!" does."""
    return loops(translation) and not _SAID_AGAIN.search(source)


def without_loops(text: str) -> str:
    """Each loop is said once. Loops may nest."""
    while loops(text):
        text = _LOOP.sub(r"\1", f"{text} ").rstrip(" ")
    return text
