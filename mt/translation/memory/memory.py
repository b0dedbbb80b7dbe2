"""Looking a text up in some memories."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import regex
from rapidfuzz import fuzz

from mt.formats.plurals import CATEGORIES
from mt.formats.unit import Match, Unit, plural_form_id
from mt.settings.schema import DataSettings
from mt.text.direction import Direction
from mt.text.segment import Segment, join_segments
from mt.text.spans import dialects_of
from mt.text.syntax.directives import Dialect
from mt.translation.memory.checks import are_sound_forms, is_sound
from mt.translation.memory.index import Entry, Index, key_of_id, key_of_template, key_of_text
from mt.translation.memory.slots import adapted, template_of, tidy, without_labels

Memories = str | Path | Sequence[str | Path]  # each in any corpus format

LEAST_SIMILARITY = 75  # percent, from which translators' tools show a match
LONGEST_COMPARED = 2000  # characters
MOST_CANDIDATES = 16

_LINE_END = regex.compile(r"(?<![ \t])[ \t]*+[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]\s*+")


class Memory:
    """Nothing changes it once it is made, so any number of calls and threads may share it."""

    def __init__(self, data: Memories, settings: DataSettings) -> None:
        names = [data] if isinstance(data, str | Path) else data
        self._indexes = [Index(str(name), settings) for name in names]
        self._direction = Direction(settings.source_lang, settings.target_lang)

    def __len__(self) -> int:
        return sum(map(len, self._indexes))

    def translation_of(
        self, source: Segment, dialects: tuple[Dialect, ...], id: str = "", *, may_add_lines: bool = False
    ) -> Segment | None:
        """That of a sound unit with the same id, else with the same text, else with the same but for its slots."""
        tidied = tidy(source.text)
        template_key = key_of_template(tidied)
        if not any(index.has_key(template_key) for index in self._indexes):  # every kind of match has this one
            return None
        keys = [key_of_text(tidied), template_key]
        for entry in self._matches(source, [key_of_id(id, tidied), *keys] if id else keys, id):
            translation = self._reused(entry, source, may_add_lines or "\n" in source.text)
            if translation is not None and is_sound(source, translation, dialects, self._direction):
                return translation
        return None

    def has_unit(self, source: Segment, id: str) -> bool:
        """Whether the memory has this very text under this id."""
        entries = self._matches(source, [key_of_id(id, tidy(source.text))], id)
        return any(entry.id == id for entry in entries)

    def plural_forms(self, unit: Unit) -> list[str]:
        """All the forms of a plural entry, if the memory has that very entry and it is sound."""
        source = unit.source
        forms: list[str] = []
        for form in count():
            form_id = plural_form_id(unit.id, form)
            entries = self._matches(source, [key_of_id(form_id, tidy(source.text))], form_id)
            entry = next((each for each in entries if each.id == form_id and each.source == source.text), None)
            if entry is None:
                break
            forms.append(entry.target)
        dialects = dialects_of(source.text, unit.conventions)
        return forms if are_sound_forms(source, forms, dialects, self._direction) else []

    def closest(self, text: str) -> Match | None:
        """A text that could not be reused is never 100% alike."""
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

    def _matches(self, source: Segment, keys: list[int], id: str) -> Iterator[Entry]:
        template = template_of(tidy(source.text))
        for key in keys:
            entries = [entry for index in self._indexes for entry in index.with_key(key, MOST_CANDIDATES)]
            entries = [each for each in entries if template_of(tidy(each.source)) == template]
            entries = _without_other_forms(entries, id)
            yield from sorted(entries, key=lambda entry: (entry.id != id or not id, entry.source != source.text))

    def _reused(self, entry: Entry, source: Segment, may_have_lines: bool) -> Segment | None:
        """With the blanks that the source has at its ends."""
        target = entry.target if may_have_lines else _LINE_END.sub(" ", entry.target)
        if entry.source == source.text:
            return adapted(entry.source, target, source, self._direction.target)
        translation = adapted(entry.source, target.strip(), source, self._direction.target)
        if translation is None:
            return None
        words = source.text.strip()
        before, _, after = source.text.partition(words)
        return join_segments([Segment(before), translation, Segment(after)])


def _without_other_forms(entries: list[Entry], id: str) -> list[Entry]:
    """Every form of a plural entry has the plural as its source, so a form serves only where its id is asked for."""
    forms = {(plural_form_id(each.id, form), each.source) for each in entries for form in range(len(CATEGORIES))}
    return [each for each in entries if each.id == id or (each.id, each.source) not in forms]
