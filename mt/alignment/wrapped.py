"""The paragraphs of plain text and of PDFs, whose lines may have been broken for lack of room."""

from collections.abc import Iterator, Sequence

import numpy as np
import regex

from mt.alignment.sentence import Line, Paragraph
from mt.corpus.cleaning import length
from mt.text.characters import is_blank

WIDTH_QUANTILE = 0.9  # of the lines' lengths. A few lines are longer than the width, such as those with an address.
WIDEST_PAGE = 160  # characters. Longer lines are paragraphs.
# In a PDF, lines of one width differ in their number of characters. So a line counts as full from this share of the
# width. To be joined it needs more, because a link can join two parts of a sentence, but can never split two sentences.
FULL_SHARE = 0.8
JOINED_SHARE = 0.92
LEAST_BROKEN_SHARE = 0.25  # In wrapped text, at least this share of the lines are full and end inside a sentence.

_ENDS_WITH_STOP = regex.compile(r"(?r)[\p{Sentence_Terminal}:][\s\p{Pe}\p{Pf}\p{Pi}\"']*")
_STARTS_SMALL = regex.compile(r"(?![a-z]\))\p{Ll}")  # but not "a)"
_STARTS_ITEM = regex.compile(r"(?:[-*+•‣◦#>]+|\d{1,2}[.)]|\(?[a-z]\)) ")
_FIRST_WORD = regex.compile(r"\S{0,20}")


def paragraphs_of(lines: Sequence[Line]) -> Iterator[Paragraph]:
    """Join the lines of each paragraph. In text that is not wrapped, each line is a paragraph."""
    lines = [line._replace(text="" if is_blank(line.text) else line.text.strip()) for line in lines]
    continues = _continuing_lines([line.text for line in lines])
    first = 0
    for index, line in enumerate(lines):
        if not continues[index]:
            yield from [Paragraph.of_lines(lines[first : index + 1])] if line.text else []
            first = index + 1


def _continuing_lines(texts: list[str]) -> list[bool]:
    """Tell for each line whether its paragraph continues on the next."""
    lengths = [length(text) for text in texts if text]
    width = float(np.quantile(lengths, WIDTH_QUANTILE)) if lengths else 0
    with_next = list(zip(texts, [*texts[1:], ""], strict=False))
    broken = sum(_is_full(*pair, FULL_SHARE * width) and not _ENDS_WITH_STOP.match(pair[0]) for pair in with_next)
    if width > WIDEST_PAGE or broken < LEAST_BROKEN_SHARE * len(lengths):
        return [False] * len(texts)
    return [_is_full(*pair, JOINED_SHARE * width) or _runs_on(*pair) for pair in with_next]


def _is_full(line: str, following: str, width: float) -> bool:
    """Tell whether the following line's first word would not have fitted on this line."""
    if not line or not following or _STARTS_ITEM.match(following):
        return False
    return length(line) + len(_FIRST_WORD.match(following)[0]) >= width


def _runs_on(line: str, following: str) -> bool:
    """Tell whether a short line, as in a narrow column or beside a picture, ends inside a sentence."""
    return bool(line and _STARTS_SMALL.match(following) and not _ENDS_WITH_STOP.match(line))
