"""Reading pairs from TMX, TBX, XLIFF and PO files. The two languages are chosen, and untranslated units are skipped."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from mt.errors import MissingLanguageError, MtError
from mt.files.inputs import Input
from mt.files.text import whole_lines
from mt.formats import tbx, tmx, xml
from mt.formats.notices import listed
from mt.formats.po import catalog as po
from mt.formats.reading import Pair, ReadOptions, ReadReport, text_of
from mt.formats.unit import State, Unit
from mt.formats.xliff import units as xliff
from mt.text.direction import SOURCE, TARGET, Direction
from mt.text.languages import language_named, matching_labels, same_variety
from mt.text.segment import Segment

# A unit's line, its id, its segments by language label, and its state. A plain tuple is used for speed.
_Entry = tuple[int, str, dict[str, Segment], State]

_LABEL_SETS_REMEMBERED = 1024  # A real file has only a few.
_PROGRAM_LANGUAGE = "C"  # Qt's and gettext's name for the language that a program is written in.


def memory_pairs(file: Input, options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    return _pairs(_xml_entries(file, options, report), file.name, options, report)


def po_pairs(file: Input, options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    report.format = "PO"
    pieces = text_of(file, options, report, declared=po.declared_encoding(file.head()))
    text = whole_lines(pieces, file.name)
    units = po.read_units(text, file.name, every_form=options.for_memory)
    entries = (_po_entry(unit, options.direction) for unit in units)
    return _pairs(entries, file.name, options, report)


def _xml_entries(file: Input, options: ReadOptions, report: ReadReport) -> Iterator[_Entry]:
    text = text_of(file, options, report, declared=xml.declared_encoding(file.head()))
    text = xml.without_controls(text, lambda: report.notify("controls", file=file.name))
    for element in xml.stream_elements(text, file.name, (tmx.UNIT_TAG, *tbx.ENTRY_TAGS, *xliff.VERSIONS)):
        tag = xml.local_name(element)
        if tag == tmx.UNIT_TAG:
            report.format = "TMX"
            variants = tmx.read_variants(element, with_labels=options.for_memory)
            yield element.sourceline, element.get("tuid", ""), variants, tmx.read_state(element)
        elif tag in tbx.ENTRY_TAGS:
            report.format = "TBX"
            yield from _term_entries(element, options.direction)
        else:
            for unit in xliff.read_units(element, with_labels=options.for_memory):
                report.format = f"XLIFF {xliff.VERSIONS[tag]}"
                yield _xliff_entry(unit, options.direction)
    if not report.format:
        raise MtError(
            f"{file.name} is empty: it has no translation units. As XML, mt reads TMX, TBX, XLIFF, WMT's test sets, "
            "and a pair of Android files given as a::b."
        )


def _term_entries(concept: xml.Element, direction: Direction) -> Iterator[_Entry]:
    """Yield an entry for each synonym in the source language, with the best term of every other language."""
    terms = tbx.read_terms(concept)
    best = {label: Segment(own[0] if own else "") for label, own in terms.items()}
    yield concept.sourceline, "", best, State.TRANSLATED
    for label in matching_labels(direction.source, terms)[:1]:
        for synonym in terms[label][1:]:
            yield concept.sourceline, "", best | {label: Segment(synonym)}, State.TRANSLATED


def _xliff_entry(unit: Unit, direction: Direction) -> _Entry:
    """Turn an XLIFF unit into an entry. A side whose language is not stated gets the remaining requested language."""
    source_label = unit.source_lang or direction.source
    target_label = unit.target_lang
    if not target_label:
        is_reversed = matching_labels(direction.target, [source_label])
        target_label = direction.source if is_reversed else direction.target
    if target_label == source_label:  # Some tools write this when the target language was never set.
        target_label = direction.target if direction.target != source_label else f"{source_label} (target)"
    return unit.line, unit.id, {source_label: unit.source, target_label: unit.target}, unit.state


def _po_entry(unit: Unit, direction: Direction) -> _Entry:
    """Turn a PO unit into an entry. A side whose language is not stated gets the remaining requested language."""
    target_label = unit.target_lang or direction.target
    source_label = unit.source_lang
    if source_label == _PROGRAM_LANGUAGE:
        source_label = direction.source
    elif not source_label:
        is_in_source_language = matching_labels(direction.source, [target_label])
        is_reversed = is_in_source_language and not matching_labels(direction.target, [target_label])
        source_label = direction.target if is_reversed else direction.source
    return unit.line, unit.id, {source_label: unit.source, target_label: unit.target}, unit.state


def _pairs(entries: Iterable[_Entry], name: str, options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    chooser = _LanguageChooser(name, options, report)
    choose = lru_cache(_LABEL_SETS_REMEMBERED)(chooser.choose)
    for line, key, segments, state in entries:
        source_label, target_label = choose(tuple(segments))
        source = segments[source_label].plain_text() if source_label else ""
        target = segments[target_label].plain_text() if target_label else ""
        pair = Pair(source, target, name, line, key)
        if state is not State.TRANSLATED:
            report.skip(state.value, pair)
        elif source.strip() and target.strip():
            yield pair
        else:
            report.skip(State.UNTRANSLATED.value, pair)
    chooser.check_both_were_found()


class _LanguageChooser:
    """Finds the source and the target among the language labels of a unit, which may have many, in any variety."""

    def __init__(self, name: str, options: ReadOptions, report: ReadReport) -> None:
        self._name = name
        self._report = report
        self._codes = _codes_asked_for(options)
        if not all(self._codes) or self._codes[SOURCE] == self._codes[TARGET]:
            raise MtError(f"{name} labels its texts by language. Give two different languages with -s and -t.")
        self._seen: dict[str, None] = {}  # Every label, in the file's order.
        # For each side: the labels that were taken, by their lower case, and the varieties that matched its code.
        self._taken: list[dict[str, str]] = [{}, {}]
        self._varieties: list[list[str]] = [[], []]

    def choose(self, labels: tuple[str, ...]) -> tuple[str | None, str | None]:
        self._seen.update(dict.fromkeys(labels))
        exact_sources = self._exact_labels(SOURCE, labels)
        exact_targets = self._exact_labels(TARGET, labels)
        source = self._take(SOURCE, exact_sources, [label for label in labels if label not in exact_targets])
        left = [label for label in labels if label not in exact_sources and label != source]
        target = self._take(TARGET, exact_targets, left)
        self._report.columns = ["+".join(taken.values()) for taken in self._taken]
        return source, target

    def _exact_labels(self, side: int, labels: tuple[str, ...]) -> list[str]:
        exact = []
        for code in self._codes[side].split("+"):
            exact += [label for label in labels if same_variety(code, label)]
        return exact

    def _take(self, side: int, exact: list[str], free: list[str]) -> str | None:
        """Choose the label for one side: an exact match, or else a variety among the `free` labels."""
        found = exact or self._only_variety(side, free)
        if not found:
            return None
        self._taken[side].setdefault(found[0].casefold(), found[0])
        return found[0]

    def _only_variety(self, side: int, labels: list[str]) -> list[str]:
        """Return the labels that are varieties of the side's language, and refuse a file that mixes several.

        `en` may mean `en-US`, but it may not mean `en-US` in one unit and `en-GB` in another.
        """
        found = matching_labels(self._codes[side].split("+")[0], labels)
        varieties = self._varieties[side]
        for label in found:
            if not any(same_variety(label, known) for known in varieties):
                varieties.append(label)
        if len(varieties) > 1:
            option = "-s" if side == SOURCE else "-t"
            columns = list(self._codes)
            columns[side] = "+".join(varieties)
            raise MtError(
                f"{self._name} has several varieties of {self._codes[side]}: {listed(varieties)}. Choose one with "
                f"{option} {varieties[0]}, or take them all with --columns {','.join(columns)}."
            )
        return found

    def check_both_were_found(self) -> None:
        missing = [code for code, taken in zip(self._codes, self._taken, strict=True) if not taken]
        if self._seen and missing:
            raise MissingLanguageError(
                f"{self._name} has no {' or '.join(missing)} text. Its languages are: {listed(list(self._seen))}."
            )


def _codes_asked_for(options: ReadOptions) -> list[str]:
    """Return the two languages: from --columns if it names languages (`en-US+en-GB,de`), or else from -s and -t."""
    columns = options.given_columns
    if columns and all(language_named(code) for code in "+".join(columns).split("+")):
        return columns
    return list(options.languages)
