"""Android's strings.xml.

lxml checks that the file is well-formed, but does not give the position of a text. So the tags are found a second time,
with a regular expression.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import regex

from mt.errors import UnfillableError
from mt.files.text import decode_document
from mt.formats import xml
from mt.formats.apps.keyed import Form, Messages, Plural, join_surrogates
from mt.formats.passages import Edit, Mark, Passage, trimmed
from mt.formats.plurals import CATEGORIES
from mt.formats.reading import ReadOptions
from mt.formats.tags import Attribute, attributes_of, value_of
from mt.text.languages import language_tag
from mt.text.segment import SpanKind

_ROOT = "resources"

_CDATA = r"<!\[CDATA\[(?P<cdata>.*?)\]\]>"
_TOKEN = re.compile(
    rf"""{_CDATA}|(?P<comment><!--.*?-->|<\?.*?\?>|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*+)?>)"""
    r"""|<(?P<closing>/)?(?P<name>[^\s/>]++)(?:[^"'>]|"[^"]*+"|'[^']*+')*+>""",
    re.DOTALL,
)
_CUSTOM_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);|#)[^;]++;")
_CDATA_OR_ENTITY = re.compile(rf"{_CDATA}|&[^;]++;", re.DOTALL)
_REFERENCE = re.compile(r"@null|@empty|[@?][*+]?(?:[\w.]+:)?(?:\w+/)?[\w.]+")
# A quote in an HTML tag is kept, as its author intends. Any other quote only starts or ends text that keeps its spaces.
_SYNTAX = re.compile(
    r'\\u(?P<hex>[0-9A-Fa-f]{4})|\\(?P<escaped>.)|(?P<tag><\w[^<>]*+>)|(?P<quote>")|\s++', re.DOTALL | re.ASCII
)
_CHARACTER_OF_ESCAPE = {"n": "\n", "t": "\t"}
_ESCAPE_OF_CHARACTER = {"\n": r"\n", "\t": r"\t", "\\": r"\\", "'": r"\'", '"': r"\"", "@": r"\@", "?": r"\?"}
_NEEDS_ESCAPE = re.compile(r"""[\\'"\x00-\x1f\ufffe\uffff]|\A[@?]|(?<= ) """)
_BLOCK_TAGS = ("br", "p", "div", "ul", "li")
_INDENT = regex.compile(r"(?r)(?<=[\r\n])[ \t]*+")
_END_OF_LINE = re.compile(r"[ \t]*+(?:\r*+\n|\r)")


@dataclass
class _Element:
    name: str
    tag: re.Match[str]
    attributes: dict[str, Attribute]
    end_tag: re.Match[str]
    children: list["_Element | re.Match[str]"] = field(default_factory=list)
    """The elements, comments and CDATA sections that it contains."""

    def elements(self, name: str | None = None) -> list["_Element"]:
        return [each for each in self.children if isinstance(each, _Element) and name in (None, each.name)]


def read_android(content: bytes, name: str, options: ReadOptions) -> Messages:
    declared = xml.declared_encoding(content)
    text = decode_document(content, name, options.encoding, declared)
    root_name = xml.local_name(xml.read_tree(text, name).getroot())
    if root_name != _ROOT:
        raise UnfillableError(
            f"{name} is XML that begins with <{root_name}>. "
            f"The only XML files that mt translates are Android's <{_ROOT}>, XLIFF and XHTML."
        )
    root = _parse(text)
    messages = Messages(text, declared_encoding=declared)
    language = language_tag(options.direction.target)
    locale = root.attributes.get("tools:locale")
    if locale and language:
        messages.edits.append(Edit(locale.start, locale.end, [language]))
    for element in root.elements():
        if _is_translatable(root) and _is_translatable(element):
            _add_resource(element, messages)
        else:  # a copy in the translated file would hide later changes to the original
            messages.edits.append(_removal(element, text))
    return messages


def _is_translatable(element: _Element) -> bool:
    return value_of(element.attributes, "translatable") != "false"


def _removal(element: _Element, text: str) -> Edit:
    """Return the edit that removes a resource, and its line if nothing else is on it."""
    start, end = element.tag.start(), element.end_tag.end()
    indent, line_end = _INDENT.match(text, 0, start), _END_OF_LINE.match(text, end)
    return Edit(indent.start(), line_end.end(), []) if indent and line_end else Edit(start, end, [])


def _parse(text: str) -> _Element:
    """Return the root element of XML that is known to be well-formed."""
    unclosed: list[_Element] = []
    for token in _TOKEN.finditer(text):
        if token["closing"]:
            element = unclosed.pop()
            element.end_tag = token
        elif token["name"]:
            element = _Element(token["name"], token, attributes_of(token[0], token.start()), token)
            if unclosed:
                unclosed[-1].children.append(element)
            if not token[0].endswith("/>"):
                unclosed.append(element)
        elif unclosed:
            unclosed[-1].children.append(token)
    return element


