"""Which styles of a Word document are for code.

A style is told by its name, since Word translates the ids: `HTML Preformatted` is `HTMLVorformatiert` in German.
"""

import re

from mt.formats.docx.properties import qualified, value_at
from mt.formats.xml import Element

_WORD_OF_NAME = re.compile(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|[^\W\d_]++")  # ids run them together: `HTMLCodeChar`
# A name is that of code if it has one of these words, and no others but the qualifiers. "Code of Conduct" is not.
_CODE_WORDS = {"code", "codeblock", "sourcecode", "verbatim", "preformatted"}
_QUALIFIERS = {
    "block", "char", "character", "example", "fenced", "html", "inline", "line", "listing", "paragraph", "program",
    "sample", "snippet", "source", "style", "text",
}  # fmt: skip
# Any other needs a hint in its name and a typewriter's font. A screenplay has only the font.
_HINT = re.compile("(?i)[ck][oó]d|код|コード|代码|source|quell|html|macro|listing|verbatim|console|terminal|command")
_TYPEWRITER_FONT = re.compile(r"(?i)courier|consol|menlo|monaco|typewriter|mono\b|monospace|\bcode\b")
_LONGEST_CHAIN = 100  # of styles that are based on each other, which a damaged file may close to a ring


class CodeStyles:
    """The ids of the styles for code, and of those that are based on one and do not choose a font for prose."""

    def __init__(self, styles: Element | None) -> None:
        defined = () if styles is None else styles.iterchildren("{*}style")
        self._styles = {style.get(qualified(style, "styleId")): style for style in defined}
        self._answers: dict[str, bool] = {}

    def __contains__(self, style_id: str) -> bool:
        if style_id not in self._answers:
            self._answers[style_id] = self._is_for_code(style_id)
        return self._answers[style_id]

    def _is_for_code(self, style_id: str) -> bool:
        for _ in range(_LONGEST_CHAIN):
            style = self._styles.get(style_id)
            name = value_at(style, "name") or style_id
            font = value_at(style, "rPr/rFonts", "ascii") or value_at(style, "rPr/rFonts", "asciiTheme")
            is_typewritten = bool(_TYPEWRITER_FONT.search(font))
            if _names_code(name) or (is_typewritten and _HINT.search(name)):
                return True
            style_id = value_at(style, "basedOn")
            if not style_id or (font and not is_typewritten):
                break
        return False


def _names_code(name: str) -> bool:
    words = {word.lower() for word in _WORD_OF_NAME.findall(name)} - _QUALIFIERS
    return bool(words) and words <= _CODE_WORDS
