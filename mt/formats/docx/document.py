"""Finding the paragraphs of a Word document, and writing their translations.

python-docx is not used, because it reaches neither footnotes nor text boxes, and because it rewrites every part.
"""

from collections.abc import Iterable, Iterator, Sequence

from mt.errors import MtError
from mt.formats.docx.language import LanguageSetter
from mt.formats.docx.paragraph import Paragraph
from mt.formats.docx.properties import CodeStyles, qualified, text_in, value_at
from mt.formats.office import Package
from mt.formats.reading import ReadOptions
from mt.formats.unit import PROSE, Translation, Unit
from mt.formats.xml import Element, Tree, local_name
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
        self.units: list[Unit] = []
        self._paragraphs: list[tuple[Element, Paragraph]] = []
        self._add_paragraphs()

    def _add_paragraphs(self) -> None:
        code_styles = CodeStyles(self._styles)
        prompts = {value_at(control, "sdtPr/placeholder/docPart") for control in _controls(self._trees.values())}
        for part, tree in self._trees.items():
            for number, element in enumerate(tree.iter(qualified(tree.getroot(), "p")), 1):
                if value_at(element, "pPr/pStyle") in code_styles or not _is_shown(element, prompts):
                    continue
                paragraph = Paragraph(element, code_styles)
                if has_letters(paragraph.source.plain_text()):
                    self.units.append(Unit(part, number, paragraph.source, conventions=PROSE))
                    self._paragraphs.append((element, paragraph))

    def write(self, translations: Sequence[Translation]) -> bytes:
        bound = [
            (control, text_in(control)) for control in _controls(self._trees.values()) if _is_refilled_by_word(control)
        ]
        language = LanguageSetter(self._language, self._styles)
        changed = {}
        for unit, (element, paragraph), translation in zip(self.units, self._paragraphs, translations, strict=True):
            if translation.segment.text != unit.source.text:
                runs = paragraph.write(translation.segment)
                if self._language:
                    language.set_paragraph(element, runs)
                changed[unit.id] = self._trees[unit.id]
        for control, source_text in bound:
            if text_in(control) != source_text:
                _unbind(control)
        if language.adapt_styles():
            changed |= self._style_trees
        return self._package.write(changed)


def _is_shown(paragraph: Element, prompts: set[str]) -> bool:
    """Tell whether Word shows a paragraph.

    It does not if a tracked change removed the paragraph's text box or row, or if it is in an unused building block.
    """
    if next(paragraph.iterancestors("{*}del", "{*}moveFrom"), None) is not None:
        return False
    if any(row.find("{*}trPr/{*}del") is not None for row in paragraph.iterancestors("{*}tr")):
        return False
    return all(value_at(block, "docPartPr/name") in prompts for block in paragraph.iterancestors("{*}docPart"))


def _controls(trees: Iterable[Tree]) -> Iterator[Element]:
    for tree in trees:
        yield from tree.iter("{*}sdt")


def _is_refilled_by_word(control: Element) -> bool:
    """Tell whether Word replaces a content control's text when it opens the file.

    The new text comes from custom XML, or from a property of the document such as its title.
    """
    is_empty = control.find("{*}sdtPr/{*}showingPlcHdr") is not None
    return control.find(_BINDING) is not None and not is_empty


def _unbind(control: Element) -> None:
    """Stop Word from replacing a control's text. The bound data is not translated, because other programs read it."""
    for binding in control.findall(_BINDING):
        binding.getparent().remove(binding)
