"""gettext catalogs (PO and POT): reading their units, and filling their empty entries."""

import codecs
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import polib

from mt.errors import MtError
from mt.files.text import decode_document, whole_lines
from mt.formats.menu_keys import restore_menu_key, without_menu_key
from mt.formats.plurals import PluralRule, usual_plural_forms
from mt.formats.unit import State, Unit
from mt.text.characters import is_blank
from mt.text.segment import Segment
from mt.text.spans import find_spans

_DECLARED_ENCODING = re.compile(rb'"Content-Type:[^"\n]*charset=([\w.:-]+)')
_STRING_LINE = re.compile(r'(?:msgctxt|msgid|msgid_plural|msgstr|msgstr\[\d\])?\s*"(?:[^"\\]|\\.)*+"')
_KEYWORD_WITHOUT_SPACE = re.compile(r'^(#[.:,|~]?+\|?+|msg\w+(?="))(?=\S)')
_HEADER_ENTRY = re.compile(r'^[ \t]*msgid\s*""\s*msgstr', re.MULTILINE)
_UTF8_CONTENT_TYPE = "text/plain; charset=UTF-8"
_CONTEXT_SEPARATOR = "\x04"  # between a context and its msgid, in gettext's own key for an entry
# These entries ask for the translators' names, in GNOME and in KDE.
_CREDIT_IDS = ("translator-credits", "translator_credits")
_CREDIT_CONTEXTS = ("NAME OF TRANSLATORS", "EMAIL OF TRANSLATORS")


def declared_encoding(head: bytes) -> str | None:
    """The encoding that the header names, if that can be believed."""
    found = _DECLARED_ENCODING.search(head)
    if not found:
        return None
    try:
        encoding = codecs.lookup(found[1].decode()).name
    except LookupError:  # a template says CHARSET
        return None
    if encoding in ("ascii", "utf-16"):  # the first is often left as a default, and the second would not read as ASCII
        return None
    return encoding


def read_units(text: str, name: str) -> Iterator[Unit]:
    """The units of a decoded catalog that has an LF after each line. A translated plural entry gives two."""
    catalog = _parse(text, name)
    source_lang = catalog.metadata.get("X-Source-Language", "")
    target_lang = _target_lang(catalog)
    singular, plural = _plural_rule(catalog).singular_and_plural()
    for entry in catalog:
        state = _state(entry)
        translation = entry.msgstr_plural.get(singular, entry.msgstr)
        pairs = [(entry.msgid, translation)]
        if plural != singular and state is State.TRANSLATED and translation:
            pairs.append((entry.msgid_plural, entry.msgstr_plural.get(plural, "")))
        for source, target in pairs:
            if source:  # joined files repeat the header, whose msgid is empty
                yield Unit(_id(entry), _line(entry), Segment(source), Segment(target), state, source_lang, target_lang)


def _parse(text: str, name: str) -> polib.POFile:
    with tempfile.TemporaryDirectory() as folder:  # given a string, polib would also end lines at U+2028
        copy = Path(folder, "messages.po")
        copy.write_bytes(_tidied_for_polib(text, name).encode(errors="replace"))
        try:
            return polib.pofile(str(copy), encoding="utf-8")
        except OSError as error:
            found = re.search(r"\(line (\d+)\)", str(error))
            line = found[1] if found else 1
            raise MtError(f"{name}, line {line}: not valid PO. Check it with msgfmt.") from None


def _tidied_for_polib(text: str, name: str) -> str:
    """The same entries on the same lines, without what polib would misread."""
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
        tidied.append(line.replace("\r", "\\r") + "\n")
    return "".join(tidied)


def _is_blank_or_comment(line: str) -> bool:
    is_obsolete_entry = line.startswith("#~ ")
    return not line or (line.startswith("#") and not is_obsolete_entry)


def _target_lang(catalog: polib.POFile) -> str:
    return catalog.metadata.get("Language", "").partition("@")[0]  # without a modifier, as in sr@latin


def _plural_rule(catalog: polib.POFile) -> PluralRule:
    return PluralRule.parse(catalog.metadata.get("Plural-Forms", ""))


def _id(entry: polib.POEntry) -> str:
    return entry.msgctxt + _CONTEXT_SEPARATOR + entry.msgid if entry.msgctxt else entry.msgid


def _line(entry: polib.POEntry) -> int:
    return max(entry.linenum, 1)  # polib gives 0 for an entry on the first line


def _state(entry: polib.POEntry) -> State:
    if entry.obsolete:
        return State.OBSOLETE
    if "fuzzy" in entry.flags:
        return State.FUZZY
    if entry.msgstr or any(entry.msgstr_plural.values()):
        return State.TRANSLATED
    return State.UNTRANSLATED


