"""Parsing a gettext catalog with polib, and reading its units."""

import codecs
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polib

from mt.errors import MtError
from mt.formats.plurals import PluralRule
from mt.formats.unit import State, Unit, plural_form_id
from mt.text.segment import Segment

_DECLARED_ENCODING = re.compile(rb'(?:"|\\n)Content-Type:[^"\\\n]*charset=([\w.:-]+)')
_STRING_LINE = re.compile(r'(?:msgctxt|msgid|msgid_plural|msgstr|msgstr\[\d\])?\s*"(?:[^"\\]|\\.)*+"')
_KEYWORD_WITHOUT_SPACE = re.compile(r'^(#[.:,|~]?+\|?+|msg\w+(?="))(?=\S)')
_CONTEXT_SEPARATOR = "\x04"  # between a context and its msgid, in gettext's own key for an entry
_ESCAPE = re.compile(r"\\(?:(?P<octal>[0-7]{1,3})|x(?P<hex>[0-9A-Fa-f]+)|(?P<other>.))")
_UNKNOWN_TO_POLIB = {"a": "\a", "'": "'", "?": "?"}
# An escaped byte may be only a part of a character. It passes through polib as a private-use character: this code point
# plus the value of the byte.
_FIRST_BYTE = 0x10FE00
_BYTES = re.compile(f"[{chr(_FIRST_BYTE)}-{chr(_FIRST_BYTE + 0xFF)}]+")


def declared_encoding(head: bytes) -> str | None:
    """Return the encoding that the header names, or None if it names none that can be trusted."""
    found = _DECLARED_ENCODING.search(head)
    if not found:
        return None
    try:
        encoding = codecs.lookup(found[1].decode()).name
    except LookupError:  # a template says CHARSET
        return None
    if encoding in ("ascii", "utf-16"):  # ASCII is often an unchanged default, and UTF-16 would not be readable here
        return None
    return encoding


def read_units(text: str, name: str, *, every_form: bool = False) -> Iterator[Unit]:
    """Yield the units of a decoded catalog that has an LF after each line.

    A translated plural entry gives two units. With `every_form`, it also gives a unit for each form, with its own id.
    """
    catalog = parse(text, name)
    source_lang, target_lang = languages_of(catalog)
    singular, plural = plural_rule_of(catalog).singular_and_plural()
    for entry in catalog:
        state = _state(entry)
        translation = entry.msgstr_plural.get(singular, entry.msgstr)
        key = id_of(entry)
        pairs = [(key, entry.msgid, translation)]
        if plural != singular and state is State.TRANSLATED and translation:
            pairs.append((key, entry.msgid_plural, entry.msgstr_plural.get(plural, "")))
        if every_form and state is State.TRANSLATED:
            for form, each in entry.msgstr_plural.items():
                pairs.append((plural_form_id(key, form), entry.msgid_plural, each))
        for id, source, target in pairs:
            if source:  # joined files repeat the header, whose msgid is empty
                yield Unit(id, line_of(entry), Segment(source), Segment(target), state, source_lang, target_lang)


def parse(text: str, name: str) -> polib.POFile:
    """Parse a decoded catalog that has an LF after each line."""
    catalog = _parse_with_polib(_tidied_for_polib(text, name), name)
    encoding = declared_encoding(f'"Content-Type: {catalog.metadata.get("Content-Type", "")}'.encode()) or "utf-8"
    has_byte_escapes = any(escape["other"] is None for escape in _ESCAPE.finditer(text))
    for entry in catalog:
        if has_byte_escapes:
            _decode_bytes(entry, encoding, name)
        if not entry.obsolete and (entry.msgstr if entry.msgid_plural else any(entry.msgstr_plural.values())):
            raise MtError(
                f"{name}, line {line_of(entry)}: not valid PO. An entry with msgid_plural needs msgstr[0], msgstr[1] "
                "and so on, and any other entry needs a plain msgstr."
            )
    return catalog


