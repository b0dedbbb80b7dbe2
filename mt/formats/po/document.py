"""Filling the empty entries of a gettext catalog."""

import re
from collections.abc import Iterator, Sequence

import polib

from mt.errors import MtError
from mt.files.text import decode_document, line_end_of, whole_lines
from mt.formats.plurals import PluralRule, hides_number, usual_plural_forms
from mt.formats.po import catalog as po
from mt.formats.reading import ReadOptions, require_languages
from mt.formats.unit import Translation, Unit
from mt.text.characters import is_blank
from mt.text.direction import Direction
from mt.text.languages import names_other_language
from mt.text.segment import Conventions, Segment
from mt.text.spans import dialects_of

_HEADER_ENTRY = re.compile(r'^[ \t]*msgid\s*""\s*msgstr', re.MULTILINE)
_UTF8_CONTENT_TYPE = "text/plain; charset=UTF-8"
_FORMAT_FLAG = re.compile(r"(?!no-)(?:possible-)?(?P<dialect>.+)-format")
_COMMENT = "# mt: "
_FROM_MEMORY = "from the memory"
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f]")  # polib escapes only some control characters
# These entries ask for the translators' names, in GNOME and in KDE.
_CREDIT_IDS = ("translator-credits", "translator_credits")
_CREDIT_CONTEXTS = ("NAME OF TRANSLATORS", "EMAIL OF TRANSLATORS")


class PoDocument:
    """A catalog to fill. Its own lines are edited, because saving it through polib would rewrap every comment."""

    def __init__(self, content: bytes, name: str, options: ReadOptions) -> None:
        text = decode_document(content, name, options.encoding, po.declared_encoding(content))
        self._line_end = line_end_of(text)
        self._text = whole_lines([text], name)
        self._catalog = po.parse(self._text, name)
        if is_blank(self._text):
            raise MtError(f"{name} is empty.")
        self._entries = [entry for entry in self._catalog if _needs_translation(entry)]
        self._is_template = not any(map(po.has_translation, self._catalog))
        if self._entries:
            stated = Direction(*po.languages_of(self._catalog))
            require_languages(stated, options.direction, name, is_template=self._is_template)
        self._header = self._completed_header(options.direction.target)
        self._numbers = _numbers_by_form(self._header["Plural-Forms"], name) if self._has_plurals() else []
        self.units: list[Unit] = []
        for entry in self._entries:
            unit = Unit(po.id_of(entry), po.line_of(entry), Segment(entry.msgid), conventions=_conventions_of(entry))
            self.units.append(unit)
            if entry.msgid_plural:
                plural = unit._replace(source=Segment(entry.msgid_plural), is_plural=True)
                self.units.append(plural._replace(is_added_plural_form=_shares_plural_source(entry, self._numbers)))

    def write(self, translations: Sequence[Translation]) -> bytes:
        remaining = iter(translations)
        lines = self._text.split("\n")
        written: list[str] = []
        position = 0
        for entry in self._entries:
            used, is_approved = _fill(entry, remaining, self._numbers)
            start = po.line_of(entry) - 1
            end = _msgstr_lines(lines, start).stop
            written += lines[position:start] + _filled_lines(lines[start:end], entry, used, is_approved)
            position = end
        text = self._with_header(written + lines[position:])
        return text.replace("\n", self._line_end).encode()

    def _has_plurals(self) -> bool:
        """Tell whether the catalog needs a plural rule: an entry has a plural, or a template's header asks for one."""
        if "INTEGER" in self._catalog.metadata.get("Plural-Forms", ""):
            return True
        return any(entry.msgid_plural for entry in self._catalog)

    def _completed_header(self, target_lang: str) -> dict[str, str]:
        """Return the header's fields with the language, encoding and plural rule that the filled catalog needs."""
        header = dict(self._catalog.metadata)
        _, named = po.languages_of(self._catalog)
        is_relabelled = self._is_template and names_other_language(named, target_lang)
        if is_relabelled or (target_lang and not named):
            header["Language"] = target_lang.replace("-", "_")
        header["Content-Type"] = _UTF8_CONTENT_TYPE
        has_rule = po.plural_rule_of(self._catalog).form_count > 0
        if (has_rule and is_relabelled) or (not has_rule and self._has_plurals()):
            header["Plural-Forms"] = usual_plural_forms(header.get("Language", ""))
        return header

    def _with_header(self, lines: list[str]) -> str:
        """Join the lines, and rewrite the header if any of its fields has changed."""
        text = "\n".join(lines)
        if self._header == self._catalog.metadata:
            return text
        entry = polib.POEntry(msgstr="".join(f"{field}: {value}\n" for field, value in self._header.items()))
        old_entry = _HEADER_ENTRY.search(text)
        if not old_entry:
            return f"{entry}\n{text}"
        lines[_msgstr_lines(lines, text.count("\n", 0, old_entry.start()))] = _as_msgstr(entry)
        return "\n".join(lines)


def _numbers_by_form(plural_forms: str, name: str) -> list[set[int]]:
    rule = PluralRule.parse(plural_forms)
    try:
        return rule.numbers_by_form()
    except ValueError:
        raise MtError(f"{name}: the Plural-Forms rule '{rule.expression}' is not valid. Correct the header.") from None


