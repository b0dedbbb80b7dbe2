"""XML, read so that nothing is fetched and no entity grows without bound."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from lxml import etree

from mt.errors import MtError
from mt.files import limits
from mt.files.inputs import Input
from mt.files.text import Decoder, join_text

# libxml2 limits depth, the size of one text and the growth of entities, as long as huge_tree is off.
SAFE: dict[str, Any] = {
    "encoding": "utf-8",  # the text is decoded before the parser sees it, whatever the declaration says
    "resolve_entities": "internal",
    "load_dtd": False,
    "no_network": True,
    "huge_tree": False,
}
DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)["']""")
LATE_DECLARATION = re.compile(r"\A(\s+)(<\?xml [^>]*>)")


def declared_encoding(file: Input) -> str | None:
    """A declaration that reads as ASCII is not in UTF-16, whatever it says."""
    found = DECLARED.match(file.head())
    return found[1].decode() if found and not found[1].lower().startswith((b"utf-16", b"unicode")) else None


def _feed(pieces: Iterable[str]) -> Iterator[bytes]:
    pieces = iter(pieces)
    first = LATE_DECLARATION.sub(r"\2\1", next(pieces, ""))  # blank lines above it are a common slip
    return (piece.encode(errors="replace") for piece in chain([first], pieces))


def _malformed(name: str, error: etree.XMLSyntaxError) -> MtError:
    cause = re.sub(r",? (use|try|see) (XML_PARSE_HUGE|xmlCtxt).*|, line \d+, column \d+$", "", error.msg, flags=re.S)
    if re.search("(?i)depth|amplification|limit|too long|huge|loop", cause):
        return MtError(f"{name}, line {error.lineno}: the XML is past a safety limit ({cause.strip()}).")
    return MtError(f"{name}, line {error.lineno}: not well-formed XML ({cause.strip()}). Repair or export it again.")


def _too_many_tags(name: str) -> MtError:
    return MtError(f"{name} has more than the limit of {limits.XML_TAGS:,} XML tags in one piece. Split it.")


def parse_xml(path: Path, encoding: str | None = None) -> etree._ElementTree:
    """The whole document, with its comments and CDATA sections."""
    file = Input.of(path)
    decoder = Decoder(file.name, encoding, declared=declared_encoding(file))
    text = join_text(decoder.text(file.blocks(), file.blocks), file.name)
    if not text.strip():
        raise MtError(f"{path} is empty.")
    if text.count("<") > limits.XML_TAGS:
        raise _too_many_tags(file.name)
    try:
        return etree.fromstring(b"".join(_feed([text])), etree.XMLParser(strip_cdata=False, **SAFE)).getroottree()
    except etree.XMLSyntaxError as error:
        raise _malformed(file.name, error) from None


def stream_elements(pieces: Iterable[str], name: str, tags: Sequence[str]) -> Iterator[etree._Element]:
    """Each finished element with one of the names, in any namespace. It is freed when the next is asked for."""
    parser = etree.XMLPullParser(tag=[f"{{*}}{tag}" for tag in tags], remove_comments=True, remove_pis=True, **SAFE)
    held_tags = held_bytes = 0
    try:
        for block in _feed(pieces):
            held_tags, held_bytes = held_tags + block.count(b"<"), held_bytes + len(block)
            if held_tags > limits.XML_TAGS:
                raise _too_many_tags(name)
            if held_bytes > limits.DOCUMENT:
                raise limits.document_too_large(f"{name}: one entry")
            parser.feed(block)
            for _, element in parser.read_events():
                yield element
                held_tags = held_bytes = 0
                element.clear()
                for ancestor in chain([element], element.iterancestors()):
                    while ancestor.getprevious() is not None:
                        del ancestor.getparent()[0]
        parser.close()
    except etree.XMLSyntaxError as error:
        raise _malformed(name, error) from None
