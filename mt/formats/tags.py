"""The attributes of an HTML or XML tag, with their positions in the file."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

_NAME = re.compile(r"</?[^\s/>]*")
_ATTRIBUTE = re.compile(r"""(?P<name>[^\s/>=]++)(?:\s*+=\s*+(?P<value>"[^"]*+"|'[^']*+'|[^\s>]*+))?""")


class Attribute(NamedTuple):
    """An attribute's decoded value, and where that value is written, without its quotes."""

    value: str
    start: int
    end: int
    is_quoted: bool


def attributes_of(text: str, start: int, end: int) -> dict[str, Attribute]:
    """Return the attributes of the tag at `text[start:end]` that have a value, by their names in lower case.

    If a name is repeated, the first value counts.
    """
    attributes: dict[str, Attribute] = {}
    for found in _find_attributes(text, start, end):
        if found["value"]:
            is_quoted = len(found["value"]) > 1 and found["value"][0] in "\"'"
            value_start = found.start("value") + is_quoted
            value_end = found.end("value") - is_quoted
            value = html.unescape(text[value_start:value_end])
            attributes.setdefault(found["name"].lower(), Attribute(value, value_start, value_end, is_quoted))
    return attributes


def attribute_names(text: str, start: int, end: int) -> set[str]:
    """Return the names of all the tag's attributes in lower case, including those without a value."""
    return {found["name"].lower() for found in _find_attributes(text, start, end)}


def _find_attributes(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    name = _NAME.match(text, start)
    assert name is not None
    return _ATTRIBUTE.finditer(text, name.end(), end)


def value_of(attributes: dict[str, Attribute], name: str) -> str:
    return attributes[name].value if name in attributes else ""
