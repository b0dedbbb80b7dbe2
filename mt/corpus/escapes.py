"""Text that Moses' tokenizer has escaped, as in `the man &apos;s dog`. It is read with the signs themselves."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from mt.formats.reading import Pair, ReadReport

SIGN_OF_ESCAPE = {
    "&amp;": "&",
    "&lt;": "<",
    "&gt;": ">",
    "&apos;": "'",
    "&quot;": '"',
    "&#91;": "[",
    "&#93;": "]",
    "&#124;": "|",
}
ESCAPE = re.compile("|".join(SIGN_OF_ESCAPE))
TELLING_ESCAPE = re.compile(r"&(?:apos|quot|#91|#93|#124);")  # any text that is meant for a web page has the others
BARE_SIGN = re.compile(r"""['"<>\[\]|]""")

JUDGED_LINES = 4096  # at the start of a file
LEAST_ESCAPED_SHARE = 0.002  # of the lines. Crawled text has a stray escape or two, and Moses' German has 0.005.
ESCAPED_PER_BARE = 10  # Moses leaves no sign bare, but a hand or a model may have added a few
MOST_STRAY_SHARE = 0.01  # of the lines, in text that is not escaped throughout


def is_escaped(lines: Sequence[str]) -> bool:
    """Whether the text has escapes where other text has quotes and brackets."""
    opening = lines[:JUDGED_LINES]
    escaped = _count_lines_with(TELLING_ESCAPE, opening)
    if escaped <= LEAST_ESCAPED_SHARE * len(opening):
        return False
    return escaped >= ESCAPED_PER_BARE * _count_lines_with(BARE_SIGN, opening)


def has_many_escapes(lines: Sequence[str]) -> bool:
    return _count_lines_with(TELLING_ESCAPE, lines) > MOST_STRAY_SHARE * len(lines)


def _count_lines_with(pattern: re.Pattern[str], lines: Sequence[str]) -> int:
    return sum(1 for line in lines if pattern.search(line))


def unescape(text: str) -> str:
    return ESCAPE.sub(lambda found: SIGN_OF_ESCAPE[found[0]], text)


def unescaped_lines(lines: Iterator[str], name: str, report: ReadReport) -> Iterator[str]:
    opening = list(islice(lines, JUDGED_LINES))
    lines = chain(opening, lines)
    if not is_escaped(opening):
        return lines
    report.notify("escaped", file=name)
    return map(unescape, lines)


def unescaped_pairs(pairs: Iterator[Pair], report: ReadReport) -> Iterator[Pair]:
    """Each side is judged alone, so that it reads as it would from a file of its own."""
    opening = list(islice(pairs, JUDGED_LINES))
    pairs = chain(opening, pairs)
    read_source = unescape if is_escaped([pair.source for pair in opening]) else str
    read_target = unescape if is_escaped([pair.target for pair in opening]) else str
    if unescape not in (read_source, read_target):
        return pairs
    report.notify("escaped", file=opening[0].file)
    return (pair._replace(source=read_source(pair.source), target=read_target(pair.target)) for pair in pairs)
