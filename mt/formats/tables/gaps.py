"""The empty cells in a table's target column."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mt.errors import MtError, UnfillableError
from mt.formats.reading import ReadOptions
from mt.formats.stated_languages import require_languages
from mt.formats.tables import columns
from mt.formats.tables.pairs import Row, find_header
from mt.text.characters import is_blank
from mt.text.direction import Direction

# What a spreadsheet takes for a formula, and what it rightly takes for a number.
FORMULA_START = r"\s*+[=+@＝＋－＠-]|[\t\r]"
_FORMULA = re.compile(rf"(?![-+]?[\d.,]++%?\Z)(?:{FORMULA_START})")
# Where a formula would start if a spreadsheet split a cell at another separator than the file's. ";-)" is none.
INNER_FORMULA = re.compile(r'(?<=[,;\t\r\n])(?="?(?:[=＝]|[+@＋－＠-]{1,3}[\w("]))')


class Gap(NamedTuple):
    line: int
    column: int
    source: str
    id: str


def find_gaps(rows: Sequence[Row], name: str, options: ReadOptions, *, is_delimited: bool) -> Iterator[Gap] | None:
    """None if no header names both columns."""
    header = find_header(rows, options)
    if header is None:
        return None
    return _gaps([row for row in rows if row[0] >= header[0]], name, options, is_delimited)


def _gaps(rows: Sequence[Row], name: str, options: ReadOptions, is_delimited: bool) -> Iterator[Gap]:
    """The first row is a header. Joined tables may have more."""
    labels = columns.usual_labels(options)
    for index, (line, cells) in enumerate(rows):
        if index == 0 or (not labels.isdisjoint(cells) and columns.names_both_languages(cells, options)):
            where = f"{name}, line {line},"
            source, target = columns.named_columns(cells, where, options)
            stated = Direction(columns.language_of(cells[source]), columns.language_of(cells[target]))
            require_languages(stated, options.direction, where)
            key = columns.id_column(cells, (source, target))
            width = len(cells)
            continue
        padded = [*cells, *[""] * (width - len(cells))]
        is_empty = is_blank(padded[target])
        # The end of a source that was cut at a separator would pass for its translation.
        if is_delimited and len(cells) > width and (not is_empty or any(map(str.strip, cells[width:]))):
            raise MtError(
                f"{name}, line {line}, has {len(cells)} cells where the header has {width}. A separator in the text "
                "must be removed, or its cell put in quotes. A further column needs a name."
            )
        if is_empty and not is_blank(padded[source]):
            yield Gap(line, target, padded[source], "" if key is None else padded[key])


def no_header(name: str, options: ReadOptions) -> UnfillableError:
    source, target = options.given_columns or options.languages
    return UnfillableError(
        f"{name} has no header with a column for {source or 'the source'} and one for {target or 'the target'}. Add "
        "the column to fill, or name two with --columns SRC,TGT. To translate each line whole, give --format text."
    )


def without_formula(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
