"""The grammar of ICU choices, such as `{n, plural, one {# dog} other {# dogs}}`.

A choice has a header, `{n, plural,`, and branches. Each branch has a selector, `one`, and a text to translate.
"""

from typing import NamedTuple

import regex

from mt.errors import MtError

DEEPEST = 100  # levels of nested choices. Each level reads its text once more.

HEADER = regex.compile(
    r"\{\s*+[^\s{},]++\s*+,\s*+(?P<type>plural|selectordinal|select)\s*+,(?P<offset>\s*+offset\s*+:\s*+\d++)?"
)
QUOTED = r"'[{}#|](?:[^']|'')*+'"  # quoted text, in which braces have no meaning
_SELECTOR = regex.compile(r"(?P<before>\s*+)(?P<selector>[^\s{}]++)(?P<after>\s*+)\{")
_END = regex.compile(r"\s*+\}")
_SYNTAX = regex.compile(rf"''|{QUOTED}|[{{}}]")


class Branch(NamedTuple):
    before: str
    """The space before the selector."""
    selector: str
    after: str
    """The space between the selector and the opening brace."""
    start: int
    """Where the text inside the braces starts."""
    end: int


class Choice(NamedTuple):
    type: str
    has_offset: bool
    header_end: int
    branches: list[Branch]
    end: int


def parse_choice(text: str, start: int = 0, depth: int = 1) -> Choice | None:
    """Parse the choice that starts at `start`. Return None if there is no well-formed choice."""
    header = HEADER.match(text, start)
    if not header:
        return None
    if depth > DEEPEST:
        raise MtError(f"The message {text[:40]!r} nests more than the limit of {DEEPEST} choices. Split it.")
    branches = []
    position = header.end()
    while selector := _SELECTOR.match(text, position):
        end = _end_of_branch(text, selector.end(), depth)
        if end is None:
            return None
        branches.append(Branch(selector["before"], selector["selector"], selector["after"], selector.end(), end))
        position = end + 1
    closing = _END.match(text, position)
    if not closing or not branches:
        return None
    return Choice(header["type"], bool(header["offset"]), header.end(), branches, closing.end())


def _end_of_branch(text: str, position: int, depth: int) -> int | None:
    """Return the position of the branch's closing brace, or None if it has none."""
    open_braces = 0
    while found := _SYNTAX.search(text, position):
        position = found.end()
        if HEADER.match(text, found.start()):
            inner = parse_choice(text, found.start(), depth + 1)
            if inner is None:
                return None
            position = inner.end
        elif found[0] == "{":
            open_braces += 1
        elif found[0] == "}":
            if not open_braces:
                return found.start()
            open_braces -= 1
    return None
