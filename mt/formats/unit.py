"""What every bilingual format gives: units. Training reads them, and a document writes translations back into them."""

from enum import StrEnum
from typing import NamedTuple

from mt.text.segment import Conventions, Segment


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


class Translation(NamedTuple):
    """What a document is given for one of its units."""

    segment: Segment
    flags: list[str]
    """Reasons to check it."""
