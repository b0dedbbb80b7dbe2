"""Refusing an upload that is too large, before it is parsed. Parsing 20 MB can take a minute and gigabytes."""

import re

from mt.errors import TooLargeError
from mt.formats.documents import Format
from mt.formats.office import Package
from mt.server import limits

_PROSE = ("text", "markdown", "html", "docx", "usfm")
_PACKAGES = ("docx", "xlsx")
_TAGGED = ("html", "xliff", "android", *_PACKAGES)

# Without these bytes, a character has one byte left in UTF-8, and in UTF-16 if it is from an alphabet.
_FURTHER_BYTES = bytes([*range(0x09), *range(0x80, 0xC0)])
_PICTURE = re.compile(rb";base64,[\w+/=]++")
_CODE = re.compile(rb"(?i)<(script|style)\b[^<]*+(?:<(?!/\1)[^<]*+)*+")
_TAG = re.compile(rb"<[^<>]*+>")


def check_size(content: bytes, name: str, format: Format) -> None:
    """Count the file's tags, lines and characters from its bytes, and refuse it if there are too many."""
    if format.name in _PACKAGES:
        content = b"".join(Package(content, name, limits.UPLOAD_BYTES).xml_parts())
    lines = max(content.count(b"\n"), content.count(b"\r"))
    if lines + content.count(b"<") > limits.TAGS_AND_LINES:
        raise TooLargeError(f"{name} has more than the limit of {limits.TAGS_AND_LINES:,} lines and tags. Split it.")
    text = content.translate(None, _FURTHER_BYTES)
    if format.name in ("markdown", "html"):
        text = _PICTURE.sub(b"", text)
    if format.name == "html":
        text = _CODE.sub(b"", text)
        if len(text) > limits.OTHER_CHARACTERS:  # Unlike those of XML, its tags are slow to parse.
            raise TooLargeError(f"{name} has more than the limit of {limits.OTHER_CHARACTERS:,} characters. Split it.")
    if format.name in _TAGGED:
        text = b"".join(map(bytes.strip, _TAG.sub(b"", text).split(b"\n")))
    check_characters(len(text), name, format)


def check_characters(count: int, name: str, format: Format) -> None:
    most = limits.PROSE_CHARACTERS if format.name in _PROSE else limits.OTHER_CHARACTERS
    if count > most:
        raise TooLargeError(f"{name} has about {count:,} characters of text, and the limit is {most:,}. Split it.")
