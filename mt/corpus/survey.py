"""What the trainer would make of a corpus, for `mt data`."""

import json
import tempfile
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mt import console
from mt.corpus.reader import local_files
from mt.corpus.sieve import FATES, KEPT, Sieve, split_row
from mt.errors import MtError
from mt.files.compression import open_output
from mt.files.writing import check_output
from mt.formats.reading import WARNING, Reading, count_pairs, describe_counts
from mt.settings.schema import CleaningSettings, DataSettings

SAMPLES = 5
LENGTH_BINS = (0, 10, 20, 40, 80, 160, 320, 640)
BAR_WIDTH = 24
SHOWN_CHARACTERS = 100


@dataclass
class Survey:
    """Its fields are those of `mt data --json`."""

    format: str
    encodings: list[str]
    columns: list[str]
    read: int
    kept: int
    dropped: dict[str, int]
    skipped: dict[str, int]
    lengths: dict[str, list[int]]
    samples: list[dict[str, Any]]
    """Some kept pairs, and the first that each rule dropped."""
    notices: list[str]
    warnings: list[str]

    def as_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    def as_text(self, source_lang: str, target_lang: str) -> str:
        reasons = describe_counts(self.dropped)
        facts = {
            "Format": self.format,
            "Encoding": ", ".join(self.encodings),
            "Columns": ", ".join(map(_shown, self.columns)),
            "Skipped": describe_counts(self.skipped),
            "Read": count_pairs(self.read),
            "Dropped": f"{self.read - self.kept:,}" + (f" ({reasons})" if reasons else ""),
            "Kept": count_pairs(self.kept),
        }
        lines = [f"{name:<10}{value}" for name, value in facts.items() if value]
        lines += ["", f"{'Length':<10}{source_lang:<{BAR_WIDTH + 12}}{target_lang}", *self._histogram()]
        width = max(len(source_lang), len(target_lang))
        for sample in self.samples:
            lines += [
                "",
                f"Line {sample['line']}" + (f", dropped ({sample['dropped']})" if sample["dropped"] else ""),
                f"  {source_lang:<{width}}  {_shown(sample['source'])}",
                f"  {target_lang:<{width}}  {_shown(sample['target'])}",
            ]
        return "\n".join(line.rstrip() for line in lines)

    def _histogram(self) -> list[str]:
        starts, sides = self.lengths["from"], (self.lengths["source"], self.lengths["target"])
        used = [number for number in range(len(starts)) if any(side[number] for side in sides)]
        tallest = max(map(max, sides))
        lines = []
        for number in range(used[0], used[-1] + 1):
            span = f"{starts[number]}-{starts[number + 1] - 1}" if number + 1 < len(starts) else f"{starts[number]}+"
            bars = (f"{'#' * round(BAR_WIDTH * side[number] / tallest)} {side[number]:,}".strip() for side in sides)
            lines.append(f"{span:<10}" + "".join(f"{bar:<{BAR_WIDTH + 12}}" for bar in bars))
        return lines


def _shown(text: str) -> str:
    text = "".join(" " if character < " " else character for character in text[: SHOWN_CHARACTERS + 1])
    return text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 3] + "..."


def survey(data: str, settings: DataSettings, cleaning: CleaningSettings, output: Path | None = None) -> Survey:
    """Read and clean `data`. The pairs that are kept go to `output`, as JSON Lines."""
    languages = settings.source_lang, settings.target_lang
    if output:
        check_output(output, local_files(data, settings))
        if languages[0] == languages[1]:
            raise MtError("-o names each side by its language, so -s and -t must differ.")
    messages: list[str] = []

    def say(message: str) -> None:
        messages.append(message)
        console.say(message)

    with ExitStack() as stack:
        written = stack.enter_context(open_output(output)) if output else None
        sieve = Sieve(stack.enter_context(tempfile.TemporaryFile()), cleaning)
        reading = Reading(data, settings, say=say)
        sieve.add(reading)
        sieve.drop_duplicates()
        sieve.refuse_if_empty(data)
        kept = np.flatnonzero(sieve.fates == KEPT)
        wanted = set(kept[np.linspace(0, len(kept) - 1, SAMPLES).round().astype(int)].tolist())
        wanted.update(np.unique(sieve.fates, return_index=True)[1].tolist())
        samples = []
        for number, (fate, row) in enumerate(sieve.rows()):
            if written and fate == KEPT:
                record = dict(zip(languages, split_row(row), strict=True))
                written.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
            if number in wanted:
                (source, target), reason = split_row(row), None if fate == KEPT else FATES[fate]
                samples.append({"line": sieve.origin(number)[1], "source": source, "target": target, "dropped": reason})
    source_counts, target_counts = (np.histogram(side, [*LENGTH_BINS, np.inf])[0] for side in sieve.lengths[kept].T)
    return Survey(
        format=reading.format,
        encodings=reading.encodings,
        columns=reading.columns,
        read=len(sieve),
        kept=len(kept),
        dropped=sieve.dropped(),
        skipped=dict(reading.skipped),
        lengths={"from": list(LENGTH_BINS), "source": source_counts.tolist(), "target": target_counts.tolist()},
        samples=sorted(samples, key=lambda sample: sample["dropped"] is not None),
        notices=[message for message in messages if not message.startswith(WARNING)],
        warnings=[message.removeprefix(WARNING) for message in messages if message.startswith(WARNING)],
    )