class PoDocument:
    """It is written by editing the file's own lines, because saving through polib would rewrap every comment."""

    def __init__(self, content: bytes, name: str, encoding: str | None = None) -> None:
        self._name = name
        self._text = whole_lines([decode_document(content, name, encoding, declared_encoding(content))], name)
        self._catalog = _parse(self._text, name)
        if is_blank(self._text):
            raise MtError(f"{name} is empty.")
        self.target_langs = {_target_lang(self._catalog)} - {""}
        self._entries = [entry for entry in self._catalog if _needs_translation(entry)]
        self.units: list[Unit] = []
        for entry in self._entries:
            for source in (entry.msgid, entry.msgid_plural):
                if source:
                    self.units.append(Unit(_id(entry), _line(entry), Segment(without_menu_key(source))))

    def write(self, translations: Sequence[Segment], target_lang: str) -> bytes:
        header = self._completed_header(target_lang)
        self._fill_entries(translations, self._numbers_by_form(header))
        lines = self._text.split("\n")
        for entry in reversed(self._entries):  # from the end, so that the line numbers stay true
            start = _line(entry) - 1
            _replace_msgstr(lines, start, entry)
            if "fuzzy" not in entry.flags:
                _mark_fuzzy(lines, start)
        return self._with_header(lines, header).encode()

    def _has_plurals(self) -> bool:
        """An entry has them, or a template's header waits for its rule."""
        if "INTEGER" in self._catalog.metadata.get("Plural-Forms", ""):
            return True
        return any(entry.msgid_plural for entry in self._catalog)

    def _completed_header(self, target_lang: str) -> dict[str, str]:
        header = dict(self._catalog.metadata)
        if target_lang and not header.get("Language"):
            header["Language"] = target_lang.replace("-", "_")
        header["Content-Type"] = _UTF8_CONTENT_TYPE
        if self._has_plurals() and not _plural_rule(self._catalog).form_count:
            header["Plural-Forms"] = usual_plural_forms(header.get("Language", ""))
        return header

    def _numbers_by_form(self, header: dict[str, str]) -> list[set[int]]:
        if not self._has_plurals():
            return []
        rule = PluralRule.parse(header["Plural-Forms"])
        try:
            return rule.numbers_by_form()
        except ValueError:
            raise MtError(
                f"{self._name}: the Plural-Forms rule '{rule.expression}' is not valid. Correct the header."
            ) from None

    def _fill_entries(self, translations: Sequence[Segment], numbers_by_form: list[set[int]]) -> None:
        remaining = iter(translations)
        for entry in self._entries:
            singular = restore_menu_key(entry.msgid, next(remaining).text)
            if entry.msgid_plural:
                plural = restore_menu_key(entry.msgid_plural, next(remaining).text)
                _fill_plural_forms(entry, singular, plural, numbers_by_form)
            else:
                entry.msgstr = singular

    def _with_header(self, lines: list[str], header: dict[str, str]) -> str:
        """The file's text. Its header is written anew only if something in it changes."""
        text = "\n".join(lines)
        if header == self._catalog.metadata:
            return text
        entry = polib.POEntry(msgstr="".join(f"{field}: {value}\n" for field, value in header.items()))
        old_entry = _HEADER_ENTRY.search(text) if self._catalog.metadata else None
        if not old_entry:
            return f"{entry}\n{text}"
        _replace_msgstr(lines, text.count("\n", 0, old_entry.start()), entry)
        return "\n".join(lines)


def _needs_translation(entry: polib.POEntry) -> bool:
    if entry.obsolete or is_blank(entry.msgid):
        return False
    if entry.msgid in _CREDIT_IDS or entry.msgctxt in _CREDIT_CONTEXTS:
        return False
    if entry.msgid_plural:
        return not entry.msgstr_plural or not all(entry.msgstr_plural.values())
    return not entry.msgstr


def _fill_plural_forms(entry: polib.POEntry, singular: str, plural: str, numbers_by_form: list[set[int]]) -> None:
    # A form that serves 21 as well as 1 must show the number, which "one file" does not.
    singular_shows_number = _count_spans(entry.msgid) == _count_spans(entry.msgid_plural)
    forms = {form: text for form, text in entry.msgstr_plural.items() if text}
    for form, numbers in enumerate(numbers_by_form):
        is_singular = numbers == {1} or (singular_shows_number and 1 in numbers and 2 not in numbers)
        forms.setdefault(form, singular if is_singular else plural)
    entry.msgstr_plural = forms


def _count_spans(text: str) -> Counter[str]:
    return Counter(span.text for span in find_spans(text))


def _find_line(lines: list[str], start: int, beginnings: tuple[str, ...]) -> int:
    """The index of the first line from `start` on that has one of the beginnings, or else the end."""
    for index in range(start, len(lines)):
        if lines[index].lstrip().startswith(beginnings):
            return index
    return len(lines)


def _replace_msgstr(lines: list[str], start: int, entry: polib.POEntry) -> None:
    """Replace the msgstr lines of the entry that begins at `start`."""
    first = _find_line(lines, start, ("msgstr",))
    last = first
    for index in range(first, len(lines)):
        if lines[index].lstrip().startswith(("msgstr", '"')):
            last = index
        elif lines[index].strip():
            break
    written = str(polib.POEntry(msgstr=entry.msgstr, msgstr_plural=entry.msgstr_plural))
    lines[first : last + 1] = written.split("\n")[1:-1]  # its first line is an empty msgid


def _mark_fuzzy(lines: list[str], start: int) -> None:
    """The flags come after the other comments, but before the previous msgid."""
    index = _find_line(lines, start, ("#,", "#|", "msg"))
    if lines[index].lstrip().startswith("#,"):
        lines[index] = lines[index].replace("#,", "#, fuzzy,", 1)
    else:
        lines.insert(index, "#, fuzzy")
