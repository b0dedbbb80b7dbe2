"""TSV and CSV: finding the separator, and whether quotes are syntax or text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, dropwhile, islice

from mt.errors import MtError
from mt.files import limits
from mt.files.inputs import Input
from mt.formats.columns import SAMPLE_ROWS, Row, find_header, table_pairs
from mt.formats.reading import Pair, Reading

ALIGNER_SEPARATOR = " ||| "  # as word aligners read
SEPARATORS = ("\t", ALIGNER_SEPARATOR, ";", ",", "|")
EXCEL_HINT = re.compile(r'"?sep=([^\w\s"]|\t)"?[\s,;]*')
TSV_CELL = re.compile(r'(?:"((?:[^"]|"")*+)"|([^\t\n"]*+))([\t\n])')
QUOTE_SAMPLE = 2000  # lines
TITLE_LINES = 3
SAMPLE_CHARACTERS = 4_000_000


def delimited_pairs(file: Input, reading: Reading) -> Iterator[Pair]:
    sample = _sample(reading.lines(file), SAMPLE_ROWS)
    if not sample:
        return
    hint = EXCEL_HINT.fullmatch(sample[0])
    separator = hint[1] if hint else _separator(sample, file, reading)
    reading.format = "TSV" if separator == "\t" else "CSV"
    quoted = _is_quoted_export(reading.lines(file)) if separator == "\t" else separator != ALIGNER_SEPARATOR
    if quoted and separator == "\t":
        reading.notify(f"{file.name} is a spreadsheet's export, so the quotes around its cells are removed.")
    rows = _rows(reading.lines(file), separator, quoted, file.name)
    yield from table_pairs((row for row in rows if row[0] > 1) if hint else rows, file.name, reading, ragged=True)


def _sample(lines: Iterable[str], count: int) -> list[str]:
    """The first lines that are not blank."""
    sample, size = [], 0
    for line in islice((line for line in lines if line.strip()), count):
        sample.append(line)
        if (size := size + len(line)) > SAMPLE_CHARACTERS:
            break
    return sample


def _rows(lines: Iterable[str], separator: str, quoted: bool, name: str, strict: bool = True) -> Iterator[Row]:
    if not quoted:
        yield from ((number, line.split(separator)) for number, line in enumerate(lines, 1))
        return
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE))
    ended = (line.replace("\r", " ") + "\n" for line in lines)  # the parser takes a stray CR for a line end
    reader = csv.reader(ended, delimiter=separator, strict=strict, skipinitialspace=separator != "\t")
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise MtError(
            f"{name}, line {start}: a cell starts with a quote, but does not end with one ({error}). "
            'Put the whole cell in quotes and double the quotes inside it (""), or save the file as TSV.'
        ) from None


def _separator(sample: Sequence[str], file: Input, reading: Reading) -> str:
    """The one that reveals a header, or else the one that makes the most regular table."""
    tables: dict[str, list[Row]] = {}
    for separator in SEPARATORS:
        if any(separator in line for line in sample):
            tables[separator] = []
            with suppress(MtError):
                tables[separator] += _rows(sample, separator, separator in ";,|", file.name, strict=False)
    headers = {separator: find_header(rows, reading) for separator, rows in tables.items()}
    if found := {separator: header[0] for separator, header in headers.items() if header}:
        return min(found, key=found.__getitem__)

    def regularity(separator: str) -> float:
        rows = list(dropwhile(lambda cells: len(cells) < 2, (cells for _, cells in tables[separator])))
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        titles = len(tables[separator]) - len(rows)
        count = len(rows) + (titles if titles > min(len(rows), 5) else titles / 4)
        if separator in ("\t", ALIGNER_SEPARATOR):  # running text has none of these
            return 2 * widths.total() / max(count, 1)
        # In running text a comma has a space after it. As a separator, it seldom has.
        text = "\n".join(sample)
        prose = text.count(separator + " ") / text.count(separator)
        if file.suffix != ".csv" and prose > 0.9 and separator != "|":
            return 0
        return max(widths.values(), default=0) / max(count, 1) - prose / 20

    best = max(tables, key=regularity, default=None)
    if best is None or regularity(best) < (0.4 if file.suffix == ".csv" else 0.7):
        raise MtError(
            f"{file.name} does not hold two languages: its lines are not split into columns by tabs, commas or "
            "semicolons. For one file for each language, give their prefix (train for train.en and train.de) or "
            "both names (a.txt::b.txt)."
        )
    return best


def _is_quoted_export(lines: Iterator[str]) -> bool:
    """Whether a spreadsheet put the quotes there. It quotes a whole cell, and only for a reason."""
    before, first = next(((number, line) for number, line in enumerate(lines) if '"' in line), (0, ""))
    sample = _sample(chain([first], lines), QUOTE_SAMPLE)
    text = "".join(line + "\n" for line in sample)
    quoted, bare, position = [], [], 0
    while cell := TSV_CELL.match(text, position):
        quoted += [] if cell[1] is None else [cell[1]]
        bare += [cell[2]] if cell[2] and not cell[2].isdecimal() else []
        position = cell.end()
    cut_off = len(sample) == QUOTE_SAMPLE and text.count("\n", position) < 20  # by the end of the sample
    if not quoted or (position < len(text) and not cut_off):
        return False
    spans_lines = any("\n" in cell for cell in quoted)
    if spans_lines and len({line.count("\t") for line in sample}) == 1 and '""' not in text and bare:
        return False  # a quotation that runs over two rows
    if spans_lines or any('""' in cell or "\t" in cell for cell in quoted):
        return True
    by_commas = all("," in cell for cell in quoted) and not any("," in cell for cell in bare)
    every_cell = not bare and (not before or (before <= TITLE_LINES and len(sample) > before))
    return every_cell or (by_commas and len(quoted) >= 4)
