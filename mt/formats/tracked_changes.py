"""Tracked changes in XLIFF and TMX. A sentence is read as it will be once they are accepted.

No standard has them, so each tool marks them in its own way:

    Trados      <mrk mtype="x-sdl-deleted">, and "x-sdl-feedback-deleted" in a quality assessment
    memoQ       <mrk mtype="x-mq-tc" mq:tctype="del">
"""

import re
from collections.abc import Iterator

from mt.formats.xml import Element, local_name, own_attribute

_MARKERS = ("mrk", "hi")
_DELETIONS = ("del", "deleted", "deletion")
_INSERTIONS = ("ins", "inserted", "insertion", "added")


def is_deletion(element: Element) -> bool:
    return _last_word_of_type(element) in _DELETIONS


def is_insertion(element: Element) -> bool:
    return _last_word_of_type(element) in _INSERTIONS


def deletions_in(parent: Element) -> Iterator[Element]:
    """Yield the outermost deletions."""
    for child in parent:
        yield from [child] if is_deletion(child) else deletions_in(child)


def remaining_elements(parent: Element) -> Iterator[Element]:
    """Yield the elements at any depth that are not deleted."""
    for child in parent.iterchildren("{*}*"):
        if not is_deletion(child):
            yield child
            yield from remaining_elements(child)


def _last_word_of_type(element: Element) -> str:
    if local_name(element) not in _MARKERS:
        return ""
    marker_type = own_attribute(element, "tctype") or element.get("mtype") or element.get("type", "")
    return re.split("[-:]", marker_type)[-1]
