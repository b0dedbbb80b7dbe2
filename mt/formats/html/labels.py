"""The `lang` and `dir` of translated HTML."""

import re
from collections.abc import Iterator

from mt.formats.html.markup import HtmlMarkup, Tag
from mt.formats.passages import Edit
from mt.formats.tags import value_of
from mt.text.direction import Direction
from mt.text.languages import is_right_to_left, language_named, language_tag

_PAGE = ("html", "body")
_CSS_DIRECTION = re.compile(r"(?i)(?<![\w-])direction\s*+:\s*+(ltr|rtl)\b")


def new_labels(text: str, markup: HtmlMarkup, direction: Direction) -> Iterator[Edit]:
    """The page gets the target's language and direction of writing, and so does each element that had the source's."""
    language = language_tag(direction.target)
    if not language:
        return
    old, new = _writing_direction(direction.source), _writing_direction(language)
    root = next((tag for tag in markup.tags if tag.name in _PAGE), None)
    for tag in markup.tags:
        if tag is root:
            yield from _missing_labels(tag, language)
        is_labelled = tag.name in _PAGE or (tag.is_prose and language_named(value_of(tag.attributes, "lang")))
        if is_labelled:
            for name in ("lang", "xml:lang"):
                if name in tag.attributes and not tag.code_in(name):
                    yield Edit(tag.attributes[name].start, tag.attributes[name].end, [language])
        for start, end in _directions(text, tag):
            # A telephone number or a piece of code runs the same way in any language.
            if is_labelled or (text[start:end].lower() == old and markup.holds_words(tag)):
                yield Edit(start, end, [new])


def _writing_direction(language: str) -> str:
    return "rtl" if is_right_to_left(language) else "ltr"


def _missing_labels(root: Tag, language: str) -> Iterator[Edit]:
    needed = {"lang": language, "dir": "rtl"} if is_right_to_left(language) else {"lang": language}
    position = root.start + len(f"<{root.name}")
    for name, value in needed.items():
        if name not in root.attributes:
            yield Edit(position, position, [f' {name}="{value}"'])


def _directions(text: str, tag: Tag) -> Iterator[tuple[int, int]]:
    """Find where a tag says `ltr` or `rtl`."""
    if value_of(tag.attributes, "dir").lower() in ("ltr", "rtl"):
        yield tag.attributes["dir"].start, tag.attributes["dir"].end
    if style := tag.attributes.get("style"):
        yield from (found.span(1) for found in _CSS_DIRECTION.finditer(text, style.start, style.end))
