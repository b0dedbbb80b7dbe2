"""The parts of a page that a site generator reads: front matter, and the code of templates.

The template languages are Jinja, Django, Liquid, Handlebars, Go, Vue, PHP, ERB, ASP and JSP. A template runs before a
browser reads the page. So its code is found first, and is hidden from the HTML parser.
"""

import re
from collections.abc import Sequence

from mt.formats.passages import Mark
from mt.text.segment import SpanKind

_FRONT_MATTER = re.compile(
    r"""
    \s*+ (?:
        ---\w*+ [ \t]*+ \n
        # With a blank line after them, the dashes may be a horizontal rule. Then settings or the end must follow.
        (?= \S | \s*+ --- | (?:\s*+ \#.*+)*+ \s*+ [\w"'$-][\w"'. -]*+ :\s )
        (?:.*+\n)*? (?:---|\.\.\.)
      | \+\+\+ [ \t]*+ \n (?:.*+\n)*? \+\+\+  # TOML
      | \{ [ \t]*+ \n (?=\s*+") (?:.*+\n)*? \}  # JSON
    ) [ \t]*+ (?=\n|\Z)
    """,
    re.VERBOSE,
)


def _enclosed(opening: str, closing: str) -> str:
    """Return a pattern for text between two delimiters. It stops at the next `opening`, which keeps the time linear."""
    return rf"{opening}(?:(?!{opening}|{closing}).)*+{closing}"


# A string, a block comment or a here-document may contain ?>, and the last PHP code in a file needs no ?>.
_PHP = r"""<\?(?:php\b|=)(?:
      "(?:[^"\\]|\\.)*+"? | '(?:[^'\\]|\\.)*+'? | /\*.*?(?:\*/|\Z) | (?://|\#)(?:(?!\?>)[^\n])*+
    | <<<[ ]*+['"]?(?P<label>\w++).*?(?:\n[ \t]*+(?P=label)\b|\Z) | (?!\?>).
)*+(?:\?>)?"""
# The text between one of these template tags and its end tag is not prose either.
_CODE_TAG = "comment|schema|javascript|stylesheet|style|highlight"
_CODE_BLOCK = _enclosed(rf"\{{%-?\s*+(?:{_CODE_TAG})\b", rf"\{{%-?\s*+end(?:{_CODE_TAG})\s*+-?%\}}")
_COMMENTS = (_enclosed(r"\{\#", r"\#\}"), _enclosed(r"\{\{!--", r"--\}\}"), _enclosed("<%--", "--%>"))
_OTHERS = (
    _PHP,
    _CODE_BLOCK,
    _enclosed(r"<\?(?!xml)", r"\?>"),
    _enclosed("<%", "%>"),
    _enclosed(r"\{%", r"%\}"),
    _enclosed(r"\{\{++", r"\}\}++"),
    r"\$\{[^{}\n]*+\}",
)
# In comments, scripts, styles and code, a template's delimiters may mean something else, and may be unpaired.
_SKIPPED = r"<!--.*?(?:-->|\Z)|<(?P<element>script|style|code)[\s>].*?(?:</(?P=element)|\Z)"
_CODE = re.compile(
    rf"(?=[<{{$])(?:(?P<skipped>{_SKIPPED})|(?P<comment>{'|'.join(_COMMENTS)})|{'|'.join(_OTHERS)})",
    re.DOTALL | re.VERBOSE | re.IGNORECASE,
)
_STATEMENT = re.compile(
    r"""
      \{% | <%(?![=:]|-\s*+(?!if|unless|else|end)\w)
    | \{\{[~-]?\s*+(?:[\#/^>!]|(?:if|else|end|range|with|define|block|template)\b)
    | <\?(?!=).*?(?:[{}\n]|\b(?:if|else|elseif|for|foreach|while|switch|case|end[a-z]++)\b)
    """,
    re.VERBOSE,
)
_NOT_LINE_END = re.compile(r"[^\n]")


def end_of_front_matter(text: str) -> int:
    """Return where the settings at the top of a page end, or 0 if there are none."""
    found = _FRONT_MATTER.match(text.replace("\r\n", " \n").replace("\r", "\n"))
    return found.end() if found else 0


def find_code(text: str) -> list[Mark]:
    """Return a mark for each piece of template code.

    A value is a word of its sentence. A statement ends the sentence, so that no word moves out of its condition.
    """
    return [Mark(*found.span(), _kind_of(found)) for found in _CODE.finditer(text) if not found["skipped"]]


def without_code(text: str, code: Sequence[Mark]) -> str:
    """Replace the code by spaces, or by letters where it is a tag's name or an attribute's unquoted value."""
    parts = []
    position = 0
    for mark in code:
        filler = "x" if text.endswith(("<", "</", "="), 0, mark.start) else " "
        parts += [text[position : mark.start], _NOT_LINE_END.sub(filler, text[mark.start : mark.end])]
        position = mark.end
    return "".join([*parts, text[position:]])


def _kind_of(code: re.Match[str]) -> SpanKind:
    if code["comment"]:
        return SpanKind.MARK
    return SpanKind.BREAK if _STATEMENT.match(code[0]) else SpanKind.WORD
