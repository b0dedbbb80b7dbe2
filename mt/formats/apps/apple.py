"""Apple's .strings files.

No property list parser is used, because they drop comments and positions, and the grammar takes only four lines.
"""

import re

from mt.errors import MtError
from mt.files.text import decode_document
from mt.formats.apps.keyed import Messages, join_surrogates
from mt.formats.passages import Passage, line_finder
from mt.formats.reading import ReadOptions

_GAP = r"(?:\s|//[^\r\n]*+|/\*(?:[^*]|\*(?!/))*+\*/)*+"
_STRING = r'"(?:[^"\\]|\\.)*+"|[\w$.:/-]++'
_ENTRY = rf"(?P<key>{_STRING}){_GAP}(?:={_GAP}(?P<value>{_STRING}){_GAP})?;"
_NEXT_ENTRY = re.compile(rf"{_GAP}(?:;{_GAP})*+(?:{_ENTRY}|(?P<invalid>.)|\Z)", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:[Uu](?P<hex>[0-9A-Fa-f]{4})|(?P<octal>[0-7]{1,3})|(?P<other>.))", re.DOTALL)
_CHARACTER_OF_ESCAPE = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_ESCAPE_OF_CHARACTER = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\", '"': r"\""}
_NEEDS_ESCAPE = re.compile(r'[\\"\x00-\x1f]')


def read_apple_strings(content: bytes, name: str, options: ReadOptions) -> Messages:
    if content.startswith(b"bplist"):
        raise MtError(f"{name} is compiled. Give the .strings file from the app's source.")
    text = decode_document(content, name, options.encoding)
    messages = Messages(text)
    for entry in _NEXT_ENTRY.finditer(text):
        if entry["invalid"]:
            raise MtError(
                f"{name}, line {line_finder(text)(entry.start('invalid'))}: not a valid entry. Each is written as "
                '"key" = "text"; with a backslash before any quote in the text.'
            )
        if entry["value"]:
            is_quoted = entry["value"].startswith('"')
            start, end = entry.start("value") + is_quoted, entry.end("value") - is_quoted
            key = _unescape(entry["key"].removeprefix('"').removesuffix('"'))
            messages.singles.append(Passage(text, start, end, (), key, _unescape, _escape, "" if is_quoted else '"'))
    return messages


def _unescape(written: str) -> str:
    return join_surrogates(_ESCAPE.sub(_character, written.replace("\r\n", "\n")))


def _character(escape: re.Match[str]) -> str:
    if escape["other"]:
        return _CHARACTER_OF_ESCAPE.get(escape["other"], escape["other"])
    return chr(int(escape["hex"], 16) if escape["hex"] else int(escape["octal"], 8))


def _escape(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: _ESCAPE_OF_CHARACTER.get(found[0], f"\\U{ord(found[0]):04X}"), text)
