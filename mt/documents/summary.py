"""The counts and warnings at the end of a translation, as data. `report` puts them into words."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from mt.formats.tables.formulas import review_table
from mt.text.verses import chapter_of
from mt.translation.flags import Flag, flag_of, is_untranslated, severity
from mt.translation.results import Result

REVIEW_COLUMNS = ("line", "id", "flags", "source", "translation", "score", "estimate")


@dataclass
class Mean:
    total: float = 0
    count: int = 0

    def add(self, value: float) -> None:
        self.total += value
        self.count += 1

    @property
    def value(self) -> float:
        return self.total / self.count


@dataclass(kw_only=True)
class Summary:
    glossary_size: int | None = None
    """The number of terms in the glossary, or None if there is no glossary."""
    has_memory: bool = False
    lists_flagged: bool = False
    """Whether to keep the flagged results. Without them, a summary stays small however long the input is."""
    unrelated_chrf: float | None = None
    """The score of unrelated text in the target language, if the model's calibration has it."""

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

    estimate: Mean = field(default_factory=Mean)
    """The mean estimate of the texts that have one."""
    estimate_by_chapter: defaultdict[tuple[str, int], Mean] = field(default_factory=lambda: defaultdict(Mean))
    """The same for the verses of scripture, by book and chapter."""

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
            if result.estimate is not None:
                self.estimate.add(result.estimate)
                if chapter := chapter_of(result.id):
                    self.estimate_by_chapter[chapter].add(result.estimate)
            if result.flags and self.lists_flagged:
                full_id = ": ".join(filter(None, [file, result.id]))
                self.flagged_results.append(replace(result, id=full_id, line=result.line or self.texts))

    def review_table(self) -> bytes:
        """Return the flagged results as a CSV file, the worst first."""
        worst_first = sorted(self.flagged_results, key=lambda result: (-severity(result.flags), result.score))
        rows = [
            (
                each.line,
                each.id,
                "; ".join(each.flags),
                each.source,
                each.translation,
                round(each.score, 2),
                each.estimate,
            )
            for each in worst_first
        ]
        return review_table(REVIEW_COLUMNS, rows)
