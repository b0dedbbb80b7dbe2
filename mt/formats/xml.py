"""Reading and writing XML. The parser fetches nothing, and lets no entity grow without limit."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias

from lxml import etree

from mt.errors import MtError
from mt.files import limits

Element: TypeAlias = etree._Element
Tree: TypeAlias = etree._ElementTree

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"

# libxml2 limits depth, the size of one text and the growth of entities, as long as huge_tree is off.
_SAFE_PARSING: dict[str, Any] = {
    "encoding": "utf-8",  # the text is decoded before the parser sees it, whatever the declaration says
    "resolve_entities": "internal",
    "load_dtd": False,
    "no_network": True,
    "huge_tree": False,
}
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)["']""")
_LATE_DECLARATION = re.compile(r"\A(\s+)(<\?xml [^>]*>)")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_FORBIDDEN_OR_REFERENCE = re.compile(
    _FORBIDDEN.pattern + r"|&#(?:x0{0,4}(?P<hex>[0-9A-Fa-f]{1,4})|0{0,4}(?P<decimal>[0-9]{1,5}));"
)
_LONGEST_REFERENCE = len("&#x0000FFFF;")
# libxml2 ends its messages with advice for programmers, or repeats the position.
_MESSAGE_TAIL = re.compile(r",? (use|try|see) (XML_PARSE_HUGE|xmlCtxt).*|, line \d+, column \d+$", re.DOTALL)
_MESSAGE_OF_LIMIT = re.compile("depth|amplification|limit|too long|huge|loop", re.IGNORECASE)


def local_name(node: Element) -> str:
    """Return an element's name without its namespace. It is empty for a comment or a processing instruction."""
    tag = node.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def first_child(parent: Element, name: str) -> Element | None:
    """Return the first child with this name, in any namespace."""
    return next(parent.iterchildren("{*}" + name), None)


def new_child(parent: Element, name: str, attributes: dict[str, str] | None = None) -> Element:
    """Append a new element to `parent`, in the parent's namespace."""
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name), attributes)


def add_after(sibling: Element, name: str, attributes: dict[str, str] | None = None) -> Element:
    """Insert a new element after `sibling`, with the same indentation."""
    parent = sibling.getparent()
    added = new_child(parent, name, attributes)
    parent.insert(parent.index(sibling) + 1, added)
    added.tail = sibling.tail
    sibling.tail = parent.text
    return added


def without_forbidden(text: str) -> str:
    return _FORBIDDEN.sub("", text)


def inherited(element: Element, *attributes: str) -> str:
    """Return the value of one of the attributes, from the element or from its nearest ancestor that has one."""
    current = element
    while current is not None:
        for attribute in attributes:
            value = current.get(attribute)
            if value:
                return value
        current = current.getparent()
    return ""


def namespaced_attribute(element: Element, name: str) -> str:
    """Return the value of an attribute that has a prefix, such as memoQ's `mq:status`, whatever its namespace is."""
    return next((value for key, value in element.items() if key.endswith("}" + name)), "")


def declared_encoding(head: bytes) -> str | None:
    found = _DECLARED_ENCODING.match(head)
    if not found or found[1].lower().startswith((b"utf-16", b"unicode")):  # UTF-16 would not be readable as ASCII
        return None
    return found[1].decode()


def read_tree(text: str, name: str) -> Tree:
    """Parse a whole document, and keep its comments and CDATA sections."""
    if not text.strip():
        raise MtError(f"{name} is empty.")
    if text.count("<") > limits.XML_TAGS:
        raise _too_many_tags(name)
    parser = etree.XMLParser(strip_cdata=False, **_SAFE_PARSING)
    try:
        return etree.fromstring(b"".join(_utf8_blocks([text])), parser).getroottree()
    except etree.XMLSyntaxError as error:
        raise _malformed(name, error) from None


def write_tree(tree: Tree, line_end: str) -> bytes:
    """Return the document in UTF-8. Each node outside the root gets its own line, which lxml would not give it."""
    root = tree.getroot()
    nodes_before = list(root.itersiblings(preceding=True))  # the nearest first
    lines = [_DECLARATION]
    if tree.docinfo.doctype:
        lines.append(tree.docinfo.doctype)
    for node in [*reversed(nodes_before), root, *root.itersiblings()]:
        lines.append(etree.tostring(node, encoding="unicode"))
    return ("\n".join(lines) + "\n").replace("\n", line_end).encode()


def without_controls(pieces: Iterable[str], on_found: Callable[[], object]) -> Iterator[str]:
    """Yield the text without the control characters that XML forbids, and call `on_found` for each one.

    Translation tools write them anyway, either directly or as character references.
    """

    def replace(found: re.Match[str]) -> str:
        character = found[0]
        if character.startswith("&"):
            character = chr(int(found["hex"], 16) if found["hex"] else int(found["decimal"]))
        if not _FORBIDDEN.match(character):
            return found[0]
        on_found()
        return " " if character in "\v\f" else ""

    pending = ""  # the end of the last piece, which may be the start of a reference
    for piece in pieces:
        text = pending + piece
        cut = text.rfind("&", -_LONGEST_REFERENCE)
        pending = "" if cut < 0 else text[cut:]
        yield _FORBIDDEN_OR_REFERENCE.sub(replace, text[: len(text) - len(pending)])
    yield _FORBIDDEN_OR_REFERENCE.sub(replace, pending)


def stream_elements(pieces: Iterable[str], name: str, tags: Sequence[str]) -> Iterator[Element]:
    """Yield each whole element with one of the `tags`, in any namespace, and free it when the next is asked for."""
    any_namespace = ["{*}" + tag for tag in tags]
    parser = etree.XMLPullParser(tag=any_namespace, remove_comments=True, remove_pis=True, **_SAFE_PARSING)
    pending_tags = 0
    pending_bytes = 0
    try:
        for block in _utf8_blocks(pieces):
            pending_tags += block.count(b"<")
            pending_bytes += len(block)
            if pending_tags > limits.XML_TAGS:
                raise _too_many_tags(name)
            if pending_bytes > limits.DOCUMENT:
                raise limits.document_too_large(f"{name}: one entry")
            parser.feed(block)
            for _, element in parser.read_events():
                yield element
                _free(element)
                pending_tags = 0
                pending_bytes = 0
        parser.close()
    except etree.XMLSyntaxError as error:
        raise _malformed(name, error) from None


def _free(element: Element) -> None:
    """Drop the element's content and everything before it. Its ancestors stay, as their attributes are needed."""
    element.clear()
    parent = element.getparent()
    while parent is not None:
        while element.getprevious() is not None:
            del parent[0]
        element = parent
        parent = element.getparent()


def _utf8_blocks(pieces: Iterable[str]) -> Iterator[bytes]:
    """Encode the text for the parser. Blank lines above the declaration are a common mistake, so they move below it."""
    pieces = iter(pieces)
    first = _LATE_DECLARATION.sub(r"\2\1", next(pieces, ""))
    return (piece.encode(errors="replace") for piece in chain([first], pieces))


def _malformed(name: str, error: etree.XMLSyntaxError) -> MtError:
    cause = _MESSAGE_TAIL.sub("", error.msg).strip()
    if _MESSAGE_OF_LIMIT.search(cause):
        return MtError(f"{name}, line {error.lineno}: the XML is past a safety limit ({cause}).")
    return MtError(f"{name}, line {error.lineno}: not well-formed XML ({cause}). Repair or export it again.")


def _too_many_tags(name: str) -> MtError:
    return MtError(f"{name} has more than the limit of {limits.XML_TAGS:,} XML tags in one piece. Split it.")
