"""Reading WMT's test sets: SGML until 2020, with a file for each side, and XML since, with all sides in one file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mt.errors import MissingLanguageError, MtError
from mt.files.inputs import Input, ascii_opening
from mt.files.text import join_text
from mt.formats import xml
from mt.formats.notices import listed
from mt.formats.reading import Pair, ReadOptions, ReadReport, text_of
from mt.text.languages import matching_labels

Key = tuple[str, str]  # The ids of a document and of a segment in it.

_PROLOG = r"\s*(?:<[?!][^>]*>\s*)*"
_SGML = re.compile(rf"(?i){_PROLOG}(?:<mteval>\s*)?<(?:src|ref|tst)set\b")
_XML = re.compile(rf"{_PROLOG}<dataset\b[^>]*>\s*<(?:collection|doc)\b")
_SGML_TAG = re.compile(r"(?i)<(?P<name>srcset|refset|tstset|doc|seg|/seg)\b(?P<attributes>[^<>]*)>")
_ATTRIBUTE = re.compile(r"""\b(\w++)\s*=\s*["']?([^"'\s>]*)""")
_ROLE_OF_SET = {"srcset": "src", "refset": "ref", "tstset": "hyp"}


@dataclass
class Side:
    """The source, one translator's references, or one system's output. Their roles are src, ref and hyp."""

    role: str
    language: str
    author: str
    texts: dict[Key, str] = field(default_factory=dict)
    lines: dict[Key, int] = field(default_factory=dict)

    def add(self, key: Key, text: str, line: int, name: str) -> None:
        if key in self.texts:
            raise MtError(f"{name}, line {line}: document {key[0]} has segment {key[1]} twice. Correct its id.")
        self.texts[key] = " ".join(text.split())
        self.lines[key] = line

    def in_order_of(self, keys: Sequence[Key], name: str) -> list[str]:
        """Return the texts of these segments. Raise an error if one is missing."""
        for document, segment in keys:
            if (document, segment) not in self.texts:
                raise MtError(f"{name} lacks segment {segment} of document {document}. Is it from the same test set?")
        return [self.texts[key] for key in keys]


def is_wmt(head: bytes) -> bool:
    start = ascii_opening(head)
    return bool(_SGML.match(start) or _XML.match(start))


def read_sides(text: str, name: str) -> list[Side]:
    sides = _sgml_sides(text, name) if _SGML.match(text) else _xml_sides(text, name)
    if not sides:
        raise MtError(f"{name} is empty: it has no segments.")
    return sides


def _sgml_sides(text: str, name: str) -> list[Side]:
    """Read the sides of an SGML file. A bare & or < is text. As in sacreBLEU, entities are left for the tokenizer."""
    sides: dict[tuple[str, str], Side] = {}
    role = ""
    set_attributes: dict[str, str] = {}
    document_attributes: dict[str, str] = {}
    opened = None
    line = 1
    position = 0
    for tag in _SGML_TAG.finditer(text):
        line += text.count("\n", position, tag.start())
        position = tag.start()
        kind = tag["name"].lower()
        if (opened is not None) != (kind == "/seg"):
            raise MtError(f"{name}, line {line}: a <seg> and its </seg> do not match up. Repair that line.")
        if kind in _ROLE_OF_SET:
            role = _ROLE_OF_SET[kind]
            set_attributes = _attributes(tag)
        elif kind == "doc":
            document_attributes = _attributes(tag)
        elif opened is None:
            opened = tag
        else:
            author = set_attributes.get("refid") or document_attributes.get("sysid") or set_attributes.get("sysid", "")
            language = set_attributes.get("srclang" if role == "src" else "trglang", "")
            side = sides.setdefault((role, author), Side(role, language.replace("any", ""), author))
            key = (document_attributes.get("docid", ""), _attributes(opened).get("id", ""))
            side.add(key, text[opened.end() : tag.start()], line, name)
            opened = None
    if opened is not None:
        raise MtError(f"{name} is cut off at line {line}: its last <seg> never ends.")
    return list(sides.values())


def _attributes(tag: re.Match[str]) -> dict[str, str]:
    return {name.lower(): value for name, value in _ATTRIBUTE.findall(tag["attributes"])}


def _xml_sides(text: str, name: str) -> list[Side]:
    sides: dict[tuple[str, str, str], Side] = {}
    for document in xml.read_tree(text, name).iter("doc"):
        if document.get("testsuite"):  # A test suite is not part of the scored set.
            continue
        for part in document.iterchildren("src", "ref", "hyp"):
            author = "" if part.tag == "src" else part.get("translator") or part.get("system", "")
            identity = (part.tag, part.get("lang", ""), author)
            side = sides.setdefault(identity, Side(*identity))
            for segment in part.iter("seg"):
                key = (document.get("id", ""), segment.get("id", ""))
                side.add(key, "".join(segment.itertext()), segment.sourceline, name)
    return [side for side in sides.values() if side.texts]


def sides_in(sides: Sequence[Side], language: str, roles: Sequence[str], name: str) -> list[Side]:
    """Return the sides in the language, for the first of `roles` that has any. Raise an error if none has."""
    fitting = [side for side in sides if not (language and side.language) or matching_labels(language, [side.language])]
    for role in roles:
        if found := [side for side in fitting if side.role == role]:
            return found
    present = listed([f"{side.role} {side.language}".strip() for side in sides])
    raise MissingLanguageError(f"{name} has no {roles[0]} text in {language or 'any language'}. It has: {present}.")


def source_and_references(files: Sequence[Input], options: ReadOptions, report: ReadReport) -> tuple[Side, list[Side]]:
    """Read one file, or a source file and a reference file. Either direction can be read."""
    sides = []
    for file in files:
        if not is_wmt(file.head()):
            raise MtError(f"{file.name} is plain text, and the other file is WMT's markup. Give both in one form.")
        sides.append(read_sides(join_text(text_of(file, options, report), file.name), file.name))
    source = sides_in(sides[0], options.direction.source, ("src", "ref"), files[0].name)[0]
    others = [side for side in sides[-1] if side is not source]
    return source, sides_in(others, options.direction.target, ("ref", "src"), files[-1].name)


def wmt_pairs(files: Sequence[Input], options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    """Pair each source segment with its first reference."""
    report.format = "WMT test set"
    source, (reference, *_) = source_and_references(files, options, report)
    name = "::".join(file.name for file in files)
    if len(files) == 2:  # Each file must have all segments of the other.
        source.in_order_of(list(reference.texts), files[0].name)
        reference.in_order_of(list(source.texts), files[1].name)
    for key, text in source.texts.items():
        pair = Pair(text, reference.texts.get(key, ""), name, source.lines[key])
        if pair.target or len(files) == 2:
            yield pair
        else:
            report.skip("untranslated", pair)
