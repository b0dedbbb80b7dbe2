"""What `mt translate` says at the end: what the glossary and the memory gave, and which translations to check."""

import csv
import io
from collections import Counter
from dataclasses import replace
from pathlib import Path

import regex

from mt import console
from mt.files.outputs import write_output
from mt.formats.notices import describe_counts
from mt.formats.tables.gaps import FORMULA_START, INNER_FORMULA
from mt.translation.flags import Flag, flag_of, severity
from mt.translation.results import Result

COLUMNS = ("line", "id", "flags", "source", "translation", "score")
# What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_TEXT = regex.compile(rf"(?i){FORMULA_START}|(?:[\W_]*+\d[\W\d_e]*+|true|false)$")


class Review:
    def __init__(self, path: Path | None, unit: str, *, terms: int | None, has_memory: bool) -> None:
        """`unit` is what a result is called: a line or a text. `terms` is the size of any glossary."""
        self.file = ""
        """Which of a folder's is being translated."""
        self._terms = terms
        self._has_memory = has_memory
        self._matched_terms: Counter[str] = Counter()
        self._reused = 0
        self._offered = 0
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
        self._matched_terms.update(result.terms)
        self._reused += result.origin == "memory"
        self._offered += result.match is not None
        if result.flags and self._path:
            self._rows.append((line, replace(result, id=": ".join(filter(None, [self.file, result.id])))))

    def close(self) -> None:
        if self._path:
            write_output(self._path, self._table())
        if self._has_memory:
            console.say(
                f"{self._unit.title()}s from the memory: {self._reused:,} of {self._total:,}. "
                f"With a close match there: {self._offered:,}."
            )
        if self._terms is not None:
            matched = self._matched_terms
            console.say(
                f"Glossary terms that matched: {len(matched):,} of {self._terms:,}. Matches: {matched.total():,}."
            )
        if not self._flagged:
            return
        counts = describe_counts({flag: self._counts[flag] for flag in Flag})
        where = f"{self._path} lists them" if self._path else "--review FILE.csv would list them"
        console.say(f"{self._unit.title()}s to check: {self._flagged:,} of {self._total:,} ({counts}). {where}.")

    def _table(self) -> bytes:
        """Worst first. Excel needs the byte order mark to read UTF-8."""
        text = io.StringIO()
        table = csv.writer(text, quoting=csv.QUOTE_ALL)
        table.writerow(COLUMNS)
        for line, result in sorted(self._rows, key=lambda row: (-severity(row[1].flags), row[1].score)):
            cells = (result.id, "; ".join(result.flags), result.source, result.translation)
            table.writerow([line, *map(_as_text, cells), f"{result.score:.2f}"])
        return text.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    """Where Excel expects semicolons, it splits a row at each one, also inside the quotes of a cell."""
    marked = INNER_FORMULA.sub("'", cell)
    return f"'{marked}" if _NOT_TEXT.match(cell) else marked
