"""HTML pages and fragments."""

import codecs
import re
from collections.abc import Iterator

from mt.errors import MtError
from mt.files.text import decode_document
from mt.formats import xml
from mt.formats.html_markup import HtmlMarkup, Tag
from mt.formats.passages import Edit, TextDocument, line_finder
from mt.formats.reading import ReadOptions
from mt.formats.tags import end_of_name, value_of
from mt.text.languages import is_right_to_left, language_tag

_CHARSET = re.compile(rb"""(?i)<meta\s[^<>]*charset\s*=\s*["']?([\w.:-]+)""")
_HEAD_BYTES = 1 << 16
# What a browser takes these for. A declaration that can be read as ASCII is not in UTF-16.
_MEANT = {"iso8859-1": "cp1252", "gb2312": "gb18030", "utf-16": "utf-8"}


def read_html(content: bytes, name: str, options: ReadOptions) -> TextDocument:
    declared = _declared_encoding(content[:_HEAD_BYTES])
    text = decode_document(content, name, options.encoding, None if declared == "ascii" else declared)
    markup = HtmlMarkup(text, 0, len(text), name, options.direction.source)
    if markup.unfinished_at is not None:
        raise MtError(
            f"{name}, line {line_finder(text)(markup.unfinished_at)}: a tag, a comment, a script or a style begins "
            "here and never ends. Close it, or get the whole file again."
        )
    passages = [each for each in [*markup.text_passages(), *markup.attribute_passages()] if each.has_words]
    language = language_tag(options.direction.target)
    edits = [edit for tag in markup.tags for edit in _relabelled(text, tag, language)] if language else []
    return TextDocument(content, text, passages, edits, declared_encoding=declared)


def _declared_encoding(head: bytes) -> str | None:
    found = _CHARSET.search(head)
    try:
        encoding = codecs.lookup(found[1].decode() if found else xml.declared_encoding(head) or "").name
    except LookupError:
        return None
    return _MEANT.get(encoding, encoding)


def _relabelled(text: str, tag: Tag, language: str) -> Iterator[Edit]:
    """The page gets its `lang` and `dir`, and so does an element that had a `lang` of its own."""
    if tag.name not in ("html", "body") and "lang" not in tag.attributes:
        return
    direction = "rtl" if is_right_to_left(language) else "ltr"
    wanted = {"lang": language, "xml:lang": language}
    if value_of(tag.attributes, "dir").lower() != "auto":
        wanted["dir"] = direction
    needed = ["lang", "dir"] if direction == "rtl" else ["lang"]
    for name, value in wanted.items():
        if name in tag.attributes:
            yield Edit(tag.attributes[name].start, tag.attributes[name].end, [value])
        elif tag.name == "html" and name in needed:
            position = end_of_name(text, tag.start)
            yield Edit(position, position, [f' {name}="{value}"'])
