"""What every bilingual format gives: units. Training reads them, and a document writes translations back into them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from mt.text.segment import Conventions, Segment

PROSE = Conventions(may_be_heading=True)
MESSAGE = Conventions(is_message=True)


class State(StrEnum):
    """What the file says of a unit's target. A corpus report counts the skipped units under these words."""

    TRANSLATED = "translated"
    UNTRANSLATED = "untranslated"
    FUZZY = "fuzzy"  # still to be reviewed
    UNREVIEWED = "unreviewed"  # a machine wrote it, and nobody has confirmed it
    OBSOLETE = "obsolete"


class Unit(NamedTuple):
    id: str
    """The file's own name for it, if it has one."""
    line: int
    source: Segment
    target: Segment = Segment("")
    state: State = State.UNTRANSLATED
    source_lang: str = ""
    """As the file labels it. Empty where the file does not say."""
    target_lang: str = ""
    conventions: Conventions = Conventions()
    is_plural: bool = False
    """It stands for several forms of its entry, as gettext's `msgid_plural` does."""
    is_stand_in: bool = False
    """Its translation fills a plural form of the target language for which the source has no text."""


def plural_form_id(id: str, form: int) -> str:
    return f"{id}[{form}]"


@dataclass(frozen=True)
class Match:
    """A unit of a translation memory whose source is close to a text."""

    source: str
    translation: str
    similarity: int
    """In percent."""

    def __str__(self) -> str:
        source, translation = (" ".join(text.split()) for text in (self.source, self.translation))
        return f'{self.similarity}% match in the memory: "{source}" is "{translation}"'


class Translation(NamedTuple):
    """What a document is given for one of its units."""

    segment: Segment
    flags: list[str]
    """Reasons to check it."""
    is_from_memory: bool = False
    match: Match | None = None
    plural_forms: Sequence[str] = ()
    """For a plural: all of them, if a memory has them."""
