"""Whether a unit of a memory is sound: its translation has the placeholders, tags and numbers of its source.

A person may do what a model may not: translate an attribute, change an entity or an address, number the directives to
move them, spell out a small number, or add emphasis to plain text.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from mt.text.direction import Direction
from mt.text.numbers import changed_numbers
from mt.text.segment import Segment, Span, SpanKind, cover
from mt.text.spans import find_placeholders, partners, protected_spans
from mt.text.syntax import icu
from mt.text.syntax.directives import Dialect

_NO_VALUE = ("%%", "{{", "}}", "$$")  # they spell a sign
_SPELT_OUT = regex.compile(r"\d|1[0-2]")  # style guides have words up to twelve


class _Markup(NamedTuple):
    arguments: set[str]
    """A named one may move, and may be said twice. Any other is here with its position, as in %1$s."""
    tags: Counter[str]


def is_sound(source: Segment, target: Segment, dialects: tuple[Dialect, ...], direction: Direction) -> bool:
    wanted = _markup_of(source, source, dialects)
    held = _markup_of(target, source, dialects)
    has_its_tags = held.tags == wanted.tags or not wanted.tags
    return held.arguments == wanted.arguments and has_its_tags and _keeps_facts(source, target, dialects, direction)


def are_sound_forms(source: Segment, forms: Sequence[str], dialects: tuple[Dialect, ...], direction: Direction) -> bool:
    """`source` is the plural. Any form but the last may leave one placeholder out, as "one file" does."""
    wanted = _markup_of(source, source, dialects)
    for index, form in enumerate(map(Segment, forms), 1):
        held = _markup_of(form, source, dialects)
        most_left_out = 1 if index < len(forms) else 0
        if held.tags != wanted.tags or held.arguments - wanted.arguments:
            return False
        if len(wanted.arguments - held.arguments) > most_left_out or not _keeps_facts(
            source, form, dialects, direction
        ):
            return False
    return True


def _keeps_facts(source: Segment, target: Segment, dialects: tuple[Dialect, ...], direction: Direction) -> bool:
    """Whether no address is lost, and no number is changed or lost."""
    if _count_addresses(target) < _count_addresses(source):
        return False
    missing, added = changed_numbers(_prose(source, dialects), _prose(target, dialects), direction)
    return not missing or (not added and all(map(_SPELT_OUT.fullmatch, missing)))


def _count_addresses(segment: Segment) -> int:
    return sum(span.kind is SpanKind.ADDRESS for span in protected_spans(segment))


def _markup_of(segment: Segment, source: Segment, dialects: tuple[Dialect, ...]) -> _Markup:
    """Inline codes are left out, as `slots` has placed each."""
    text = cover(segment.text, segment.spans)
    spans = [span for span in protected_spans(segment, dialects) if span.code is None]
    arguments = set(_arguments(text, dialects))
    if not dialects and "%" in _prose(source, dialects):  # the Turkish for 5% is %5
        arguments = {each for each in arguments if not each.startswith("%")}
    return _Markup(arguments, Counter(_tags(spans)))


def _arguments(text: str, dialects: tuple[Dialect, ...]) -> Iterator[str]:
    """Those of an ICU choice are its own and its branches', whose words and categories a translation changes."""
    position = 0
    for span in find_placeholders(text, dialects):
        if choice := icu.parse_choice(span.text):
            yield "".join(span.text[: choice.header_end].split())
            for branch in choice.branches:
                yield from _arguments(span.text[branch.start : branch.end], dialects)
        elif span.text in _NO_VALUE or span.text.startswith("'"):
            continue
        elif span.ordered:
            position += 1
            yield f"{span.text[0]}{position}${span.text[1:]}"
        else:
            yield span.text


def _tags(spans: list[Span]) -> Iterator[str]:
    """A word in angle brackets that nothing closes, as in `--out <file>`, may be translated."""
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
