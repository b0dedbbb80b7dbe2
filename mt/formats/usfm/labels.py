"""What names the parts of scripture in a file: the codes of books, and the numbers of chapters and verses."""

from pathlib import PurePath
from typing import NamedTuple

import regex
from usfmtc.reference import allbooks

from mt.files.paths import plain_name
from mt.text.characters import DIRECTION_MARKS

_CODE = "|".join(allbooks)
_BOOK_IN_ID = regex.compile(rf"[ \t]*+({_CODE})\b", regex.IGNORECASE)
# The code is a word of the name (08-RUT.usfm), or comes right after the book's number (08RUTamo.SFM).
_BOOK_IN_NAME = regex.compile(rf"(?<=^\w\d-?)(?:{_CODE})|(?<![A-Za-z\d])(?i:{_CODE})(?![A-Za-z])")

_NUMBER = rf"(\d{{1,3}})(?!\d)([a-z](?!\p{{L}}))?[{DIRECTION_MARKS}]*+"  # with the letter of a part of a verse
CHAPTER = regex.compile(r"\s*+(\d{1,3})(?!\d)")
VERSES = regex.compile(rf"\s*+{_NUMBER}(?:[-–,][{DIRECTION_MARKS}]*+{_NUMBER})*+(?![-–,]\d)")


class VersePart(NamedTuple):
    """A verse's number, with a letter if only a part of the verse is meant, as in `6a`."""

    number: int
    letter: str = ""

    def __str__(self) -> str:
        return f"{self.number}{self.letter}"


def book_code(text: str, position: int | None, file_name: str) -> str:
    """Return the code that an `\\id` has at this position, or else the one in the file's name, or else nothing."""
    if position is not None and (in_id := _BOOK_IN_ID.match(text, position)):
        return in_id[1].upper()
    in_name = _BOOK_IN_NAME.search(PurePath(plain_name(file_name)).stem)
    return in_name[0].upper() if in_name else ""


def verse_parts(label: str) -> list[VersePart]:
    """Return what a label such as `4`, `2-6a` or `1,3` covers. A range that runs backwards covers nothing."""
    parts: list[VersePart] = []
    for item in label.split(","):
        ends = [VersePart(int(number), letter) for number, letter in regex.findall(_NUMBER, item)]
        first, last = ends[0], ends[-1]
        if last < first:
            return []
        parts += dict.fromkeys([first, *map(VersePart, range(first.number + 1, last.number)), last])
    return parts
