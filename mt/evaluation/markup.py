"""Users' sentences as HTML: escaped, in their own direction, and with their differences marked."""

import html
from collections.abc import Sequence
from itertools import groupby

import numpy as np
import regex

from mt.text.characters import LETTER

LONGEST_SHOWN = 2000  # characters of one sentence; comparing two takes quadratic time
# A whole word where the script has spaces, so that no mark breaks joined letters. Otherwise one visible character.
UNIT = regex.compile(rf"(?:(?={LETTER})\X)+|\X", regex.V1)
RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
LEFT_TO_RIGHT = regex.compile(r"\p{Bidi_Class=L}")
NOT_IN_HTML = regex.compile(r"(?!\t)[\p{Control}\p{Surrogate}\p{Noncharacter_Code_Point}]")


def as_html(text: str) -> str:
    return html.escape(NOT_IN_HTML.sub("\ufffd", text))


def mark_differences(translation: str, reference: str) -> tuple[str, str]:
    """Both as HTML, each with a mark on what the other lacks."""
    ours, theirs = UNIT.findall(_shortened(translation)), UNIT.findall(_shortened(reference))
    pairs = _common_subsequence(ours, theirs)
    return _marked(ours, {at for at, _ in pairs}, "extra"), _marked(theirs, {at for _, at in pairs}, "missing")


def _common_subsequence(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[int, int]]:
    """The places that match. difflib would take cubic time on what a model writes when it loops."""
    others = np.array(theirs, dtype=object)
    best = np.zeros((len(ours) + 1, len(theirs) + 1), dtype=np.int32)
    for row, unit in enumerate(ours):
        worth = 1 if unit.isspace() else len(ours)  # no number of spaces is worth a word
        best[row + 1, 1:] = np.maximum.accumulate(np.where(others == unit, best[row, :-1] + worth, best[row, 1:]))
    pairs, row, column = [], len(ours), len(theirs)
    while row and column:
        if best[row, column] == best[row - 1, column]:
            row -= 1
        elif best[row, column] == best[row, column - 1]:
            column -= 1
        else:
            row, column = row - 1, column - 1
            pairs.append((row, column))
    return pairs


def _marked(units: Sequence[str], shared: set[int], kind: str) -> str:
    def differs(at: int) -> bool:
        between_two = units[at] == " " and 0 < at < len(units) - 1 and shared.isdisjoint((at - 1, at + 1))
        return between_two or at not in shared

    parts = []
    for marked, places in groupby(range(len(units)), differs):
        text = as_html("".join(units[at] for at in places))
        before, words, after = text.partition(text.strip(" ") or text)
        parts.append(f'{before}<mark class="{kind}">{words}</mark>{after}' if marked else text)
    return "".join(parts)


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_SHOWN else f"{text[:LONGEST_SHOWN]} […]"


class Side:
    """The sentences of one language."""

    def __init__(self, language: str, lines: Sequence[str]) -> None:
        self._language = language.replace("_", "-")
        sample = "".join(line[:100] for line in lines[:: len(lines) // 500 + 1])
        # Names and placeholders put many Latin letters into Arabic text, and hardly any the other way round.
        self._right_to_left = 3 * len(RIGHT_TO_LEFT.findall(sample)) > len(LEFT_TO_RIGHT.findall(sample))

    def row(self, label: str, text: str, markup: str | None = None) -> str:
        # `auto` goes by the first letter, which is wrong for an Arabic sentence that starts with a Latin name.
        direction = "rtl" if self._right_to_left and RIGHT_TO_LEFT.search(text) else "auto"
        content = as_html(_shortened(text)) if markup is None else markup
        return f'<dt>{label}</dt><dd lang="{as_html(self._language)}" dir="{direction}">{content}</dd>'
