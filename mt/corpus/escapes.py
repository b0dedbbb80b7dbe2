"""Undoing the escapes of the Moses tokenizer, as in `the man &apos;s dog`."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from mt.formats.reading import Pair, ReadReport

CHARACTER_OF_ESCAPE = {
    "&amp;": "&",
    "&lt;": "<",
    "&gt;": ">",
    "&apos;": "'",
    "&quot;": '"',
    "&#91;": "[",
    "&#93;": "]",
    "&#124;": "|",
}
ESCAPE = re.compile("|".join(CHARACTER_OF_ESCAPE))
MOSES_ONLY_ESCAPE = re.compile(r"&(?:apos|quot|#91|#93|#124);")  # Any text for a web page has the other escapes.
BARE_CHARACTER = re.compile(r"""['"<>\[\]|]""")

JUDGED_LINES = 4096  # Only the start of a file is judged.
LEAST_ESCAPED_SHARE = 0.002  # Crawled text has a few stray escapes, and German from Moses has them in 0.5% of lines.
ESCAPED_PER_BARE = 10  # Moses escapes every such character, but a person or a model may have added a few.
MOST_STRAY_SHARE = 0.01  # Escapes in a larger share of the lines get a warning.


def has_many_escapes(lines: Sequence[str]) -> bool:
    return _count_lines_with(MOSES_ONLY_ESCAPE, lines) > MOST_STRAY_SHARE * len(lines)


def unescaped_lines(lines: Iterator[str], name: str, report: ReadReport) -> Iterator[str]:
    """Return the lines, unescaped if the text is escaped throughout."""
    opening = list(islice(lines, JUDGED_LINES))
    lines = chain(opening, lines)
    if not _is_escaped(opening):
        return lines
    report.notify("escaped", file=name)
    return map(_unescape, lines)


def unescaped_pairs(pairs: Iterator[Pair], report: ReadReport) -> Iterator[Pair]:
    """Unescape each side that is escaped throughout. A side then reads as it would from a file of its own."""
    opening = list(islice(pairs, JUDGED_LINES))
    pairs = chain(opening, pairs)
    read_source = _unescape if _is_escaped([pair.source for pair in opening]) else str
    read_target = _unescape if _is_escaped([pair.target for pair in opening]) else str
    if _unescape not in (read_source, read_target):
        return pairs
    report.notify("escaped", file=opening[0].file)
    return (pair._replace(source=read_source(pair.source), target=read_target(pair.target)) for pair in pairs)


def _is_escaped(opening: Sequence[str]) -> bool:
    """Tell whether the text has escapes instead of quotes and brackets."""
    escaped = _count_lines_with(MOSES_ONLY_ESCAPE, opening)
    if escaped <= LEAST_ESCAPED_SHARE * len(opening):
        return False
    return escaped >= ESCAPED_PER_BARE * _count_lines_with(BARE_CHARACTER, opening)


def _count_lines_with(pattern: re.Pattern[str], lines: Sequence[str]) -> int:
    return sum(1 for line in lines if pattern.search(line))


def _unescape(text: str) -> str:
    return ESCAPE.sub(lambda found: CHARACTER_OF_ESCAPE[found[0]], text)
