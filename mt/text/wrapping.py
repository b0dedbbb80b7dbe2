"""Joining the lines of a wrapped sentence, and sharing its translation out among them again."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex

from mt.text.characters import CJK, is_wide
from mt.text.segment import OBJECT, Segment, Span, cover, join_segments, spans_between

_PLACE_TO_BREAK = regex.compile(rf"(?<=\S) +(?=[^\s:;!?»])|(?<=[{CJK}])(?=[[{CJK}]&&\p{{L}}])", regex.V1)
_PAUSES = ",;:.!?…，、；：。！？"
_PAUSE_WORTH = 0.3  # of the shorter of two parts: how far a break moves to come after a pause
_PLACES_TRIED = 4  # on each side of the even share

_LINE_BREAK = regex.compile(r"(?<![ \t])[ \t]*+\r?\n[ \t]*+")
_OPEN_END = regex.compile(rf"(?r)[\p{{L}}\p{{M}}\d,，、{OBJECT}]['\"’”)]?$")
_GOES_ON = regex.compile(r"(?!\w+[:)])[\p{Ll}\p{Lo}]")  # but not as "or:" and "a)" do
_MAY_GO_ON = regex.compile(rf"['\"‘“(]?[\p{{L}}{OBJECT}](?!\w*+:)")
_LAST_WORD_LEADS_ON = regex.compile(r"(?r)(?:,|\b\p{Ll}{1,3})$")  # a comma, or the likes of "in" and "the"
_FEWEST_WORDS = 3  # in a wrapped line. With fewer, it is an item of a list.
_FULL_LINE = 55  # characters. A line this long was likely broken for want of room, whatever comes next.
_COLUMN_GAP = regex.compile(r"\S {2,}\S")


def join_lines(lines: Sequence[str]) -> str:
    """None of them is empty."""
    parts = [lines[0]]
    for previous, line in pairwise(lines):
        parts.append(line if is_wide(previous[-1]) and is_wide(line[0]) else f" {line}")
    return "".join(parts)


def share_out(text: Segment, spans: Sequence[Span], sizes: Sequence[int]) -> list[Segment]:
    """Parts whose lengths are in proportion to `sizes`, never cut inside a span. Too few words give fewer parts."""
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
        bonus = _PAUSE_WORTH * scale * min(sizes[index : index + 2])
        costs = {}
        for place in range(max(nearest - _PLACES_TRIED, first_free), min(nearest + _PLACES_TRIED, last_free) + 1):
            end = places[place][0]
            costs[place] = abs(end - wanted) - (bonus if text.text[end - 1] in _PAUSES else 0)
        best = min(costs, key=costs.__getitem__)
        parts.append(text.slice(start, places[best][0]))
        start = places[best][1]
        first_free = best + 1
    return [*parts, text.slice(start, len(text.text))]


class Paragraph(NamedTuple):
    sizes: list[int]
    """Of each of its lines."""
    breaks: list[str]
    """What stood between them."""


def unwrap(text: Segment, spans: Sequence[Span]) -> tuple[Segment, list[Paragraph]]:
    """The text with each paragraph on one line, and what `wrap` needs. A line end inside a span is left alone."""
    prose = cover(text.text, spans)
    breaks = list(_LINE_BREAK.finditer(prose))
    starts = [0, *(match.end() for match in breaks)]
    ends = [*(match.start() for match in breaks), len(prose)]
    lines = [prose[start:end] for start, end in zip(starts, ends, strict=True)]
    parts = [text.slice(0, ends[0])]
    paragraphs = [Paragraph([ends[0]], [])]
    for index, line_break in enumerate(breaks, 1):
        previous, line = lines[index - 1 : index + 1]
        if _is_wrapped(previous, line):
            parts.append(Segment("" if is_wide(previous[-1]) and is_wide(line[0]) else " "))
            paragraphs[-1].sizes.append(len(line))
            paragraphs[-1].breaks.append(line_break[0])
        else:
            parts.append(Segment(line_break[0]))
            paragraphs.append(Paragraph([len(line)], []))
        parts.append(text.slice(starts[index], ends[index]))
    if len(paragraphs) == len(lines):
        return text, []
    return join_segments(parts), paragraphs


def _is_wrapped(line: str, following: str) -> bool:
    if not _OPEN_END.match(line) or _COLUMN_GAP.search(regex.sub(r"[.!?] +", " ", following)):
        return False
    if len(line.split()) < _FEWEST_WORDS and not (is_wide(line[-1]) and len(line) > _FULL_LINE // _FEWEST_WORDS):
        return False
    if _GOES_ON.match(following):
        return True
    is_unfinished = len(line) >= _FULL_LINE or _LAST_WORD_LEADS_ON.match(line)
    return bool(is_unfinished and _MAY_GO_ON.match(following))


def wrap(text: Segment, spans: Sequence[Span], paragraphs: Sequence[Paragraph]) -> Segment:
    """Break the translation of an unwrapped text into the lines that its source had."""
    lines = cover(text.text, spans).split("\n")
    parts = []
    start = 0
    for line, paragraph in zip(lines, paragraphs, strict=True):
        end = start + len(line)
        first, *others = share_out(text.slice(start, end), spans_between(spans, start, end), paragraph.sizes)
        parts.append(first)
        for line_break, other in zip(paragraph.breaks, others, strict=False):
            parts += [Segment(line_break), other]
        parts.append(text.slice(end, end + 1))
        start = end + 1
    return join_segments(parts)
