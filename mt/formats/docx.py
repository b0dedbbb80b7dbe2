"""Word documents. python-docx is not used, as it reaches neither notes nor text boxes, and writes every part anew."""

from collections.abc import Sequence

from lxml import etree

from mt.errors import MtError
from mt.formats import xml
from mt.formats.docx_paragraph import CODE_STYLE, Paragraph
from mt.formats.office import Package
from mt.formats.reading import ReadOptions
from mt.formats.unit import PROSE, Translation, Unit
from mt.formats.xml import Element, first_child, local_name
from mt.text.characters import has_letters
from mt.text.languages import is_right_to_left, language_tag, uses_spaces

_PARTS_WITH_TEXT = ("header", "footer", "footnotes", "endnotes")
# Word refuses properties that are out of order. These are the ones that follow those that are set here.
_RUN_PROPERTIES = ("rtl", "cs", "em", "lang", "eastAsianLayout", "specVanish", "oMath", "rPrChange")
_PARAGRAPH_PROPERTIES = (
    "bidi", "adjustRightInd", "snapToGrid", "spacing", "ind", "contextualSpacing", "mirrorIndents", "suppressOverlap",
    "jc", "textDirection", "textAlignment", "textboxTightWrap", "outlineLvl", "divId", "cnfStyle", "rPr", "sectPr",
    "pPrChange",
)  # fmt: skip


class DocxDocument:
    def __init__(self, content: bytes, name: str, options: ReadOptions) -> None:
        self._package = Package(content, name)
        self._language = language_tag(options.direction.target)
        main = self._package.main_part()
        others = [part for kind, part in self._package.related(main).values() if kind in _PARTS_WITH_TEXT]
        self._trees = {part: self._package.tree(part) for part in [main, *others]}
        if local_name(self._trees[main].getroot()) != "document":
            raise MtError(f"{name} is not a Word document, whatever its name says.")
        self.target_langs: set[str] = set()
        self.units: list[Unit] = []
        self._paragraphs: list[tuple[Element, Paragraph]] = []
        for part, tree in self._trees.items():
            namespace = etree.QName(tree.getroot()).namespace
            for number, element in enumerate(tree.iter(f"{{{namespace}}}p"), 1):
                paragraph = Paragraph(element)
                if has_letters(paragraph.source.plain_text()) and not _is_code(element):
                    self.units.append(Unit(part, number, paragraph.source, conventions=PROSE))
                    self._paragraphs.append((element, paragraph))

    def write(self, translations: Sequence[Translation]) -> bytes:
        changed = {}
        for unit, (element, paragraph), translation in zip(self.units, self._paragraphs, translations, strict=True):
            if translation.segment.text != unit.source.text:
                self._set_language(element, paragraph.write(translation.segment))
                changed[unit.id] = self._trees[unit.id]
        return self._package.write(changed)

    def _set_language(self, paragraph: Element, runs: list[Element]) -> None:
        """For the spelling checker, and for the direction of writing."""
        if not self._language:
            return
        is_rtl = is_right_to_left(self._language)
        attribute = "bidi" if is_rtl else "val" if uses_spaces(self._language) else "eastAsia"
        _switch(paragraph, "bidi", is_rtl, _PARAGRAPH_PROPERTIES)
        for run in runs:
            _switch(run, "rtl", is_rtl, _RUN_PROPERTIES)
            _set(_property(run, "lang", _RUN_PROPERTIES), attribute, self._language)


def _is_code(paragraph: Element) -> bool:
    style = paragraph.find("{*}pPr/{*}pStyle")
    return style is not None and bool(CODE_STYLE.search("".join(style.values())))


def _switch(owner: Element, name: str, is_on: bool, order: Sequence[str]) -> None:
    if is_on or owner.find(f"{{*}}{local_name(owner)}Pr/{{*}}{name}") is not None:
        _set(_property(owner, name, order), "val", str(int(is_on)))


def _property(owner: Element, name: str, order: Sequence[str]) -> Element:
    """Of a run or a paragraph. It is made if it is missing."""
    properties = first_child(owner, f"{local_name(owner)}Pr")
    if properties is None:
        properties = xml.new_child(owner, f"{local_name(owner)}Pr")
        owner.insert(0, properties)
    found = first_child(properties, name)
    if found is None:
        later = [child for child in properties if local_name(child) in order[order.index(name) :]]
        found = xml.new_child(properties, name)
        if later:
            later[0].addprevious(found)
    return found


def _set(element: Element, attribute: str, value: str) -> None:
    element.set(f"{{{etree.QName(element).namespace}}}{attribute}", value)