def _needs_translation(entry: polib.POEntry) -> bool:
    if entry.obsolete or is_blank(entry.msgid):
        return False
    if entry.msgid in _CREDIT_IDS or entry.msgctxt in _CREDIT_CONTEXTS:
        return False
    if entry.msgid_plural:
        return not entry.msgstr_plural or not all(entry.msgstr_plural.values())
    return not entry.msgstr


def _conventions_of(entry: polib.POEntry) -> Conventions:
    dialects = tuple(found["dialect"] for found in map(_FORMAT_FLAG.fullmatch, entry.flags) if found)
    return Conventions(is_ui_string=True, dialects=dialects)


def _fill(
    entry: polib.POEntry, translations: Iterator[Translation], numbers_by_form: list[set[int]]
) -> tuple[list[Translation], bool]:
    """Fill an entry with the next translation, or with the next two if it has a plural.

    Return the translations whose comments belong on the entry, and whether the entry needs no review because all of its
    new text is from a memory.
    """
    singular = next(translations)
    if not entry.msgid_plural:
        entry.msgstr = singular.segment.text
        entry.msgstr_plural = {}
        return [singular], singular.is_from_memory
    plural = next(translations)
    forms = {form: text for form, text in entry.msgstr_plural.items() if text}
    if len(plural.plural_forms) == len(numbers_by_form):
        entry.msgstr_plural = dict(enumerate(plural.plural_forms)) | forms
        return [], True
    has_own_sources = len(numbers_by_form) <= 2 and not _shares_plural_source(entry, numbers_by_form)
    for form, numbers in enumerate(numbers_by_form):
        forms.setdefault(form, (singular if _takes_singular(entry, numbers) else plural).segment.text)
    entry.msgstr_plural = forms
    return [singular, plural], singular.is_from_memory and plural.is_from_memory and has_own_sources


def _takes_singular(entry: polib.POEntry, numbers: set[int]) -> bool:
    """Tell whether the form for these numbers is translated from the singular, and not from the plural."""
    if numbers == {1}:
        return True
    if 1 not in numbers or 2 in numbers:
        return False
    dialects = dialects_of(entry.msgid_plural, _conventions_of(entry))
    return not hides_number(entry.msgid, entry.msgid_plural, dialects)


def _shares_plural_source(entry: polib.POEntry, numbers_by_form: list[set[int]]) -> bool:
    """Tell whether an empty form shares the source's plural with another form, so that its grammar may be wrong.

    A form for no small number, such as the French one for millions, does not count. It would flag every plural.
    """
    sharing = [form for form, numbers in enumerate(numbers_by_form) if numbers and not _takes_singular(entry, numbers)]
    return len(sharing) > 1 and not all(map(entry.msgstr_plural.get, sharing))


def _find_line(lines: list[str], start: int, prefixes: tuple[str, ...]) -> int:
    """Return the index of the first line from `start` on that has one of the prefixes, or else the number of lines."""
    for index in range(start, len(lines)):
        if lines[index].lstrip().startswith(prefixes):
            return index
    return len(lines)


def _msgstr_lines(lines: list[str], start: int) -> slice:
    """Find the msgstr lines of the entry that begins at `start`."""
    first = _find_line(lines, start, ("msgstr",))
    last = first
    for index in range(first, len(lines)):
        if lines[index].lstrip().startswith(("msgstr", '"')):
            last = index
        elif lines[index].strip():
            break
    return slice(first, last + 1)


def _as_msgstr(entry: polib.POEntry) -> list[str]:
    written = str(polib.POEntry(msgstr=entry.msgstr, msgstr_plural=entry.msgstr_plural))
    written = _CONTROL.sub(lambda control: f"\\{ord(control[0]):03o}", written)
    return written.split("\n")[1:-1]  # its first line is an empty msgid


def _filled_lines(lines: list[str], entry: polib.POEntry, used: list[Translation], is_approved: bool) -> list[str]:
    """Return an entry's lines with its new translation. New `# mt:` comments replace those of an earlier run."""
    lines = [line for line in lines if not line.startswith(_COMMENT)]
    lines[_msgstr_lines(lines, 0)] = _as_msgstr(entry)
    if not is_approved and "fuzzy" not in entry.flags:
        _mark_fuzzy(lines)
    comments = [flag for each in used for flag in each.flags] + [str(each.match) for each in used if each.match]
    if all(each.is_from_memory for each in used):
        comments.append(_FROM_MEMORY)
    return [_COMMENT + _CONTROL.sub(" ", comment) for comment in dict.fromkeys(comments)] + lines


def _mark_fuzzy(lines: list[str]) -> None:
    """Add the fuzzy flag. Flags come after the other comments, but before the previous msgid (`#|`)."""
    index = _find_line(lines, 0, ("#,", "#|", "msg"))
    if lines[index].lstrip().startswith("#,"):
        lines[index] = lines[index].replace("#,", "#, fuzzy,", 1)
    else:
        lines.insert(index, "#, fuzzy")
