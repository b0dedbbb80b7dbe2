"""Saying in an XLIFF file where a translation came from, why to check it, and what a memory has that is close."""

from collections.abc import Sequence

from mt.formats.unit import Translation
from mt.formats.xml import Element, add_after, first_child, local_name, new_child, without_forbidden

_AUTHOR = "mt"  # of the notes that hold flags
_ORIGIN = "mt-memory"  # of the alternatives
_TARGET_STATES = {
    False: {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"},
    True: {"state": "translated", "state-qualifier": "leveraged-tm"},
}  # by whether it is from a memory


def mark_for_trados(record: Element, translation: Translation) -> None:
    if translation.is_from_memory:
        record.attrib.update({"conf": "Translated", "origin": "tm", "percent": "100"})
    else:
        record.attrib.update({"conf": "Draft", "origin": "mt"})


def mark_target(target: Element, translations: Sequence[Translation]) -> None:
    """In version 1.2."""
    target.attrib.update(_TARGET_STATES[all(each.is_from_memory for each in translations)])
    holder = target.getparent()
    if holder.get("approved"):
        holder.set("approved", "no")
    holder[:] = [child for child in holder if not _is_from_an_earlier_run(child)]
    for match in reversed([each.match for each in translations if each.match]):
        alternative = add_after(target, "alt-trans", {"match-quality": f"{match.similarity}%", "origin": _ORIGIN})
        new_child(alternative, "source").text = without_forbidden(match.source)
        new_child(alternative, "target").text = without_forbidden(match.translation)
    flags = _flags(translations)
    if flags:
        add_after(target, "note", {"from": _AUTHOR}).text = flags


def mark_segment(segment: Element, translations: Sequence[Translation]) -> None:
    """In version 2, which has no state for a review that is still to come."""
    segment.set("state", "translated")
    segment.set("subState", "memory:reused" if all(each.is_from_memory for each in translations) else "mt:needs-review")
    unit = segment.getparent()
    for text in filter(None, [_flags(translations), *(str(each.match) for each in translations if each.match)]):
        note = new_child(_notes_of(unit), "note", {"category": _AUTHOR, "appliesTo": "target"})
        note.text = without_forbidden(text)


def _is_from_an_earlier_run(child: Element) -> bool:
    if local_name(child) == "note":
        return child.get("from") == _AUTHOR
    return local_name(child) == "alt-trans" and child.get("origin") == _ORIGIN


def _flags(translations: Sequence[Translation]) -> str:
    return "; ".join(dict.fromkeys(flag for each in translations for flag in each.flags))


def _notes_of(unit: Element) -> Element:
    notes = first_child(unit, "notes")
    if notes is None:
        following = next(unit.iterchildren("{*}originalData", "{*}segment", "{*}ignorable"))
        notes = new_child(unit, "notes")
        notes.tail = unit.text
        following.addprevious(notes)
    return notes
