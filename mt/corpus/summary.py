"""The facts of how a corpus was prepared, and the lines that tell them."""

from dataclasses import dataclass, replace
from typing import Any

from mt.formats.notices import Notice, count_pairs, describe_counts
from mt.formats.reading import ReadReport

SPLIT_TITLES = {"train": "Training", "valid": "Validation", "test": "Test"}


@dataclass(frozen=True)
class SourceSummary:
    """What one DATA argument gave."""

    data: str
    split: str
    pair_count: int
    format: str
    encodings: list[str]
    skipped: dict[str, int]
    notices: list[Notice]

    @classmethod
    def of(cls, data: str, split: str, pair_count: int, report: ReadReport) -> "SourceSummary":
        return cls(data, split, pair_count, report.format, report.encodings, dict(report.skipped), report.notices)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "SourceSummary":
        notices = [Notice(**notice) for notice in fields["notices"]]
        return replace(cls(**fields), notices=notices)

    def lines(self) -> list[str]:
        kind = ", ".join([self.format, *self.encodings])
        line = f"{SPLIT_TITLES[self.split]} data: {count_pairs(self.pair_count)} in {self.data} ({kind})"
        if self.skipped:
            line += f"; others are skipped ({describe_counts(self.skipped)})"
        return [*map(str, self.notices), f"{line}."]
