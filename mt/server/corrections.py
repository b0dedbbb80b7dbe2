"""The file of `--corrections`: JSON Lines with a field for each language, which `mt train` and `--memory` read."""

import json
import os
import threading
from collections.abc import Sequence
from pathlib import Path

from mt.errors import MtError
from mt.files.writing import named_in_errors
from mt.text.direction import Direction

SUFFIX = ".jsonl"


class Corrections:
    def __init__(self, path: Path) -> None:
        """It is made if it does not exist. One that does must be such a file, as anything else would be spoilt."""
        if path.suffix != SUFFIX:
            raise MtError(f"--corrections writes JSON Lines. Give a name such as {path.stem or 'corrections'}{SUFFIX}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self._path = path
        self._lock = threading.Lock()
        self.count = self._count_records()
        """Of those that it had at the start."""

    def is_named(self, name: str) -> bool:
        return Path(name).resolve() == self._path.resolve()

    def add(self, source: str, translation: str, direction: Direction, languages: Sequence[str]) -> None:
        """It is on the disk when this returns.

        A reader learns the fields from the first records, so each has one for all of the served `languages`.
        """
        if direction.source == direction.target:
            record: dict[str, str | None] = {"source": source, "target": translation}
        else:
            record = {direction.source: source, direction.target: translation}
            record |= {code: None for code in languages if code not in record}
        line = json.dumps(record, ensure_ascii=False).encode() + b"\n"
        with self._lock, named_in_errors(self._path):
            self._append(line)

    def _append(self, line: bytes) -> None:
        with self._path.open("a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - 1, 0))
            if size and file.read(1) != b"\n":  # as an editor may leave it
                line = b"\n" + line
            try:
                while line:
                    line = line[file.write(line) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)  # half a record would make the whole file unreadable
                raise

    def _count_records(self) -> int:
        count = 0
        with self._path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.strip():
                    continue
                if not _is_record(line):
                    raise MtError(
                        f"{self._path}, line {number}: this is not one JSON object in UTF-8, so corrections cannot "
                        "be added to the file. Repair that line, or name another file."
                    )
                count += 1
        return count


def _is_record(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line.decode("utf-8-sig")), dict)
    except (ValueError, RecursionError):
        return False
