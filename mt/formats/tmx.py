"""TMX translation memories. A `<tu>` has no source and target, but one variant for each of its languages."""

from mt.formats.inline_codes import read_words
from mt.formats.unit import State
from mt.formats.xml import XML_LANG, Element, first_child
from mt.text.segment import Segment

UNIT_TAG = "tu"
_MACHINE = "MT!"  # the author that translation tools give to machine output


def read_variants(unit: Element, *, with_labels: bool) -> dict[str, Segment]:
    """Return the texts of a `<tu>`, by language label. If a label is repeated, the first text counts."""
    variants: dict[str, Segment] = {}
    for variant in unit.iterchildren("{*}tuv"):
        label = variant.get(XML_LANG) or variant.get("lang") or ""  # TMX 1.1 has plain `lang`
        if label not in variants:
            variants[label] = read_words(first_child(variant, "seg"), with_labels=with_labels)
    return variants


def read_state(unit: Element) -> State:
    last_author = unit.get("changeid") or unit.get("creationid")
    return State.UNREVIEWED if last_author == _MACHINE else State.TRANSLATED
