"""A corpus that has been read, cleaned and split, kept in a folder for training."""

import hashlib
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from mt.corpus import huggingface
from mt.corpus.cleaning import normalise
from mt.corpus.reader import local_files, pairs_of
from mt.corpus.sieve import FATES, HELD_OUT, KEPT, Sieve, load_origins, split_row
from mt.errors import MtError
from mt.files.writing import atomic_path, write_atomic
from mt.formats.reading import Pair, Reading, count_pairs, describe_counts
from mt.settings.schema import CleaningSettings, DataSettings

VERSION = 2  # raise it when the same input would be read, cleaned or stored differently
FACTS_FILE, PAIRS_FILE, ORIGINS_FILE, DROPPED_FILE = "corpus.json", "train.tsv", "origins.npz", "dropped.jsonl"
VALID_RULES = CleaningSettings(**(dict.fromkeys(CleaningSettings.model_fields, False) | {"empty": True}))

Pairs = list[tuple[str, str]]


@dataclass(frozen=True)
class Corpus:
    folder: Path
    size: int
    """Training pairs."""
    valid: Pairs
    test: Pairs | None
    """Decoded, and not cleaned."""
    held_out: bool
    """Whether the validation set was taken from the training data."""
    digest: str
    """Of the cleaned training and validation pairs, whatever files they came from."""
    messages: list[str]
    """The summary, notices and warnings."""

    @classmethod
    def open(cls, folder: Path) -> "Corpus":
        facts = json.loads((folder / FACTS_FILE).read_bytes())
        for name in ("valid", "test"):
            facts[name] = facts[name] and [tuple(pair) for pair in facts[name]]
        return cls(folder, **facts)

    @property
    def dropped_file(self) -> Path:
        return self.folder / DROPPED_FILE

    def pairs(self) -> Iterator[tuple[str, str]]:
        with (self.folder / PAIRS_FILE).open("rb") as rows:
            yield from map(split_row, rows)

    def dropped_lines(self, numbers: Sequence[int], reason: str) -> Iterator[str]:
        """Further lines for the file of dropped pairs, for those at the given positions in `pairs()`."""
        origins = dict(zip(map(int, numbers), load_origins(self.folder / ORIGINS_FILE, numbers), strict=True))
        with (self.folder / PAIRS_FILE).open("rb") as rows:
            for number, row in enumerate(islice(rows, max(origins, default=-1) + 1)):
                if number in origins:
                    yield _dropped_line(reason, Pair(*split_row(row), *origins[number])).decode()


def fingerprint(data: DataSettings, cleaning: CleaningSettings) -> str | None:
    """A key that changes when the prepared corpus would. None if an input can be read only once."""
    key = hashlib.sha256(json.dumps([VERSION, data.model_dump(), cleaning.model_dump()]).encode())
    for name, split in [*((name, "train") for name in data.train), (data.valid, "valid"), (data.test, "test")]:
        files = local_files(name, data, split) if name else []
        if name and not files:
            key.update(json.dumps(huggingface.cached_files(name, (data.source_lang, data.target_lang))).encode())
        for path in files:
            if not path.is_file():
                return None
            with path.open("rb") as file:
                key.update(json.dumps(path.name).encode() + hashlib.file_digest(file, "sha256").digest())
    return key.hexdigest()


def _dropped_line(reason: str, pair: Pair) -> bytes:
    texts = {"source": normalise(pair.source), "target": normalise(pair.target)}
    record = {"reason": reason, "file": pair.file, "line": pair.line, **texts}
    return json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _sort_out(sieve: Sieve, dropped: IO[bytes], held_out: Pairs) -> Iterator[bytes]:
    """The rows that are kept. The others go to `dropped` or `held_out`."""
    for number, (fate, row) in enumerate(sieve.rows()):
        if fate == KEPT:
            yield row
        elif fate == HELD_OUT:
            held_out.append(split_row(row))
        else:
            dropped.write(_dropped_line(FATES[fate], Pair(*split_row(row), *sieve.origin(number))))


