"""Finding the markers of a USFM file, and the role that each has in a translation."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import regex
from usfmtc.usfmparser import Grammar, Lexer


class Role(Enum):
    BOOK = auto()
    CHAPTER = auto()
    VERSE = auto()
    PARAGRAPH = auto()  # a paragraph or a line of poetry. A verse may continue in it.
    CELL = auto()
    HEADING = auto()  # a paragraph that is not part of a verse
    KEPT_PARAGRAPH = auto()  # data or references, which are not translated
    NOTE = auto()
    NOTE_PART = auto()
    KEPT_ELEMENT = auto()  # the same as KEPT_PARAGRAPH, but inside a paragraph
    STYLE = auto()
    POINT = auto()  # a milestone, or another marker that encloses nothing


class Marker(NamedTuple):
    start: int
    end: int
    """The end of the marker, after the space that belongs to it."""
    name: str
    role: Role
    is_closing: bool


_ROLE_OF_CATEGORY = {
    **dict.fromkeys(("versepara", "list"), Role.PARAGRAPH),
    **dict.fromkeys(("header", "title", "introduction", "sectionpara", "otherpara"), Role.HEADING),
    **dict.fromkeys(("char", "introchar", "listchar"), Role.STYLE),
    **dict.fromkeys(("crossreference", "attribute"), Role.KEPT_ELEMENT),
    **dict.fromkeys(("footnotechar", "crossreferencechar"), Role.NOTE_PART),
    "footnote": Role.NOTE,
    "cell": Role.CELL,
}
# These markers have another role than the rest of their category.
_NAMES_OF_ROLE = {
    Role.BOOK: "id",
    Role.CHAPTER: "c",
    Role.VERSE: "v",
    Role.PARAGRAPH: "pb",
    Role.CELL: "tr",
    Role.HEADING: "d qd",
    Role.KEPT_PARAGRAPH: "ide usfm sts rem restore toc3 toca3 r mr sr cp periph esb esbe",
    Role.KEPT_ELEMENT: "fig rq ior ref fv fm",
}
_ROLE_OF_NAME = {name: _ROLE_OF_CATEGORY.get(kind, Role.POINT) for name, kind in Grammar.marker_categories.items()}
_ROLE_OF_NAME |= {name: role for role, names in _NAMES_OF_ROLE.items() for name in names.split()}

_ATTRIBUTES = r"\|[^\\|]*+"
_MARKER = regex.compile(
    rf"\\(?P<tag>[\w-]++)\s*+(?:{_ATTRIBUTES})?(?P<milestone>\\\*)"
    rf"|(?:{_ATTRIBUTES}(?=\\\+?\w++\*))?\\(?P<tag>{Lexer.tagre.pattern})(?:(?<!\*)(?:\r\n|[ \t\r\n]))?",
    regex.VERBOSE,
)
_CLOSED_NAME = regex.compile(r"\\\+?(\w++)\*")
_LEVEL = regex.compile(r"(?<=[a-z]{2}|[^cv])[\d-]++$")  # as in \s5 or \tc1-2, but not in the slips \c1 and \v1

# A word-aligned edition ties each word to the Hebrew or the Greek: \zaln-s |...\*\w word|strong="G1"\w*\zaln-e\*
_TAGGED_WORD = regex.compile(rf"\\\+?w\s([^\\|]*+)(?:{_ATTRIBUTES})?\\\+?w\*")
_ALIGNMENT = regex.compile(r"\\(?:zaln|k)-[se][^\\\r\n]*+(?:\\\*)?")
_ANY_MARKUP = regex.compile(rf"{_ATTRIBUTES}|\\[+\w-]*+")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*+")
_LEAST_TAGGED_SHARE = 0.3  # of the words. A glossary tags only a few in a hundred.
_FEWEST_TAGGED_WORDS = 20


def find_markers(text: str) -> Iterator[Marker]:
    """Yield the markers. A marker that USFM does not define is a style if the file ever closes it."""
    closed_names = set(_CLOSED_NAME.findall(text))
    for found in _MARKER.finditer(text):
        name = found["tag"].strip("+*")
        role = _ROLE_OF_NAME.get(name) or _ROLE_OF_NAME.get(_LEVEL.sub("", name))
        if found["milestone"]:
            role = Role.POINT
        elif role is None:
            role = Role.STYLE if name in closed_names else Role.POINT
        yield Marker(found.start(), found.end(), name, role, is_closing=found["tag"].endswith("*"))


def without_word_alignment(text: str) -> str:
    """Remove the tags of a word-aligned edition, which describe its own words. Any other text is returned as it is."""
    plain, tagged = _TAGGED_WORD.subn(r"\1", text)
    if tagged < _FEWEST_TAGGED_WORDS:
        return text
    plain = _ALIGNMENT.sub("", plain)
    words = len(_WORD.findall(_ANY_MARKUP.sub(" ", plain)))
    return plain if tagged >= _LEAST_TAGGED_SHARE * words else text