def _add_resource(element: _Element, messages: Messages) -> None:
    key = value_of(element.attributes, "name")
    product = value_of(element.attributes, "product")
    key += f"@{product}" if product else ""
    key_of = partial("{}[{}]".format, key)
    if element.name == "string" or (element.name == "item" and value_of(element.attributes, "type") == "string"):
        messages.singles += filter(None, [_passage(element, key, messages.text)])
    elif element.name == "string-array":
        items = enumerate(element.elements("item"))
        messages.singles += filter(None, [_passage(item, key_of(index), messages.text) for index, item in items])
    elif element.name == "plurals":
        items_by_category = {value_of(item.attributes, "quantity"): item for item in element.elements("item")}
        forms = {}
        for category, item in items_by_category.items():
            passage = _passage(item, key_of(category), messages.text)
            if passage and category in CATEGORIES:
                quantity = slice(item.attributes["quantity"].start, item.attributes["quantity"].end)
                forms[category] = Form(item.tag.start(), item.end_tag.end(), quantity, passage)
        if "other" in forms and len(forms) == len(items_by_category):
            messages.plurals.append(Plural(forms, key_of))
        else:
            messages.singles += [form.passage for form in forms.values()]


def _passage(element: _Element, key: str, text: str) -> Passage | None:
    """Return the text of an element, or None if it is empty, is not translatable or refers to another resource."""
    start, end = trimmed(text, element.tag.end(), max(element.end_tag.start(), element.tag.end()))
    if start == end or _REFERENCE.fullmatch(text, start, end) or not _is_translatable(element):
        return None
    only = element.children[0] if len(element.children) == 1 else None
    in_cdata = isinstance(only, re.Match) and only["cdata"] is not None and only.span() == (start, end)
    if in_cdata:
        start, end = trimmed(text, start + len("<![CDATA["), end - len("]]>"))
    is_quoted = re.fullmatch(r'"(?:[^"\\]|\\.|(?<==)"[^"]*+")*+"', text[start:end], re.DOTALL) is not None
    start += is_quoted
    end -= is_quoted
    marks = [] if in_cdata else list(_marks(element, text))
    read = partial(_unescape, in_cdata=in_cdata, is_quoted=is_quoted)
    escape = partial(_escape, in_cdata=in_cdata)
    passage = Passage(text, start, end, marks, key, read, escape)
    if not is_quoted and passage.source.text != passage.source.text.strip(" "):
        passage.quote = '"'
    return passage


def _marks(element: _Element, text: str) -> Iterator[Mark]:
    position = element.tag.end()
    for child in element.children:
        start, end = child.span() if isinstance(child, re.Match) else (child.tag.start(), child.end_tag.end())
        yield from _entity_marks(text, position, start)
        position = end
        if isinstance(child, re.Match):
            yield from [Mark(start, end, SpanKind.MARK)] if child["comment"] else []
        elif child.name == "br" and child.tag is child.end_tag:
            yield Mark(start, end, SpanKind.LINE_BREAK)
        elif child.name.endswith(":g") or child.tag is child.end_tag:  # the content of <xliff:g> is not translated
            yield Mark(start, end, SpanKind.BREAK if child.name in _BLOCK_TAGS else SpanKind.WORD)
        else:
            is_block = child.name in _BLOCK_TAGS
            yield Mark(*child.tag.span(), SpanKind.BREAK if is_block else SpanKind.OPEN, child.name)
            yield from _marks(child, text)
            yield Mark(*child.end_tag.span(), SpanKind.BREAK if is_block else SpanKind.CLOSE, child.name)
    yield from _entity_marks(text, position, element.end_tag.start())


def _entity_marks(text: str, start: int, end: int) -> list[Mark]:
    return [Mark(*entity.span(), SpanKind.WORD) for entity in _CUSTOM_ENTITY.finditer(text, start, end)]


def _unescape(written: str, in_cdata: bool, is_quoted: bool) -> str:
    """Turn a resource's text into plain text: first by the rules of XML, and then by those of Android."""

    def replace(found: re.Match[str]) -> str:
        nonlocal is_quoted
        if found["hex"]:
            return chr(int(found["hex"], 16))
        if found["escaped"]:
            return _CHARACTER_OF_ESCAPE.get(found["escaped"], found["escaped"])
        if found["tag"]:
            return re.sub(r"\\(.)", r"\1", " ".join(found["tag"].split()))
        if found["quote"]:
            is_quoted = not is_quoted
            return ""
        return found[0].replace("\r\n", "\n") if is_quoted else " "

    if not in_cdata:
        written = _CDATA_OR_ENTITY.sub(
            lambda found: html.unescape(found[0]) if found["cdata"] is None else found["cdata"], written
        )
    return join_surrogates(_SYNTAX.sub(replace, written))


def _escape(text: str, in_cdata: bool) -> str:
    text = _NEEDS_ESCAPE.sub(lambda found: _ESCAPE_OF_CHARACTER.get(found[0], f"\\u{ord(found[0]):04x}"), text)
    if in_cdata:
        return text.replace("]]>", "]]]]><![CDATA[>")
    return html.escape(text, quote=False)
