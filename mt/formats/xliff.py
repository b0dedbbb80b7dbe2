"""Filling the empty targets of an XLIFF 1.2 or 2 file."""

from copy import deepcopy
from itertools import count
from pathlib import Path

import regex
from lxml import etree
from lxml.etree import _Element as Element

from mt.errors import MtError
from mt.formats.xml import parse_xml
from mt.text.characters import is_blank

_XML = "{http://www.w3.org/XML/1998/namespace}"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_WRAPPERS = ("g", "pc", "mrk")  # the other inline elements hold no text to translate
_STARTS = ("bpt", "bx", "sc", "sm")
_ENDS = ("ept", "ex", "ec", "em")
_NOT_XML = regex.compile(r"[\ufffe\uffff]")


def _name(element: Element) -> str:
    return etree.QName(element).localname if isinstance(element.tag, str) else ""


def _child(parent: Element, name: str) -> Element | None:
    return parent.find(etree.QName(etree.QName(parent).namespace, name).text)


def _inherited(element: Element, attribute: str) -> str | None:
    return next(filter(None, (each.get(attribute) for each in (element, *element.iterancestors()))), None)


class _Content:
    """A source as text in which each inline element is a tag, so that it is protected like any other."""

    def __init__(self, source: Element) -> None:
        self.source = source
        plain = "".join(source.itertext())
        self._prefix = next(f"c{number}-" for number in count() if f"c{number}-" not in plain)
        self._codes: dict[str, tuple[Element, int]] = {}  # with the depth that each adds
        self._started: dict[str | None, str] = {}
        self.text = self._flatten(source)
        if _inherited(source, f"{_XML}space") != "preserve":  # an indented line is the file's layout
            self.text = regex.sub(r"\s*\n[ \t]+", " ", self.text)

    def _flatten(self, parent: Element) -> str:
        text = parent.text or ""
        for child in parent:
            kind, name = _name(child), f"{self._prefix}{len(self._codes)}"
            pair = child.get("rid") or child.get("startRef") or child.get("id")
            protected = child.get("translate") == "no" or child.get("mtype") == "protected"
            if kind in _WRAPPERS and not protected:
                text += self._code(f"<{name}>", child, 1) + self._flatten(child) + self._code(f"</{name}>", child, -1)
            elif kind in _STARTS:
                self._started[pair] = name
                text += self._code(f"<{name}>", child)
            elif kind in _ENDS:
                text += self._code(f"</{self._started.pop(pair, name)}>", child)
            elif kind:
                text += self._code(f"<{name}/>", child)
            text += child.tail or ""
        return text

    def _code(self, tag: str, element: Element, depth: int = 0) -> str:
        self._codes[tag] = (element, depth)
        return tag

    def write(self, translation: str, target: Element) -> None:
        text, *rest = regex.split(rf"(</?{self._prefix}\d+/?>)", _NOT_XML.sub("", translation))
        target[:], target.text = [], text
        parent = target
        for tag, text in zip(rest[::2], rest[1::2], strict=True):
            element, depth = self._codes[tag]
            if depth > 0:
                parent = etree.SubElement(parent, element.tag, element.attrib)
                parent.text = text
            elif depth < 0:
                parent.tail = text
                parent = parent.getparent()
            else:
                parent.append(deepcopy(element))
                parent[-1].tail = text


class Xliff:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self._tree = parse_xml(path, encoding)
        root = self._tree.getroot()
        if _name(root) != "xliff":
            raise MtError(f"{path} is not an XLIFF file: it begins with <{_name(root)}>, not <xliff>.")
        namespace = etree.QName(root).namespace or ""
        self._is_2 = root.get("version", namespace.rpartition(":")[2]).startswith("2")
        self._language_key = "trgLang" if self._is_2 else "target-language"
        self._language_holders = [root] if self._is_2 else root.findall(f"{{{namespace}}}file")
        self.languages = {holder.get(self._language_key, "") for holder in self._language_holders} - {""}
        units = root.iter(f"{{{namespace}}}{'segment' if self._is_2 else 'trans-unit'}")
        self._contents = [content for unit in units if (content := self._untranslated(unit))]
        self.sources = [content.text for content in self._contents]

    def _untranslated(self, unit: Element) -> _Content | None:
        segmented, target = _child(unit, "seg-source"), _child(unit, "target")
        source = _child(unit, "source") if segmented is None else segmented
        if source is None or _inherited(unit, "translate") == "no" or is_blank((content := _Content(source)).text):
            return None
        if target is None:
            return content
        state = (unit if self._is_2 else target).get("state")
        if state in ("final", "signed-off"):
            return None
        empty = is_blank("".join(target.itertext())) and all(
            _name(each) in _WRAPPERS for each in target.iter("{*}*") if each is not target
        )
        # Some tools start a target as a copy of its source.
        copied = state in ("new", "needs-translation", "initial") and _Content(target).text == content.text
        return content if empty or copied else None

    def fill(self, translations: list[str], language: str) -> str:
        for holder in self._language_holders:
            if not holder.get(self._language_key):
                holder.set(self._language_key, language.replace("_", "-") or "und")
        for content, translation in zip(self._contents, translations, strict=True):
            unit = content.source.getparent()
            target = _child(unit, "target")
            if target is None:
                target = _add_target(content.source)
            content.write(translation, target)
            if self._is_2:  # it has no state for a review that is still to come
                unit.attrib.update({"state": "translated", "subState": "mt:needs-review"})
            else:
                target.attrib.update({"state": "needs-review-translation", "state-qualifier": "mt-suggestion"})
                if unit.get("approved"):
                    unit.set("approved", "no")
        root = self._tree.getroot()
        top = [*reversed(list(root.itersiblings(preceding=True))), root, *root.itersiblings()]
        lines = [_DECLARATION, self._tree.docinfo.doctype, *(etree.tostring(node, encoding="unicode") for node in top)]
        return "".join(f"{line}\n" for line in lines if line)


def _add_target(source: Element) -> Element:
    """A target after the source, indented like it."""
    unit = source.getparent()
    target = etree.SubElement(unit, etree.QName(etree.QName(unit).namespace, "target"))
    if space := source.get(f"{_XML}space"):
        target.set(f"{_XML}space", space)
    unit.insert(unit.index(source) + 1, target)
    target.tail, source.tail = source.tail, unit.text
    return target
