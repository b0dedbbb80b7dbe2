"""Looking a text up in translation memories."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Self

import regex
from rapidfuzz import fuzz

from mt.formats.plurals import CATEGORIES
from mt.formats.unit import Match, Unit, plural_form_id
from mt.settings.schema import DataSettings
from mt.text.direction import Direction
from mt.text.segment import Conventions, Segment, join_segments
from mt.text.spans import dialects_of, keeps_order, protected_spans
from mt.text.syntax.directives import Dialect
from mt.translation.memory.checks import are_valid_forms, fault_of
from mt.translation.memory.index import Entry, GrowingIndex, Index, key_of_id, key_of_template, key_of_text
from mt.translation.memory.slots import adapted, template_of, tidy, without_labels

Memories = str | Path | Sequence[str | Path]  # one file or several, each in any corpus format

LEAST_SIMILARITY = 75  # percent. Translators' tools usually show fuzzy matches from this similarity.
LONGEST_COMPARED = 2000  # characters. A longer text gets no fuzzy match.
MOST_CANDIDATES = 16

_LINE_END = regex.compile(r"(?<![ \t])[ \t]*+[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]\s*+")


class Memory:
    """One or more translation memories. Any number of calls and threads may share it."""

    def __init__(self, indexes: Sequence[Index | GrowingIndex], direction: Direction) -> None:
        self.indexes = indexes
        """If several have a text, the first of them is used."""
        self._direction = direction

    @classmethod
    def read(cls, data: Memories, settings: DataSettings) -> Self:
        names = [data] if isinstance(data, str | Path) else data
        indexes = [Index(str(name), settings) for name in names]
        return cls(indexes, Direction(settings.source_lang, settings.target_lang))

    def __len__(self) -> int:
        return sum(map(len, self.indexes))

    def translation_of(
        self, source: Segment, dialects: tuple[Dialect, ...], id: str = "", *, may_add_lines: bool = False
    ) -> Segment | None:
        """Return the translation of a valid unit that matches the source, or None.

        A unit with the same id is best, then a unit with the same text, and then one that differs only in its slots.
        """
        tidied = tidy(source.text)
        template_key = key_of_template(tidied)
        if not any(index.has_key(template_key) for index in self.indexes):  # every kind of match has this key
            return None
        keys = [key_of_text(tidied), template_key]
        for entry in self._matches(source, [key_of_id(id, tidied), *keys] if id else keys, id):
            translation = self._reused(entry, source, may_add_lines or "\n" in source.text)
            if translation is not None and not fault_of(source, translation, dialects, self._direction):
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

    def translates(self, text: str) -> bool:
        """Return whether a unit translates the whole of a plain text."""
        return self.translation_of(Segment(text), dialects_of(text, Conventions())) is not None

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
        return forms if are_valid_forms(source, forms, dialects, self._direction) else []

    def closest(self, text: str) -> Match | None:
        """Return the most similar unit, if any is similar enough. It was not reused, so it scores at most 99%."""
        plain = tidy(without_labels(text))
        if len(plain) > LONGEST_COMPARED:
            return None
        best = None
        least = LEAST_SIMILARITY
        for index in self.indexes:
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
            entries = [entry for index in self.indexes for entry in index.with_key(key, MOST_CANDIDATES)]
            entries = [each for each in entries if template_of(tidy(each.source)) == template]
            entries = _without_other_forms(entries, id)
            yield from sorted(entries, key=lambda entry: (entry.id != id or not id, entry.source != source.text))

    def _reused(self, entry: Entry, source: Segment, may_have_lines: bool) -> Segment | None:
        """Adapt the unit's translation to the source's slots, and to the spaces at the source's ends."""
        target = entry.target if may_have_lines else _LINE_END.sub(" ", entry.target)
        if entry.source == source.text and _line_ends_at_edges(target) == _line_ends_at_edges(source.text):
            return adapted(entry.source, target, source, self._direction.target)
        translation = adapted(entry.source, target.strip(), source, self._direction.target)
        if translation is None:
            return None
        words = source.text.strip()
        before, _, after = source.text.partition(words)
        return join_segments([Segment(before), translation, Segment(after)])


def _line_ends_at_edges(text: str) -> tuple[bool, bool]:
    """Tell whether the text starts and ends with a line end. gettext refuses a translation that differs in these."""
    return text.startswith("\n"), text.endswith("\n")


def _exact_markup(segment: Segment, dialects: tuple[Dialect, ...]) -> tuple[list[str], list[str]]:
    """Return the texts of all spans, sorted, and the texts of the ordered spans, in order."""
    spans = protected_spans(segment, dialects)
    return sorted(span.text for span in spans), [span.text for span in spans if keeps_order(span)]


def _without_other_forms(entries: list[Entry], id: str) -> list[Entry]:
    """Remove the extra forms of plural entries, unless `id` asks for one. All forms have the same source text."""
    forms = {(plural_form_id(each.id, form), each.source) for each in entries for form in range(len(CATEGORIES))}
    return [each for each in entries if each.id == id or (each.id, each.source) not in forms]
