"""Which two columns of a table hold the pairs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import PurePath
from typing import NamedTuple

from mt.errors import MtError
from mt.files import limits
from mt.formats.reading import Pair, Reading, listed
from mt.text.languages import (
    SOURCE_CODES,
    TARGET_CODES,
    base_language,
    is_common_language,
    language_named,
    matching_labels,
)

Row = tuple[int, Sequence[str]]  # its line, and its cells

SAMPLE_ROWS = 200
TITLE_ROWS = 20  # how far down a header may be
ROLES = (
    {*SOURCE_CODES, "original", "input", "term", "msgid"},
    {*TARGET_CODES, "translation", "translated", "output", "reference", "msgstr"},
)
ANY_ROLE = ROLES[0] | ROLES[1]
FILLERS = {"text", "texts", "sentence", "sentences", "segment", "phrase", "string", "word", "words", "content"}
NUMBER = re.compile(r"\s*\d*\s*")


def _is_label(cell: str) -> bool:
    return len(cell) <= 60 and not cell.rstrip().endswith((".", "!", "?"))


def _telling_words(label: str) -> list[str]:
    """The words of a column's name, less the likes of `text`. Of a nested name, the last part that has any."""
    for part in reversed(label.split(".") if _is_label(label) else []):
        words = re.findall(r"[^\s_:()\[\]-]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", part).casefold())
        if telling := [word for word in words if word not in FILLERS]:
            return telling
    return []


def _language_label(label: str) -> str:
    """The part of a column's name that may be a language: `de` in `text_de`, `Target (de)` and `translation.de`."""
    if _is_label(label) and language_named(label):
        return label.strip()
    return "-".join(word for word in _telling_words(label) if word not in ANY_ROLE)


def _has_role(label: str, side: int) -> bool:
    """Whether it is called `source`, `Source text` or `source.text`, as against `source_id`."""
    words = _telling_words(label)
    return bool(words) and words[0] in ROLES[side] and ANY_ROLE.issuperset(words)


def _by_language(names: Sequence[str], languages: Sequence[str]) -> list[list[int]]:
    """For each language, the columns that are named after it."""
    labels = [name.strip() if name.strip() in languages else _language_label(name) for name in names]
    matches = [matching_labels(code, filter(None, labels)) if code else [] for code in languages]
    return [[number for number, label in enumerate(labels) if label in match] for match in matches]


def _candidates(names: Sequence[str], languages: Sequence[str]) -> list[list[int]]:
    """For each side, the columns that are named after its language, or else after its role."""
    sides = _by_language(names, languages)
    for side in (0, 1):
        if len(sides[1 - side]) == 1 and len(sides[side]) > 1:  # `en` beside `en-GB`
            sides[side] = [number for number in sides[side] if number not in sides[1 - side]]
    in_language = [bool(found) for found in sides]
    for side in (0, 1):
        named = [number for number, name in enumerate(names) if _has_role(name, side)]
        if not named and in_language[1 - side]:  # `Source,German`, read from German
            named = [number for number, name in enumerate(names) if _has_role(name, 1 - side)]
        strict = [number for number in named if _telling_words(names[number])[0] in SOURCE_CODES + TARGET_CODES]
        sides[side] = sides[side] or strict or named
    return sides


def _by_option(names: Sequence[str], wanted: str) -> list[int]:
    if wanted.isdecimal():
        return [int(wanted) - 1] if len(wanted) < 6 and 1 <= int(wanted) <= len(names) else []
    for spelling in (str.strip, lambda name: name.strip().casefold(), lambda name: name.rpartition(".")[2]):
        if found := [number for number, name in enumerate(names) if spelling(name) == spelling(wanted)]:
            return found
    return _by_language(names, [wanted])[0]


def _is_header(names: Sequence[str], reading: Reading) -> bool:
    given = reading.given_columns
    if not all(wanted.isdecimal() for wanted in given):
        return all(_by_option(names, wanted) for wanted in given)
    source, target = _candidates(names, reading.languages)
    return bool(source and target) and (source != target or reading.languages[0] == reading.languages[1])


def named_columns(names: Sequence[str], where: str, reading: Reading) -> tuple[int, int]:
    """The source's and the target's place among columns that are known to have names."""
    limits.check_columns(where, _filled(names))
    given = reading.given_columns
    sides = [_by_option(names, wanted) for wanted in given] or _candidates(names, reading.languages)
    present = listed([name for name in names if name.strip()])
    for wanted, found in zip(given or reading.languages, sides, strict=True):
        if not found:
            advice = "Check --columns." if given else "Check -s and -t, or name two with --columns SRC,TGT."
            raise MtError(f"{where} has no column for {wanted or 'the text'}. Its columns are: {present}. {advice}")
        if len(found) > 1:
            raise MtError(
                f"{where} has several columns for {wanted}: {listed([names[number] for number in found])}. "
                "Choose with the exact code in -s or -t, or with --columns SRC,TGT."
            )
    source, target = sides[0][0], sides[1][0]
    if source == target:
        raise MtError(f"{where}: both sides would be the same column of {present}. Name two with --columns SRC,TGT.")
    reading.columns = [names[source].strip(), names[target].strip()]
    return source, target


