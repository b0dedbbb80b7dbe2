"""The scanner, which reads a text from left to right with rules that each recognise one construct.

A span may have any length, but the time is still linear. The opening of a rule is short, and a rule that has to look
far ahead asks the `ScanContext`, which never searches the same part of the text twice.
"""

import heapq
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import regex

from mt.text.segment import Span, SpanKind

_BRACKET_OR_ESCAPE = regex.compile(r"\\[\[\]]|[(){}\[\]]")
_OPENING_OF = {")": "(", "]": "[", "}": "{"}


class ScanContext:
    """The text that is being scanned, and what is already known about it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.closings: dict[int, Span] = {}
        """Closing tags by their position. A rule that opens a pair stores its closing tag here for later."""
        self._searches: dict[regex.Pattern, tuple[int, regex.Match | None]] = {}  # the last start, and its result

    def find(self, pattern: regex.Pattern, start: int) -> regex.Match | None:
        """Return `pattern.search(text, start)`, reusing the last search for this pattern if it has the answer."""
        if pattern in self._searches:
            last_start, found = self._searches[pattern]
            if last_start <= start and (found is None or start <= found.start()):
                return found
        found = pattern.search(self.text, start)
        self._searches[pattern] = start, found
        return found

    @cached_property
    def closing_brackets(self) -> dict[int, int]:
        """The position of the closing bracket, for the position of each opening bracket that has one."""
        closing_of = {}
        unclosed: dict[str, list[int]] = {opening: [] for opening in _OPENING_OF.values()}
        for match in _BRACKET_OR_ESCAPE.finditer(self.text):
            if match[0] in unclosed:
                unclosed[match[0]].append(match.start())
            elif match[0] in _OPENING_OF and (openings := unclosed[_OPENING_OF[match[0]]]):
                closing_of[openings.pop()] = match.start()
        return closing_of

    def span(self, start: int, end: int, kind: SpanKind, *, pair_name: str = "", ordered: bool = False) -> Span:
        is_tag = kind in (SpanKind.OPEN, SpanKind.CLOSE)
        return Span(start, end, self.text[start:end], kind, pair_name, ordered=ordered or is_tag)


class Rule(NamedTuple):
    """How to recognise one construct."""

    opening: regex.Pattern
    read: Callable[[ScanContext, regex.Match], Span | None]
    """A function that returns the span that starts at the opening, or None if the text there is prose."""


def pattern_rule(pattern: str, kind: SpanKind, *, pair_name: str = "", ordered: bool = False) -> Rule:
    """Make a rule for a construct that one pattern matches completely."""

    def read(context: ScanContext, match: regex.Match) -> Span:
        return context.span(match.start(), match.end(), kind, pair_name=pair_name, ordered=ordered)

    return Rule(regex.compile(pattern, regex.V1), read)


def delimited_rule(opening: str, closing: str, kind: SpanKind) -> Rule:
    """Make a rule for a construct that ends at the first `closing`, whatever it contains."""
    closer = regex.compile(closing)

    def read(context: ScanContext, match: regex.Match) -> Span | None:
        end = context.find(closer, match.end())
        return context.span(match.start(), end.end(), kind, ordered=True) if end else None

    return Rule(regex.compile(opening), read)


def bracketed_rule(opening: str, kind: SpanKind) -> Rule:
    """Make a rule for a construct whose opening ends with a bracket, and which ends at the matching bracket."""

    def read(context: ScanContext, match: regex.Match) -> Span | None:
        closing = context.closing_brackets.get(match.end() - 1)
        return None if closing is None else context.span(match.start(), closing + 1, kind)

    return Rule(regex.compile(opening), read)


def scan(text: str, rules: Sequence[Rule]) -> list[Span]:
    """Return the spans that the rules find. Of two that overlap, the first to start wins, and then the earlier rule."""
    context = ScanContext(text)
    waiting: list[tuple[int, int, regex.Match]] = []  # each rule's next opening

    def seek(rank: int, start: int) -> None:
        if opening := rules[rank].opening.search(text, start):
            heapq.heappush(waiting, (opening.start(), rank, opening))

    for rank in range(len(rules)):
        seek(rank, 0)
    spans = []
    position = 0
    while waiting:
        start, rank, opening = heapq.heappop(waiting)
        span = rules[rank].read(context, opening) if start >= position else None
        if span:
            spans.append(span)
            position = span.end
        seek(rank, max(position, start + 1))
    return spans
