"""The counts and warnings at the end of a translation, as data. The caller puts them into words."""

import csv
import io
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import regex

from mt.formats.tables.gaps import FORMULA_START, INNER_FORMULA
from mt.translation.flags import Flag, flag_of, is_untranslated, severity
from mt.translation.results import Result

REVIEW_COLUMNS = ("line", "id", "flags", "source", "translation", "score")
# A cell that a spreadsheet would read as a formula, a number, a date or a truth value.
_NOT_TEXT = regex.compile(rf"(?i){FORMULA_START}|(?:[\W_]*+\d[\W\d_e]*+|true|false)$")


@dataclass(kw_only=True)
class Summary:
    glossary_size: int | None = None
    """The number of terms in the glossary, or None if there is no glossary."""
    has_memory: bool = False
    lists_flagged: bool = False
    """Whether to keep the flagged results. Without them, a summary stays small however long the input is."""

    texts: int = 0
    untranslated: int = 0
    """The number of texts that were left wholly or partly in the source language."""
    from_memory: int = 0
    close_matches: int = 0
    """The number of texts for which the memory has a similar entry, but none that could be reused."""
    matched_terms: Counter[str] = field(default_factory=Counter)
    flagged: int = 0
    flags: Counter[Flag] = field(default_factory=Counter)
    flagged_results: list[Result] = field(default_factory=list)

    kept_files: list[Path] = field(default_factory=list)
    """The outputs of a folder that already existed, and were not translated again."""
    outdated_files: list[Path] = field(default_factory=list)
    """The kept files that are older than their sources."""

    def add(self, results: Iterable[Result], file: str = "") -> None:
        """Count more results. `file` names their file within a folder."""
        for result in results:
            self.texts += 1
            self.untranslated += is_untranslated(result.flags)
            self.from_memory += result.origin == "memory"
            self.close_matches += result.match is not None
            self.matched_terms.update(result.terms)
            self.flagged += bool(result.flags)
            self.flags.update(map(flag_of, result.flags))
            if result.flags and self.lists_flagged:
                full_id = ": ".join(filter(None, [file, result.id]))
                self.flagged_results.append(replace(result, id=full_id, line=result.line or self.texts))

    def review_table(self) -> bytes:
        """Return the flagged results as a CSV file, the worst first."""
        text = io.StringIO()
        table = csv.writer(text, quoting=csv.QUOTE_ALL)
        table.writerow(REVIEW_COLUMNS)
        for result in sorted(self.flagged_results, key=lambda result: (-severity(result.flags), result.score)):
            cells = (result.id, "; ".join(result.flags), result.source, result.translation)
            table.writerow([result.line, *map(_as_text, cells), f"{result.score:.2f}"])
        return text.getvalue().encode("utf-8-sig")  # Excel needs the byte order mark to read UTF-8.


def _as_text(cell: str) -> str:
    """Add apostrophes so that a spreadsheet shows a cell as text.

    Where Excel expects semicolons as separators, it splits a row at each semicolon, even inside a quoted cell. So a
    formula could also start in the middle of a cell.
    """
    marked = INNER_FORMULA.sub("'", cell)
    return f"'{marked}" if _NOT_TEXT.match(cell) else marked
