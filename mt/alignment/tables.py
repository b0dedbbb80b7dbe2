"""The texts in one language of the formats that can have several: tables, PO and XLIFF."""

from collections.abc import Iterable, Iterator

from mt.alignment.sentence import Paragraph
from mt.errors import MtError
from mt.files.inputs import Input
from mt.files.text import whole_lines
from mt.formats import xml
from mt.formats.po import catalog as po
from mt.formats.reading import ReadOptions, ReadReport, lines_of, text_of
from mt.formats.tables.columns import columns_in_language
from mt.formats.tables.delimited import TAB, Dialect, find_dialect
from mt.formats.tables.pairs import Row
from mt.formats.tables.xlsx import open_sheets, sheet_rows
from mt.formats.unit import MESSAGE, State, Unit
from mt.formats.xliff import units as xliff
from mt.text.languages import names_other_language
from mt.text.segment import Segment


def delimited_paragraphs(file: Input, options: ReadOptions, report: ReadReport) -> Iterator[Paragraph]:
    try:
        dialect = find_dialect(file, options, report)
    except MtError:  # It has only one column.
        dialect = Dialect(TAB, has_quoting=file.suffix == ".csv", has_hint=False)
    return _cells(dialect.rows(lines_of(file, options, report), file.name), options.direction.source)


def workbook_paragraphs(file: Input, options: ReadOptions, report: ReadReport) -> Iterator[Paragraph]:
    with open_sheets(file) as sheets:
        for sheet in sheets:
            sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the table short.
            yield from _cells(sheet_rows(sheet, file), options.direction.source)


def po_paragraphs(file: Input, options: ReadOptions, report: ReadReport) -> Iterator[Paragraph]:
    text = whole_lines(text_of(file, options, report, declared=po.declared_encoding(file.head())), file.name)
    return _texts_in_language(list(po.read_units(text, file.name)), options.direction.source)


def xliff_paragraphs(file: Input, options: ReadOptions, report: ReadReport) -> Iterator[Paragraph]:
    text = text_of(file, options, report, declared=xml.declared_encoding(file.head()))
    elements = xml.stream_elements(text, file.name, tuple(xliff.VERSIONS))
    units = [unit for element in elements for unit in xliff.read_units(element, with_labels=False)]
    return _texts_in_language(units, options.direction.source)


def _cells(rows: Iterable[Row], language: str) -> Iterator[Paragraph]:
    """Yield the cells of the column that the first row names after the language, or else all cells."""
    columns = None
    for line, cells in rows:
        if columns is None:
            columns = columns_in_language(cells, language)
            if columns:
                continue
        for column, cell in enumerate(cells):
            if not columns or column in columns:
                yield Paragraph.at(line, Segment(cell))


def _texts_in_language(units: list[Unit], language: str) -> Iterator[Paragraph]:
    """Yield the finished translations. If there are none, or they are in another language, yield the sources."""
    translated = [unit for unit in units if unit.state is State.TRANSLATED and unit.target.text]
    label = translated[0].target_lang if translated else ""
    if translated and not (label and names_other_language(label, language)):
        return (Paragraph.at(unit.line, unit.target, MESSAGE) for unit in translated)
    return (Paragraph.at(unit.line, unit.source, MESSAGE) for unit in units if unit.state is not State.OBSOLETE)
