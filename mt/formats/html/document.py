"""Reading an HTML page or fragment as a document, and updating its `lang`, `dir` and declared encoding."""

import codecs
import re
from collections.abc import Iterator, Sequence

from mt.errors import MtError
from mt.files.text import decode_document
from mt.formats import xml
from mt.formats.html.markup import HtmlMarkup, Tag
from mt.formats.html.templates import end_of_front_matter
from mt.formats.passages import Edit, Passage, TextDocument, apply_edits, line_finder
from mt.formats.reading import ReadOptions
from mt.formats.tags import value_of
from mt.formats.unit import Translation
from mt.text.direction import Direction
from mt.text.languages import is_right_to_left, language_named, language_tag

_CHARSET = re.compile(rb"""(?i)<meta\s[^<>]*charset\s*=\s*["']?([\w.:-]+)""")
_HEAD_BYTES = 1 << 16
# The encodings that a browser uses when a page declares these. A declaration that is readable as ASCII is not UTF-16.
_BROWSER_ENCODINGS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "utf-16": "utf-8"}
_DOCTYPE = re.compile(r"(?i)\s*+<!doctype[^<>]*+>")
_DECLARATION = '<meta charset="utf-8" />'

_PAGE = ("html", "body")
_CSS_DIRECTION = re.compile(r"(?i)(?<![\w-])direction\s*+:\s*+(ltr|rtl)\b")


def read_html(content: bytes, name: str, options: ReadOptions) -> TextDocument:
    declared = _declared_encoding(content[:_HEAD_BYTES])
    text = decode_document(content, name, options.encoding, None if declared == "ascii" else declared)
    start = end_of_front_matter(text)
    markup = HtmlMarkup(text, start, len(text), name, options.direction.source)
    if markup.unfinished_at is not None:
        raise MtError(
            f"{name}, line {line_finder(text)(markup.unfinished_at)}: a tag, a comment, a script or a style begins "
            "here and never ends. Close it, or get the whole file again."
        )
    edits = language_edits(text, markup, options.direction)
    page = _Page(content, text, _passages_of(markup), edits, declared_encoding=declared)
    if not declared and not any(map(_declares_encoding, markup.tags)):
        page.declaration = _declaration_edit(text, start, markup.tags)
    return page


def read_html_excerpt(text: str, direction: Direction) -> TextDocument:
    """Read HTML that a program sends, to be written back in UTF-8. If it is cut off in a tag, that end is kept."""
    markup = HtmlMarkup(text, end_of_front_matter(text), len(text), "The HTML", direction.source)
    return TextDocument(b"", text, _passages_of(markup), language_edits(text, markup, direction))


def _passages_of(markup: HtmlMarkup) -> list[Passage]:
    return [each for each in [*markup.text_passages(), *markup.attribute_passages()] if each.has_words]


def language_edits(text: str, markup: HtmlMarkup, direction: Direction) -> Iterator[Edit]:
    """Yield the edits that give the page the target's language and direction of writing.

    They also change each translated element that had the source's language or direction.
    """
    language = language_tag(direction.target)
    if not language:
        return
    old, new = _writing_direction(direction.source), _writing_direction(language)
    root = next((tag for tag in markup.tags if tag.name in _PAGE), None)
    for tag in markup.tags:
        if tag is root:
            yield from _add_missing_attributes(tag, language)
        is_labelled = tag.name in _PAGE or (tag.is_prose and language_named(value_of(tag.attributes, "lang")))
        if is_labelled:
            for name in ("lang", "xml:lang"):
                if name in tag.attributes and not tag.code_in(name):
                    yield Edit(tag.attributes[name].start, tag.attributes[name].end, [language])
        for start, end in _direction_ranges(text, tag):
            # An element without words, such as a telephone number, has the same direction in any language.
            if is_labelled or (text[start:end].lower() == old and markup.contains_words(tag)):
                yield Edit(start, end, [new])


class _Page(TextDocument):
    declaration: Edit | None = None
    """The edit that declares UTF-8, if the page declares no encoding. A browser would otherwise assume a code page."""

    def write(self, translations: Sequence[Translation]) -> bytes:
        edits = self._edits_for(translations)
        if self.declaration and edits and not self._bom and not apply_edits(self._text, edits).isascii():
            edits.append(self.declaration)
        return self.with_edits(edits)


def _declared_encoding(head: bytes) -> str | None:
    found = _CHARSET.search(head)
    try:
        encoding = codecs.lookup(found[1].decode() if found else xml.declared_encoding(head) or "").name
    except LookupError:
        return None
    return _BROWSER_ENCODINGS.get(encoding, encoding)


def _declares_encoding(tag: Tag) -> bool:
    """Tell whether a tag declares an encoding, even one whose name a template fills in."""
    is_content_type = value_of(tag.attributes, "http-equiv").lower() == "content-type"
    return tag.name == "meta" and ("charset" in tag.names or is_content_type)


def _declaration_edit(text: str, start: int, tags: list[Tag]) -> Edit | None:
    """Return the edit that declares UTF-8. A fragment gets none: it has the encoding of the page around it."""
    ends = [tag.end for name in ("head", "html") for tag in tags if tag.name == name]
    if doctype := _DOCTYPE.match(text, start):
        ends.append(doctype.end())
    return Edit(ends[0], ends[0], [_DECLARATION]) if ends else None


def _writing_direction(language: str) -> str:
    return "rtl" if is_right_to_left(language) else "ltr"


def _add_missing_attributes(root: Tag, language: str) -> Iterator[Edit]:
    needed = {"lang": language, "dir": "rtl"} if is_right_to_left(language) else {"lang": language}
    position = root.start + len(f"<{root.name}")
    for name, value in needed.items():
        if name not in root.attributes:
            yield Edit(position, position, [f' {name}="{value}"'])


def _direction_ranges(text: str, tag: Tag) -> Iterator[tuple[int, int]]:
    """Yield the ranges in which a tag says `ltr` or `rtl`."""
    if value_of(tag.attributes, "dir").lower() in ("ltr", "rtl"):
        yield tag.attributes["dir"].start, tag.attributes["dir"].end
    if style := tag.attributes.get("style"):
        yield from (found.span(1) for found in _CSS_DIRECTION.finditer(text, style.start, style.end))
