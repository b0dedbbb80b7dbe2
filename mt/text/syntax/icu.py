"""ICU's choices, such as `{n, plural, one {# dog} other {# dogs}}`: where the frame is, and where the branches are."""

from typing import NamedTuple

import regex

from mt.errors import MtError

DEEPEST = 100  # choices within choices. Each level reads its text once more.

HEADER = regex.compile(
    r"\{\s*+[^\s{},]++\s*+,\s*+(?P<type>plural|selectordinal|select)\s*+,(?P<offset>\s*+offset\s*+:\s*+\d++)?"
)
QUOTED = r"'[{}#|](?:[^']|'')*+'"  # text in which braces mean nothing
_SELECTOR = regex.compile(r"(?P<before>\s*+)(?P<selector>[^\s{}]++)(?P<after>\s*+)\{")
_END = regex.compile(r"\s*+\}")
_SYNTAX = regex.compile(rf"''|{QUOTED}|[{{}}]")


class Branch(NamedTuple):
    before: str
    """The space before the selector. `after` is that between it and the brace."""
    selector: str
    after: str
    start: int
    """Of the text inside the braces."""
    end: int


class Choice(NamedTuple):
    type: str
    has_offset: bool
    header_end: int
    branches: list[Branch]
    end: int


def parse_choice(text: str, start: int = 0, depth: int = 1) -> Choice | None:
    """The choice that starts at `start`, if a well-formed one does."""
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
    """The position of its closing brace."""
    open_braces = 0
    while sign := _SYNTAX.search(text, position):
        position = sign.end()
        if HEADER.match(text, sign.start()):
            inner = parse_choice(text, sign.start(), depth + 1)
            if inner is None:
                return None
            position = inner.end
        elif sign[0] == "{":
            open_braces += 1
        elif sign[0] == "}":
            if not open_braces:
                return sign.start()
            open_braces -= 1
    return None
