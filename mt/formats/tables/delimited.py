"""Reading TSV and CSV: finding the separator, and deciding whether quotes are syntax or text.

`csv.Sniffer` and CleverCSV are not used, because they fail on ordinary tables of sentences, whose text is full of
commas and quotes.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, dropwhile
from typing import NamedTuple

from mt.errors import MtError
from mt.files import limits
from mt.files.inputs import Input
from mt.formats.reading import Pair, ReadOptions, ReadReport, lines_of
from mt.formats.tables.pairs import SAMPLE_ROWS, USUAL_TITLE_ROWS, Row, find_header, table_pairs

TAB = "\t"
ALIGNER_SEPARATOR = " ||| "  # Word aligners read this format.
CSV_SEPARATORS = (";", ",", "|")
SEPARATORS = (TAB, ALIGNER_SEPARATOR, *CSV_SEPARATORS)
EXCEL_HINT = re.compile(r'"?sep=(?P<separator>[^\w\s"]|\t)"?[\s,;]*')
MAX_SAMPLE_CHARACTERS = 4_000_000

# For `_regularity`.
MIN_REGULARITY = 0.7
MIN_REGULARITY_OF_CSV = 0.4  # The suffix .csv already says that the file is a table.
TITLE_WEIGHT = 0.25  # A title row counts this much against a separator.
RARE_SEPARATOR_BONUS = 2  # Prose has no tabs, so a tab needs to split only half as many lines.
PROSE_SHARE = 0.9  # If this share of the commas has a space after it, they are punctuation.
PROSE_PENALTY = 0.05  # This is only enough to break a tie.

TSV_CELL = re.compile(r'(?:"(?P<quoted>(?:[^"]|"")*+)"|(?P<unquoted>[^\t\n"]*+))[\t\n]')
QUOTE_SAMPLE_LINES = 2000
MAX_CELL_LINES = 20  # The end of the sample may cut through a quoted cell of up to this many lines.
MAX_UNQUOTED_TITLE_LINES = 3
MIN_CELLS_QUOTED_FOR_COMMAS = 4  # Fewer quoted cells may be quotations in the text.


class Dialect(NamedTuple):
    separator: str
    has_quoting: bool
    has_hint: bool
    """Whether the first line names the separator for Excel, as in `sep=;`."""

    def rows(self, lines: Iterable[str], name: str) -> Iterator[Row]:
        rows = _quoted_rows(lines, self.separator, name) if self.has_quoting else _plain_rows(lines, self.separator)
        return (row for row in rows if row[0] > 1) if self.has_hint else rows


def delimited_pairs(file: Input, options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    if not _sample(lines_of(file, options, report), 1):
        return
    dialect = find_dialect(file, options, report)
    rows = dialect.rows(lines_of(file, options, report), file.name)
    yield from table_pairs(rows, file.name, options, report, dialect.separator)


def find_dialect(file: Input, options: ReadOptions, report: ReadReport) -> Dialect:
    sample = _sample(lines_of(file, options, report), SAMPLE_ROWS)
    hint = EXCEL_HINT.fullmatch(sample[0]) if sample else None
    separator = hint["separator"] if hint else _find_separator(sample, file, options)
    if separator == TAB:
        report.format = "TSV"
        has_quoting = _is_quoted_export(lines_of(file, options, report))
        if has_quoting:
            report.notify("quoted_export", file=file.name)
    else:
        report.format = "CSV"
        has_quoting = separator != ALIGNER_SEPARATOR
    return Dialect(separator, has_quoting, bool(hint))


def _sample(lines: Iterable[str], count: int) -> list[str]:
    """Return the first lines that are not blank."""
    sample = []
    size = 0
    for line in lines:
        if line.strip():
            sample.append(line)
            size += len(line)
        if len(sample) == count or size > MAX_SAMPLE_CHARACTERS:
            break
    return sample


def _plain_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        yield number, line.split(separator)


def _quoted_rows(lines: Iterable[str], separator: str, name: str, strict: bool = True) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE))  # The limit cannot be set for one reader only.
    ended = (line.replace("\r", " ") + "\n" for line in lines)  # The parser takes a stray CR for a line end.
    reader = csv.reader(ended, delimiter=separator, strict=strict, skipinitialspace=separator != TAB)
    first_line = 1
    try:
        for cells in reader:
            yield first_line, cells
            first_line = reader.line_num + 1
    except csv.Error as error:
        raise MtError(
            f"{name}, line {first_line}: a cell starts with a quote, but does not end with one ({error}). "
            'Put the whole cell in quotes and double the quotes inside it (""), or save the file as TSV.'
        ) from None


def _find_separator(sample: Sequence[str], file: Input, options: ReadOptions) -> str:
    """Choose the separator that gives the earliest header, or else the one that makes the most regular table."""
    text = "\n".join(sample)
    is_named_csv = file.suffix == ".csv"
    trials = {separator: _trial_rows(sample, separator, file.name) for separator in SEPARATORS if separator in text}
    headers = {separator: find_header(rows, options) for separator, rows in trials.items()}
    header_lines = {separator: header[0] for separator, header in headers.items() if header}
    if header_lines:
        return min(header_lines, key=lambda separator: header_lines[separator])
    regularities = {separator: _regularity(rows, separator, text, is_named_csv) for separator, rows in trials.items()}
    needed = MIN_REGULARITY_OF_CSV if is_named_csv else MIN_REGULARITY
    if max(regularities.values(), default=0) < needed:
        raise MtError(
            f"{file.name} does not contain two languages: its lines are not split into columns by tabs, commas or "
            "semicolons. For one file for each language, give their prefix (train for train.en and train.de) or "
            "both names (a.txt::b.txt)."
        )
    return max(regularities, key=lambda separator: regularities[separator])


def _trial_rows(sample: Sequence[str], separator: str, name: str) -> list[Row]:
    """Return the rows that a separator would give, as far as they can be parsed."""
    if separator not in CSV_SEPARATORS:
        return list(_plain_rows(sample, separator))
    rows: list[Row] = []
    with suppress(MtError):
        rows.extend(_quoted_rows(sample, separator, name, strict=False))
    return rows


def _regularity(rows: Sequence[Row], separator: str, text: str, is_named_csv: bool) -> float:
    """Score a separator by the share of lines that it splits into the same number of cells."""
    all_widths = [len(cells) for _, cells in rows]
    body = list(dropwhile(lambda width: width < 2, all_widths))
    titles = len(rows) - len(body)
    are_titles_plausible = titles <= min(len(body), USUAL_TITLE_ROWS)
    title_weight = TITLE_WEIGHT if are_titles_plausible else 1
    row_count = max(len(body) + title_weight * titles, 1)
    widths = Counter(width for width in body if width > 1)
    if separator not in CSV_SEPARATORS:
        return RARE_SEPARATOR_BONUS * widths.total() / row_count
    # In prose, a comma has a space after it. A separator rarely does.
    prose_share = text.count(separator + " ") / text.count(separator)
    if prose_share > PROSE_SHARE and separator != "|" and not is_named_csv:
        return 0
    return max(widths.values(), default=0) / row_count - PROSE_PENALTY * prose_share


def _is_quoted_export(lines: Iterator[str]) -> bool:
    """Tell whether a spreadsheet put the quotes into a TSV file.

    A spreadsheet quotes only whole cells. It quotes either all of them, or those that contain a special character.
    """
    lines_before, sample = _sample_from_first_quote(lines)
    text = "".join(line + "\n" for line in sample)
    quoted, unquoted, rest = _parse_tsv_cells(text)
    is_cut_by_sample = len(sample) == QUOTE_SAMPLE_LINES and rest.count("\n") < MAX_CELL_LINES
    if not quoted or (rest and not is_cut_by_sample):
        return False
    if any("\n" in cell for cell in quoted):
        has_whole_rows = len({line.count(TAB) for line in sample}) == 1
        is_quotation_over_two_rows = has_whole_rows and '""' not in text and bool(unquoted)
        return not is_quotation_over_two_rows
    if any('""' in cell or TAB in cell for cell in quoted):
        return True
    has_only_titles_before = lines_before <= MAX_UNQUOTED_TITLE_LINES and lines_before < len(sample)
    if not unquoted and has_only_titles_before:  # Every cell is quoted.
        return True
    is_quoted_for_commas = all("," in cell for cell in quoted) and not any("," in cell for cell in unquoted)
    return is_quoted_for_commas and len(quoted) >= MIN_CELLS_QUOTED_FOR_COMMAS


def _sample_from_first_quote(lines: Iterator[str]) -> tuple[int, list[str]]:
    """Return the number of lines before the first line with a quote, and a sample that starts with that line."""
    for lines_before, line in enumerate(lines):
        if '"' in line:
            return lines_before, _sample(chain([line], lines), QUOTE_SAMPLE_LINES)
    return 0, []


def _parse_tsv_cells(text: str) -> tuple[list[str], list[str], str]:
    """Return the quoted cells, the unquoted text cells, and the rest of the text from the first misplaced quote."""
    quoted: list[str] = []
    unquoted: list[str] = []
    position = 0
    while cell := TSV_CELL.match(text, position):
        if cell["quoted"] is not None:
            quoted.append(cell["quoted"])
        elif cell["unquoted"] and not cell["unquoted"].isdecimal():  # A number is never quoted.
            unquoted.append(cell["unquoted"])
        position = cell.end()
    return quoted, unquoted, text[position:]
