"""Finding markup: the parts of a text that a translation must keep as they are, and must not add to."""

import regex

from mt.text.segment import Conventions, Segment, Span, SpanKind, cover, in_order, texts_between
from mt.text.syntax import addresses, directives, escapes, icu, light_markup, symbols, tags, templates
from mt.text.syntax.directives import Dialect
from mt.text.syntax.scanner import scan

_RULES = (
    *templates.RULES,
    *light_markup.RULES,
    *tags.RULES,
    *addresses.RULES,
    *escapes.RULES,
    *symbols.RULES,
)
# Words and the commonest punctuation. Most texts have nothing else, and are spared the rules.
_PLAIN_PROSE = regex.compile(r"(?:[\p{L}\d ,;!?'\"。，]++(?<!ℹ)|(?<=\p{L})-|[.:](?= |\Z))*+")


def is_plain_prose(text: str) -> bool:
    return bool(_PLAIN_PROSE.fullmatch(text))


def find_spans(text: str, dialects: tuple[Dialect, ...] = ()) -> list[Span]:
    """Directives, placeholders, tags, escapes, addresses, code and emoji. `dialects` are those that a file names."""
    if is_plain_prose(text):
        return []
    # A program obeys its directives wherever they stand, so no other rule may hide one, or cut it in two.
    return _united(text, scan(text, _RULES), _directives(text, dialects))


def find_placeholders(text: str, dialects: tuple[Dialect, ...] = ()) -> list[Span]:
    """Only what a program replaces, wherever it stands: also in a tag, an address or code."""
    return [] if is_plain_prose(text) else _united(text, scan(text, templates.RULES), _directives(text, dialects))


def dialects_of(text: str, conventions: Conventions) -> tuple[Dialect, ...]:
    """Those that its file names, and those that the text itself shows."""
    names = list(conventions.dialects)
    if icu.HEADER.search(text):
        names.append("icu")
    numbered = directives.DOLLAR_NUMBER.findall(text)
    if "$1" in numbered or (numbered and conventions.is_message):  # in prose, $5 without a $1 is a price
        names.append("dollar")
    return tuple(directives.DIALECTS[name] for name in names if name in directives.DIALECTS)


def _directives(text: str, dialects: tuple[Dialect, ...]) -> list[Span]:
    return scan(text, [*map(directives.rule_of, dialects), *directives.RULES])


def _united(text: str, some: list[Span], others: list[Span]) -> list[Span]:
    """Spans that overlap become one, of the kind of the first."""
    spans: list[Span] = []
    for span in sorted([*some, *others], key=lambda span: (span.start, -span.end)):
        if spans and span.start < spans[-1].end:
            first = spans.pop()
            end = max(first.end, span.end)
            span = first._replace(end=end, ordered=first.ordered or span.ordered)
        spans.append(span)
    return [span._replace(text=text[span.start : span.end]) for span in spans]


def protected_spans(segment: Segment, dialects: tuple[Dialect, ...] = ()) -> list[Span]:
    """The inline codes of a segment, and the spans in its plain text.

    No rule sees a code. A span may still reach around whole codes, as an ICU message or an escaped
    `<a href="...">` does around XLIFF's `<x/>`. It then stands for them too, since half of it would be worthless.
    """
    if not segment.spans:
        return find_spans(segment.text, dialects)
    found = []
    for span in find_spans(cover(segment.text, segment.spans), dialects):
        found.append(span._replace(text=segment.text[span.start : span.end]))
    spans: list[Span] = []
    for span in in_order(found, segment.spans):
        if not spans or span.start >= spans[-1].end:
            spans.append(span)
    return spans


def keeps_order(span: Span) -> bool:
    return span.ordered or span.code is not None


def partners(spans: list[Span]) -> dict[Span, Span]:
    """The other tag of each tag that has one."""
    partner_of: dict[Span, Span] = {}
    unclosed: dict[str, list[Span]] = {}
    for span in spans:
        if span.kind is SpanKind.OPEN:
            unclosed.setdefault(span.pair_name, []).append(span)
        elif span.kind is SpanKind.CLOSE and unclosed.get(span.pair_name):
            opening = unclosed[span.pair_name].pop()
            partner_of[span] = opening
            partner_of[opening] = span
    return partner_of


def without_spans(text: str) -> str:
    """Remove every span, and then those that the removal forms."""
    while spans := find_spans(text):
        text = "".join(texts_between(text, spans))
    return text
