"""TBX termbases, of the 2008 and the 2019 standard. An entry is a concept, with its terms in each language."""

import re

from mt.formats.xml import XML_LANG, Element

ENTRY_TAGS = ("termEntry", "conceptEntry")
_STATUS_TYPES = ("administrativeStatus", "normativeAuthorization", "usageStatus")
_FORBIDDEN = re.compile(r"(?i)deprecated|superseded|obsolete|forbidden|not.?recommended")


def read_terms(entry: Element) -> dict[str, list[str]]:
    """By language label, the preferred term first. One that should not be used is left out."""
    terms: dict[str, list[str]] = {}
    for language in entry.iter("{*}langSet", "{*}langSec"):
        own = terms.setdefault(language.get(XML_LANG) or language.get("lang") or "", [])
        for term in language.iter("{*}term"):
            status = _status(term.getparent())
            if not _FORBIDDEN.search(status):
                own.insert(0 if "preferred" in status else len(own), " ".join("".join(term.itertext()).split()))
    return terms


def _status(group: Element) -> str:
    """The standard has it as a note of some type, or as an element of that name."""
    notes = [note for note in group.iter("{*}termNote") if note.get("type") in _STATUS_TYPES]
    notes += group.iter(*(f"{{*}}{name}" for name in _STATUS_TYPES))
    return " ".join(note.text or "" for note in notes)
