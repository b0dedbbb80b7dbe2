"""Writing tables whose text a spreadsheet shows as text, and never runs as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

import regex

# A spreadsheet takes a cell that starts like this for a formula, unless the whole cell is a number.
_FORMULA_START = r"\s*+[=+@＝＋－＠-]|[\t\r]"
_FORMULA = re.compile(rf"(?![-+]?[\d.,]++%?\Z)(?:{_FORMULA_START})")
# Where a formula would start if a spreadsheet split a cell at a different separator. ";-)" is not a formula.
INNER_FORMULA = re.compile(r'(?<=[,;\t\r\n])(?="?(?:[=＝]|[+@＋－＠-]{1,3}[\w("]))')
# A cell that a spreadsheet would read as a formula, a number, a date or a truth value.
_NOT_TEXT = regex.compile(rf"(?i){_FORMULA_START}|(?:[\W_]*+\d[\W\d_e]*+|true|false)$")
_FORMULA_AFTER_QUOTES = re.compile(rf"""['"]*+(?:{_FORMULA_START})""")

ESCAPING_COLUMN = "source_place"  # A table with this column is from `mt align`, which writes its cells with `escaped`.


def without_formula(cell: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def escaped(cell: str) -> str:
    """Like `without_formula`, but so that `unescaped` gives back any text. Some alphabets have both ' and +."""
    return f"'{cell}" if _FORMULA_AFTER_QUOTES.match(cell) else cell


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA_AFTER_QUOTES.match(cell) else cell


def review_table(columns: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """Return a CSV file for a person to read. A string stays text, and a number stays a number."""
    text = io.StringIO()
    table = csv.writer(text, quoting=csv.QUOTE_ALL)
    table.writerow(columns)
    table.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Excel needs the byte order mark to read UTF-8.


def _as_text(cell: str) -> str:
    """Add apostrophes so that a spreadsheet shows a cell as text.

    Where Excel expects semicolons as separators, it splits a row at each semicolon, even inside a quoted cell. So a
    formula could also start in the middle of a cell.
    """
    marked = INNER_FORMULA.sub("'", cell)
    return f"'{marked}" if _NOT_TEXT.match(cell) else marked
