"""The attributes of an HTML or XML tag, with their positions in the file."""

import html
import re
from typing import NamedTuple

_TAG_NAME = r"\A</?[^\s/>]*+"
_ATTRIBUTE = r"""(?P<name>[^\s/>=]++)(?:\s*+=\s*+(?P<value>"[^"]*+"|'[^']*+'|[^\s>]*+))?"""
_PART_OF_TAG = re.compile(f"{_TAG_NAME}|{_ATTRIBUTE}")


class Attribute(NamedTuple):
    """An attribute's decoded value, and where that value is written, without its quotes."""

    value: str
    start: int
    end: int
    is_quoted: bool


def attributes_of(tag: str, position: int) -> dict[str, Attribute]:
    """Return the attributes that have a value, by their names in lower case. The tag is at `position` in its file.

    If a name is repeated, the first value counts.
    """
    attributes: dict[str, Attribute] = {}
    for found in _PART_OF_TAG.finditer(tag):
        if found["value"]:
            is_quoted = len(found["value"]) > 1 and found["value"][0] in "\"'"
            start, end = found.start("value") + is_quoted, found.end("value") - is_quoted
            attribute = Attribute(html.unescape(tag[start:end]), position + start, position + end, is_quoted)
            attributes.setdefault(found["name"].lower(), attribute)
    return attributes


def attribute_names(tag: str) -> set[str]:
    """Return the names of all the attributes in lower case, including those without a value."""
    return {found["name"].lower() for found in _PART_OF_TAG.finditer(tag) if found["name"]}


def value_of(attributes: dict[str, Attribute], name: str) -> str:
    return attributes[name].value if name in attributes else ""
