"""Filling the empty entries of a gettext catalog."""

import gettext
from collections import Counter
from contextlib import suppress
from pathlib import Path

import polib
import regex
from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from mt import console
from mt.corpus.po import load_po, po_text
from mt.errors import MtError
from mt.text.characters import is_blank
from mt.text.languages import base_language
from mt.translation.spans import cover, find_spans

_PLURAL_FORMS = regex.compile(r"nplurals\s*=\s*([1-9]\d?)\s*;\s*plural\s*=\s*([^;]+)")
_HEADER = regex.compile(r'(?m)^[ \t]*msgid\s*""\s*msgstr')
_CREDITS = ("translator-credits", "translator_credits")  # asks for the translators' names
_CREDIT_CONTEXTS = ("NAME OF TRANSLATORS", "EMAIL OF TRANSLATORS")
# The key that chooses a menu item: _Open, E_xit, &Open.
_ACCELERATOR = regex.compile(
    r"(?<=^|\s|\b\p{Lu}[\p{Ll}-]*)_(?=\p{L})|(?<=^|\s|\b\p{Lu}\p{Ll}*)&(?=\p{Ll}|\p{Lu}\p{Ll})"
)


class Catalog:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path, self._file = path, load_po(path, encoding)
        self._text = po_text(path, encoding)
        if is_blank(self._text):
            raise MtError(f"{path} is empty.")
        self._entries = [entry for entry in self._file if _needs_translation(entry)]
        texts = (text for entry in self._entries for text in (entry.msgid, entry.msgid_plural) if text)
        self.sources = [_split_accelerator(text)[0] for text in texts]
        self.languages = {self._file.metadata.get("Language", "").partition("@")[0]} - {""}

    def fill(self, translations: list[str], language: str) -> str:
        """Edit the file's own lines: saving through polib would rewrap every comment."""
        header = self._file.metadata
        as_read = dict(header)
        if not header.get("Language") and language:
            header["Language"] = language.replace("-", "_")
        header["Content-Type"] = "text/plain; charset=UTF-8"
        has_plurals = any(entry.msgid_plural for entry in self._file)
        forms = self._plural_numbers() if has_plurals or "INTEGER" in header.get("Plural-Forms", "") else []
        remaining = iter(translations)
        for entry in self._entries:
            singular = _restore_accelerator(entry.msgid, next(remaining))
            if entry.msgid_plural:
                _fill_plural(entry, singular, _restore_accelerator(entry.msgid_plural, next(remaining)), forms)
            else:
                entry.msgstr = singular
        lines = self._text.split("\n")
        for entry in reversed(self._entries):  # from the end, so that the line numbers stay true
            start = max(entry.linenum - 1, 0)
            _write_translation(lines, start, entry)
            if "fuzzy" not in entry.flags:
                _mark_fuzzy(lines, start)
        text = "\n".join(lines)
        if header == as_read and regex.search(r"(?i)charset=utf-8", text):
            return text
        fields = polib.POEntry(msgstr="".join(f"{name}: {value}\n" for name, value in header.items()))
        if not (as_read and (old := _HEADER.search(text))):
            return f"{fields}\n{text}"
        _write_translation(lines, text.count("\n", 0, old.start()), fields)
        return "\n".join(lines)

    def _plural_numbers(self) -> list[set[int]]:
        """Which of the first few hundred numbers each plural form is for."""
        header = self._file.metadata
        if not _PLURAL_FORMS.search(header.get("Plural-Forms", "")):
            header["Plural-Forms"] = _usual_plural_forms(header.get("Language", ""))
        count, rule = _PLURAL_FORMS.search(header["Plural-Forms"]).groups()
        try:
            form_of = gettext.c2py(rule)
            return [{number for number in range(200) if form_of(number) == form} for form in range(int(count))]
        except (ValueError, ArithmeticError):
            raise MtError(f"{self._path}: the Plural-Forms rule '{rule}' is not valid. Correct the header.") from None


def _usual_plural_forms(language: str) -> str:
    for code in filter(None, (language, base_language(language))):
        with suppress(ValueError, UnknownLocaleError):
            return get_plural(code).plural_forms
    console.warn(f"The plural rule of the language '{language}' is not known, so English's is used. Check the header.")
    return get_plural("en").plural_forms


def _write_translation(lines: list[str], start: int, entry: polib.POEntry) -> None:
    """Replace the msgstr lines of the entry that begins at `start`."""
    first = last = next((at for at in range(start, len(lines)) if lines[at].lstrip().startswith("msgstr")), len(lines))
    for at in range(first, len(lines)):
        if lines[at].lstrip().startswith(("msgstr", '"')):
            last = at
        elif lines[at].strip():
            break
    bare = polib.POEntry(msgstr=entry.msgstr, msgstr_plural=entry.msgstr_plural)
    lines[first : last + 1] = str(bare).split("\n")[1:-1]


def _mark_fuzzy(lines: list[str], start: int) -> None:
    """The flags come after the other comments, but before the previous msgid."""
    at = next(at for at in range(start, len(lines)) if lines[at].lstrip().startswith(("#,", "#|", "msg")))
    if lines[at].lstrip().startswith("#,"):
        lines[at] = lines[at].replace("#,", "#, fuzzy,", 1)
    else:
        lines.insert(at, "#, fuzzy")


def _needs_translation(entry: polib.POEntry) -> bool:
    if entry.obsolete or is_blank(entry.msgid) or entry.msgid in _CREDITS or entry.msgctxt in _CREDIT_CONTEXTS:
        return False
    return not all(entry.msgstr_plural.values() or [""]) if entry.msgid_plural else not entry.msgstr


def _fill_plural(entry: polib.POEntry, singular: str, plural: str, forms: list[set[int]]) -> None:
    """A form that serves 21 as well as 1 must show the number, which "one file" does not."""
    one, many = (Counter(span.text for span in find_spans(text)) for text in (entry.msgid, entry.msgid_plural))
    present = {form: text for form, text in entry.msgstr_plural.items() if text}
    for form, numbers in enumerate(forms):
        is_singular = 1 in numbers and 2 not in numbers and (numbers == {1} or one == many)
        present.setdefault(form, singular if is_singular else plural)
    entry.msgstr_plural = present


def _split_accelerator(text: str) -> tuple[str, str]:
    """The label without its marker, and the marker with its key."""
    plain = cover(text, find_spans(text), "\ufffc")
    found = _ACCELERATOR.search(plain)
    if not found or plain.count(found[0]) > 1 or len(text.split()) > 10:
        return text, ""
    return text[: found.start()] + text[found.end() :], text[found.start() : found.end() + 1]


def _restore_accelerator(source: str, translation: str) -> str:
    """Mark the same key, else the first letter. A script that has no such keys gets the key in brackets."""
    if not (marked := _split_accelerator(source)[1]):
        return translation
    marker, key = marked[0], marked[1]
    plain = cover(translation, find_spans(translation), "\ufffc")
    letter = regex.search(rf"(?i)(?<![%$]){key}", plain) or regex.search(r"(?<![%$])[\p{Lu}\p{Ll}]", plain)
    if letter:
        return translation[: letter.start()] + marker + translation[letter.start() :]
    end = len(translation.rstrip(".…:： \n"))
    return f"{translation[:end]}({marker}{key.upper()}){translation[end:]}"
