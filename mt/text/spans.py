"""Finding protected spans: the parts of a text that a translation must keep unchanged. There are two kinds.

*Markup* is placeholders, tags, escapes, addresses, code and emoji. `syntax/` has its grammars. A translation must keep
all markup, and must not add any.

*Literals* are words that mean something to a program: file names, paths, options and keyboard shortcuts. An added
literal breaks nothing, so only the source is searched for them.
"""

from collections.abc import Iterator, Sequence

import regex

from mt.text.characters import UNSPACED
from mt.text.segment import OBJECT, Conventions, Segment, Span, SpanKind, cover, in_order, texts_between
from mt.text.syntax import addresses, directives, icu, markup, symbols
from mt.text.syntax.directives import Dialect
from mt.text.syntax.scanner import Rule, scan

Range = tuple[int, int]  # the start and the end of a part of a text

# If two rules match at the same position, the earlier rule wins.
_RULES = (
    *directives.TEMPLATE_RULES,
    *markup.MARKDOWN_RULES,
    *markup.HTML_RULES,
    *addresses.RULES,
    *symbols.ESCAPE_RULES,
    *symbols.SYMBOL_RULES,
)
# Words and the most common punctuation. Most texts contain nothing else, and need no rules.
_PLAIN_PROSE = regex.compile(r"(?:[\p{L}\d ,;!?'\"。，]++(?<!ℹ)|(?<=\p{L})-|[.:](?= |\Z))*+")

# The remaining patterns are for literals.
_TOKEN = regex.compile(rf"[^\s{UNSPACED}|—–…]+")
_OPENING_PUNCTUATION = "([\"'“‘„«»¿¡"
_CLOSING_PUNCTUATION = ")]\"'”’“«».,;:!?"

_NAME = rf"[\w{OBJECT}]"
_FOLDERS = "bin|dev|docs?|etc|home|lib|opt|origin|refs|src|tests?|tmp|usr|var"
# Each pattern is searched for in one word, without the punctuation around the word.
_LITERAL_PATTERNS = {
    "option": rf"^--(?:{_NAME}|\[)|^-(?:[A-Za-z]{{1,3}}|[A-Za-z][A-Z\d=\[{OBJECT}].*)$",
    "path": rf"^(?:~|\.\.?|{OBJECT}++)?/\.?(?:\p{{L}}|{OBJECT})|^(?:{_FOLDERS})/\w|[a-z]/$",
    "file name": rf"(?:{_NAME}{_NAME}|\*|{OBJECT})\.[a-z][a-z\d]*+$|[A-Z\d]{{2}}\.[A-Z]{{2,4}}$|^\.[a-z]{{2}}",
    "short file name": r"^\w\.(?:c|h|py|js|txt|out|png|jpg|pdf|md|csv|json|xml|html)$",
    "identifier": r"[^\W_]_++[^\W_]|^__\w|^_[a-z]\w*+(?<!_)$|\w\(\)|\w::\w|\p{L}&(?!shy;)\p{L}",
    "assignment": rf"\p{{L}}={_NAME}",
    "handle, hashtag or variable": r"^[@#:]\p{L}\w",
}
_LITERAL = regex.compile("|".join(_LITERAL_PATTERNS.values()))

_MODIFIER = "(?i:ctrl|control|strg|alt|altgr|shift|umschalt|cmd|command|option|meta|super|win|fn)"
_KEY = r"(?:\p{Lu}\p{L}*+\d*+|[^\s\p{L}]|\p{L}\b|(?<=\S\+)\p{L}++)"
_SHORTCUT = regex.compile(
    rf"\b(?:{_MODIFIER} ?\+ ?){{1,5}}{_KEY}|\b(?:(?:Ctrl|CTRL|Alt|Shift|Cmd)-){{1,5}}{_KEY}|[⌃⌥⇧⌘]++\w*+"
)
_DIALOGUE_DASH = regex.compile(r"(?<=(?:^|\n)\s*)-\p{Lu}\p{Ll}*+(?: \p{L}|[.!?])")  # as in "-I know."


