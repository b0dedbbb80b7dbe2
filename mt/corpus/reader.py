"""A DATA argument to pairs."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mt.config import DataSettings
from mt.corpus.text import read_lines
from mt.errors import MtError


class Pair(NamedTuple):
    source: str
    target: str
    file: str
    line: int


def local_files(data: str, settings: DataSettings) -> list[Path]:
    if "::" in data or Path(data).is_file():
        return [Path(name) for name in data.split("::")]
    names = [f"{data}.{code}" for code in (settings.source_lang, settings.target_lang)]
    found = [Path(name + end) for name in names for end in ("", ".gz", ".bz2", ".xz") if Path(name + end).is_file()]
    if len(found) != 2:
        raise MtError(f"{data} is not a file, and {' and '.join(names)} were not found.")
    return found


def read_pairs(data: str, settings: DataSettings, split: str = "train") -> Iterator[Pair]:
    files = local_files(data, settings)
    sides = [read_lines(path, settings.encoding) for path in files]
    rows = zip(*sides, strict=True) if len(files) == 2 else (line.split("\t") for line in sides[0])
    for number, row in enumerate(rows, 1):
        yield Pair(row[0], row[1], str(files[0]), number)
