"""Filling the empty targets of an XLIFF file, sentence by sentence where the file marks its sentences.

Each new target is marked with its origin, the reasons to check it, and any similar unit of the memory.
"""

from collections.abc import Sequence
from copy import deepcopy
from itertools import groupby
from typing import NamedTuple

import regex
from lxml import etree

from mt.errors import MtError
from mt.files.text import decode_document, line_end_of
from mt.formats import xml
from mt.formats.inline_codes import WRAPPERS, InlineCodes, deletions_in, read_words, remaining_elements
from mt.formats.reading import ReadOptions, require_languages
from mt.formats.unit import MESSAGE, Translation, Unit
from mt.formats.xliff.units import marked_sentences, state_name, trados_records, unit_id
from mt.formats.xml import XML_LANG, XML_SPACE, Element, add_after, first_child, inherited, local_name, new_child
from mt.text.characters import is_blank
from mt.text.direction import Direction
from mt.text.languages import names_other_language
from mt.text.segment import Segment

_NOT_STARTED = ("new", "needs-translation", "initial")
_FINISHED = ("final", "signed-off")
_LOCKED = ("locked", "true", "yes")
_INDENTED_LINE = regex.compile(r"(?<!\s)\s*\n[ \t]+")

_AUTHOR = "mt"  # the author of the notes that contain flags
_ORIGIN = "mt-memory"  # the origin of each <alt-trans> that shows a similar unit
# These two tables are indexed by whether the translation is from a memory.
_TARGET_STATES = {
    False: {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"},
    True: {"state": "translated", "state-qualifier": "leveraged-tm"},
}
_TRADOS_STATES = {
    False: {"conf": "Draft", "origin": "mt"},
    True: {"conf": "Translated", "origin": "tm", "percent": "100"},
}


class _Gap(NamedTuple):
    """The place where a translation goes."""

    holder: Element  # the <trans-unit> or <segment>
    source: Element  # the holder's <source> or <seg-source>, or the marker of one sentence in it
    codes: InlineCodes
    deletions: list[Element]  # the target's tracked deletions stay, so that a reviewer can still reject them


class XliffDocument:
    def __init__(self, content: bytes, name: str, options: ReadOptions) -> None:
        self._target_lang = options.direction.target
        text = decode_document(content, name, options.encoding, xml.declared_encoding(content))
        self._line_end = line_end_of(text)
        self._tree = xml.read_tree(text, name)
        root = self._tree.getroot()
        if local_name(root) != "xliff":
            raise MtError(f"{name} is not an XLIFF file: it begins with <{local_name(root)}>, not <xliff>.")
        namespace = etree.QName(root).namespace or ""
        version = root.get("version", namespace.rpartition(":")[2])
        self._is_version_2 = version.startswith("2")
        self._language_attribute = "trgLang" if self._is_version_2 else "target-language"
        self._language_holders = [root] if self._is_version_2 else root.findall(f"{{{namespace}}}file")
        self.units: list[Unit] = []
        self._gaps: list[_Gap] = []  # one for each unit
        self._is_template = True  # until a translation is found
        for unit in root.iter(f"{{{namespace}}}unit" if self._is_version_2 else f"{{{namespace}}}trans-unit"):
            kept_ranges: set[str | None] = set()  # a range may continue over several segments
            for holder in unit.iterchildren("{*}segment", "{*}ignorable") if self._is_version_2 else [unit]:
                self._add_gaps(holder, kept_ranges)
        for stated in dict.fromkeys(self._stated_languages(gap.holder) for gap in self._gaps):
            require_languages(stated, options.direction, name, is_template=self._is_template)

    def _stated_languages(self, holder: Element) -> Direction:
        """Return the languages of the holder's `<file>`. If that names no target language, the `<target>` may."""
        target = first_child(holder, "target")
        on_target = "" if target is None else target.get(XML_LANG, "")
        source_lang = inherited(holder, "source-language", "srcLang")
        return Direction(source_lang, inherited(holder, self._language_attribute) or on_target)

    def _add_gaps(self, holder: Element, kept_ranges: set[str | None]) -> None:
        whole = _source_of(holder)
        if whole is None:
            return
        target = first_child(holder, "target")
        state = state_name(holder, target)
        records = trados_records(holder)
        is_locked = xml.namespaced_attribute(holder, "locked") in _LOCKED or local_name(holder) == "ignorable"
        for source, existing in _sentences_and_targets(whole, target):
            codes = InlineCodes(source, kept_ranges)
            segment = _without_indentation(codes, source)
            record = records.get(source.get("mid"), {})
            if is_locked or record.get("locked") in _LOCKED or inherited(source, "translate") == "no":
                continue
            if existing is not None and (state in _FINISHED or not _is_empty(existing)):
                is_copy = _without_indentation(InlineCodes(existing), existing).text == segment.text
                self._is_template &= is_copy
                if not (is_copy and state in _NOT_STARTED):  # some tools start a target as a copy of its source
                    continue
            if not is_blank(segment.text):
                self.units.append(Unit(unit_id(holder), holder.sourceline, segment, conventions=MESSAGE))
                deletions = [] if existing is None else list(deletions_in(existing))
                self._gaps.append(_Gap(holder, source, codes, deletions))

    def write(self, translations: Sequence[Translation]) -> bytes:
        label = self._target_lang.replace("_", "-")
        for holder in self._language_holders:
            named = holder.get(self._language_attribute)
            if not named or (self._is_template and self.units and names_other_language(named, self._target_lang)):
                holder.set(self._language_attribute, label or "und")  # "undetermined"
        for holder, filled in groupby(zip(self._gaps, translations, strict=True), lambda each: each[0].holder):
            self._fill(holder, list(filled), label)
        return xml.write_tree(self._tree, self._line_end)

    def _fill(self, holder: Element, filled: list[tuple[_Gap, Translation]], language: str) -> None:
        whole = _source_of(holder)
        assert whole is not None
        target = first_child(holder, "target")
        if target is None:
            target = add_after(whole, "target")
            if whole.get(XML_SPACE):
                target.set(XML_SPACE, whole.get(XML_SPACE))
        if target.get(XML_LANG) and names_other_language(target.get(XML_LANG), language):
            target.set(XML_LANG, language)
        markers = {} if filled[0][0].source is whole else _completed_markers(whole, target)
        records = trados_records(holder)
        for gap, translation in filled:
            marker_id = gap.source.get("mid")
            place = markers.get(marker_id, target)
            gap.codes.write(translation.segment, place)
            for deletion in gap.deletions:
                deletion.tail = None
                place.append(deletion)
            if marker_id in records:
                records[marker_id].attrib.update(_TRADOS_STATES[translation.is_from_memory])
        translations = [translation for _, translation in filled]
        if self._is_version_2:
            _mark_version_2(holder, translations)
        else:
            _mark_version_1(target, translations)


def _source_of(holder: Element) -> Element | None:
    segmented = first_child(holder, "seg-source")  # a target has to repeat its sentence markers
    return first_child(holder, "source") if segmented is None else segmented


def _sentences_and_targets(source: Element, target: Element | None) -> list[tuple[Element, Element | None]]:
    """Pair each marked sentence with its marker in the target. Without markers, pair the whole source and target."""
    sentences = marked_sentences(source)
    translated = {} if target is None else marked_sentences(target)
    has_content = target is not None and (not _is_empty(target) or bool(list(deletions_in(target))))
    if not sentences or (has_content and not translated):
        return [(source, target)]
    return [(sentence, translated.get(key)) for key, sentence in sentences.items()]


def _without_indentation(codes: InlineCodes, side: Element) -> Segment:
    """Return the content of a source or a target. A line end with indentation is only layout, and becomes a space."""
    if inherited(side, XML_SPACE) == "preserve":
        return codes.segment
    return codes.segment.map_text(lambda text: _INDENTED_LINE.sub(" ", text))


def _is_empty(target: Element) -> bool:
    """Tell whether a target contains nothing except deleted text and empty markers."""
    if not is_blank(read_words(target).text):
        return False
    return all(local_name(element) in WRAPPERS for element in remaining_elements(target))


def _completed_markers(source: Element, target: Element) -> dict[str | None, Element]:
    """Return the target's marker for each sentence.

    If a marker is missing, the target becomes a copy of the source, in which the target's existing markers are kept.
    """
    existing = marked_sentences(target)
    if marked_sentences(source).keys() <= existing.keys():
        return existing
    copy = deepcopy(source)
    for key, marker in marked_sentences(copy).items():
        if key in existing:
            existing[key].tail = marker.tail
            marker.getparent().replace(marker, existing[key])
    target.text = copy.text
    target[:] = list(copy)
    return marked_sentences(target)


def _mark_version_1(target: Element, translations: Sequence[Translation]) -> None:
    """Set the state of a filled `<target>`, and replace the notes and alternatives of an earlier run."""
    target.attrib.update(_TARGET_STATES[all(each.is_from_memory for each in translations)])
    holder = target.getparent()
    if holder.get("approved"):
        holder.set("approved", "no")
    holder[:] = [child for child in holder if not _is_from_an_earlier_run(child)]
    for match in reversed([each.match for each in translations if each.match]):
        alternative = add_after(target, "alt-trans", {"match-quality": f"{match.similarity}%", "origin": _ORIGIN})
        new_child(alternative, "source").text = xml.without_forbidden(match.source)
        new_child(alternative, "target").text = xml.without_forbidden(match.translation)
    if flags := _flags(translations):
        add_after(target, "note", {"from": _AUTHOR}).text = flags


def _mark_version_2(segment: Element, translations: Sequence[Translation]) -> None:
    """Set the state of a filled `<segment>`, and add notes. Version 2 can ask for a review only in `subState`."""
    segment.set("state", "translated")
    segment.set("subState", "memory:reused" if all(each.is_from_memory for each in translations) else "mt:needs-review")
    unit = segment.getparent()
    for text in filter(None, [_flags(translations), *(str(each.match) for each in translations if each.match)]):
        note = new_child(_notes_of(unit), "note", {"category": _AUTHOR, "appliesTo": "target"})
        note.text = xml.without_forbidden(text)


def _is_from_an_earlier_run(child: Element) -> bool:
    if local_name(child) == "note":
        return child.get("from") == _AUTHOR
    return local_name(child) == "alt-trans" and child.get("origin") == _ORIGIN


def _flags(translations: Sequence[Translation]) -> str:
    return "; ".join(dict.fromkeys(flag for each in translations for flag in each.flags))


def _notes_of(unit: Element) -> Element:
    """Find or add the `<notes>` of a unit."""
    notes = first_child(unit, "notes")
    if notes is None:
        following = next(unit.iterchildren("{*}originalData", "{*}segment", "{*}ignorable"))
        notes = new_child(unit, "notes")
        notes.tail = unit.text
        following.addprevious(notes)
    return notes
