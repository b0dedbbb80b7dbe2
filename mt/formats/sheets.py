"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from typing import Any

from mt.errors import MtError
from mt.files.inputs import Input
from mt.formats.columns import SAMPLE_ROWS, Row, find_header, table_pairs
from mt.formats.reading import Pair, Reading, listed

EXCEL_ROWS = 1 << 20
ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")  # how a workbook stores a CR


def workbook_pairs(file: Input, reading: Reading) -> Iterator[Pair]:
    """Every sheet that has the header, or else the first that has two columns."""
    import openpyxl

    reading.format = "xlsx"
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and the like, which are not read
    with file.seekable() as stream:
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        except Exception as error:  # openpyxl lets through whatever its parsers raise
            raise _damaged(file, error) from None
        with closing(book):
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"] or book.worksheets
            heights = {sheet: sheet.max_row or EXCEL_ROWS for sheet in sheets}
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs write a wrong size, which would cut the table short
            samples = {sheet: list(islice(_rows(sheet, file), SAMPLE_ROWS)) for sheet in sheets}
            tables = [sheet for sheet in sheets if any(sum(map(bool, cells)) > 1 for _, cells in samples[sheet])]
            chosen = [sheet for sheet in tables if find_header(samples[sheet], reading)] or (tables or sheets)[:1]
            if left := [sheet.title for sheet in tables if sheet not in chosen]:
                reading.notify(
                    f"{file.name}: sheets without a header for the two languages are left out: {listed(left)}."
                )
            for sheet in chosen:
                name = f"{file.name} [{sheet.title}]" if len(tables) > 1 else file.name
                yield from table_pairs(_rows(sheet, file, heights[sheet]), name, reading)


def _damaged(file: Input, error: Exception) -> MtError:
    return MtError(f"{file.name} is not a readable workbook ({str(error)[:200]}). Open it and save it again as xlsx.")


def _rows(sheet: Any, file: Input, height: int = EXCEL_ROWS) -> Iterator[Row]:
    try:
        for number, cells in enumerate(islice(sheet.iter_rows(), EXCEL_ROWS), 1):
            file.share_read = number / max(number, height)
            if any(texts := [_text(cell) for cell in cells]):
                yield number, texts
    except Exception as error:
        raise _damaged(file, error) from None


def _text(cell: Any) -> str:
    """The cell as the user sees it."""
    value = cell.value
    if value is None or cell.data_type == "e":  # a failed formula translates nothing
        return ""
    if isinstance(value, str):
        return ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float):
        digits = cell.number_format or ""
        if digits.endswith("%"):
            return f"{value * 100:.15g}%"
        return f"{value:.15g}".zfill(0 if digits.strip("0") else len(digits))
    return str(value)
