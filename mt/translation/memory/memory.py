"""Looking a text up in translation memories, and checking that the unit found is safe to reuse."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import regex
from rapidfuzz import fuzz

from mt.formats.plurals import CATEGORIES
from mt.formats.unit import Match, Unit, plural_form_id
from mt.settings.schema import DataSettings
from mt.text.direction import Direction
from mt.text.numbers import changed_numbers
from mt.text.segment import Segment, Span, SpanKind, cover, join_segments
from mt.text.spans import dialects_of, find_placeholders, keeps_order, partners, protected_spans
from mt.text.syntax import icu
from mt.text.syntax.directives import Dialect
from mt.translation.memory.index import Entry, Index, key_of_id, key_of_template, key_of_text
from mt.translation.memory.slots import adapted, template_of, tidy, without_labels

Memories = str | Path | Sequence[str | Path]  # one file or several, each in any corpus format

LEAST_SIMILARITY = 75  # percent. Translators' tools usually show fuzzy matches from this similarity.
LONGEST_COMPARED = 2000  # characters. A longer text gets no fuzzy match.
MOST_CANDIDATES = 16

_LINE_END = regex.compile(r"(?<![ \t])[ \t]*+[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]\s*+")

_ESCAPES = ("%%", "{{", "}}", "$$")  # these are escaped characters, not arguments
_SPELT_OUT = regex.compile(r"\d|1[0-2]")  # style guides write numbers up to twelve as words


class Memory:
    """One or more translation memories. It never changes, so any number of calls and threads may share it."""

    def __init__(self, data: Memories, settings: DataSettings) -> None:
        names = [data] if isinstance(data, str | Path) else data
        self._indexes = [Index(str(name), settings) for name in names]
        self._direction = Direction(settings.source_lang, settings.target_lang)

    def __len__(self) -> int:
        return sum(map(len, self._indexes))

    def translation_of(
        self, source: Segment, dialects: tuple[Dialect, ...], id: str = "", *, may_add_lines: bool = False
    ) -> Segment | None:
        """Return the translation of a valid unit that matches the source, or None.

        A unit with the same id is best, then a unit with the same text, and then one that differs only in its slots.
        """
        tidied = tidy(source.text)
        template_key = key_of_template(tidied)
        if not any(index.has_key(template_key) for index in self._indexes):  # every kind of match has this key
            return None
        keys = [key_of_text(tidied), template_key]
        for entry in self._matches(source, [key_of_id(id, tidied), *keys] if id else keys, id):
            translation = self._reused(entry, source, may_add_lines or "\n" in source.text)
            if translation is not None and _is_valid(source, translation, dialects, self._direction):
                return translation
        return None

    def translation_of_sentence(self, sentence: Segment, dialects: tuple[Dialect, ...]) -> Segment | None:
        """Return the translation of one sentence of a longer text, or None.

        It must have exactly the markup of the sentence, because the whole text is checked for that later.
        """
        translation = self.translation_of(sentence, dialects)
        if translation is None or _exact_markup(translation, dialects) != _exact_markup(sentence, dialects):
            return None
        return translation

    def has_unit(self, source: Segment, id: str) -> bool:
        """Return whether the memory has this text under this id."""
        return bool(self._with_id(source, id))

    def plural_forms(self, unit: Unit) -> list[str]:
        """Return all forms of a plural entry, or [] unless the memory has exactly this entry and it is valid."""
        source = unit.source
        forms: list[str] = []
        for form in count():
            entries = self._with_id(source, plural_form_id(unit.id, form))
            entry = next((each for each in entries if each.source == source.text), None)
            if entry is None:
                break
            forms.append(entry.target)
        dialects = dialects_of(source.text, unit.conventions)
        return forms if _are_valid_forms(source, forms, dialects, self._direction) else []

    def closest(self, text: str) -> Match | None:
        """Return the most similar unit, if any is similar enough. It was not reused, so it scores at most 99%."""
        plain = tidy(without_labels(text))
        if len(plain) > LONGEST_COMPARED:
            return None
        best = None
        least = LEAST_SIMILARITY
        for index in self._indexes:
            for entry in index.sharing_words(plain, MOST_CANDIDATES):
                source = without_labels(entry.source)
                similarity = min(int(fuzz.ratio(plain, source, score_cutoff=least)), 99)
                if similarity >= least:
                    best = Match(source, without_labels(entry.target), similarity)
                    least = similarity + 1
        return best

    def _with_id(self, source: Segment, id: str) -> list[Entry]:
        return [entry for entry in self._matches(source, [key_of_id(id, tidy(source.text))], id) if entry.id == id]

    def _matches(self, source: Segment, keys: list[int], id: str) -> Iterator[Entry]:
        """Yield the units with these keys and the source's template. For each key, exact matches come first."""
        template = template_of(tidy(source.text))
        for key in keys:
            entries = [entry for index in self._indexes for entry in index.with_key(key, MOST_CANDIDATES)]
            entries = [each for each in entries if template_of(tidy(each.source)) == template]
            entries = _without_other_forms(entries, id)
            yield from sorted(entries, key=lambda entry: (entry.id != id or not id, entry.source != source.text))

    def _reused(self, entry: Entry, source: Segment, may_have_lines: bool) -> Segment | None:
        """Adapt the unit's translation to the source's slots, and to the spaces at the source's ends."""
        target = entry.target if may_have_lines else _LINE_END.sub(" ", entry.target)
        if entry.source == source.text:
            return adapted(entry.source, target, source, self._direction.target)
        translation = adapted(entry.source, target.strip(), source, self._direction.target)
        if translation is None:
            return None
        words = source.text.strip()
        before, _, after = source.text.partition(words)
        return join_segments([Segment(before), translation, Segment(after)])


