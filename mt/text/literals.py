"""Words that mean something to a program, and that a translation keeps: file names, paths, options and shortcuts.

Unlike markup, one that a translation adds breaks nothing, so only the source is searched for them.
"""

from collections.abc import Iterable, Iterator, Sequence

import regex

from mt.text.characters import UNSPACED
from mt.text.segment import OBJECT, Span, SpanKind, cover
from mt.text.spans import is_plain_prose

Range = tuple[int, int]

_TOKEN = regex.compile(rf"[^\s{UNSPACED}|—–…]+")
_OPENING_SIGNS = "([\"'“‘„«»¿¡"
_CLOSING_SIGNS = ")]\"'”’“«».,;:!?"

_NAME = rf"[\w{OBJECT}]"
_FOLDERS = "bin|dev|docs?|etc|home|lib|opt|origin|refs|src|tests?|tmp|usr|var"
# Each is searched for in one word, without the punctuation around it.
_SIGNS_OF_A_LITERAL = {
    "option": rf"^--(?:{_NAME}|\[)|^-(?:[A-Za-z]{{1,3}}|[A-Za-z][A-Z\d=\[{OBJECT}].*)$",
    "path": rf"^(?:~|\.\.?|{OBJECT}++)?/\.?(?:\p{{L}}|{OBJECT})|^(?:{_FOLDERS})/\w|[a-z]/$",
    "file name": rf"(?:{_NAME}{_NAME}|\*|{OBJECT})\.[a-z][a-z\d]*+$|[A-Z\d]{{2}}\.[A-Z]{{2,4}}$|^\.[a-z]{{2}}",
    "short file name": r"^\w\.(?:c|h|py|js|txt|out|png|jpg|pdf|md|csv|json|xml|html)$",
    "identifier": r"[^\W_]_++[^\W_]|^__\w|^_[a-z]\w*+(?<!_)$|\w\(\)|\w::\w|\p{L}&(?!shy;)\p{L}",
    "assignment": rf"\p{{L}}={_NAME}",
    "handle, hashtag or variable": r"^[@#:]\p{L}\w",
}
_LITERAL = regex.compile("|".join(_SIGNS_OF_A_LITERAL.values()))

_MODIFIER = "(?i:ctrl|control|strg|alt|altgr|shift|umschalt|cmd|command|option|meta|super|win|fn)"
_KEY = r"(?:\p{Lu}\p{L}*+\d*+|[^\s\p{L}]|\p{L}\b|(?<=\S\+)\p{L}++)"
_SHORTCUT = regex.compile(
    rf"\b(?:{_MODIFIER} ?\+ ?){{1,5}}{_KEY}|\b(?:(?:Ctrl|CTRL|Alt|Shift|Cmd)-){{1,5}}{_KEY}|[⌃⌥⇧⌘]++\w*+"
)
_DIALOGUE_DASH = regex.compile(r"(?<=(?:^|\n)\s*)-\p{Lu}\p{Ll}*+(?: \p{L}|[.!?])")  # as in "-I know."


def matches_of(patterns: Sequence[regex.Pattern], text: str) -> list[Range]:
    return [match.span() for pattern in patterns for match in pattern.finditer(text)]


def find_literals(text: str, markup: Sequence[Span], patterns: Sequence[regex.Pattern] = ()) -> list[Span]:
    """Those outside the markup, and what the user's own `patterns` match."""
    ranges = matches_of(patterns, text)
    if "-" in text or not is_plain_prose(text):
        words = [span for span in markup if span.kind is SpanKind.WORD]
        prose = cover(cover(text, markup, " "), words)
        ranges += _literal_words(prose)
        ranges += (match.span() for match in _SHORTCUT.finditer(prose))
    return literal_spans(text, ranges, markup)


def _literal_words(prose: str) -> Iterator[Range]:
    for token in _TOKEN.finditer(prose):
        start = token.end() - len(token[0].lstrip(_OPENING_SIGNS))
        end = start + len(prose[start : token.end()].rstrip(_CLOSING_SIGNS))
        for opening, closing in ("()", "[]"):  # as in main()
            if prose.startswith(closing, end) and prose.count(opening, start, end) > prose.count(closing, start, end):
                end += 1
        if _LITERAL.search(prose[start:end]) and not _DIALOGUE_DASH.match(prose, start):
            yield start, end


def literal_spans(text: str, ranges: Iterable[Range], taken: Sequence[Span]) -> list[Span]:
    """A span for each stretch that is in any of the ranges, and in none of the spans that are `taken`."""
    ranges = list(ranges)
    if not ranges:
        return []
    is_literal = bytearray(len(text))
    for start, end in ranges:
        is_literal[start:end] = b"\1" * (end - start)
    for span in taken:
        is_literal[span.start : span.end] = bytes(span.end - span.start)
    stretches = (match.span() for match in regex.finditer(b"\1+", is_literal))
    return [Span(start, end, text[start:end], SpanKind.LITERAL) for start, end in stretches]
