"""References to scripture, such as `RUT 1:4`. They are the ids of verses, and name them in messages and reports."""

import re

_REFERENCE = re.compile(r"(?P<book>[1-4A-Z][A-Z\d]{2}) (?P<chapter>\d+):\d[\w,:-]*")


def reference(book: str, chapter: int | None = None, verses: str = "") -> str:
    """Name a book, a chapter of it, or verses of that chapter such as `4` or `4-6`."""
    place = f"{chapter}:{verses}" if verses else str(chapter or "")
    return f"{book} {place}".strip()


def is_verse(id: str) -> bool:
    return bool(_REFERENCE.fullmatch(id))


def chapter_of(id: str) -> tuple[str, int] | None:
    """Return the book and the chapter of a verse, or None if the id is not a verse's."""
    found = _REFERENCE.fullmatch(id)
    return (found["book"], int(found["chapter"])) if found else None
