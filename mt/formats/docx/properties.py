"""The properties of Word's runs and paragraphs, and the styles that mark them as program code."""

import re
from collections.abc import Callable
from functools import cache

from lxml import etree

from mt.formats.xml import Element, local_name, new_child

# Word refuses a file whose properties are not in the schema's order. Each list stops at the last one that mt adds.
_ORDER = {
    "rPr": (
        "rStyle", "rFonts", "b", "bCs", "i", "iCs", "caps", "smallCaps", "strike", "dstrike", "outline", "shadow",
        "emboss", "imprint", "noProof", "snapToGrid", "vanish", "webHidden", "color", "spacing", "w", "kern",
        "position", "sz", "szCs", "highlight", "u", "effect", "bdr", "shd", "fitText", "vertAlign", "rtl", "cs", "em",
        "lang",
    ),
    "pPr": (
        "pStyle", "keepNext", "keepLines", "pageBreakBefore", "framePr", "widowControl", "numPr", "suppressLineNumbers",
        "pBdr", "shd", "tabs", "suppressAutoHyphens", "kinsoku", "wordWrap", "overflowPunct", "topLinePunct",
        "autoSpaceDE", "autoSpaceDN", "bidi",
    ),
}  # fmt: skip
_OFF = ("0", "false", "off")

_WORD_OF_NAME = re.compile(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|[^\W\d_]++")  # ids have no spaces: `HTMLCodeChar`
# A style is for code if its name has one of these words, and otherwise only qualifiers. "Code of Conduct" is not.
_CODE_WORDS = {"code", "codeblock", "sourcecode", "verbatim", "preformatted"}
_QUALIFIERS = {
    "block", "char", "character", "example", "fenced", "html", "inline", "line", "listing", "paragraph", "program",
    "sample", "snippet", "source", "style", "text",
}  # fmt: skip
# Any other style for code needs both a hint in its name and a monospace font. A screenplay has only the font.
_HINT = re.compile("(?i)[ck][oó]d|код|コード|代码|source|quell|html|macro|listing|verbatim|console|terminal|command")
_MONOSPACE_FONT = re.compile(r"(?i)courier|consol|menlo|monaco|typewriter|mono\b|monospace|\bcode\b")
_LONGEST_CHAIN = 100  # styles that are based on each other. In a damaged file, they may form a loop.


def qualified(element: Element, name: str) -> str:
    """Put a name in the element's namespace, which differs between Word's strict and transitional files."""
    return f"{{{etree.QName(element).namespace}}}{name}"


def value_at(element: Element | None, path: str, attribute: str = "val") -> str:
    """Return an attribute of the element at a path such as `pPr/pStyle`, or "" if either is missing."""
    found = None if element is None else element.find("/".join(f"{{*}}{name}" for name in path.split("/")))
    return "" if found is None else found.get(qualified(found, attribute), "")


def text_in(element: Element) -> str:
    return "".join(text.text or "" for text in element.iter("{*}t"))


def is_on(switch: Element) -> bool:
    return switch.get(qualified(switch, "val")) not in _OFF


def properties_of(owner: Element) -> Element:
    """Find or add the properties of a run or a paragraph."""
    name = f"{local_name(owner)}Pr"
    properties = owner.find(qualified(owner, name))
    if properties is None:
        properties = new_child(owner, name)
        owner.insert(0, properties)
    return properties


def ensure_property(properties: Element, name: str) -> Element:
    """Find a property, or add it at its place in the schema's order."""
    found = properties.find(qualified(properties, name))
    if found is None:
        order = _ORDER[local_name(properties)]
        earlier = {qualified(properties, each) for each in order[: order.index(name)]}
        place = max((index for index, child in enumerate(properties, 1) if child.tag in earlier), default=0)
        found = new_child(properties, name)
        properties.insert(place, found)
    return found


def set_property(properties: Element, name: str, value: str, attribute: str = "val") -> None:
    ensure_property(properties, name).set(qualified(properties, attribute), value)


def code_style_test(styles: Element | None) -> Callable[[str], bool]:
    """Return a function that tells whether a style id is for code, or is based on one and sets no font for prose.

    A style is recognised by its name, since Word translates the ids: `HTML Preformatted` has the id `HTMLVorformatiert`
    in German.
    """
    defined = () if styles is None else styles.iterchildren("{*}style")
    by_id = {style.get(qualified(style, "styleId")): style for style in defined}

    @cache
    def is_code_style(style_id: str) -> bool:
        for _ in range(_LONGEST_CHAIN):
            style = by_id.get(style_id)
            name = value_at(style, "name") or style_id
            font = value_at(style, "rPr/rFonts", "ascii") or value_at(style, "rPr/rFonts", "asciiTheme")
            is_monospace = bool(_MONOSPACE_FONT.search(font))
            if _is_code_name(name) or (is_monospace and _HINT.search(name)):
                return True
            style_id = value_at(style, "basedOn")
            if not style_id or (font and not is_monospace):
                break
        return False

    return is_code_style


def _is_code_name(name: str) -> bool:
    words = {word.lower() for word in _WORD_OF_NAME.findall(name)} - _QUALIFIERS
    return bool(words) and words <= _CODE_WORDS
