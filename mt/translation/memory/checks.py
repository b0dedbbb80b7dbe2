"""Checking a translation that a person wrote, before a memory reuses it or the server saves it as a correction."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from mt.formats.notices import listed
from mt.text.direction import Direction
from mt.text.numbers import changed_numbers
from mt.text.segment import Segment, Span, SpanKind, cover
from mt.text.spans import find_placeholders, partners, protected_spans
from mt.text.syntax import icu
from mt.text.syntax.directives import Dialect

_ESCAPES = ("%%", "{{", "}}", "$$")  # these are escaped characters, not arguments
_SPELT_OUT = regex.compile(r"\d|1[0-2]")  # style guides write numbers up to twelve as words


class _Markup(NamedTuple):
    """The markup that a unit's translation must share with its source."""

    arguments: set[str]
    """The placeholders. A named one may move or be repeated. Any other is stored with its position: %1$s."""
    tags: Counter[str]


def fault_of(source: Segment, target: Segment, dialects: tuple[Dialect, ...], direction: Direction) -> str | None:
    """Say how a translation breaks the placeholders, tags or numbers of its source, or return None if it does not.

    A person may do things that a model may not: translate an attribute, change an entity or an address, number the
    directives to reorder them, write a small number as a word, or add emphasis to plain text.
    """
    wanted = _markup_of(source, source, dialects)
    found = _markup_of(target, source, dialects)
    if found.arguments != wanted.arguments:
        placeholders = [span.text for span in find_placeholders(source.text, dialects)]
        if not placeholders:
            return "It has a placeholder, but the text has none."
        return f"It must have the same placeholders as the text: {listed(placeholders)}."
    if wanted.tags and found.tags != wanted.tags:
        tags = [span.text for span in protected_spans(source, dialects) if span.pair_name]
        return f"It must have the same tags as the text: {listed(tags)}."
    return _fault_in_prose(source, target, dialects, direction)


def are_valid_forms(source: Segment, forms: Sequence[str], dialects: tuple[Dialect, ...], direction: Direction) -> bool:
    """Return whether all plural forms are valid translations of `source`, which is the source's plural.

    Any form except the last may leave out one placeholder, as "one file" does.
    """
    wanted = _markup_of(source, source, dialects)
    for index, form in enumerate(map(Segment, forms), 1):
        found = _markup_of(form, source, dialects)
        most_left_out = 1 if index < len(forms) else 0
        if found.tags != wanted.tags or found.arguments - wanted.arguments:
            return False
        if len(wanted.arguments - found.arguments) > most_left_out:
            return False
        if _fault_in_prose(source, form, dialects, direction):
            return False
    return True


def _fault_in_prose(
    source: Segment, target: Segment, dialects: tuple[Dialect, ...], direction: Direction
) -> str | None:
    if _count_addresses(target) < _count_addresses(source):
        return "It lacks an address or a link that the text has."
    source_prose = _prose(source, dialects)
    target_prose = _prose(target, dialects)
    for character in "".join(dialect.special_characters for dialect in dialects):
        if character in target_prose and character not in source_prose:
            return f"It has a {character}, which a program would read as the start of a placeholder."
    missing, added = changed_numbers(source_prose, target_prose, direction)
    if missing and (added or not all(map(_SPELT_OUT.fullmatch, missing))):
        return f"It must have the numbers of the text, in digits. It lacks {listed(missing)}."
    return None


def _count_addresses(segment: Segment) -> int:
    return sum(span.kind is SpanKind.ADDRESS for span in protected_spans(segment))


def _markup_of(segment: Segment, source: Segment, dialects: tuple[Dialect, ...]) -> _Markup:
    """Collect the segment's placeholders and tags. Inline codes are skipped, because `slots` has checked them."""
    text = cover(segment.text, segment.spans)
    spans = [span for span in protected_spans(segment, dialects) if span.code is None]
    arguments = set(_arguments(text, dialects))
    if not dialects and "%" in _prose(source, dialects):  # the Turkish for 5% is %5
        arguments = {each for each in arguments if not each.startswith("%")}
    return _Markup(arguments, Counter(_tags(spans)))


def _arguments(text: str, dialects: tuple[Dialect, ...]) -> Iterator[str]:
    """Yield the placeholders. An ICU choice gives its header and the placeholders in its branches.

    The words and the categories of a choice are ignored, because a translation changes them.
    """
    position = 0
    for span in find_placeholders(text, dialects):
        if choice := icu.parse_choice(span.text):
            yield "".join(span.text[: choice.header_end].split())
            for branch in choice.branches:
                yield from _arguments(span.text[branch.start : branch.end], dialects)
        elif span.text in _ESCAPES or span.text.startswith("'"):
            continue
        elif span.ordered:
            position += 1
            yield f"{span.text[0]}{position}${span.text[1:]}"
        else:
            yield span.text


def _tags(spans: list[Span]) -> Iterator[str]:
    """Yield the names of the tags. An unclosed tag gives only "<", because `--out <file>` may be translated."""
    partner_of = partners(spans)
    for span in spans:
        if span.kind is SpanKind.OPEN and span not in partner_of:
            yield "<"
        elif span.kind is SpanKind.CLOSE and span not in partner_of:
            yield f"/{span.pair_name}"
        elif span.pair_name not in ("", "\\", "br"):
            yield span.pair_name


def _prose(segment: Segment, dialects: tuple[Dialect, ...]) -> str:
    return cover(segment.text, protected_spans(segment, dialects), " ")