def _exact_markup(segment: Segment, dialects: tuple[Dialect, ...]) -> tuple[list[str], list[str]]:
    """Return the texts of all spans, sorted, and the texts of the ordered spans, in order."""
    spans = protected_spans(segment, dialects)
    return sorted(span.text for span in spans), [span.text for span in spans if keeps_order(span)]


def _without_other_forms(entries: list[Entry], id: str) -> list[Entry]:
    """Remove the extra forms of plural entries, unless `id` asks for one. All forms have the same source text."""
    forms = {(plural_form_id(each.id, form), each.source) for each in entries for form in range(len(CATEGORIES))}
    return [each for each in entries if each.id == id or (each.id, each.source) not in forms]


class _Markup(NamedTuple):
    """The markup that a unit's translation must share with its source."""

    arguments: set[str]
    """The placeholders. A named one may move or be repeated. Any other is stored with its position: %1$s."""
    tags: Counter[str]


def _is_valid(source: Segment, target: Segment, dialects: tuple[Dialect, ...], direction: Direction) -> bool:
    """Return whether a translation has the placeholders, tags and numbers of its source.

    A person may do things that a model may not: translate an attribute, change an entity or an address, number the
    directives to reorder them, write a small number as a word, or add emphasis to plain text.
    """
    wanted = _markup_of(source, source, dialects)
    found = _markup_of(target, source, dialects)
    has_its_tags = found.tags == wanted.tags or not wanted.tags
    has_its_markup = has_its_tags and found.arguments == wanted.arguments
    return has_its_markup and _keeps_numbers_and_addresses(source, target, dialects, direction)


def _are_valid_forms(
    source: Segment, forms: Sequence[str], dialects: tuple[Dialect, ...], direction: Direction
) -> bool:
    """Return whether all plural forms are valid translations of `source`, which is the source's plural.

    Any form except the last may leave out one placeholder, as "one file" does.
    """
    wanted = _markup_of(source, source, dialects)
    for index, form in enumerate(map(Segment, forms), 1):
        found = _markup_of(form, source, dialects)
        most_left_out = 1 if index < len(forms) else 0
        if found.tags != wanted.tags or found.arguments - wanted.arguments:
            return False
        if len(wanted.arguments - found.arguments) > most_left_out:
            return False
        if not _keeps_numbers_and_addresses(source, form, dialects, direction):
            return False
    return True


def _keeps_numbers_and_addresses(
    source: Segment, target: Segment, dialects: tuple[Dialect, ...], direction: Direction
) -> bool:
    if _count_addresses(target) < _count_addresses(source):
        return False
    missing, added = changed_numbers(_prose(source, dialects), _prose(target, dialects), direction)
    return not missing or (not added and all(map(_SPELT_OUT.fullmatch, missing)))


def _count_addresses(segment: Segment) -> int:
    return sum(span.kind is SpanKind.ADDRESS for span in protected_spans(segment))


def _markup_of(segment: Segment, source: Segment, dialects: tuple[Dialect, ...]) -> _Markup:
    """Collect the segment's placeholders and tags. Inline codes are skipped, because `slots` has checked them."""
    text = cover(segment.text, segment.spans)
    spans = [span for span in protected_spans(segment, dialects) if span.code is None]
    arguments = set(_arguments(text, dialects))
    if not dialects and "%" in _prose(source, dialects):  # the Turkish for 5% is %5
        arguments = {each for each in arguments if not each.startswith("%")}
    return _Markup(arguments, Counter(_tags(spans)))


def _arguments(text: str, dialects: tuple[Dialect, ...]) -> Iterator[str]:
    """Yield the placeholders. An ICU choice gives its header and the placeholders in its branches.

    The words and the categories of a choice are ignored, because a translation changes them.
    """
    position = 0
    for span in find_placeholders(text, dialects):
        if choice := icu.parse_choice(span.text):
            yield "".join(span.text[: choice.header_end].split())
            for branch in choice.branches:
                yield from _arguments(span.text[branch.start : branch.end], dialects)
        elif span.text in _ESCAPES or span.text.startswith("'"):
            continue
        elif span.ordered:
            position += 1
            yield f"{span.text[0]}{position}${span.text[1:]}"
        else:
            yield span.text


def _tags(spans: list[Span]) -> Iterator[str]:
    """Yield the names of the tags. An unclosed tag gives only "<", because `--out <file>` may be translated."""
    partner_of = partners(spans)
    for span in spans:
        if span.kind is SpanKind.OPEN and span not in partner_of:
            yield "<"
        elif span.kind is SpanKind.CLOSE and span not in partner_of:
            yield f"/{span.pair_name}"
        elif span.pair_name not in ("", "\\", "br"):
            yield span.pair_name


def _prose(segment: Segment, dialects: tuple[Dialect, ...]) -> str:
    return cover(segment.text, protected_spans(segment, dialects), " ")
