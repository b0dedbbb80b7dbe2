"""TBX termbases, in the 2008 and the 2019 standard. An entry is a concept, with its terms in each language."""

import re

from mt.formats.xml import XML_LANG, Element

ENTRY_TAGS = ("termEntry", "conceptEntry")
_STATUS_TYPES = ("administrativeStatus", "normativeAuthorization", "usageStatus")
_FORBIDDEN = re.compile(r"(?i)deprecated|superseded|obsolete|forbidden|not.?recommended")


def read_terms(entry: Element) -> dict[str, list[str]]:
    """Return an entry's terms by language label, with the preferred term first. Forbidden terms are left out."""
    terms: dict[str, list[str]] = {}
    for language in entry.iter("{*}langSet", "{*}langSec"):
        in_language = terms.setdefault(language.get(XML_LANG) or language.get("lang") or "", [])
        for term in language.iter("{*}term"):
            status = _status(term.getparent())
            if not _FORBIDDEN.search(status):
                text = " ".join("".join(term.itertext()).split())
                in_language.insert(0 if "preferred" in status else len(in_language), text)
    return terms


def _status(group: Element) -> str:
    """Return a term's status. It is written as a `<termNote>` of a status type, or as an element of that name."""
    notes = [note for note in group.iter("{*}termNote") if note.get("type") in _STATUS_TYPES]
    notes += group.iter(*(f"{{*}}{name}" for name in _STATUS_TYPES))
    return " ".join(note.text or "" for note in notes)
