"""Finding text that loops, as a weak model writes it: `bogenbogenbogenbogen`."""

import regex

LONGEST_UNIT = 30  # characters
FEWEST_REPEATS = 4  # many languages say a syllable or a word two or three times, and hardly ever more

_LOOP = regex.compile(rf"(.{{2,{LONGEST_UNIT}}}?)\1{{{FEWEST_REPEATS - 1}}}")


def loops(text: str) -> bool:
    return bool(_LOOP.search(f"{text} "))  # the space completes a last word
