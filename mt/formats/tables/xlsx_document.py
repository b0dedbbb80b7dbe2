"""Filling the empty cells of a workbook. openpyxl only reads it, as saving would lose its charts and pictures."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from lxml import etree

from mt.files.inputs import Input
from mt.formats import xml
from mt.formats.office import Package
from mt.formats.reading import ReadOptions
from mt.formats.tables.gaps import Gap, find_gaps, no_header
from mt.formats.tables.xlsx import open_sheets, sheet_rows
from mt.formats.unit import Translation

_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

_Place = tuple[xml.Element, Gap]  # A gap, with the element of its row.


class XlsxDocument:
    def __init__(self, content: bytes, name: str, options: ReadOptions) -> None:
        self._package = Package(content, name)
        self._sheets_to_fill: dict[str, xml.Tree] = {}  # by their part of the package
        self._places: list[_Place] = []
        file = Input.of_bytes(name, content)
        parts = self._parts_by_title()
        has_header = False
        with open_sheets(file) as sheets:
            for sheet in sheets:
                tree = self._package.tree(parts[sheet.title])  # This comes first, because it checks the limits.
                sheet.reset_dimensions()
                gaps = find_gaps(list(sheet_rows(sheet, file)), f"{name} [{sheet.title}]", options, is_delimited=False)
                has_header |= gaps is not None
                if gaps and (places := _fillable_places(gaps, tree)):
                    self._sheets_to_fill[parts[sheet.title]] = tree
                    self._places += places
        if not has_header:
            raise no_header(name, options)
        self.units = [gap.unit for _, gap in self._places]

    def _parts_by_title(self) -> dict[str, str]:
        workbook = self._package.main_part()
        related = self._package.related(workbook)
        parts = {}
        for sheet in self._package.tree(workbook).iter("{*}sheet"):
            relation = next((value for key, value in sheet.items() if key.endswith("}id")), "")
            parts[sheet.get("name")] = related.get(relation, ("", "a sheet"))[1]
        return parts

    def write(self, translations: Sequence[Translation]) -> bytes:
        for (row, gap), translation in zip(self._places, translations, strict=True):
            cell = _cell_for(row, gap)
            del cell[:]
            cell.set("t", "inlineStr")  # This keeps it text, even if it starts like a formula.
            text = xml.new_child(xml.new_child(cell, "is"), "t", {xml.XML_SPACE: "preserve"})
            text.text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", translation.segment.text)
        return self._package.write(self._sheets_to_fill)


def _fillable_places(gaps: list[Gap], sheet: xml.Tree) -> list[_Place]:
    """Leave out a cell with a formula, which is not empty, and a cell merged into another, which is not shown."""
    rows = {}
    line = 0
    for row in sheet.iter("{*}row"):
        line = int(float(row.get("r", line + 1)))
        rows[line] = row
    merged = _merged_into_others(gaps, sheet)
    places = []
    for gap in gaps:
        cell = _cells_of(rows[gap.line]).get(gap.column)
        has_formula = cell is not None and xml.first_child(cell, "f") is not None
        if not has_formula and (gap.line, gap.column) not in merged:
            places.append((rows[gap.line], gap))
    return places


def _merged_into_others(gaps: list[Gap], sheet: xml.Tree) -> set[tuple[int, int]]:
    """Find the line and column of each gap that lies in a merged range, other than as its first cell."""
    from openpyxl.worksheet.cell_range import CellRange

    lines_by_column: dict[int, list[int]] = {}
    for gap in gaps:
        lines_by_column.setdefault(gap.column, []).append(gap.line)
    merged: set[tuple[int, int]] = set()
    for element in sheet.iter("{*}mergeCell"):
        cells = CellRange(element.get("ref"))
        first_cell = (cells.min_row, cells.min_col - 1)
        for column, lines in lines_by_column.items():
            if cells.min_col <= column + 1 <= cells.max_col:
                covered = lines[bisect_left(lines, cells.min_row) : bisect_right(lines, cells.max_row)]
                merged |= {(line, column) for line in covered} - {first_cell}
    return merged


def _cells_of(row: xml.Element) -> dict[int, xml.Element]:
    """Return a row's cells by column index, from 0. A cell that states no column follows the cell before it."""
    from openpyxl.utils.cell import coordinate_to_tuple

    cells = {}
    column = -1
    for cell in row.iterchildren("{*}c"):
        column = coordinate_to_tuple(cell.get("r"))[1] - 1 if cell.get("r") else column + 1
        cells[column] = cell
    return cells


def _cell_for(row: xml.Element, gap: Gap) -> xml.Element:
    """Return the cell of a gap, and create it if the row does not have it."""
    from openpyxl.utils.cell import get_column_letter

    cells = _cells_of(row)
    if gap.column in cells:
        return cells[gap.column]
    coordinate = f"{get_column_letter(gap.column + 1)}{gap.line}"
    cell = etree.Element(etree.QName(etree.QName(row).namespace, "c"), r=coordinate)
    row.insert(sum(column < gap.column for column in cells), cell)
    row.attrib.pop("spans", None)  # This optional list of the columns is now out of date.
    return cell
