"""XLIFF 1.2 and 2: reading its units, and filling its empty targets."""

from collections.abc import Sequence

import regex
from lxml import etree

from mt.errors import MtError
from mt.formats.inline_codes import WRAPPERS, read_segment, read_words, write_segment
from mt.formats.unit import State, Unit
from mt.formats.xml import XML_LANG, XML_SPACE, Element, first_child, inherited, local_name, read_tree, write_tree
from mt.text.characters import is_blank
from mt.text.segment import Segment

VERSIONS = {"trans-unit": "1.2", "segment": "2.0"}  # by the name of the element that holds a source and its target

_STATES = {
    "new": State.UNTRANSLATED,
    "needs-translation": State.UNTRANSLATED,
    "initial": State.FUZZY,
    "needs-adaptation": State.FUZZY,
    "needs-l10n": State.FUZZY,
    "needs-review-adaptation": State.FUZZY,
    "needs-review-l10n": State.FUZZY,
    "needs-review-translation": State.FUZZY,
}
_NOT_STARTED = ("new", "needs-translation", "initial")
_FINISHED = ("final", "signed-off")
_INDENTED_LINE = regex.compile(r"\s*\n[ \t]+")


def read_units(holder: Element) -> list[Unit]:
    """The units of a `<trans-unit>` or a `<segment>`, as a corpus has them: without inline codes.

    There is one, or one for each sentence where both sides mark their sentences.
    """
    source = first_child(holder, "source")
    if source is None:
        return []
    target = first_child(holder, "target")
    source_lang, target_lang = _languages(holder, source, target)
    declared_state = _STATES.get(_state_name(holder, target), State.TRANSLATED)
    unit_id = _unit_id(holder)
    units = []
    for source_part, target_part in _sentence_pairs(holder, target) or [(source, target)]:
        original = read_words(source_part)
        translation = read_words(target_part)
        state = declared_state if translation.text else State.UNTRANSLATED
        units.append(Unit(unit_id, holder.sourceline, original, translation, state, source_lang, target_lang))
    return units


def _unit_id(holder: Element) -> str:
    """A `<segment>` need not have an id, but the `<unit>` around it has."""
    return inherited(holder, "id")


def _languages(holder: Element, source: Element, target: Element | None) -> tuple[str, str]:
    source_lang = source.get(XML_LANG) or inherited(holder, "source-language", "srcLang")
    if target is not None and target.get(XML_LANG):
        return source_lang, target.get(XML_LANG)
    return source_lang, inherited(holder, "target-language", "trgLang")


def _state_name(holder: Element, target: Element | None) -> str:
    """Version 1.2 has it on the target, and version 2 on the segment."""
    if target is not None and target.get("state"):
        return target.get("state")
    return holder.get("state", "")


def _sentence_pairs(holder: Element, target: Element | None) -> list[tuple[Element, Element | None]]:
    """The sentences of a paragraph, each with its translation. Empty unless both sides mark them."""
    segmented = first_child(holder, "seg-source")
    if segmented is None or target is None:
        return []
    translations = _marked_sentences(target)
    if not translations:
        return []
    return [(sentence, translations.get(key)) for key, sentence in _marked_sentences(segmented).items()]


def _marked_sentences(side: Element) -> dict[str | None, Element]:
    return {marker.get("mid"): marker for marker in side.iter("{*}mrk") if marker.get("mtype") == "seg"}


class XliffDocument:
    def __init__(self, content: bytes, name: str, encoding: str | None = None) -> None:
        self._tree = read_tree(content, name, encoding)
        root = self._tree.getroot()
        if local_name(root) != "xliff":
            raise MtError(f"{name} is not an XLIFF file: it begins with <{local_name(root)}>, not <xliff>.")
        namespace = etree.QName(root).namespace or ""
        version = root.get("version", namespace.rpartition(":")[2])
        self._is_version_2 = version.startswith("2")
        if self._is_version_2:
            self._language_attribute = "trgLang"
            self._language_holders = [root]
            holders = root.iter(f"{{{namespace}}}segment")
        else:
            self._language_attribute = "target-language"
            self._language_holders = root.findall(f"{{{namespace}}}file")
            holders = root.iter(f"{{{namespace}}}trans-unit")
        self.target_langs = {holder.get(self._language_attribute, "") for holder in self._language_holders} - {""}
        self.units: list[Unit] = []
        self._sources: list[Element] = []  # of each unit
        for holder in holders:
            self._add_if_untranslated(holder)

    def _add_if_untranslated(self, holder: Element) -> None:
        source = first_child(holder, "seg-source")  # a target has to repeat its sentence markers
        if source is None:
            source = first_child(holder, "source")
        if source is None or inherited(holder, "translate") == "no":
            return
        segment = _without_layout(source)
        if not is_blank(segment.text) and _needs_translation(holder, segment):
            self.units.append(Unit(_unit_id(holder), holder.sourceline, segment))
            self._sources.append(source)

    def write(self, translations: Sequence[Segment], target_lang: str) -> bytes:
        for holder in self._language_holders:
            if not holder.get(self._language_attribute):
                holder.set(self._language_attribute, target_lang.replace("_", "-") or "und")  # "undetermined"
        for source, translation in zip(self._sources, translations, strict=True):
            holder = source.getparent()
            target = first_child(holder, "target")
            if target is None:
                target = _add_target(source)
            write_segment(translation, source, target)
            self._mark_for_review(holder, target)
        return write_tree(self._tree)

    def _mark_for_review(self, holder: Element, target: Element) -> None:
        if self._is_version_2:  # it has no state for a review that is still to come
            holder.set("state", "translated")
            holder.set("subState", "mt:needs-review")
            return
        target.set("state", "needs-review-translation")
        target.set("state-qualifier", "mt-suggestion")
        if holder.get("approved"):
            holder.set("approved", "no")


def _without_layout(side: Element) -> Segment:
    """The content of a source or a target. An indented line in it is the file's layout, and no line end."""
    segment = read_segment(side)
    if inherited(side, XML_SPACE) == "preserve":
        return segment
    return segment.map_text(lambda text: _INDENTED_LINE.sub(" ", text))


def _needs_translation(holder: Element, source: Segment) -> bool:
    target = first_child(holder, "target")
    if target is None:
        return True
    state = _state_name(holder, target)
    if state in _FINISHED:
        return False
    if _is_empty(target):
        return True
    # Some tools start a target as a copy of its source.
    return state in _NOT_STARTED and _without_layout(target).text == source.text


def _is_empty(target: Element) -> bool:
    """Whether it holds nothing, or only markers around nothing."""
    if not is_blank("".join(target.itertext())):
        return False
    return all(local_name(element) in WRAPPERS for element in target.iterdescendants("{*}*"))


def _add_target(source: Element) -> Element:
    """A target after the source, indented like it."""
    holder = source.getparent()
    target = etree.SubElement(holder, etree.QName(etree.QName(holder).namespace, "target"))
    if source.get(XML_SPACE):
        target.set(XML_SPACE, source.get(XML_SPACE))
    holder.insert(holder.index(source) + 1, target)
    target.tail = source.tail
    source.tail = holder.text
    return target
