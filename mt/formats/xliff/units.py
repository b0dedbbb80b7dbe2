"""Reading the units of an XLIFF file, with their languages and review states."""

from mt.formats.inline_codes import read_words, remaining_elements
from mt.formats.unit import State, Unit
from mt.formats.xml import XML_LANG, Element, first_child, inherited, namespaced_attribute

VERSIONS = {"trans-unit": "1.2", "segment": "2.0"}  # by the element that contains a source and its target

_TO_REVIEW = ("needs-review-adaptation", "needs-review-l10n", "needs-review-translation")
_STATES = {
    **dict.fromkeys(("new", "needs-translation"), State.UNTRANSLATED),
    **dict.fromkeys(("initial", "needs-adaptation", "needs-l10n", *_TO_REVIEW), State.FUZZY),
}
_REVIEWED = ("final", "signed-off", "reviewed")
_MACHINE_QUALIFIERS = ("mt-suggestion", "leveraged-mt")
_TRADOS_MACHINE_ORIGINS = ("mt", "nmt")
_TRADOS_UNCONFIRMED = (None, "Unspecified", "Draft")
_TRADOS_REJECTED = ("RejectedTranslation", "RejectedSignOff")
_EXACT_MATCH = 100  # percent


def read_units(holder: Element, *, with_labels: bool) -> list[Unit]:
    """Return the unit of a `<trans-unit>` or `<segment>`, or one for each sentence if both sides mark them."""
    source = first_child(holder, "source")
    if source is None:
        return []
    target = first_child(holder, "target")
    source_lang, target_lang = _languages(holder, source, target)
    declared_state = _STATES.get(state_name(holder, target), State.TRANSLATED)
    if declared_state is State.TRANSLATED and _is_unreviewed_machine_output(holder, target):
        declared_state = State.UNREVIEWED
    records = trados_records(holder)
    units = []
    for source_part, target_part in _sentence_pairs(holder, target) or [(source, target)]:
        original = read_words(source_part, with_labels=with_labels)
        translation = read_words(target_part, with_labels=with_labels)
        state = declared_state if translation.text else State.UNTRANSLATED
        if state is State.TRANSLATED:
            state = _state_in_tool(holder, records.get(source_part.get("mid"), {}))
        units.append(Unit(unit_id(holder), holder.sourceline, original, translation, state, source_lang, target_lang))
    return units


def unit_id(holder: Element) -> str:
    """Return the holder's id. A `<segment>` without an id gets that of the `<unit>` around it."""
    return inherited(holder, "id")


def state_name(holder: Element, target: Element | None) -> str:
    """Return the `state` attribute. Version 1.2 has it on the target, and version 2 on the segment."""
    if target is not None and target.get("state"):
        return target.get("state")
    return holder.get("state", "")


def marked_sentences(side: Element) -> dict[str | None, Element]:
    """Return the sentence markers of a source or a target, by their ids."""
    return {marker.get("mid"): marker for marker in remaining_elements(side) if marker.get("mtype") == "seg"}


def trados_records(holder: Element) -> dict[str | None, Element]:
    """Return Trados's record of each sentence, by the id of the sentence's marker, in which spaces are escaped."""
    records = holder.iterfind("{*}seg-defs/{*}seg")
    return {record.get("id", "").replace(" ", "_x0020_"): record for record in records}


def _languages(holder: Element, source: Element, target: Element | None) -> tuple[str, str]:
    source_lang = source.get(XML_LANG) or inherited(holder, "source-language", "srcLang")
    if target is not None and target.get(XML_LANG):
        return source_lang, target.get(XML_LANG)
    return source_lang, inherited(holder, "target-language", "trgLang")


def _sentence_pairs(holder: Element, target: Element | None) -> list[tuple[Element, Element | None]]:
    """Return the sentences of a paragraph with their translations, or nothing unless both sides mark them."""
    segmented = first_child(holder, "seg-source")
    if segmented is None or target is None:
        return []
    translations = marked_sentences(target)
    if not translations:
        return []
    return [(sentence, translations.get(key)) for key, sentence in marked_sentences(segmented).items()]


def _is_unreviewed_machine_output(holder: Element, target: Element | None) -> bool:
    if state_name(holder, target) in _REVIEWED or holder.get("approved") == "yes":
        return False
    if target is not None and target.get("state-qualifier") in _MACHINE_QUALIFIERS:
        return True
    sub_state = holder.get("subState", "").lower()
    is_memoq_draft = namespaced_attribute(holder, "status") == "MachineTranslated"
    return sub_state.startswith("mt:") or "needs-review" in sub_state or is_memoq_draft


def _state_in_tool(holder: Element, trados_record: Element | dict[str, str]) -> State:
    """Return the state that memoQ or Trados recorded. A rejected target or an unconfirmed inexact match is fuzzy."""
    memoq_status = namespaced_attribute(holder, "status").lower()
    if memoq_status == "rejected":
        return State.FUZZY
    if memoq_status == "pretranslated" and _is_inexact(namespaced_attribute(holder, "percent")):
        return State.FUZZY
    if trados_record.get("conf") in _TRADOS_REJECTED:
        return State.FUZZY
    if trados_record.get("conf") in _TRADOS_UNCONFIRMED:
        if trados_record.get("origin") in _TRADOS_MACHINE_ORIGINS:
            return State.UNREVIEWED
        if trados_record.get("origin") == "tm" and _is_inexact(trados_record.get("percent", "")):
            return State.FUZZY
    return State.TRANSLATED


def _is_inexact(percent: str) -> bool:
    return percent.isdecimal() and float(percent) < _EXACT_MATCH
