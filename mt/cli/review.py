"""The translations to check: a count at the end, and for `--review` a table of them."""

import csv
import io
from collections import Counter
from pathlib import Path

import regex

from mt import console
from mt.files.outputs import write_output
from mt.formats.notices import describe_counts
from mt.translation.flags import Flag, flag_of, severity
from mt.translation.results import Result

COLUMNS = ("line", "id", "flags", "source", "translation", "score")
# What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_TEXT = regex.compile(r"(?i)\s*+[=+@＝＋－＠-]|[\t\r]|(?:[\W_]*+\d[\W\d_e]*+|true|false)$")


class Review:
    def __init__(self, path: Path | None, unit: str) -> None:
        """`unit` is what a result is called: a line or a text."""
        self._path = path
        self._unit = unit
        self._total = 0
        self._flagged = 0
        self._counts: Counter[Flag] = Counter()
        self._rows: list[tuple[int, Result]] = []

    def add(self, line: int, result: Result) -> None:
        self._total += 1
        self._flagged += bool(result.flags)
        self._counts.update(map(flag_of, result.flags))
        if result.flags and self._path:
            self._rows.append((line, result))

    def close(self) -> None:
        if self._path:
            write_output(self._path, self._table())
        if not self._flagged:
            return
        counts = describe_counts({flag: self._counts[flag] for flag in Flag})
        where = f"{self._path} lists them" if self._path else "--review FILE.csv would list them"
        console.say(f"{self._unit.title()}s to check: {self._flagged:,} of {self._total:,} ({counts}). {where}.")

    def _table(self) -> bytes:
        """Worst first. Excel needs the byte order mark to read UTF-8."""
        text = io.StringIO()
        table = csv.writer(text)
        table.writerow(COLUMNS)
        for line, result in sorted(self._rows, key=lambda row: (-severity(row[1].flags), row[1].score)):
            cells = (result.id, "; ".join(result.flags), result.source, result.translation)
            table.writerow([line, *map(_as_text, cells), f"{result.score:.2f}"])
        return text.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    return f"'{cell}" if _NOT_TEXT.match(cell) else cell
