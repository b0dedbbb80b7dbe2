"""The attributes of HTML that people read."""

import re

from mt.formats.tags import Attribute, value_of

_SHOWN_ATTRIBUTES = ("alt", "title", "placeholder", "label", "aria-label", "aria-description", "aria-placeholder")
_SHOWN_META = re.compile(r"(?i)description|keywords|(?:og|twitter):(?:title|description|image:alt)")


def shown_attributes(tag_name: str, attributes: dict[str, Attribute]) -> list[str]:
    names = list(_SHOWN_ATTRIBUTES)
    if tag_name == "input" and _value_is_only_shown(attributes):
        names.append("value")
    if tag_name == "meta" and _SHOWN_META.fullmatch(value_of(attributes, "name") or value_of(attributes, "property")):
        names.append("content")
    return [name for name in names if name in attributes]


def _value_is_only_shown(attributes: dict[str, Attribute]) -> bool:
    """A form sends the value of a submit button that has a name."""
    kind = value_of(attributes, "type").lower()
    return kind in ("button", "reset") or (kind == "submit" and not value_of(attributes, "name"))