def languages_of(catalog: polib.POFile) -> tuple[str, str]:
    target = catalog.metadata.get("Language", "").partition("@")[0]  # without a modifier, as in sr@latin
    return catalog.metadata.get("X-Source-Language", ""), target


def plural_rule_of(catalog: polib.POFile) -> PluralRule:
    return PluralRule.parse(catalog.metadata.get("Plural-Forms", ""))


def id_of(entry: polib.POEntry) -> str:
    return entry.msgctxt + _CONTEXT_SEPARATOR + entry.msgid if entry.msgctxt else entry.msgid


def line_of(entry: polib.POEntry) -> int:
    return max(entry.linenum, 1)  # polib gives 0 for an entry on the first line


def has_translation(entry: polib.POEntry) -> bool:
    return bool(entry.msgstr or any(entry.msgstr_plural.values()))


def _state(entry: polib.POEntry) -> State:
    if entry.obsolete:
        return State.OBSOLETE
    if "fuzzy" in entry.flags:
        return State.FUZZY
    return State.TRANSLATED if has_translation(entry) else State.UNTRANSLATED


def _parse_with_polib(text: str, name: str) -> polib.POFile:
    with tempfile.TemporaryDirectory() as folder:  # given a string, polib would also end lines at U+2028
        copy = Path(folder, "messages.po")
        copy.write_bytes(text.encode(errors="replace"))
        try:
            return polib.pofile(str(copy), encoding="utf-8")
        except OSError as error:
            found = re.search(r"\(line (\d+)\)", str(error))
            line = found[1] if found else 1
            raise MtError(f"{name}, line {line}: not valid PO. Check it with msgfmt.") from None


def _tidied_for_polib(text: str, name: str) -> str:
    """Rewrite what polib would misread, and keep every entry on its line."""
    lines = [line.strip(" \t") for line in text.split("\n")]
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.startswith("#") and not _STRING_LINE.fullmatch(line):  # polib would guess
            raise MtError(f"{name}, line {number}: not valid PO. Look for a missing or an unescaped quote.")
    while lines and _is_blank_or_comment(lines[-1]):  # polib loses the last entry if a comment follows it
        lines.pop()
    tidied = []
    for line in lines:
        if not line.startswith("##"):
            line = _KEYWORD_WITHOUT_SPACE.sub(r"\1 ", line)  # gettext needs no space there, but polib does
        if not line.startswith("#"):
            line = _ESCAPE.sub(_escape_for_polib, line)
        tidied.append(line.replace("\r", "\\r") + "\n")
    return "".join(tidied)


def _is_blank_or_comment(line: str) -> bool:
    is_obsolete_entry = line.startswith("#~ ")
    return not line or (line.startswith("#") and not is_obsolete_entry)


def _escape_for_polib(escape: re.Match[str]) -> str:
    """Replace an escape that polib does not know by its character, or by the character that carries its byte."""
    if escape["other"] is not None:
        return _UNKNOWN_TO_POLIB.get(escape["other"], escape[0])
    value = int(escape["octal"], 8) if escape["octal"] else int(escape["hex"][-2:], 16)  # gettext keeps the last byte
    return chr(_FIRST_BYTE + value % 0x100)


def _decode_bytes(entry: polib.POEntry, encoding: str, name: str) -> None:
    """Decode the bytes that the entry spells as octal or hex escapes."""

    def decode(text: str) -> str:
        return _BYTES.sub(lambda run: bytes(ord(byte) - _FIRST_BYTE for byte in run[0]).decode(encoding), text)

    try:
        entry.msgctxt = entry.msgctxt and decode(entry.msgctxt)
        entry.msgid = decode(entry.msgid)
        entry.msgid_plural = decode(entry.msgid_plural)
        entry.msgstr = decode(entry.msgstr)
        entry.msgstr_plural = {form: decode(text) for form, text in entry.msgstr_plural.items()}
    except UnicodeDecodeError:
        raise MtError(
            f"{name}, line {line_of(entry)}: the entry's octal or hex escapes are not valid {encoding}. "
            "Correct them, or the charset in the header."
        ) from None
