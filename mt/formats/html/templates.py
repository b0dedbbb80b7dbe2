"""The code of a template in HTML: Jinja, Django, Liquid, Handlebars, Go, Vue, PHP, ERB, ASP and JSP.

A template is run before a browser reads the page. So its code is found first, and is hidden from the parser of HTML.
"""

import re
from collections.abc import Sequence

from mt.formats.passages import Mark
from mt.text.segment import SpanKind


def _enclosed(opening: str, closing: str) -> str:
    """A search for the closing gives up at the next opening, which keeps the time linear."""
    return rf"{opening}(?:(?!{opening}|{closing}).)*+{closing}"


# A string, a block comment or a here-document may hold ?>, and the last piece of PHP in a file needs no end.
_PHP = r"""<\?(?:php\b|=)(?:
      "(?:[^"\\]|\\.)*+"? | '(?:[^'\\]|\\.)*+'? | /\*.*?(?:\*/|\Z) | (?://|\#)(?:(?!\?>)[^\n])*+
    | <<<[ ]*+['"]?(?P<label>\w++).*?(?:\n[ \t]*+(?P=label)\b|\Z) | (?!\?>).
)*+(?:\?>)?"""
# What lies between these tags and their ends is no prose either.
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
# In these, the signs of a template may mean something else, and need no partner.
_PASSED_OVER = r"<!--.*?(?:-->|\Z)|<(?P<element>script|style|code)[\s>].*?(?:</(?P=element)|\Z)"
_CODE = re.compile(
    rf"(?=[<{{$])(?:(?P<passed_over>{_PASSED_OVER})|(?P<comment>{'|'.join(_COMMENTS)})|{'|'.join(_OTHERS)})",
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


def find_code(text: str) -> list[Mark]:
    """A value is a word of its sentence. A statement ends the sentence, so that no word leaves its condition."""
    return [Mark(*found.span(), _kind_of(found)) for found in _CODE.finditer(text) if not found["passed_over"]]


def _kind_of(code: re.Match[str]) -> SpanKind:
    if code["comment"]:
        return SpanKind.MARK
    return SpanKind.BREAK if _STATEMENT.match(code[0]) else SpanKind.WORD


def without_code(text: str, code: Sequence[Mark]) -> str:
    """Put blanks in place of the code, or letters where it is a tag's name or an attribute's unquoted value."""
    parts = []
    position = 0
    for mark in code:
        filler = "x" if text.endswith(("<", "</", "="), 0, mark.start) else " "
        parts += [text[position : mark.start], _NOT_LINE_END.sub(filler, text[mark.start : mark.end])]
        position = mark.end
    return "".join([*parts, text[position:]])
