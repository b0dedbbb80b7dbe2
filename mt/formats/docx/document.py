"""Finding the paragraphs of a Word document, and writing their translations.

python-docx is not used, because it reaches neither footnotes nor text boxes, and because it rewrites every part.
"""

from collections.abc import Sequence

from mt.errors import MtError
from mt.formats.docx.language import LanguageSetter
from mt.formats.docx.paragraph import Paragraph
from mt.formats.docx.properties import code_style_test, qualified, text_in, value_at
from mt.formats.office import Package
from mt.formats.reading import ReadOptions
from mt.formats.unit import PROSE, Translation, Unit
from mt.formats.xml import Element, local_name
from mt.text.characters import has_letters
from mt.text.languages import language_tag

# Word's glossary part has the prompts that empty content controls show. Its other building blocks are not shown.
_PARTS_WITH_TEXT = ("header", "footer", "footnotes", "endnotes", "glossaryDocument")
_BINDING = "{*}sdtPr/{*}dataBinding"  # in the main namespace, or in the namespace of Word 2013


class DocxDocument:
    def __init__(self, content: bytes, name: str, options: ReadOptions) -> None:
        self._package = Package(content, name)
        self._language = language_tag(options.direction.target)
        main = self._package.main_part()
        related = self._package.related(main).values()
        others = [part for kind, part in related if kind in _PARTS_WITH_TEXT]
        self._trees = {part: self._package.tree(part) for part in [main, *others]}
        if local_name(self._trees[main].getroot()) != "document":
            raise MtError(f"{name} is not a Word document, although it was given as docx.")
        self._style_trees = {part: self._package.tree(part) for kind, part in related if kind == "styles"}
        self._styles = next((tree.getroot() for tree in self._style_trees.values()), None)
        self._controls = [control for tree in self._trees.values() for control in tree.iter("{*}sdt")]
        self.units: list[Unit] = []
        self._paragraphs: list[Paragraph] = []
        self._add_paragraphs()

    def _add_paragraphs(self) -> None:
        is_code_style = code_style_test(self._styles)
        prompts = {value_at(control, "sdtPr/placeholder/docPart") for control in self._controls}
        for part, tree in self._trees.items():
            for number, element in enumerate(tree.iter(qualified(tree.getroot(), "p")), 1):
                if is_code_style(value_at(element, "pPr/pStyle")) or not _is_shown(element, prompts):
                    continue
                paragraph = Paragraph(element, is_code_style)
                if has_letters(paragraph.source.plain_text()):
                    self.units.append(Unit(part, number, paragraph.source, conventions=PROSE))
                    self._paragraphs.append(paragraph)

    def write(self, translations: Sequence[Translation]) -> bytes:
        bound = [(control, text_in(control)) for control in self._controls if _is_refilled_by_word(control)]
        language = LanguageSetter(self._language, self._styles)
        changed = {}
        for unit, paragraph, translation in zip(self.units, self._paragraphs, translations, strict=True):
            if translation.segment.text != unit.source.text:
                runs = paragraph.write(translation.segment)
                if self._language:
                    language.set_paragraph(paragraph.element, runs)
                changed[unit.id] = self._trees[unit.id]
        for control, source_text in bound:
            if text_in(control) != source_text:
                _unbind(control)
        if language.adapt_styles():
            changed |= self._style_trees
        return self._package.write(changed)


def _is_shown(paragraph: Element, prompts: set[str]) -> bool:
    """Tell whether a paragraph is neither in a deleted text box or row, nor in an unused building block."""
    if next(paragraph.iterancestors("{*}del", "{*}moveFrom"), None) is not None:
        return False
    if any(row.find("{*}trPr/{*}del") is not None for row in paragraph.iterancestors("{*}tr")):
        return False
    return all(value_at(block, "docPartPr/name") in prompts for block in paragraph.iterancestors("{*}docPart"))


def _is_refilled_by_word(control: Element) -> bool:
    """Tell whether Word refills a content control on opening, from custom XML or a property such as the title."""
    is_empty = control.find("{*}sdtPr/{*}showingPlcHdr") is not None
    return control.find(_BINDING) is not None and not is_empty


def _unbind(control: Element) -> None:
    """Stop Word from replacing a control's text. The bound data is not translated, because other programs read it."""
    for binding in control.findall(_BINDING):
        binding.getparent().remove(binding)
