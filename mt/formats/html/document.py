"""HTML pages and fragments."""

import codecs
import re
from collections.abc import Sequence

from mt.errors import MtError
from mt.files.text import decode_document
from mt.formats import xml
from mt.formats.front_matter import end_of_front_matter
from mt.formats.html.labels import new_labels
from mt.formats.html.markup import HtmlMarkup, Tag
from mt.formats.passages import Edit, TextDocument, edited, line_finder
from mt.formats.reading import ReadOptions
from mt.formats.tags import value_of
from mt.formats.unit import Translation

_CHARSET = re.compile(rb"""(?i)<meta\s[^<>]*charset\s*=\s*["']?([\w.:-]+)""")
_HEAD_BYTES = 1 << 16
# What a browser takes these for. A declaration that can be read as ASCII is not in UTF-16.
_MEANT = {"iso8859-1": "cp1252", "gb2312": "gb18030", "utf-16": "utf-8"}
_DOCTYPE = re.compile(r"(?i)\s*+<!doctype[^<>]*+>")
_DECLARATION = '<meta charset="utf-8" />'


class _Page(TextDocument):
    declaration: Edit | None = None
    """What says that the page is in UTF-8, if nothing does yet. A browser would take it for a code page."""

    def write(self, translations: Sequence[Translation]) -> bytes:
        edits = self._edits_for(translations)
        if self.declaration and edits and not self._bom and not edited(self._text, edits).isascii():
            edits.append(self.declaration)
        return self.with_edits(edits)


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
    passages = [each for each in [*markup.text_passages(), *markup.attribute_passages()] if each.has_words]
    page = _Page(content, text, passages, new_labels(text, markup, options.direction), declared_encoding=declared)
    if not declared and not any(map(_declares_encoding, markup.tags)):
        page.declaration = _declaration(text, start, markup.tags)
    return page


def _declared_encoding(head: bytes) -> str | None:
    found = _CHARSET.search(head)
    try:
        encoding = codecs.lookup(found[1].decode() if found else xml.declared_encoding(head) or "").name
    except LookupError:
        return None
    return _MEANT.get(encoding, encoding)


def _declares_encoding(tag: Tag) -> bool:
    """A template may fill in the name."""
    return tag.name == "meta" and (
        "charset" in tag.names or value_of(tag.attributes, "http-equiv").lower() == "content-type"
    )


def _declaration(text: str, start: int, tags: list[Tag]) -> Edit | None:
    """A fragment gets none, as it has the encoding of the page that takes it in."""
    ends = [tag.end for name in ("head", "html") for tag in tags if tag.name == name]
    if doctype := _DOCTYPE.match(text, start):
        ends.append(doctype.end())
    return Edit(ends[0], ends[0], [_DECLARATION]) if ends else None
