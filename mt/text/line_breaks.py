"""Which line breaks, such as `<br>`, stand inside a sentence. The others part a list, an address or two sentences."""

from collections.abc import Iterator, Sequence

import regex

from mt.text.characters import is_wide
from mt.text.segment import OBJECT

_OPEN_END = regex.compile(rf"(?r)[\p{{L}}\p{{M}}\d,，、،{OBJECT}]['\"’”)]?$")
_SMALL_START = regex.compile(r"(?!\w++[:)])(?:\p{Ll}++(?!\p{Lu})|\p{Lo})")  # but not "or:", "a)" or "iPhone"
# Articles, prepositions and conjunctions that end no line, so that a name or a number may follow them.
_LEADS_ON = regex.compile(
    r"(?r)(?<=\S )(?:an?|the|of|to|at|and|or|for|with|from|by|de[mnrs]|eine[mnrs]?|und|mit|von|les?|une?|et|avec"
    r"|de|del|el|los|las|una|con|di|het|een|van|в|на|и)$"
)
_STOP = regex.compile(r"[.!?…](?!\w)|[。！？؟।]")
_FEWEST_WIDE_CHARACTERS = 6  # in the first line of a sentence. With fewer, it is a label.


def breaks_in_sentences(lines: Sequence[str]) -> Iterator[int]:
    """The index of each line whose sentence goes on in the next. The lines have no markup, and no space at an end."""
    first = 0
    for last, line in enumerate(lines):
        if last + 1 < len(lines) and _may_go_on(line, lines[last + 1]):
            continue
        if first < last and _is_sentence(lines[first], line):
            yield from range(first, last)
        first = last + 1


def _may_go_on(line: str, following: str) -> bool:
    if not following or not _OPEN_END.match(line):
        return False
    return bool(_SMALL_START.match(following) or _LEADS_ON.match(line))


def _is_sentence(first: str, last: str) -> bool:
    """It ends with a stop, or starts as a headline does. A list does neither."""
    has_words = " " in first or (is_wide(first[-1]) and len(first) >= _FEWEST_WIDE_CHARACTERS)
    has_capital = first[0].isupper()
    if _STOP.search(last):
        return has_words or has_capital or first[0] == OBJECT
    return has_words and has_capital
