"""Line breaks inside a sentence: finding them, removing them for the model, and putting them into the translation."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex

from mt.text.characters import CJK, ends_as_sentence, is_wide
from mt.text.segment import OBJECT, Segment, Span, cover, join_segments, spans_between

# For breaking a translation into lines.
_PLACE_TO_BREAK = regex.compile(rf"(?<=\S) +(?=[^\s:;!?»])|(?<=[{CJK}])(?=[[{CJK}]&&\p{{L}}])", regex.V1)
_PAUSES = ",;:.!?…，、；：。！？"
_PAUSE_BONUS = 0.3  # of the shorter of two parts: how far a break may move to follow punctuation
_PLACES_TRIED = 4  # on each side of the proportional position

# For the line ends of hard-wrapped text.
_LINE_BREAK = regex.compile(r"(?<![ \t])[ \t]*+\r?\n[ \t]*+")
_OPEN_END = regex.compile(rf"(?r)[\p{{L}}\p{{M}}\d,，、،{OBJECT}]['\"’”)]?$")
_CONTINUES = regex.compile(r"(?!\w+[:)])[\p{Ll}\p{Lo}]")  # but not "or:" or "a)"
_MAY_CONTINUE = regex.compile(rf"['\"‘“(]?[\p{{L}}{OBJECT}](?!\w*+:)")
_ENDS_WITH_SHORT_WORD = regex.compile(r"(?r)(?:,|\b\p{Ll}{1,3})$")  # a comma, or a word such as "in"
_FEWEST_WORDS = 3  # in a wrapped line. A line with fewer is a list item.
_FULL_LINE = 55  # characters. A line this long was probably broken for lack of room, whatever follows.
_COLUMN_GAP = regex.compile(r"\S {2,}\S")

_LOWER_CASE_START = regex.compile(r"(?!\w++[:)])(?:\p{Ll}++(?!\p{Lu})|\p{Lo})")  # but not "or:", "a)" or "iPhone"
# A list item never ends with an article, preposition or conjunction, so even a name or a number may continue it.
_ENDS_WITH_FUNCTION_WORD = regex.compile(
    r"(?r)(?<=\S )(?:an?|the|of|to|at|and|or|for|with|from|by|de[mnrs]|eine[mnrs]?|und|mit|von|les?|une?|et|avec"
    r"|de|del|el|los|las|una|con|di|het|een|van|в|на|и)$"
)
_SAME_SPEAKER = regex.compile(rf"['\"‘“]?[\w{OBJECT}](?!\p{{Lu}}*+:)")  # but not a dash, a sound in brackets or "ANN:"
_STOP = regex.compile(r"[.!?…](?!\w)|[。！？؟।]")
_FEWEST_WIDE_CHARACTERS = 6  # in the first line of a sentence. A shorter line is a label.


class Paragraph(NamedTuple):
    """How one paragraph of the source was wrapped."""

    sizes: list[int]
    """The length of each line."""
    breaks: list[str]
    """The line ends between the lines, with the spaces around them."""


def unwrap(text: Segment, spans: Sequence[Span]) -> tuple[Segment, list[Paragraph]]:
    """Put each paragraph on one line, and return the text with the paragraphs that `wrap` needs.

    A line end inside a span is kept. If nothing was wrapped, the list of paragraphs is empty.
    """
    prose = cover(text.text, spans)
    breaks = list(_LINE_BREAK.finditer(prose))
    starts = [0, *(match.end() for match in breaks)]
    ends = [*(match.start() for match in breaks), len(prose)]
    lines = [prose[start:end] for start, end in zip(starts, ends, strict=True)]
    edits = []
    paragraphs = [Paragraph([ends[0]], [])]
    for line_break, (previous, line) in zip(breaks, pairwise(lines), strict=True):
        if _is_wrapped(previous, line):
            edits.append((line_break.start(), line_break.end(), Segment(space_for_line_break(previous, line))))
            paragraphs[-1].sizes.append(len(line))
            paragraphs[-1].breaks.append(line_break[0])
        else:
            paragraphs.append(Paragraph([len(line)], []))
    if not edits:
        return text, []
    return text.edited(edits), paragraphs


def wrap(text: Segment, spans: Sequence[Span], paragraphs: Sequence[Paragraph]) -> Segment:
    """Break the translation of an unwrapped text into the lines that its source had."""
    lines = cover(text.text, spans).split("\n")
    parts = []
    start = 0
    for line, paragraph in zip(lines, paragraphs, strict=True):
        end = start + len(line)
        first, *others = split_proportionally(text.slice(start, end), spans_between(spans, start, end), paragraph.sizes)
        parts.append(first)
        for line_break, other in zip(paragraph.breaks, others, strict=False):
            parts += [Segment(line_break), other]
        parts.append(text.slice(end, end + 1))
        start = end + 1
    return join_segments(parts)


def join_lines(lines: Sequence[str]) -> str:
    """Join wrapped lines into one. No line may be empty."""
    parts = [lines[0]]
    for previous, line in pairwise(lines):
        parts += [space_for_line_break(previous, line), line]
    return "".join(parts)


def space_for_line_break(before: str, after: str) -> str:
    """Return what replaces a line break between two texts: a space, or nothing inside Chinese or Japanese."""
    return "" if is_wide(before[-1:]) and is_wide(after[:1]) else " "


def split_proportionally(text: Segment, spans: Sequence[Span], sizes: Sequence[int]) -> list[Segment]:
    """Split a text into parts whose lengths are proportional to `sizes`.

    A span is never split. A text with too few words gives fewer parts.
    """
    places = [match.span() for match in _PLACE_TO_BREAK.finditer(cover(text.text, spans))]
    sizes = sizes[: len(places) + 1]
    scale = len(text.text) / max(sum(sizes), 1)
    parts = []
    start = 0
    first_free = 0
    for index, size_so_far in enumerate(accumulate(sizes[:-1])):
        wanted = size_so_far * scale
        last_free = len(places) - (len(sizes) - 1 - index)  # each later part needs a place too
        nearest = min(max(bisect_left(places, (wanted,)), first_free), last_free)
        bonus = _PAUSE_BONUS * scale * min(sizes[index : index + 2])
        costs = {}
        for place in range(max(nearest - _PLACES_TRIED, first_free), min(nearest + _PLACES_TRIED, last_free) + 1):
            end = places[place][0]
            costs[place] = abs(end - wanted) - (bonus if text.text[end - 1] in _PAUSES else 0)
        best = min(costs, key=costs.__getitem__)
        parts.append(text.slice(start, places[best][0]))
        start = places[best][1]
        first_free = best + 1
    return [*parts, text.slice(start, len(text.text))]


def breaks_in_sentences(lines: Sequence[str]) -> Iterator[int]:
    """Yield the index of each line whose sentence continues after a line-break tag such as `<br>`.

    Other such tags separate list items, the lines of an address, or two sentences. The lines must have no markup, and
    no spaces at their ends.
    """
    first = 0
    for last, line in enumerate(lines):
        if last + 1 < len(lines) and _may_continue_after_tag(line, lines[last + 1]):
            continue
        if first < last and _is_sentence(lines[first], line):
            yield from range(first, last)
        first = last + 1


def breaks_in_verse(lines: Sequence[str]) -> Iterator[int]:
    """Yield the index of each line of poetry whose sentence continues. A capital on the next line means nothing."""
    return (index for index, line in enumerate(lines[:-1]) if not ends_as_sentence(line))


def breaks_in_subtitle(lines: Sequence[str]) -> Iterator[int]:
    """Yield the index of each line of a subtitle whose sentence continues. It may break before any word."""
    for index, (line, following) in enumerate(pairwise(lines)):
        if _OPEN_END.match(line) and not line.startswith("(") and _SAME_SPEAKER.match(following):
            yield index


def _is_wrapped(line: str, following: str) -> bool:
    """Return whether the line's sentence continues in the following line."""
    if not _OPEN_END.match(line) or _COLUMN_GAP.search(regex.sub(r"[.!?] +", " ", following)):
        return False
    if len(line.split()) < _FEWEST_WORDS and not (is_wide(line[-1]) and len(line) > _FULL_LINE // _FEWEST_WORDS):
        return False
    if _CONTINUES.match(following):
        return True
    is_unfinished = len(line) >= _FULL_LINE or _ENDS_WITH_SHORT_WORD.match(line)
    return bool(is_unfinished and _MAY_CONTINUE.match(following))


def _may_continue_after_tag(line: str, following: str) -> bool:
    if not following or not _OPEN_END.match(line):
        return False
    return bool(_LOWER_CASE_START.match(following) or _ENDS_WITH_FUNCTION_WORD.match(line))


def _is_sentence(first: str, last: str) -> bool:
    """Return whether the lines end with a full stop, or start like a headline. A list does neither."""
    has_words = " " in first or (is_wide(first[-1]) and len(first) >= _FEWEST_WIDE_CHARACTERS)
    has_capital = first[0].isupper()
    if _STOP.search(last):
        return has_words or has_capital or first[0] == OBJECT
    return has_words and has_capital
