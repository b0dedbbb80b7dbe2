"""Text that loops, as a weak model writes it: `bogenbogenbogenbogen`."""

import regex

LONGEST_UNIT = 30  # characters
FEWEST_REPEATS = 4  # many languages say a syllable or a word two or three times, and hardly ever more

_LOOP = regex.compile(rf"(?!\d)(.{{1,{LONGEST_UNIT}}}?)\1{{{FEWEST_REPEATS - 1},}}")  # a number may have any digits
_SAID_AGAIN = regex.compile(rf"(?i)(\p{{L}}.{{0,{LONGEST_UNIT}}}?)\W{{0,3}}\1\W{{0,3}}\1|(\W)\2\2\2")


def loops(text: str) -> bool:
    return bool(_LOOP.search(f"{text} "))  # the space completes a last word


def repeats_itself(source: str) -> bool:
    """Whether a translation has reason to loop, as that of "No, no, no!" has."""
    return bool(_SAID_AGAIN.search(source))


def without_loops(text: str) -> str:
    """Each loop is said once. Loops may nest."""
    while loops(text):
        text = _LOOP.sub(r"\1", f"{text} ").rstrip(" ")
    return text
