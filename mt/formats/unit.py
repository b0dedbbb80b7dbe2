"""Units, which every format gives. Training reads them, and a document writes their translations back."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from mt.text.segment import Conventions, Segment

PROSE = Conventions(may_be_heading=True)
MESSAGE = Conventions(is_message=True)


class State(StrEnum):
    """What the file says about a unit's target. A corpus report counts the skipped units under these words."""

    TRANSLATED = "translated"
    UNTRANSLATED = "untranslated"
    FUZZY = "fuzzy"  # still to be reviewed
    UNREVIEWED = "unreviewed"  # a machine wrote it, and nobody has confirmed it
    OBSOLETE = "obsolete"


class Unit(NamedTuple):
    """One text of a file, with its translation if the file has one."""

    id: str
    """The unit's name in the file. It is empty if there is none."""
    line: int
    source: Segment
    target: Segment = Segment("")
    state: State = State.UNTRANSLATED
    source_lang: str = ""
    """The language label that the file gives to the source. It is empty if there is none."""
    target_lang: str = ""
    conventions: Conventions = Conventions()
    is_plural: bool = False
    """Whether the unit is the source of several plural forms, as gettext's `msgid_plural` is."""
    is_stand_in: bool = False
    """Whether its translation fills a plural form of the target language for which the source has no text."""


def plural_form_id(id: str, form: int) -> str:
    return f"{id}[{form}]"


@dataclass(frozen=True)
class Match:
    """A unit of a translation memory whose source is similar to a text."""

    source: str
    translation: str
    similarity: int
    """The similarity of the two sources, in percent."""

    def __str__(self) -> str:
        source, translation = (" ".join(text.split()) for text in (self.source, self.translation))
        return f'{self.similarity}% match in the memory: "{source}" is "{translation}"'


class Translation(NamedTuple):
    """The translation that a document is given for one of its units."""

    segment: Segment
    flags: list[str]
    """The reasons why a person should check it."""
    is_from_memory: bool = False
    match: Match | None = None
    """A similar unit of the memory, to show to the reviewer."""
    plural_forms: Sequence[str] = ()
    """All the forms of a plural unit, if a memory has them."""
