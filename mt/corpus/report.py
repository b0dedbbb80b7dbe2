"""The report of `mt data`, which shows how training would read and clean a corpus."""

import json
import tempfile
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import NotRequired, TypedDict

import numpy as np

from mt import console
from mt.corpus.cleaning import KEPT, REASON_OF_STATUS, DropReason
from mt.corpus.filtering import PairFilter, split_row
from mt.corpus.reader import local_files
from mt.errors import MtError
from mt.files.outputs import check_outputs, open_output
from mt.formats.notices import count_pairs, describe_counts
from mt.formats.reading import ReadOptions, ReadReport
from mt.settings.schema import CleaningSettings, DataSettings
from mt.text.direction import Direction

KEPT_SAMPLES = 5
LENGTH_BINS = (0, 10, 20, 40, 80, 160, 320, 640)  # The length at which each bin starts.
BIN_LABELS = [f"{start}-{stop - 1}" for start, stop in pairwise(LENGTH_BINS)] + [f"{LENGTH_BINS[-1]}+"]
LABEL_WIDTH = 10
BAR_WIDTH = 24
SIDE_WIDTH = BAR_WIDTH + 12  # This leaves room for the count.
SHOWN_CHARACTERS = 100


class Sample(TypedDict):
    line: int
    verse: NotRequired[str]
    source: str
    target: str
    dropped: DropReason | None


@dataclass
class CorpusReport:
    """The facts about a corpus. Its fields are the fields of `mt data --json`."""

    format: str
    encodings: list[str]
    columns: list[str]
    read: int
    kept: int
    dropped: dict[str, int]
    skipped: dict[str, int]
    lengths: dict[str, list[int]]
    """Where each bin starts (`from`), and how many kept pairs have a `source` and a `target` in it."""
    samples: list[Sample]
    """Some kept pairs, and the first pair that each rule dropped."""
    notices: list[str]
    warnings: list[str]

    def as_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    def as_text(self, direction: Direction) -> str:
        lines = [*self._fact_lines(), "", *self._histogram_lines(direction)]
        for sample in self.samples:
            lines += ["", *_sample_lines(sample, direction)]
        return "\n".join(line.rstrip() for line in lines)

    def _fact_lines(self) -> list[str]:
        dropped = f"{self.read - self.kept:,}"
        if self.read > self.kept:
            dropped += f" ({describe_counts(self.dropped)})"
        facts = {
            "Format": self.format,
            "Encoding": ", ".join(self.encodings),
            "Columns": ", ".join(map(_shown, self.columns)),
            "Skipped": describe_counts(self.skipped),
            "Read": count_pairs(self.read),
            "Dropped": dropped,
            "Kept": count_pairs(self.kept),
        }
        return [label.ljust(LABEL_WIDTH) + value for label, value in facts.items() if value]

    def _histogram_lines(self, direction: Direction) -> list[str]:
        """Draw the lengths, from the first bin that has a pair to the last."""
        sources = self.lengths["source"]
        targets = self.lengths["target"]
        tallest = max(sources + targets)
        used = [number for number in range(len(LENGTH_BINS)) if sources[number] or targets[number]]
        lines = [_histogram_line("Length", direction.source, direction.target)]
        for number in range(used[0], used[-1] + 1):
            source_bar = _bar(sources[number], tallest)
            target_bar = _bar(targets[number], tallest)
            lines.append(_histogram_line(BIN_LABELS[number], source_bar, target_bar))
        return lines


def _histogram_line(label: str, source: str, target: str) -> str:
    return label.ljust(LABEL_WIDTH) + source.ljust(SIDE_WIDTH) + target


def _bar(count: int, tallest: int) -> str:
    bar = "#" * round(BAR_WIDTH * count / tallest)
    return f"{bar} {count:,}".strip()


def _sample_lines(sample: Sample, direction: Direction) -> list[str]:
    title = sample.get("verse") or f"Line {sample['line']}"
    if sample["dropped"]:
        title += f", dropped ({sample['dropped']})"
    width = max(len(direction.source), len(direction.target))
    return [
        title,
        f"  {direction.source.ljust(width)}  {_shown(sample['source'])}",
        f"  {direction.target.ljust(width)}  {_shown(sample['target'])}",
    ]


def _shown(text: str) -> str:
    """Shorten the text, and turn the control characters that a terminal would obey into spaces."""
    if len(text) > SHOWN_CHARACTERS:
        text = text[: SHOWN_CHARACTERS - len("...")] + "..."
    return "".join(" " if character < " " else character for character in text)


def report_corpus(
    data: str, settings: DataSettings, cleaning: CleaningSettings, output: Path | None = None
) -> CorpusReport:
    """Read and clean `data`. The pairs that are kept go to `output`, as JSON Lines."""
    options = ReadOptions.from_settings(settings)
    check_outputs([output], local_files(data, settings))
    if output and options.direction.source == options.direction.target:
        raise MtError("-o names each side by its language, so -s and -t must differ.")
    found = ReadReport()
    with tempfile.TemporaryFile() as spool:
        pairs = PairFilter(spool, cleaning)
        try:
            pairs.add(data, options, found)
        finally:  # A notice may explain an error.
            for notice in found.notices:
                console.say(str(notice))
        pairs.drop_duplicates()
        pairs.refuse_if_empty(data)
        samples = _samples(pairs)
        if output:
            _write_kept(pairs, options.direction, output)
    kept = pairs.kept_numbers()
    lengths = {
        "from": list(LENGTH_BINS),
        "source": _count_by_bin(pairs.source_lengths[kept]),
        "target": _count_by_bin(pairs.target_lengths[kept]),
    }
    return CorpusReport(
        format=found.format,
        encodings=found.encodings,
        columns=found.columns,
        read=len(pairs),
        kept=len(kept),
        dropped=pairs.dropped_counts(),
        skipped=dict(found.skipped),
        lengths=lengths,
        samples=samples,
        notices=[notice.text for notice in found.notices if not notice.is_warning],
        warnings=[notice.text for notice in found.notices if notice.is_warning],
    )


def _count_by_bin(lengths: np.ndarray) -> list[int]:
    counts, _ = np.histogram(lengths, [*LENGTH_BINS, np.inf])
    return counts.tolist()


def _samples(pairs: PairFilter) -> list[Sample]:
    """Choose evenly spaced kept pairs, and then the first pair that each rule dropped."""
    kept = pairs.kept_numbers()
    evenly_spaced = np.linspace(0, len(kept) - 1, KEPT_SAMPLES).round().astype(int)
    _, first_of_each_status = np.unique(pairs.statuses, return_index=True)
    is_wanted = np.isin(np.arange(len(pairs)), [*kept[evenly_spaced], *first_of_each_status])
    samples = []
    for number, (source, target) in pairs.numbered_pairs(is_wanted):
        _, line, verse = pairs.origin(number)
        reason = REASON_OF_STATUS.get(pairs.statuses[number])
        samples.append(Sample(line=line, source=source, target=target, dropped=reason))
        if verse:
            samples[-1]["verse"] = verse
    return sorted(samples, key=lambda sample: sample["dropped"] is not None)


def _write_kept(pairs: PairFilter, direction: Direction, output: Path) -> None:
    encoder = json.JSONEncoder(ensure_ascii=False)  # json.dumps would build an encoder for each pair.
    with open_output(output) as file:
        for source, target in map(split_row, pairs.rows(pairs.statuses == KEPT)):
            record = {direction.source: source, direction.target: target}
            file.write(encoder.encode(record).encode() + b"\n")