def _summary(reading: Reading, count: int) -> str:
    kind = ", ".join([reading.format, *reading.encodings])
    skipped = f"; others are skipped ({describe_counts(reading.skipped)})" if reading.skipped else ""
    role = {"train": "Training", "valid": "Validation", "test": "Test"}[reading.split]
    return f"{role} data: {count_pairs(count)} in {reading.data} ({kind}){skipped}."


def _validation_data(data: DataSettings) -> list[str]:
    if data.valid:
        return [data.valid]
    from_hub = (name for name in data.train if name.startswith(huggingface.PREFIX))
    own = (huggingface.own_validation(name, (data.source_lang, data.target_lang)) for name in from_hub)
    return list(dict.fromkeys(filter(None, own)))


def prepare_corpus(data: DataSettings, cleaning: CleaningSettings, folder: Path) -> Corpus:
    """Read, clean and split the data. The folder can be opened only once all of it has been written."""
    if not data.train:
        raise MtError("There is no training data. Give it with --train.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / FACTS_FILE).unlink(missing_ok=True)
    messages: list[str] = []
    with (
        atomic_path(folder / DROPPED_FILE) as dropped_path, dropped_path.open("wb") as dropped,
        atomic_path(folder / PAIRS_FILE) as pairs_path, pairs_path.open("wb") as kept,
        tempfile.TemporaryFile(dir=folder) as train_spool, tempfile.TemporaryFile(dir=folder) as valid_spool,
    ):  # fmt: skip

        def start(name: str, split: str) -> Reading:
            return Reading(
                name, data, split, messages.append, lambda why, pair: dropped.write(_dropped_line(why, pair))
            )

        def sift(names: list[str], split: str, sieve: Sieve) -> Sieve:
            for name in names:
                reading = start(name, split)
                messages.append(_summary(reading, sieve.add(reading)))
            return sieve

        test = None  # the small sets come first, so that a fault in one is reported at once
        if data.test:
            reading = start(data.test, "test")
            test = [(pair.source, pair.target) for pair in pairs_of(reading)]
            messages.append(_summary(reading, len(test)))
        valid: Pairs = []
        if valid_data := _validation_data(data):
            sieve = sift(valid_data, "valid", Sieve(valid_spool, VALID_RULES))
            valid = [split_row(row) for row in _sort_out(sieve, dropped, [])]
            if not valid:
                raise MtError(f"Every pair of the validation set {valid_data[0]} has an empty side.")
            if empty := len(sieve) - len(valid):
                messages.append(f"Validation leaves out {count_pairs(empty)} with an empty side.")

        sieve = sift(data.train, "train", Sieve(train_spool, cleaning))
        sieve.drop_duplicates()
        sieve.drop_overlap(source for source, _ in valid + (test or []))
        sieve.refuse_if_empty(" and ".join(data.train))
        if not valid_data:
            sieve.hold_out()
        digest = hashlib.sha256()
        for row in _sort_out(sieve, dropped, valid):
            kept.write(row)
            digest.update(row)
    sieve.save_origins(folder / ORIGINS_FILE)
    valid = [pair for pair in valid if all(pair)]
    digest.update(json.dumps(valid).encode())
    size, reasons = sieve.counts()["kept"], sieve.dropped()
    if total := sum(reasons.values()):
        messages.append(f"Dropped {total:,} of {len(sieve):,} pairs ({describe_counts(reasons)}). See {DROPPED_FILE}.")
    origin = "" if valid_data else " that were held out"
    messages.append(f"Training on {count_pairs(size)}, and validating on {len(valid):,}{origin}.")
    facts = {"size": size, "valid": valid, "test": test, "held_out": not valid_data, "digest": digest.hexdigest()}
    write_atomic(folder / FACTS_FILE, json.dumps(facts | {"messages": messages}))
    return Corpus.open(folder)
