"""The layout of the eBible corpus: plain text with one line for each verse of the Bible, in a fixed order.

An empty line is a missing verse. `<range>` stands for a verse that is translated as part of the line above.
"""

from collections.abc import Iterable, Iterator, Sequence

from mt.corpus.versification import original_verses
from mt.errors import MtError
from mt.formats.notices import listed
from mt.formats.reading import Pair, ReadReport
from mt.formats.unit import State
from mt.text.verses import reference

RANGE = "<range>"
LINES = 41_899


def with_ranges_joined(pairs: Iterable[Pair]) -> Iterator[Pair]:
    """Join each pair that has `<range>` on either side to the pair above. Other parallel text passes unchanged."""
    previous = None
    for pair in pairs:
        if previous and (RANGE in pair.source or RANGE in pair.target) and _is_in_range(pair):
            previous = _joined(previous, pair)
            continue
        if previous:
            yield previous
        previous = pair
    if previous:
        yield previous


def pairs_of_books(lines: Iterable[Pair], chosen: Sequence[str], data: str, report: ReadReport) -> Iterator[Pair]:
    """Yield the verses of the chosen books, with their references. `lines` has a pair for each line of the files."""
    all_lines = list(lines)
    if len(all_lines) != LINES:
        raise MtError(
            f"{data}: books can be chosen only in USFM, or in files of the eBible corpus. Those have {LINES:,} lines, "
            f"and these have {len(all_lines):,}."
        )
    verses = [
        pair._replace(id=reference(book, chapter, str(verse)))
        for pair, (book, chapter, verse) in zip(all_lines, original_verses(), strict=False)
        if book in chosen
    ]
    translated = {pair.id.split()[0] for pair in verses if pair.source.strip() and pair.target.strip()}
    if missing := [code for code in chosen if code not in translated]:
        raise MtError(f"{data} does not have {listed(missing)} on both sides. Choose other books.")
    report.format = "eBible"
    for pair in with_ranges_joined(verses):
        if pair.source.strip() and pair.target.strip():
            yield pair
        else:
            report.skip(State.UNTRANSLATED.value, pair)


def _is_in_range(pair: Pair) -> bool:
    return RANGE in (pair.source.strip(), pair.target.strip())


def _joined(first: Pair, second: Pair) -> Pair:
    return first._replace(source=_join(first.source, second.source), target=_join(first.target, second.target))


def _join(text: str, more: str) -> str:
    """Add a verse to a range. A range with a missing verse would not match the other side, so it is missing too."""
    if more.strip() == RANGE:
        return text
    return f"{text} {more}" if text.strip() and more.strip() else ""