def protected_spans(segment: Segment, dialects: tuple[Dialect, ...] = ()) -> list[Span]:
    """Return the inline codes of a segment, and the markup in the text between them.

    No rule sees inside an inline code. A span may still contain whole codes, as when an ICU message or an escaped
    `<a href="...">` contains XLIFF's `<x/>`. The span then includes those codes, because half of it would be useless.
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


def find_spans(text: str, dialects: tuple[Dialect, ...] = ()) -> list[Span]:
    """Find the markup in a text. `dialects` are the kinds of format directive that its file declares."""
    return _find(text, _RULES, dialects)


def find_placeholders(text: str, dialects: tuple[Dialect, ...] = ()) -> list[Span]:
    """Find only the placeholders that a program fills in, including any inside a tag, an address or code."""
    return _find(text, directives.TEMPLATE_RULES, dialects)


def dialects_of(text: str, conventions: Conventions) -> tuple[Dialect, ...]:
    """Return the kinds of format directive that the file declares, and the kinds that the text itself shows."""
    names = list(conventions.dialects)
    if icu.HEADER.search(text):
        names.append("icu")
    numbered = directives.DOLLAR_NUMBER.findall(text)
    if "$1" in numbered or (numbered and conventions.is_ui_string):  # in prose, $5 without a $1 is a price
        names.append("dollar")
    return tuple(directives.DIALECTS[name] for name in names if name in directives.DIALECTS)


def keeps_order(span: Span) -> bool:
    return span.ordered or span.code is not None


def partners(spans: list[Span]) -> dict[Span, Span]:
    """Map each opening tag to its closing tag, and each closing tag to its opening tag."""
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
    """Remove all markup, and then any new markup that the removal creates."""
    while spans := find_spans(text):
        text = "".join(texts_between(text, spans))
    return text


def find_literals(text: str, markup_spans: Sequence[Span], patterns: Sequence[regex.Pattern] = ()) -> list[Span]:
    """Find the literals outside the markup, including the matches of the user's `patterns` (`--protect`)."""
    ranges = matches_of(patterns, text)
    if "-" in text or not _PLAIN_PROSE.fullmatch(text):
        words = [span for span in markup_spans if span.kind is SpanKind.WORD]
        prose = cover(cover(text, markup_spans, " "), words)
        ranges += _literal_words(prose)
        ranges += (match.span() for match in _SHORTCUT.finditer(prose))
    return literal_spans(text, ranges, markup_spans)


def matches_of(patterns: Sequence[regex.Pattern], text: str) -> list[Range]:
    return [match.span() for pattern in patterns for match in pattern.finditer(text)]


def literal_spans(text: str, ranges: Sequence[Range], taken: Sequence[Span]) -> list[Span]:
    """Return a literal span for each part of the text that is in one of the ranges, and in no `taken` span."""
    if not ranges:
        return []
    is_literal = bytearray(len(text))
    for start, end in ranges:
        is_literal[start:end] = b"\1" * (end - start)
    for span in taken:
        is_literal[span.start : span.end] = bytes(span.end - span.start)
    runs = (match.span() for match in regex.finditer(b"\1+", is_literal))
    return [Span(start, end, text[start:end], SpanKind.LITERAL) for start, end in runs]


def _find(text: str, rules: Sequence[Rule], dialects: tuple[Dialect, ...]) -> list[Span]:
    """Find the directives and the spans of the rules. Spans that overlap become one, with the kind of the first."""
    if _PLAIN_PROSE.fullmatch(text):
        return []
    # A program reads its directives wherever they are. They get their own scan, so that no rule hides or splits one.
    found = scan(text, rules) + scan(text, [*map(directives.rule_of, dialects), directives.LIKELY_DIRECTIVE])
    spans: list[Span] = []
    for span in sorted(found, key=lambda span: (span.start, -span.end)):
        if spans and span.start < spans[-1].end:
            first = spans.pop()
            end = max(first.end, span.end)
            span = first._replace(end=end, ordered=first.ordered or span.ordered)
        spans.append(span)
    return [span._replace(text=text[span.start : span.end]) for span in spans]


def _literal_words(prose: str) -> Iterator[Range]:
    for token in _TOKEN.finditer(prose):
        start = token.end() - len(token[0].lstrip(_OPENING_PUNCTUATION))
        end = start + len(prose[start : token.end()].rstrip(_CLOSING_PUNCTUATION))
        for opening, closing in ("()", "[]"):  # as in main()
            if prose.startswith(closing, end) and prose.count(opening, start, end) > prose.count(closing, start, end):
                end += 1
        if _LITERAL.search(prose[start:end]) and not _DIALOGUE_DASH.match(prose, start):
            yield start, end
