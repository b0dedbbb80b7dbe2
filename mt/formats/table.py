"""Rows of cells to pairs, for any table: it may have title rows, a header, and more than two columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import PurePath
from typing import NamedTuple

from mt.errors import MtError
from mt.files import limits
from mt.formats import columns
from mt.formats.columns import count_filled
from mt.formats.notices import SEPARATOR_ADVICE
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.text.direction import Direction
from mt.text.languages import base_language, matching_labels

Row = tuple[int, Sequence[str]]  # its line, and its cells

SAMPLE_ROWS = 200  # from which the layout is found
MAX_TITLE_ROWS = 20  # how far down a header may be
USUAL_TITLE_ROWS = 5  # and how far down if it names no languages
OPTIONAL_COLUMN_ROWS = 10  # a column counts if it is filled in more than one row of this many
NUMBER_OR_BLANK = re.compile(r"\s*\d*\s*")


class TableLayout(NamedTuple):
    source: int
    target: int
    header: Row | None
    width: int
    """A row with more cells than this has a separator in its text."""


def table_pairs(
    rows: Iterable[Row], name: str, options: ReadOptions, report: ReadReport, separator: str | None = None
) -> Iterator[Pair]:
    """`separator` is what parted the cells of a text file, in which a row can have too many."""
    filled = (row for row in rows if "".join(row[1]).strip())
    sample = list(islice(filled, SAMPLE_ROWS))
    if not sample:
        return
    source, target, header, width = _find_layout(sample, name, options, report, separator)
    header_line, header_cells = header or (0, None)
    needed = max(source, target) + 1
    for line, cells in chain(sample, filled):
        if line <= header_line or cells == header_cells:  # joined files repeat their header
            continue
        if len(cells) < needed:
            cells = [*cells, *[""] * needed]
        pair = Pair(cells[source], cells[target], name, line)
        if separator and len(cells) > width and _used_width(cells) > width:
            _skip_wide_row(pair, _used_width(cells), width, options, report)
        else:
            yield pair


def find_header(rows: Sequence[Row], options: ReadOptions) -> Row | None:
    """The first row that names both of the columns that are wanted."""
    possible = [row for row in rows if 1 < count_filled(row[1]) <= limits.COLUMNS]
    for place, (line, cells) in enumerate(possible[:MAX_TITLE_ROWS]):
        if not columns.is_header(cells, options):
            continue
        if place < USUAL_TITLE_ROWS or options.given_columns or columns.names_both_languages(cells, options):
            return line, cells
        return None  # far down a word list, "input, output" is an entry
    return None


def _find_layout(
    rows: Sequence[Row], name: str, options: ReadOptions, report: ReadReport, separator: str | None
) -> TableLayout:
    first = _first_row_of_two(rows, name)
    header = find_header(rows, options)
    if header is None and (columns.has_given_names(options) or columns.names_other_languages(first[1], options)):
        header = first  # it lacks a column, which `named_columns` will say
    first_line = (header or first)[0]
    body = [cells for line, cells in rows if line >= first_line]
    width = len(header[1]) if header else _commonest_width(body)
    if separator in (None, "\t"):  # between commas, wider rows are far likelier to lack quotes
        width = max(width, _width_with_optional_columns(body))

    if header:
        names = header[1]
        source, target = columns.named_columns(names, f"{name}, line {header[0]},", options)
        report.columns = [names[source].strip(), names[target].strip()]
        return TableLayout(source, target, header, width)
    if options.given_columns:
        numbers = [str(column + 1) for column in range(width)]
        source, target = columns.named_columns(numbers, name, options)
    else:
        source, target = _first_text_columns(body, width)
        report.notify("no_header", file=name, columns=[source + 1, target + 1], languages=list(options.languages))
        if _is_tatoeba_into_english(name, options.direction):
            report.notify("tatoeba_order", file=name)
    report.columns = [str(source + 1), str(target + 1)]
    return TableLayout(source, target, None, width)


def _first_row_of_two(rows: Sequence[Row], name: str) -> Row:
    """The first row that is no title: it has text in at least two columns."""
    for line, cells in rows:
        filled = count_filled(cells)
        if filled > 1:
            limits.check_columns(name, filled)
            return line, cells
    raise MtError(f"{name} has no row with text in two columns. A table needs a source and a target column.")


def _used_width(cells: Sequence[str]) -> int:
    """The number of cells, without the blank ones at the end."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _commonest_width(body: Sequence[Sequence[str]]) -> int:
    widths = Counter(len(cells) for cells in body if len(cells) > 1)
    return widths.most_common(1)[0][0]


def _width_with_optional_columns(body: Sequence[Sequence[str]]) -> int:
    """The width of the widest row, once the few that may be faulty are set aside."""
    widths = sorted(map(_used_width, body), reverse=True)
    set_aside = max(len(widths) // OPTIONAL_COLUMN_ROWS, 1)
    return max(widths[set_aside:], default=0)


def _first_text_columns(body: Sequence[Sequence[str]], width: int) -> tuple[int, int]:
    """Columns of nothing but numbers are ids, and are passed over."""
    found = []
    for column in range(width):
        texts = (cells[column] for cells in body if column < len(cells))
        if not all(NUMBER_OR_BLANK.fullmatch(text) for text in texts):
            found.append(column)
        if len(found) == 2:
            return found[0], found[1]
    return 0, 1


def _is_tatoeba_into_english(name: str, direction: Direction) -> bool:
    """Tatoeba's exports are named like `deu.txt`, after the language that is not English."""
    stem = PurePath(name).name.partition(".")[0]
    if len(stem) != len("deu") or base_language(direction.target) != "en":
        return False
    return bool(matching_labels(direction.source, [stem]))


def _skip_wide_row(pair: Pair, cells: int, width: int, options: ReadOptions, report: ReadReport) -> None:
    if options.split == "test":  # leaving a sentence out would change the score
        raise MtError(
            f"{pair.file}, line {pair.line}, has {cells} cells where the table has {width}. {SEPARATOR_ADVICE}"
        )
    if not report.skipped["extra_cells"]:
        report.notify("extra_cells", file=pair.file, line=pair.line, cells=cells, width=width)
    report.skip("extra_cells", pair)
