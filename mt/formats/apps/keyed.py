"""What the files of apps have in common: a text for each key, and plurals with a text for each category."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from mt.formats.passages import Edit, Passage, TextDocument
from mt.formats.plurals import CATEGORIES, plural_categories, sources_by_category
from mt.formats.reading import ReadOptions
from mt.formats.unit import MESSAGE
from mt.text.segment import Segment

_GAP_AFTER = regex.compile(r"\s*+,?\s*+")
_GAP_BEFORE = regex.compile(r"(?r)\s*+,?\s*+")
_INDENT = regex.compile(r"(?r)(?:\r?\n|\r)?[ \t]*+")


class Form(NamedTuple):
    """The entry for one category of a plural, and its range in the file."""

    start: int
    end: int
    name: slice  # where the entry names its category
    passage: Passage


class Plural(NamedTuple):
    forms: dict[str, Form]  # by category, always including `other`
    key_of: Callable[[str], str]  # gives the id of a category's text
    separator: str = ""  # the punctuation between two entries
    is_ordinal: bool = False
    keeps_every_form: bool = False
    """Whether a form stays even if the target language has no such category, as a program may ask for its key."""


@dataclass
class Messages:
    text: str
    singles: list[Passage] = field(default_factory=list)
    plurals: list[Plural] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    """The edits that name the target language, or remove what a translated file must not contain."""
    declared_encoding: str | None = None

    def by_key(self) -> dict[str, Passage]:
        forms = [form.passage for plural in self.plurals for form in plural.forms.values()]
        return {passage.id: passage for passage in sorted(self.singles + forms, key=lambda passage: passage.start)}


ReadMessages = Callable[[bytes, str, ReadOptions], Messages]


@dataclass(eq=False)
class _AddedForm(Passage):
    """A new entry for a category that the source lacks. It is a translated copy of the entry for `other`."""

    is_in_common_use: bool = True
    """Whether small numbers use the category. French has one only for millions, which is not worth a flag."""
    position: int = 0
    before: str = ""
    after: str = ""

    def edit(self, translation: Segment) -> Edit:
        return Edit(self.position, self.position, [self.before, *self.parts(translation), self.after])


def keyed_document(read: ReadMessages, content: bytes, name: str, options: ReadOptions) -> TextDocument:
    """Read an app's file with `read`, and give its plurals the categories of the target language."""
    messages = read(content, name, options)
    passages = [passage for passage in messages.singles if passage.has_words]
    edits = list(messages.edits)
    for plural in messages.plurals:
        adapted = list(_adapt_plural(options.direction.target, plural, messages.text))
        passages += adapted
        unused = [form for form in plural.forms.values() if form.passage not in adapted]
        edits += [_removal(form, plural.forms["other"], messages.text) for form in unused]
    document = TextDocument(content, messages.text, passages, edits, MESSAGE, messages.declared_encoding)
    added_ids = {each.id for each in passages if isinstance(each, _AddedForm) and each.is_in_common_use}
    document.units = [unit._replace(is_added_plural_form=unit.id in added_ids) for unit in document.units]
    return document


def join_surrogates(text: str) -> str:
    """Make one character of each surrogate pair, which a file spells as two escapes."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _adapt_plural(language: str, plural: Plural, text: str) -> Iterator[Passage]:
    """Yield a passage for each category of the language."""
    forms = plural.forms
    # The file's own spelling shows the placeholders inside markup, as in <xliff:g>%d</xliff:g>.
    texts = {category: text[form.passage.start : form.passage.end] for category, form in forms.items()}
    sources = sources_by_category(texts, language, ordinal=plural.is_ordinal)
    if plural.keeps_every_form:
        sources = {category: category for category in forms} | sources
    kept = [category for category in CATEGORIES if sources.get(category) == category]
    for category in CATEGORIES:
        if category in kept:
            yield forms[category].passage
        elif category in sources:
            following = next(each for each in kept if CATEGORIES.index(each) > CATEGORIES.index(category))
            numbers = plural_categories(language, ordinal=plural.is_ordinal)[category]
            yield _added_form(category, plural, forms[following].start, text, bool(numbers))


def _added_form(category: str, plural: Plural, position: int, text: str, is_in_common_use: bool) -> Passage:
    start, end, name, other = plural.forms["other"]
    before = text[start : name.start] + category + text[name.stop : other.start]
    after = text[other.end : end] + plural.separator + _INDENT.match(text, 0, position)[0]
    return _AddedForm(
        text, other.start, other.end, other.marks, plural.key_of(category), other.read, other.escape, other.quote,
        is_in_common_use=is_in_common_use, position=position, before=before, after=after,
    )  # fmt: skip


def _removal(form: Form, other: Form, text: str) -> Edit:
    """Return the edit that removes an entry, with its separator on the side of `other`, which always stays."""
    if form.start < other.start:
        return Edit(form.start, _GAP_AFTER.match(text, form.end).end(), [])
    return Edit(_GAP_BEFORE.match(text, 0, form.start).start(), form.end, [])
