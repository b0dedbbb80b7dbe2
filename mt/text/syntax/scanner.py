"""Reading a text from left to right, by rules that each know one construct.

A span may have any length, and the time is still linear: a rule's opening is short, and whatever a rule seeks far ahead
it asks of the `Lookup`, which reads no stretch twice.
"""

import heapq
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import regex

from mt.text.segment import Span, SpanKind

_BRACKET_OR_ESCAPE = regex.compile(r"\\[\[\]]|[(){}\[\]]")
_OPENING_OF = {")": "(", "]": "[", "}": "{"}


class Lookup:
    def __init__(self, text: str) -> None:
        self.text = text
        self.closings: dict[int, Span] = {}
        """By their start. A rule that opens a pair leaves the other half here, for when the scan gets that far."""
        self._searches: dict[regex.Pattern, tuple[int, regex.Match | None]] = {}  # the last start, and its result

    def find(self, pattern: regex.Pattern, start: int) -> regex.Match | None:
        """`pattern.search`, from memory if the last search holds the answer."""
        if pattern in self._searches:
            last_start, found = self._searches[pattern]
            if last_start <= start and (found is None or start <= found.start()):
                return found
        found = pattern.search(self.text, start)
        self._searches[pattern] = start, found
        return found

    @cached_property
    def partners(self) -> dict[int, int]:
        """For the position of each bracket that has a partner, the position of that."""
        partners = {}
        unclosed: dict[str, list[int]] = {opening: [] for opening in _OPENING_OF.values()}
        for match in _BRACKET_OR_ESCAPE.finditer(self.text):
            if match[0] in unclosed:
                unclosed[match[0]].append(match.start())
            elif match[0] in _OPENING_OF and unclosed[_OPENING_OF[match[0]]]:
                opening = unclosed[_OPENING_OF[match[0]]].pop()
                partners[opening] = match.start()
                partners[match.start()] = opening
        return partners

    def span(self, start: int, end: int, kind: SpanKind, *, pair_name: str = "", ordered: bool = False) -> Span:
        is_tag = kind in (SpanKind.OPEN, SpanKind.CLOSE)
        return Span(start, end, self.text[start:end], kind, pair_name, ordered=ordered or is_tag)


class Rule(NamedTuple):
    opening: regex.Pattern
    read: Callable[[Lookup, regex.Match], Span | None]
    """The span that starts at the opening, unless that turns out to be prose."""


def pattern_rule(pattern: str, kind: SpanKind, *, pair_name: str = "", ordered: bool = False) -> Rule:
    """For a construct that is no more than its opening."""

    def read(lookup: Lookup, match: regex.Match) -> Span:
        return lookup.span(match.start(), match.end(), kind, pair_name=pair_name, ordered=ordered)

    return Rule(regex.compile(pattern, regex.V1), read)


def delimited_rule(opening: str, closing: str, kind: SpanKind) -> Rule:
    """For a construct that runs to the first `closing`, whatever it holds."""
    closer = regex.compile(closing)

    def read(lookup: Lookup, match: regex.Match) -> Span | None:
        end = lookup.find(closer, match.end())
        return lookup.span(match.start(), end.end(), kind, ordered=True) if end else None

    return Rule(regex.compile(opening), read)


def bracketed_rule(opening: str, kind: SpanKind) -> Rule:
    """For a construct whose opening ends in a bracket, and which runs to that bracket's partner."""

    def read(lookup: Lookup, match: regex.Match) -> Span | None:
        closing = lookup.partners.get(match.end() - 1)
        return None if closing is None else lookup.span(match.start(), closing + 1, kind)

    return Rule(regex.compile(opening), read)


def scan(text: str, rules: Sequence[Rule]) -> list[Span]:
    """The span that starts first wins, and of two that start together, that of the earlier rule."""
    lookup = Lookup(text)
    waiting: list[tuple[int, int, regex.Match]] = []  # each rule's next opening

    def seek(rank: int, start: int) -> None:
        opening = rules[rank].opening.search(text, start)
        if opening:
            heapq.heappush(waiting, (opening.start(), rank, opening))

    for rank in range(len(rules)):
        seek(rank, 0)
    spans = []
    position = 0
    while waiting:
        start, rank, opening = heapq.heappop(waiting)
        span = rules[rank].read(lookup, opening) if start >= position else None
        if span:
            spans.append(span)
            position = span.end
        seek(rank, max(position, start + 1))
    return spans
