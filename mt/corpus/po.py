"""gettext PO files."""

import codecs
import gettext
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polib

from mt.corpus.memories import Unit, unit_pairs
from mt.errors import MtError
from mt.files.inputs import Input
from mt.files.text import Decoder, whole_lines
from mt.formats.reading import Pair, Reading
from mt.text.languages import matching_labels

DECLARED = re.compile(rb'"Content-Type:[^"\n]*charset=([\w.:-]+)')
STRING_LINE = re.compile(r'(?:msgctxt|msgid|msgid_plural|msgstr|msgstr\[\d\])?\s*"(?:[^"\\]|\\.)*+"')
UNSPACED = re.compile(r'^(#[.:,|~]?+\|?+|msg\w+(?="))(?=\S)')  # gettext needs no space here, but polib does


def _declared_encoding(file: Input) -> str | None:
    found = DECLARED.search(file.head())
    try:  # a template says CHARSET, and a header that reads as ASCII is not in UTF-16
        name = codecs.lookup(found[1].decode()).name if found else None
    except LookupError:
        return None
    return None if name in ("ascii", "utf-16") else name


def _parse(content: str, name: str) -> polib.POFile:
    lines = [line.strip(" \t") for line in content.split("\n")]
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.startswith("#") and not STRING_LINE.fullmatch(line):  # polib would guess
            raise MtError(f"{name}, line {number}: not valid PO. Look for a missing or an unescaped quote.")
    while lines and (not lines[-1] or (lines[-1].startswith("#") and not lines[-1].startswith("#~ "))):
        lines.pop()  # polib loses the last entry if a comment follows it
    text = "".join((line if line[:2] == "##" else UNSPACED.sub(r"\1 ", line)) + "\n" for line in lines)
    with tempfile.TemporaryDirectory() as folder:  # given a string, polib would also end lines at U+2028
        copy = Path(folder, "messages.po")
        copy.write_bytes(text.replace("\r", "\\r").encode(errors="replace"))
        try:
            catalogue = polib.pofile(str(copy), encoding="utf-8")
        except OSError as error:
            found = re.search(r"\(line (\d+)\)", str(error))
            raise MtError(f"{name}, line {found[1] if found else 1}: not valid PO. Check it with msgfmt.") from None
    catalogue.fpath = None
    if (kind := catalogue.metadata.get("Content-Type")) and "utf-8" not in kind.lower():
        catalogue.metadata["Content-Type"] = "text/plain; charset=UTF-8"
    return catalogue


def po_text(path: Path, encoding: str | None = None) -> str:
    """The decoded file, with an LF after each line."""
    file = Input.of(path)
    decoder = Decoder(file.name, encoding, declared=_declared_encoding(file))
    return whole_lines(decoder.text(file.blocks(), file.blocks), file.name)


def load_po(path: Path, encoding: str | None = None) -> polib.POFile:
    """The whole file. Whatever it was in, it declares UTF-8 and is saved as that."""
    return _parse(po_text(path, encoding), str(path))


def _plural_forms(catalogue: polib.POFile) -> tuple[int, int]:
    """Which forms translate the singular and the plural. In Arabic, for one, the first form is for zero."""
    rule = re.search(r"plural\s*=([^;]+)", catalogue.metadata.get("Plural-Forms", ""))
    try:
        form = gettext.c2py(rule[1].strip() if rule else "n != 1")  # a parser of its own, which runs no other code
        return form(1), form(5)
    except (ValueError, ArithmeticError, SyntaxError):
        return 0, 1


def po_pairs(file: Input, reading: Reading) -> Iterator[Pair]:
    reading.format = "PO"
    catalogue = _parse(whole_lines(reading.text(file, declared=_declared_encoding(file)), file.name), file.name)
    source_lang, target_lang = reading.languages
    second = catalogue.metadata.get("Language", "").partition("@")[0] or target_lang
    backwards = matching_labels(source_lang, [second]) and not matching_labels(target_lang, [second])
    first = catalogue.metadata.get("X-Source-Language") or (target_lang if backwards else source_lang)
    if first == "C":  # Qt's and gettext's name for the language of the program
        first = source_lang
    singular, plural = _plural_forms(catalogue)

    def units() -> Iterator[Unit]:
        for entry in catalogue:
            fault = "obsolete" if entry.obsolete else "fuzzy" if "fuzzy" in entry.flags else None
            texts = [(entry.msgid, entry.msgstr_plural.get(singular, entry.msgstr))]
            if entry.msgid_plural and plural != singular and not fault and texts[0][1]:
                texts.append((entry.msgid_plural, entry.msgstr_plural.get(plural, "")))
            for original, translation in texts:
                if original:  # joined files repeat the header
                    yield Unit(max(entry.linenum, 1), {first: original, second: translation}, fault)

    return unit_pairs(units(), file.name, reading)
