"""The two usual ways to number verses: that of English Bibles, and the original one of the Hebrew and Greek editions.

They differ in about 2,000 verses. For example, English `JON 1:17` is the original `JON 2:1`.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from itertools import pairwise

from usfmtc.reference import Ref
from usfmtc.versification import Versification

from mt.text.verses import reference

Place = tuple[int, int]  # a chapter and a verse
LastVerses = Mapping[int, int]  # the number of each chapter's last verse

ENGLISH = "eng"
ORIGINAL = "org"


def numbering_of(book: str, last_verses: LastVerses) -> str | None:
    """Return the numbering whose chapter lengths fit a book better, or None if both fit equally well."""
    english, original = (len(last_verses.items() & _last_verses(name, book).items()) for name in (ENGLISH, ORIGINAL))
    if english == original:
        return None
    return ENGLISH if english > original else ORIGINAL


def to_original(book: str, place: Place) -> Place:
    """Return the original place of a verse that has this place in English Bibles."""
    mapped = _versification(ENGLISH).toorg.get(reference(book, place[0], str(place[1])))
    return (mapped.chapter, mapped.verse) if isinstance(mapped, Ref) and mapped.book == book else place


def original_verses() -> Iterator[tuple[str, int, int]]:
    """Yield the book, chapter and number of every verse. This is the order of the lines in eBible's files."""
    for book in _versification(ORIGINAL).vnums:
        for chapter, last in _last_verses(ORIGINAL, book).items():
            yield from ((book, chapter, verse) for verse in range(1, last + 1))


def _last_verses(name: str, book: str) -> LastVerses:
    verses_before = _versification(name).vnums.get(book, [])
    return {chapter: end - start for chapter, (start, end) in enumerate(pairwise(verses_before), 1)}


@cache
def _versification(name: str) -> Versification:
    return Versification(str(files("usfmtc") / f"{name}.vrs"))
