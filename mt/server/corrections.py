"""The corrections of `--corrections`. Each serves its own direction from the moment it is saved.

The file is JSON Lines with a field for each language, which `mt train` and `--memory` read:

    {"en": "A cat sleeps.", "de": "Eine Katze schläft.", "fr": null, "corrected": "de"}
"""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any

from mt import console
from mt.documents.service import Service
from mt.errors import MtError
from mt.files.writing import named_in_errors
from mt.formats.tables.records import CORRECTED
from mt.server.catalogue import Catalogue, NotServedError, tag_of
from mt.server.errors import unavailable
from mt.text.characters import is_blank
from mt.text.segment import Conventions, Segment
from mt.text.spans import dialects_of
from mt.translation.memory.checks import fault_of
from mt.translation.memory.index import Entry, GrowingIndex
from mt.translation.memory.memory import Memory

Record = dict[str, Any]

SUFFIX = ".jsonl"
SIDES = ("source", "target")  # the fields for a model within one language


class Corrections:
    def __init__(self, path: Path) -> None:
        """Create the file, or check that an existing file is JSON Lines. Appending would damage any other file."""
        if path.suffix != SUFFIX:
            raise MtError(f"--corrections writes JSON Lines. Give a name such as {path.stem or 'corrections'}{SUFFIX}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self._path = path
        self._lock = threading.Lock()
        self._earlier = list(self._read())
        self._indexes: dict[Service, GrowingIndex] = {}
        self._tags: list[str] = []

    def is_named(self, name: str) -> bool:
        return Path(name).resolve() == self._path.resolve()

    def serve_in(self, catalogue: Catalogue) -> None:
        """Give the corrections that the file already has to their services."""
        self._tags = catalogue.tags
        find = cache(catalogue.find)
        own_language = next((each.source for each in catalogue.services if each.source == each.target), "")
        for record in self._earlier:
            for source, target in _directions_in(record):
                language = str(record.get(CORRECTED, own_language))
                codes = (language, language) if (source, target) == SIDES else (source, target)
                with suppress(NotServedError):
                    self._use(find(*codes), record[source], record[target])
        if self._earlier:
            used = sum(map(len, self._indexes.values()))
            console.say(f"Corrections for these directions in {self._path}: {used:,} of {len(self._earlier):,}.")

    def add(self, service: Service, source: str, translation: str) -> None:
        """Check a correction, write it to the disk, and use it from now on."""
        if is_blank(source) or is_blank(translation):
            raise MtError("A correction needs both a text and its translation.")
        dialects = dialects_of(source, Conventions())
        if fault := fault_of(Segment(source), Segment(translation), dialects, service.direction):
            raise MtError(f"The correction does not fit its text. {fault}")
        line = json.dumps(self._record(service, source, translation), ensure_ascii=False).encode() + b"\n"
        try:
            with self._lock, named_in_errors(self._path):
                self._append(line)
                self._use(service, source, translation)
        except OSError as error:
            console.warn(f"A correction could not be added to {error.filename}: {error.strerror}.")
            raise unavailable(f"The correction could not be saved: {error.strerror}.") from None

    def gives(self, service: Service, source: str) -> bool:
        """Tell whether a correction translates the text."""
        return service in self._indexes and Memory([self._indexes[service]], service.direction).translates(source)

    def _use(self, service: Service, source: str, translation: str) -> None:
        """Add a correction to the service's memory, where it comes before the units of `--memory`."""
        if service not in self._indexes:
            self._indexes[service] = GrowingIndex()
            others = service.memory.indexes if service.memory else []
            service.memory = Memory([self._indexes[service], *others], service.direction)
        self._indexes[service].add(Entry("", source, translation))

    def _record(self, service: Service, source: str, translation: str) -> Record:
        """Return the line for a correction. It names every served language, so that training finds each in the file."""
        source_tag, target_tag = tag_of(service.direction.source), tag_of(service.direction.target)
        if source_tag == target_tag:
            return dict(zip(SIDES, (source, translation), strict=True)) | {CORRECTED: target_tag}
        record: Record = {source_tag: source, target_tag: translation}
        return record | {tag: None for tag in self._tags if tag not in record} | {CORRECTED: target_tag}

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

    def _read(self) -> Iterator[Record]:
        with self._path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.strip():
                    continue
                record = _parsed(line)
                if not isinstance(record, dict):
                    raise MtError(
                        f"{self._path}, line {number}: this is not one JSON object in UTF-8, so corrections cannot "
                        "be added to the file. Repair that line, or name another file."
                    )
                yield record


def _parsed(line: bytes) -> object:
    try:
        return json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None


def _directions_in(record: Record) -> Iterator[tuple[str, str]]:
    """Yield the fields that may be a record's source and target. Unless it says otherwise, the source is first."""
    fields = [name for name, text in record.items() if name != CORRECTED and isinstance(text, str) and text.strip()]
    for first, second in combinations(fields, 2):
        yield (second, first) if record.get(CORRECTED) == first else (first, second)
