"""Finding the empty cells in a table's target column, which translating will fill."""

from collections.abc import Sequence
from typing import NamedTuple

from mt.errors import MtError, UnfillableError
from mt.formats.reading import ReadOptions, require_languages
from mt.formats.tables import columns
from mt.formats.tables.pairs import Row, find_header
from mt.formats.unit import MESSAGE, Unit
from mt.text.characters import is_blank
from mt.text.direction import Direction
from mt.text.languages import name_and_code
from mt.text.segment import Segment


class Gap(NamedTuple):
    """An empty target cell, with the unit whose translation will fill it."""

    line: int
    column: int
    unit: Unit


def find_gaps(rows: Sequence[Row], name: str, options: ReadOptions, *, is_delimited: bool) -> list[Gap] | None:
    """Return the empty target cells, or None if no header names both columns. Joined tables have several headers."""
    header = find_header(rows, options)
    if header is None:
        return None
    labels = columns.usual_labels(options)
    gaps = []
    for line, cells in rows[rows.index(header) :]:
        if line == header[0] or (not labels.isdisjoint(cells) and columns.names_both_languages(cells, options)):
            where = f"{name}, line {line},"
            source, target = columns.named_columns(cells, where, options)
            stated = Direction(columns.language_of(cells[source]), columns.language_of(cells[target]))
            require_languages(stated, options.direction, where)
            key = columns.id_column(cells, (source, target))
            width = len(cells)
            continue
        padded = [*cells, *[""] * (width - len(cells))]
        is_empty = is_blank(padded[target])
        # If a source was cut at a separator, its second part would look like the translation.
        if is_delimited and len(cells) > width and (not is_empty or any(map(str.strip, cells[width:]))):
            raise MtError(
                f"{name}, line {line}, has {len(cells)} cells where the header has {width}. A separator in the text "
                "must be removed, or its cell put in quotes. A further column needs a name."
            )
        if is_empty and not is_blank(padded[source]):
            row_id = "" if key is None else padded[key]
            gaps.append(Gap(line, target, Unit(row_id, line, Segment(padded[source]), conventions=MESSAGE)))
    return gaps


def no_header(name: str, options: ReadOptions) -> UnfillableError:
    source, target = options.given_columns or [code and name_and_code(code) for code in options.languages]
    return UnfillableError(
        f"{name} has no header with a column for {source or 'the source'} and one for {target or 'the target'}. "
        "Write these names above the texts, and above an empty column to fill. "
        "Or name two columns with --columns SRC,TGT. To translate each line whole, give --format text."
    )