def _names_languages(cells: Sequence[str], reading: Reading) -> bool:
    """Whether a first row is a header, though it does not have both of the languages wanted."""
    labels = [_language_label(cell) for cell in cells if cell.strip() and cell.strip().casefold() != "id"]
    found = {language_named(label) for label in labels if is_common_language(label)}
    wanted = {number for side in _by_language(cells, reading.languages) for number in side}
    if len(wanted) > 1:  # a glossary's entry, such as "English, Englisch"
        return False
    return len(found) >= 2 or (bool(wanted) and all(map(_is_label, cells)))


class Layout(NamedTuple):
    source: int
    target: int
    header: Row | None
    width: int
    """A row with more cells than this has a separator in its text."""


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def find_header(rows: Sequence[Row], reading: Reading) -> Row | None:
    filled = [row for row in rows if 1 < _filled(row[1]) <= limits.COLUMNS]
    for number, row in enumerate(filled[:TITLE_ROWS]):
        if _is_header(row[1], reading):
            # Far down a word list, "input, output" is an entry. Languages' names are a header anywhere.
            return row if number < 5 or reading.given_columns or all(_by_language(row[1], reading.languages)) else None
    return None


def _width(cells: Sequence[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _layout(rows: Sequence[Row], name: str, reading: Reading) -> Layout:
    given = reading.given_columns
    first = next((row for row in rows if _filled(row[1]) > 1), None)
    if first is None:
        raise MtError(f"{name} has no row with text in two columns. A table needs a source and a target column.")
    limits.check_columns(name, _filled(first[1]))
    header = find_header(rows, reading)
    if not header and (not all(wanted.isdecimal() for wanted in given) or _names_languages(first[1], reading)):
        header = first
    body = [cells for line, cells in rows if line >= (header or first)[0]]
    width = len(body[0]) if header else Counter(len(cells) for cells in body if len(cells) > 1).most_common(1)[0][0]
    if reading.format != "CSV":  # many wider rows are an optional column. In a CSV file they are unquoted commas.
        widths = sorted(map(_width, body), reverse=True)
        width = max(width, *widths[max(len(widths) // 10, 1) :][:1], 2)
    if header:
        source, target = named_columns(header[1], f"{name}, line {header[0]},", reading)
        return Layout(source, target, header, width)
    if given:
        source, target = named_columns([str(number + 1) for number in range(width)], name, reading)
        return Layout(source, target, None, width)
    texts = [n for n in range(width) if not all(NUMBER.fullmatch(cells[n]) for cells in body if n < len(cells))]
    source, target = texts[:2] if len(texts) >= 2 else (0, 1)
    reading.columns = [str(source + 1), str(target + 1)]
    sides = [code or role for code, role in zip(reading.languages, ("the source", "the target"), strict=True)]
    which = "first two columns" if (source, target) == (0, 1) else "first two columns of text"
    reading.notify(
        f"{name} has no header, so its {which} are used: column {source + 1} as {sides[0]} and column {target + 1} "
        f"as {sides[1]}. Choose others with --columns."
    )
    stem = PurePath(name).name.partition(".")[0]
    if base_language(sides[1]) == "en" and len(stem) == 3 and matching_labels(sides[0], [stem]):
        reading.warn(f"{name} is named like a Tatoeba export, which has English first. If it is, give --columns 2,1.")
    return Layout(source, target, None, width)


def table_pairs(rows: Iterable[Row], name: str, reading: Reading, ragged: bool = False) -> Iterator[Pair]:
    """The pairs in a table that may have a title and a header. With `ragged`, rows can have too many cells."""
    filled = (row for row in rows if any(row[1]) and not "".join(row[1]).isspace())
    sample = list(islice(filled, SAMPLE_ROWS))
    if not sample:
        return
    source, target, header, width = _layout(sample, name, reading)
    start, names = header or (0, None)
    needed = max(source, target) + 1
    for line, cells in chain(sample, filled):
        if line <= start or cells == names:  # joined files repeat their header
            continue
        if len(cells) < needed:
            cells = [*cells, *[""] * needed]
        pair = Pair(cells[source], cells[target], name, line)
        if ragged and len(cells) > width and _width(cells) > width:
            _skip_ragged(pair, _width(cells), width, reading)
        else:
            yield pair


def _skip_ragged(pair: Pair, cells: int, width: int, reading: Reading) -> None:
    problem = f"{pair.file}, line {pair.line}, has {cells} cells where the table has {width}"
    advice = "A separator in the text must be removed, or its cell put in quotes."
    if reading.split == "test":  # leaving a sentence out would change the score
        raise MtError(f"{problem}. {advice}")
    if not reading.skipped["extra_cells"]:
        reading.warn(f"{problem}. Such rows are skipped. {advice}")
    reading.skip("extra_cells", pair)
