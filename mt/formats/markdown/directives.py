"""Blocks between lines of colons, as in MDC, Docusaurus, VitePress and Pandoc.

::card{wide}
---
icon: star
---
#title
Only this line is prose.
::
"""

import re

_OPENING = re.compile(r"::(?::++[ \t]*+[^\s:].*|[\w-]++(?:\[.*\])?(?:\{.*\})?)")
_CLOSING = re.compile(r"::++")
_SLOT = re.compile(r"#[\w-]++(?:\{.*\})?")
_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}+")


def without_directives(lines: list[str]) -> list[str]:
    """Empty the lines that belong to a block's frame. A nested block loses its indent, which would make it code."""
    kept: list[str] = []
    indents: list[int] = []  # of the open blocks
    fence = ""  # that of the open block of code
    for number, line in enumerate(lines):
        if number < len(kept):  # it is a setting
            continue
        content = line.strip(" \t")
        indent = len(line) - len(line.lstrip(" \t"))
        kept.append(line[min(indent, max(indents[-1] - indents[0], 0)) :] if indents else line)
        if fence:
            fence = "" if content.startswith(fence) and not content.strip(fence[0]) else fence
        elif opening := _FENCE.match(content):
            fence = opening[0]
        elif _OPENING.fullmatch(content):
            indents.append(indent)
            kept[-1:] = [""] * (1 + _lines_of_settings(lines, number + 1))
        elif _CLOSING.fullmatch(content):
            del indents[-1:]
            kept[-1] = ""
        elif indents and _SLOT.fullmatch(content):
            kept[-1] = ""
    return kept


def _lines_of_settings(lines: list[str], first: int) -> int:
    """Count the lines of YAML between dashes that begin at `first`, with the dashes."""
    if first == len(lines) or lines[first].strip() != "---":
        return 0
    for number in range(first + 1, len(lines)):
        content = lines[number].strip()
        if content == "---":
            return number - first + 1
        if content.startswith("::"):
            break
    return 0
