"""The marker of the key that chooses a menu item, as in `_Open`, `E_xit` and `&Open`. A model must not see it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from mt.text.segment import Segment, Span, cover, join_segments

_LONGEST_LABEL = 10  # words. A longer text is a message, where the sign means something else.
_LONGEST_WORD = 40  # characters on each side of the marker
_MARKED_WORD = regex.compile(
    rf"(?<![\w&/.@=-])(?P<before>[\p{{L}}-]{{0,{_LONGEST_WORD}}}+)(?P<marker>[_&])"
    rf"(?P<after>[\p{{L}}\d][\p{{L}}\p{{M}}]{{0,{_LONGEST_WORD}}}+)(?![\w&/=]|\.\p{{L}}|\(\))"
)
_KEY_IN_BRACKETS = regex.compile(r" ?\((?P<marker>[_&])(?P<key>[A-Z\d])\)")  # as in 開く(_O)
_LABEL_ENDING = ".…:： \n"


class MenuKey(NamedTuple):
    marker: str
    key: str


def take_menu_key(
    label: Segment, spans: Sequence[Span], is_word: Callable[[str], bool], *, is_message: bool
) -> tuple[Segment, MenuKey | None]:
    """The label without its marker. `is_word` tells `win_dow` from `max_size`."""
    if ("_" not in label.text and "&" not in label.text) or len(label.text.split()) > _LONGEST_LABEL:
        return label, None
    prose = cover(label.text, spans)
    bracketed = _KEY_IN_BRACKETS.search(prose)
    if bracketed:
        return _without(label, *bracketed.span()), MenuKey(bracketed["marker"], bracketed["key"])
    marked = [word for word in _MARKED_WORD.finditer(prose) if _is_key(word, is_word, is_message)]
    is_emphasis = regex.search(r"\w_(?!\w)", prose)
    if len(marked) != 1 or is_emphasis:
        return label, None
    (word,) = marked
    return _without(label, *word.span("marker")), MenuKey(word["marker"], word["after"][0])


def _is_key(word: regex.Match, is_word: Callable[[str], bool], is_message: bool) -> bool:
    before, marker, after = word["before"], word["marker"], word["after"]
    if not before:  # outside a program's messages, _start is more likely a name
        return is_message or marker == "&" or after[0].isupper()
    if before.istitle() and after.islower() and (is_message or marker == "&" or len(before) <= 2):
        return True
    return len(before + after) > 2 and is_word(before + after)


def _without(label: Segment, start: int, end: int) -> Segment:
    return join_segments([label.slice(0, start), label.slice(end, len(label.text))])


def restore_menu_key(translation: Segment, spans: Sequence[Span], menu_key: MenuKey) -> Segment:
    """Mark the same key in the translation, or else its first letter."""
    prose = cover(translation.text, spans)
    letter = regex.search(rf"(?i)(?<![%$&\\]){menu_key.key}", prose) or regex.search(r"(?<![%$&\\])\p{LC}", prose)
    if letter:
        place = letter.start()
        added = menu_key.marker
    else:  # a script whose letters have no keys gets the key in brackets
        place = len(prose.rstrip(_LABEL_ENDING))
        added = f"({menu_key.marker}{menu_key.key.upper()})"
    return join_segments([translation.slice(0, place), Segment(added), translation.slice(place, len(prose))])
