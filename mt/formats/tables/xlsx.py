"""Reading Excel workbooks."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import islice
from typing import Any

from mt.errors import MtError
from mt.files.inputs import Input
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.formats.tables.pairs import SAMPLE_ROWS, Row, find_header, table_pairs

WORKBOOK_MEMBER = "xl/workbook.xml"  # A zip that contains this file is a workbook.
EXCEL_ROWS = 1 << 20  # A sheet cannot have more rows.
EXCEL_DIGITS = 15  # Excel shows this many digits of a number.
ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")  # A workbook stores a CR in this way.


def workbook_pairs(file: Input, options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    report.format = "xlsx"
    with open_sheets(file) as sheets:
        yield from _sheet_pairs(sheets, file, options, report)


@contextmanager
def open_sheets(file: Input) -> Iterator[list[Any]]:
    """Open the sheets that are not hidden, or all sheets if every one is hidden."""
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles and other parts that are not read.
    with file.seekable() as stream:
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        except Exception as error:  # openpyxl passes on any exception of its parsers.
            raise _damaged(file, error) from None
        with closing(book):
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            yield visible or book.worksheets


def _sheet_pairs(sheets: list[Any], file: Input, options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    """Yield the pairs of every sheet that has the header, or else of the first sheet that has two columns."""
    heights = {}
    tables = []
    with_header = []
    for sheet in sheets:
        heights[sheet] = sheet.max_row or EXCEL_ROWS
        sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the table short.
        sample = list(islice(sheet_rows(sheet, file), SAMPLE_ROWS))
        if any(len(cells) - cells.count("") > 1 for _, cells in sample):
            tables.append(sheet)
        if find_header(sample, options):
            with_header.append(sheet)
    chosen = with_header or tables[:1] or sheets[:1]
    if left_out := [sheet.title for sheet in tables if sheet not in chosen]:
        report.notify("sheets_left_out", file=file.name, sheets=left_out)
    for sheet in chosen:
        name = f"{file.name} [{sheet.title}]" if len(tables) > 1 else file.name
        for pair in table_pairs(sheet_rows(sheet, file), name, options, report):
            report.set_progress(min(pair.line / heights[sheet], 1))
            yield pair


def _damaged(file: Input, error: Exception) -> MtError:
    return MtError(f"{file.name} is not a readable workbook ({str(error)[:200]}). Open it and save it again as xlsx.")


def sheet_rows(sheet: Any, file: Input) -> Iterator[Row]:
    try:
        for number, cells in enumerate(islice(sheet.iter_rows(), EXCEL_ROWS), 1):
            texts = [_cell_text(cell) for cell in cells]
            if any(texts):
                yield number, texts
    except Exception as error:
        raise _damaged(file, error) from None


def _cell_text(cell: Any) -> str:
    """Return the text of the cell as the user sees it."""
    value = cell.value
    if value is None or cell.data_type == "e":  # A formula with an error is not a translation.
        return ""
    if isinstance(value, str):
        return ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float):
        return _number_text(value, cell.number_format or "")
    return str(value)


def _number_text(value: float, number_format: str) -> str:
    if number_format.endswith("%"):
        return f"{value * 100:.{EXCEL_DIGITS}g}%"
    text = f"{value:.{EXCEL_DIGITS}g}"
    if set(number_format) == {"0"}:  # The format 000 shows 7 as 007.
        return text.zfill(len(number_format))
    return text
