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
        """Create the file, or check that an existing file is JSON Lines. Appending would damage any other file."""
        if path.suffix != SUFFIX:
            raise MtError(f"--corrections writes JSON Lines. Give a name such as {path.stem or 'corrections'}{SUFFIX}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self._path = path
        self._lock = threading.Lock()
        self.count = self._count_records()
        """The number of corrections that the file had when the server started."""

    def is_named(self, name: str) -> bool:
        return Path(name).resolve() == self._path.resolve()

    def add(self, source: str, translation: str, direction: Direction, languages: Sequence[str]) -> None:
        """Append a correction, and return once it is on the disk.

        The corpus reader learns a file's fields from its first records, so every record has all the served `languages`.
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
            if size and file.read(1) != b"\n":  # An editor may have removed the last line end.
                line = b"\n" + line
            try:
                while line:
                    line = line[file.write(line) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)  # Half a record would make the whole file unreadable.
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
