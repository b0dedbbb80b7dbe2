"""Reading pairs from the rows of any table. It may have title rows, a header, and more than two columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import PurePath
from statistics import mode
from typing import NamedTuple

from mt.errors import MtError
from mt.files import limits
from mt.formats.notices import ROWS_ARE_SKIPPED, Notice
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.formats.tables import columns
from mt.formats.tables.columns import count_filled
from mt.formats.tables.formulas import ESCAPING_COLUMN, unescaped
from mt.text.direction import Direction
from mt.text.languages import base_language, matching_labels

Row = tuple[int, Sequence[str]]  # The row's line number, and its cells.

SAMPLE_ROWS = 200  # The layout is found from this many rows.
MAX_TITLE_ROWS = 20  # A header may be this far down.
USUAL_TITLE_ROWS = 5  # A header that names no languages may be only this far down.
OPTIONAL_COLUMN_ROWS = 10  # A column counts if more than one row in this many fills it.
NUMBER_OR_BLANK = re.compile(r"\s*+\d*+\s*+")


class TableLayout(NamedTuple):
    """The indexes of the columns that are read, and the header that they were found in."""

    source: int
    target: int
    header: Row | None
    width: int
    """The number of columns. A row with more cells has a separator in its text."""
    id: int | None = None

    def pair(self, cells: Sequence[str], file: str, line: int) -> Pair:
        source = cells[self.source] if self.source < len(cells) else ""
        target = cells[self.target] if self.target < len(cells) else ""
        key = cells[self.id] if self.id is not None and self.id < len(cells) else ""
        if self.header and ESCAPING_COLUMN in self.header[1]:
            source, target = unescaped(source), unescaped(target)
        return Pair(source, target, file, line, key)


def table_pairs(
    rows: Iterable[Row], name: str, options: ReadOptions, report: ReadReport, separator: str | None = None
) -> Iterator[Pair]:
    """Yield the pairs of a table. `separator` is given for a text file, where a row can have too many cells."""
    filled = (row for row in rows if "".join(row[1]).strip())
    sample = list(islice(filled, SAMPLE_ROWS))
    if not sample:
        return
    layout = _find_layout(sample, name, options, report, separator)
    first_header_line, first_names = layout.header or (0, ())
    labels = columns.usual_labels(options)  # Only a row with one of these needs the slow test for a header.
    if first_names:
        labels |= {first_names[layout.source], first_names[layout.target]}
    for line, cells in chain(sample, filled):
        pair = layout.pair(cells, name, line)
        if line < first_header_line:
            _skip_title(pair, first_header_line, report)
        elif layout.header and cells == layout.header[1]:  # Joined files repeat their header.
            continue
        elif not labels.isdisjoint(cells) and _is_later_header(cells, pair, layout, options, report):
            layout = _layout_below((line, cells), layout, name, options, report)
        elif separator and len(cells) > layout.width and _used_width(cells) > layout.width:
            _skip_bad_row("extra_cells", pair, options, report, cells=_used_width(cells), width=layout.width)
        elif separator and _has_merged_rows(cells, separator):
            _skip_bad_row("stray_quote", pair, options, report)
        else:
            yield pair


def _skip_title(pair: Pair, header_line: int, report: ReadReport) -> None:
    """Skip a row above the header. Warn if it fills both columns, as sorting may have moved pairs above the header."""
    if pair.source.strip() and pair.target.strip():
        if not report.skipped["above_header"]:
            report.notify("above_header", file=pair.file, line=pair.line, header_line=header_line)
        report.skip("above_header", pair)


def _is_later_header(
    cells: Sequence[str], pair: Pair, layout: TableLayout, options: ReadOptions, report: ReadReport
) -> bool:
    """Tell whether a row is a further header for the same languages.

    A header for other languages only gets a warning, because `es,is` may also be an entry of a word list.
    """
    if options.given_columns and not columns.has_given_names(options):
        return False
    names = layout.header[1] if layout.header else ()
    if columns.names_both_languages(cells, options) and columns.is_header(cells, options):
        return True
    if names and {names[layout.source], names[layout.target]} <= set(cells):
        return True
    if names and columns.is_header_of_another_pair((pair.source, pair.target), names):
        report.notify("other_header", file=pair.file, line=pair.line, names=[pair.source, pair.target])
    return False


def _layout_below(header: Row, above: TableLayout, name: str, options: ReadOptions, report: ReadReport) -> TableLayout:
    line, names = header
    source, target = columns.named_columns(names, f"{name}, line {line},", options)
    if above.header is None and (source, target) != (above.source, above.target):
        report.notify("late_header", file=name, line=line)
    width = len(names) if above.header else max(len(names), above.width)
    return TableLayout(source, target, header, width, columns.id_column(names, (source, target)))


def _has_merged_rows(cells: Sequence[str], separator: str) -> bool:
    """Tell whether a stray quote has merged several rows into one cell. Each line of that cell is then a whole row."""
    for cell in cells:
        if "\n" in cell and separator in cell:
            lines = cell.strip("\n").split("\n")[:-1]
            as_separator = re.compile(rf"(?<!\d){re.escape(separator)}(?! )|{re.escape(separator)}(?![ \d])")
            if lines and all(as_separator.search(line) for line in lines if line):
                return True
    return False


def find_header(rows: Sequence[Row], options: ReadOptions) -> Row | None:
    """Return the first row that names both of the wanted columns, or None."""
    possible = [row for row in rows if 1 < count_filled(row[1]) <= limits.COLUMNS]
    for place, (line, cells) in enumerate(possible[:MAX_TITLE_ROWS]):
        if not columns.is_header(cells, options):
            continue
        if place < USUAL_TITLE_ROWS or options.given_columns or columns.names_both_languages(cells, options):
            return line, cells
        return None  # Far down in a word list, "input, output" is an entry.
    return None


def _find_layout(
    rows: Sequence[Row], name: str, options: ReadOptions, report: ReadReport, separator: str | None
) -> TableLayout:
    first = _first_row_with_two_cells(rows, name)
    header = find_header(rows, options)
    if header is None and (columns.has_given_names(options) or columns.names_other_languages(first[1], options)):
        header = first  # It lacks a column, and `named_columns` will report that.
    first_line = (header or first)[0]
    body = [cells for line, cells in rows if line >= first_line]
    width = len(header[1]) if header else mode(len(cells) for cells in body if len(cells) > 1)
    if separator is None:
        width = max(map(len, body))
    elif separator == "\t":  # In a CSV file, a wider row is much more likely to lack quotes.
        width = _width_with_unnamed_columns(body, width, header is not None, name, report)

    if header:
        names = header[1]
        source, target = columns.named_columns(names, f"{name}, line {header[0]},", options)
        report.columns = [names[source].strip(), names[target].strip()]
        return TableLayout(source, target, header, width, columns.id_column(names, (source, target)))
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


def _first_row_with_two_cells(rows: Sequence[Row], name: str) -> Row:
    """Return the first row that is not a title, which means that it has text in at least two columns."""
    for line, cells in rows:
        filled = count_filled(cells)
        if filled > 1:
            limits.check_columns(name, filled)
            return line, cells
    raise MtError(f"{name} has no row with text in two columns. A table needs a source and a target column.")


def _used_width(cells: Sequence[str]) -> int:
    """Count the cells, without the blank cells at the end."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _width_with_unnamed_columns(
    body: Sequence[Sequence[str]], width: int, has_header: bool, name: str, report: ReadReport
) -> int:
    """Return the table's width, including any further columns that nearly all rows fill.

    If only some rows have more cells, those rows may have a tab in their text.
    """
    widths = sorted(map(_used_width, body[1:] if has_header else body), reverse=True)
    set_aside = max(len(widths) // OPTIONAL_COLUMN_ROWS, 1)  # The widest few rows may be broken.
    widest = max(widths[set_aside:], default=0)
    narrowest = max(min(widths[: len(widths) - len(widths) // OPTIONAL_COLUMN_ROWS], default=0), 2)
    if widest <= narrowest:
        return max(width, widest)
    if has_header:
        return width
    report.notify("uneven_rows", file=name, widths=[narrowest, widest])
    return max(width, widest)


def _first_text_columns(body: Sequence[Sequence[str]], width: int) -> list[int]:
    """Return the first two columns of text. Columns that contain only numbers are ids, and are skipped."""
    found: set[int] = set()
    for cells in body:
        found |= {column for column, cell in enumerate(cells[:width]) if cell and not NUMBER_OR_BLANK.fullmatch(cell)}
    return sorted(found)[:2] if len(found) >= 2 else [0, 1]


def _is_tatoeba_into_english(name: str, direction: Direction) -> bool:
    """Tell whether the file is named like a Tatoeba export (`deu.txt`), and English is the target."""
    stem = PurePath(name).name.partition(".")[0]
    is_into_english = base_language(direction.target) == "en"
    return is_into_english and len(stem) == len("deu") and bool(matching_labels(direction.source, [stem]))


def _skip_bad_row(reason: str, pair: Pair, options: ReadOptions, report: ReadReport, **facts: int) -> None:
    notice = Notice(reason, {"file": pair.file, "line": pair.line, **facts})
    if options.split == "test":  # Skipping a sentence would change the score.
        raise MtError(notice.text.replace(ROWS_ARE_SKIPPED, ""))
    if not report.skipped[reason]:
        report.notices.append(notice)
    report.skip(reason, pair)
