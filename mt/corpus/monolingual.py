"""Preparing monolingual text, for back-translation or for a teacher to translate."""

import hashlib
import json
from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from itertools import compress
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from mt.corpus.cleaning import MAX_LENGTH, hash_of, length, normalise
from mt.corpus.escapes import unescaped_lines
from mt.corpus.filtering import HASH_TYPE
from mt.corpus.kinds import require_lines
from mt.errors import MtError
from mt.files.inputs import open_input
from mt.files.writing import write_atomic
from mt.formats.notices import describe_counts, listed
from mt.formats.reading import ReadOptions, ReadReport, lines_of
from mt.settings.schema import DataSettings
from mt.text.direction import SOURCE, TARGET, Direction
from mt.text.languages import matching_labels

FACTS_FILE = "text.json"
LINES_FILE = "lines.txt"

WRONG_LANGUAGE = {
    SOURCE: "the teacher translates only from {}. Give text in a source language.",
    TARGET: "monolingual text helps only in a language that the model writes, and this model writes {}. "
    "Give text in a target language, or add --two-way or a --teacher.",
}


@dataclass(frozen=True)
class MonolingualText:
    """The cleaned lines of one language, stored in a folder."""

    folder: Path
    language: str
    size: int  # in lines
    digest: str
    message: str
    """The message that tells the user what was read and what was dropped."""

    @classmethod
    def open(cls, folder: Path) -> "MonolingualText":
        return cls(folder, **json.loads((folder / FACTS_FILE).read_bytes()))

    def save(self) -> None:
        facts = asdict(self)
        del facts["folder"]
        write_atomic(self.folder / FACTS_FILE, json.dumps(facts))

    def rows(self) -> Iterator[bytes]:
        with (self.folder / LINES_FILE).open("rb") as rows:
            yield from rows

    def lines(self) -> Iterator[str]:
        return (row[:-1].decode() for row in self.rows())


def monolingual_files(data: DataSettings, side: int) -> dict[str, list[Path]]:
    """Group the files of `--mono` by language. Each language must be on `side` of a direction."""
    codes = list(dict.fromkeys(direction.language(side) for direction in data.directions))
    files: dict[str, list[Path]] = {}
    for entry in data.mono:
        code, _, name = entry.partition("=")
        languages = matching_labels(code.strip(), codes)
        if len(languages) != 1:
            raise MtError(f"--mono {entry}: {WRONG_LANGUAGE[side].format(listed(codes))}")
        path = Path(name).expanduser()
        if not path.exists() or path.is_dir():
            raise MtError(f"--mono {entry}: {path} is not a file. Give a text file with a sentence on each line.")
        files.setdefault(languages[0], []).append(path)
    return files


def prepare_text(
    language: str, files: Sequence[Path], encoding: str | None, held_out: np.ndarray, folder: Path
) -> MonolingualText:
    """Read, clean and store the text. `held_out` has the hashes of the validation and test sentences."""
    folder.mkdir(parents=True, exist_ok=True)
    report = ReadReport()
    hashes = bytearray()
    lengths = array("I")
    with TemporaryFile(dir=folder) as spool:
        for line in _read_lines(language, files, encoding, report):
            row = line.encode()
            spool.write(row + b"\n")
            hashes += hash_of(row)
            lengths.append(length(line))
        is_kept, dropped = _apply_rules(np.frombuffer(hashes, HASH_TYPE), np.frombuffer(lengths, np.uint32), held_out)
        spool.seek(0)
        with (folder / LINES_FILE).open("w+b") as kept:
            kept.writelines(compress(spool, is_kept))
            kept.seek(0)
            digest = hashlib.file_digest(kept, "sha256").hexdigest()

    names = " and ".join(map(str, files))
    size = int(is_kept.sum())
    reasons = f" ({describe_counts(dropped)})" if any(dropped.values()) else ""
    if not size:
        raise MtError(f"{names} has no lines to translate{reasons}. Give --mono other text in {language}.")
    others = f"; others are dropped{reasons}" if reasons else ""
    summary = f"Text in {language}: {size:,} lines in {names} ({', '.join(report.encodings)}){others}."
    text = MonolingualText(folder, language, size, digest, "\n".join([*map(str, report.notices), summary]))
    text.save()
    return text


def _read_lines(language: str, files: Sequence[Path], encoding: str | None, report: ReadReport) -> Iterator[str]:
    options = ReadOptions(Direction(language, language), encoding=encoding)
    for path in files:
        with ExitStack() as stack:
            file = open_input(path, stack)
            require_lines(file, [language])
            lines = lines_of(file, options, report)
            yield from map(normalise, unescaped_lines(lines, file.name, report))


def _apply_rules(hashes: np.ndarray, lengths: np.ndarray, held_out: np.ndarray) -> tuple[np.ndarray, dict[str, int]]:
    """Return which lines are kept, and how many lines each rule drops."""
    is_repeat = np.ones(len(hashes), bool)
    is_repeat[np.unique(hashes, return_index=True)[1]] = False
    rules = {
        "empty": lengths == 0,
        "too_long": lengths > MAX_LENGTH,
        "overlap": np.isin(hashes, held_out),
        "duplicates": is_repeat,
    }
    is_kept = np.ones(len(hashes), bool)
    dropped = {}
    for reason, breaks_rule in rules.items():
        dropped[reason] = int((is_kept & breaks_rule).sum())
        is_kept &= ~breaks_rule
    return is_kept, dropped
