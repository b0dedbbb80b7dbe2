"""Translation memories and localisation files in XML: TMX, and XLIFF 1.2 and 2.0."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from lxml import etree

from mt.errors import MtError
from mt.files.inputs import Input
from mt.formats.reading import Pair, Reading, listed
from mt.formats.xml import declared_encoding, stream_elements
from mt.text.languages import language_named, matching_labels, same_variety

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
STANDALONE_CODES = {"ph", "x"}
CODES = {"bpt", "ept", "it", "ut", "bx", "ex", "sc", "ec", "sm", "em", *STANDALONE_CODES}  # their content is markup
GAP = "\0"  # where a code stood. XML cannot hold this character.
GAP_BETWEEN_WORDS = re.compile(r"(?<=[\w.,:;!?])(?<![\u2e80-\U0010ffff])\0+(?![\u2e80-\U0010ffff])(?=\w)")
STATES = {
    "new": "untranslated",
    "needs-translation": "untranslated",
    "initial": "fuzzy",
    "needs-adaptation": "fuzzy",
    "needs-l10n": "fuzzy",
    "needs-review-adaptation": "fuzzy",
    "needs-review-l10n": "fuzzy",
    "needs-review-translation": "fuzzy",
}


class Unit(NamedTuple):
    line: int
    texts: dict[str, str]
    """By language label."""
    fault: str | None = None
    """Why it is skipped."""


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _pieces(element: etree._Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        name = _name(child)
        if name in STANDALONE_CODES:
            yield GAP
        elif name == "cp":  # a character that XML cannot hold, nearly always a control
            yield " "
        elif name not in CODES and child.get("mtype") != "x-sdl-deleted":
            yield from _pieces(child)
        yield child.tail or ""


def _words(element: etree._Element | None) -> str:
    """The text without its inline codes. A line break or a picture between two words still parts them."""
    if element is None:
        return ""
    if not len(element):
        return element.text or ""
    return GAP_BETWEEN_WORDS.sub(" ", "".join(_pieces(element))).replace(GAP, "")


def _tmx_unit(unit: etree._Element) -> Unit:
    texts: dict[str, str] = {}
    for variant in unit.iterchildren("{*}tuv"):
        label = variant.get(XML_LANG) or variant.get("lang") or ""
        texts.setdefault(label, _words(next(variant.iterchildren("{*}seg"), None)))
    return Unit(unit.sourceline, texts)


def _xliff_units(unit: etree._Element, reading: Reading) -> Iterator[Unit]:
    source, target = unit.find("{*}source"), unit.find("{*}target")

    def language(side: etree._Element | None, *attributes: str) -> str | None:
        declared = (holder.get(attribute) for holder in unit.iterancestors() for attribute in attributes)
        return (None if side is None else side.get(XML_LANG)) or next(filter(None, declared), None)

    first = language(source, "source-language", "srcLang") or reading.languages[0]
    backwards = bool(matching_labels(reading.languages[1], [first]))
    second = language(target, "target-language", "trgLang") or reading.languages[0 if backwards else 1]
    state = (None if target is None else target.get("state")) or unit.get("state")
    segments = [(source, target)]
    if target is not None and (split := unit.find("{*}seg-source")) is not None:  # a paragraph, cut into sentences
        marks = [
            {mark.get("mid"): mark for mark in side.iter("{*}mrk") if mark.get("mtype") == "seg"}
            for side in (split, target)
        ]
        segments = [(mark, marks[1].get(key)) for key, mark in marks[0].items()] if all(marks) else segments
    if first == second:  # as some tools write when the target's language was never set
        second = reading.languages[1] if reading.languages[1] != first else f"{first} (target)"
    for one, other in segments:
        texts = {first: _words(one), second: _words(other)}
        yield Unit(unit.sourceline, texts, STATES.get(state or "") if texts[second] else None)


def unit_pairs(units: Iterable[Unit], name: str, reading: Reading) -> Iterator[Pair]:
    """The pairs among units that may have any number of languages, in any variety."""
    given = reading.given_columns
    by_columns = given and all(language_named(code) for column in given for code in column.split("+"))
    codes = given if by_columns else reading.languages  # otherwise --columns is meant for a table
    wanted = [code.split("+") for code in codes]
    varieties: list[list[str]] = [[], []]  # labels that were taken for each side without being its exact code
    seen: dict[str, None] = {}
    used: list[dict[str, str]] = [{}, {}]

    @lru_cache(maxsize=1024)
    def choose(labels: tuple[str, ...]) -> list[str | None]:
        seen.update(dict.fromkeys(labels))
        exact = [[label for code in side for label in labels if same_variety(code, label)] for side in wanted]
        chosen: list[str | None] = []
        for side, alternatives in enumerate(wanted):
            free = [label for label in labels if label not in exact[1 - side] and label not in chosen]
            found = exact[side] or matching_labels(alternatives[0], free)
            for label in [] if exact[side] else found:
                varieties[side] += [] if any(same_variety(label, known) for known in varieties[side]) else [label]
            if len(varieties[side]) > 1:
                raise MtError(
                    f"{name} has several varieties of {codes[side]}: {listed(varieties[side])}. Choose one with "
                    f"-{'st'[side]} {varieties[side][0]}, or take them all with --columns "
                    f"{','.join('+'.join(varieties[side]) if n == side else codes[n] for n in (0, 1))}."
                )
            chosen.append(found[0] if found else None)
            used[side].update({label.casefold(): label for label in found[:1] if label.casefold() not in used[side]})
        reading.columns = ["+".join(labels.values()) for labels in used]
        return chosen

    if not all(codes) or codes[0] == codes[1]:
        raise MtError(f"{name} is read by language. Give two different ones with -s and -t.")
    for unit in units:
        source, target = (unit.texts[label] if label else "" for label in choose(tuple(unit.texts)))
        pair = Pair(source, target, name, unit.line)
        translated = source.strip() and target.strip()
        if fault := unit.fault or (None if translated else "untranslated"):
            reading.skip(fault, pair)
        else:
            yield pair
    if seen and (missing := [code for code, labels in zip(codes, used, strict=True) if not labels]):
        raise MtError(f"{name} has no {' or '.join(missing)} text. Its languages are: {listed(list(seen))}.")


def memory_pairs(file: Input, reading: Reading) -> Iterator[Pair]:
    def units() -> Iterator[Unit]:
        text = reading.text(file, declared=declared_encoding(file))
        for element in stream_elements(text, file.name, ("tu", "trans-unit", "segment")):
            if _name(element) == "tu":
                reading.format = "TMX"
                yield _tmx_unit(element)
            elif element.find("{*}source") is not None:
                reading.format = "XLIFF 2.0" if _name(element) == "segment" else "XLIFF 1.2"
                yield from _xliff_units(element, reading)
        if not reading.format:
            raise MtError(f"{file.name} is empty of translation units. Of XML, mt reads TMX and XLIFF.")

    return unit_pairs(units(), file.name, reading)
