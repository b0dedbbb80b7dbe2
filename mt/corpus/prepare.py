"""A corpus that has been read, cleaned and split, kept in a folder for training."""

import hashlib
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from mt.corpus import huggingface
from mt.corpus.cleaning import normalise
from mt.corpus.filtering import HELD_OUT, KEPT, REASON_OF_FATE, PairFilter, load_origins, split_row
from mt.corpus.reader import local_files, pairs_of
from mt.corpus.summary import SourceSummary
from mt.errors import MtError
from mt.files.compression import open_output
from mt.files.writing import write_atomic
from mt.formats.notices import count_pairs, describe_counts
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.settings.schema import CleaningSettings, DataSettings
from mt.text.direction import Direction

VERSION = 3  # raise it when the same input would be read, cleaned or stored differently
FACTS_FILE = "corpus.json"
PAIRS_FILE = "train.tsv"
ORIGINS_FILE = "origins.npz"
DROPPED_FILE = "dropped.jsonl"
VALID_RULES = CleaningSettings(empty=True, duplicates=False, copies=False, too_long=False, ratio=False, overlap=False)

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
    sources: list[SourceSummary]
    dropped: dict[str, int]
    """Training pairs, by reason."""

    @classmethod
    def open(cls, folder: Path) -> "Corpus":
        facts = json.loads((folder / FACTS_FILE).read_bytes())
        facts["valid"] = [tuple(pair) for pair in facts["valid"]]
        if facts["test"] is not None:
            facts["test"] = [tuple(pair) for pair in facts["test"]]
        facts["sources"] = [SourceSummary.from_json(source) for source in facts["sources"]]
        return cls(folder, **facts)

    def save(self) -> None:
        """Write the file that `open` reads."""
        facts = asdict(self)
        del facts["folder"]
        write_atomic(self.folder / FACTS_FILE, json.dumps(facts))

    @property
    def dropped_file(self) -> Path:
        return self.folder / DROPPED_FILE

    @property
    def messages(self) -> list[str]:
        """The summary, notices and warnings."""
        lines = self._source_lines("test") + self._source_lines("valid")
        left_out = self._count_read("valid") - len(self.valid)
        if left_out > 0:
            lines.append(f"Validation leaves out {count_pairs(left_out)} with an empty side.")
        lines += self._source_lines("train")
        dropped = sum(self.dropped.values())
        if dropped:
            reasons = describe_counts(self.dropped)
            lines.append(f"Dropped {dropped:,} of {self._count_read('train'):,} pairs ({reasons}). See {DROPPED_FILE}.")
        origin = " that were held out" if self.held_out else ""
        lines.append(f"Training on {count_pairs(self.size)}, and validating on {len(self.valid):,}{origin}.")
        return lines

    def _source_lines(self, split: str) -> list[str]:
        lines = []
        for source in self.sources:
            if source.split == split:
                lines += source.lines()
        return lines

    def _count_read(self, split: str) -> int:
        return sum(source.pair_count for source in self.sources if source.split == split)

    def pairs(self) -> Iterator[tuple[str, str]]:
        with (self.folder / PAIRS_FILE).open("rb") as rows:
            yield from map(split_row, rows)

    def dropped_lines(self, numbers: Sequence[int], reason: str) -> Iterator[str]:
        """Further lines for the file of dropped pairs, for those at the given positions in `pairs()`."""
        origins = load_origins(self.folder / ORIGINS_FILE, numbers)
        origin_of = dict(zip(map(int, numbers), origins, strict=True))
        last = max(origin_of, default=-1)
        with (self.folder / PAIRS_FILE).open("rb") as rows:
            for number, row in enumerate(islice(rows, last + 1)):
                if number in origin_of:
                    pair = Pair(*split_row(row), *origin_of[number])
                    yield _dropped_line(reason, pair).decode()


def fingerprint(data: DataSettings, cleaning: CleaningSettings) -> str | None:
    """A key that changes when the prepared corpus would. None if an input can be read only once."""
    key = hashlib.sha256(json.dumps([VERSION, data.model_dump(), cleaning.model_dump()]).encode())
    for name, split in _named_sources(data):
        files = local_files(name, data, split)
        if not files:
            cached = huggingface.cached_files(name, Direction(data.source_lang, data.target_lang))
            key.update(json.dumps(cached).encode())
        for path in files:
            if not path.is_file():
                return None
            key.update(json.dumps(path.name).encode())
            with path.open("rb") as file:
                key.update(hashlib.file_digest(file, "sha256").digest())
    return key.hexdigest()


def _named_sources(data: DataSettings) -> Iterator[tuple[str, str]]:
    """Each DATA argument and its split."""
    for name in data.train:
        yield name, "train"
    if data.valid:
        yield data.valid, "valid"
    if data.test:
        yield data.test, "test"


def prepare_corpus(data: DataSettings, cleaning: CleaningSettings, folder: Path) -> Corpus:
    """Read, clean and split the data. The folder can be opened only once all of it has been written."""
    if not data.train:
        raise MtError("There is no training data. Give it with --train.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / FACTS_FILE).unlink(missing_ok=True)
    with open_output(folder / DROPPED_FILE) as dropped_file, tempfile.TemporaryFile(dir=folder) as spool:
        reader = _SplitReader(data, folder, dropped_file)
        test = reader.read_test()  # the small sets come first, so that a fault in one is reported at once
        valid = reader.read_validation()
        held_out = not valid

        train = PairFilter(spool, cleaning)
        reader.read_into(train, data.train, "train")
        train.drop_duplicates()
        train.drop_overlap(source for source, _ in valid + (test or []))
        train.refuse_if_empty(" and ".join(data.train))
        if held_out:
            train.hold_out()

        digest = hashlib.sha256()
        with open_output(folder / PAIRS_FILE) as pairs_file:
            for fate, row in reader.surviving_rows(train):
                if fate == KEPT:
                    pairs_file.write(row)
                    digest.update(row)
                else:
                    valid.append(split_row(row))
    train.save_origins(folder / ORIGINS_FILE)
    valid = [pair for pair in valid if all(pair)]  # with the rule `empty` off, such a pair may have been held out
    digest.update(json.dumps(valid).encode())
    corpus = Corpus(
        folder=folder,
        size=len(train.kept_numbers()),
        valid=valid,
        test=test,
        held_out=held_out,
        digest=digest.hexdigest(),
        sources=reader.sources,
        dropped=train.dropped_counts(),
    )
    corpus.save()
    return corpus


class _SplitReader:
    """Reads the splits of one corpus. It sums up each source, and writes down each pair that is skipped or dropped."""

    def __init__(self, data: DataSettings, folder: Path, dropped_file: IO[bytes]) -> None:
        self._data = data
        self._folder = folder
        self._dropped_file = dropped_file
        self.sources: list[SourceSummary] = []

    def read_test(self) -> Pairs | None:
        name = self._data.test
        if not name:
            return None
        options = ReadOptions.from_settings(self._data, "test")
        report = ReadReport(on_skip=self._write_dropped)
        pairs = [(pair.source, pair.target) for pair in pairs_of(name, options, report)]
        self.sources.append(SourceSummary.of(name, "test", len(pairs), report))
        return pairs

    def read_validation(self) -> Pairs:
        """There are no pairs if they have to be held out of the training data."""
        names = _validation_names(self._data)
        if not names:
            return []
        with tempfile.TemporaryFile(dir=self._folder) as spool:
            valid = PairFilter(spool, VALID_RULES)
            self.read_into(valid, names, "valid")
            pairs = [split_row(row) for _, row in self.surviving_rows(valid)]
        if not pairs:
            raise MtError(f"Every pair of the validation set {names[0]} has an empty side.")
        return pairs

    def read_into(self, pair_filter: PairFilter, names: Iterable[str], split: str) -> None:
        options = ReadOptions.from_settings(self._data, split)
        for name in names:
            report = ReadReport(on_skip=self._write_dropped)
            pair_count = pair_filter.add(name, options, report)
            self.sources.append(SourceSummary.of(name, split, pair_count, report))

    def surviving_rows(self, pair_filter: PairFilter) -> Iterator[tuple[int, bytes]]:
        """The fate and the row of each pair that is kept or held out."""
        for number, (fate, row) in enumerate(pair_filter.rows()):
            if fate in (KEPT, HELD_OUT):
                yield fate, row
            else:
                pair = Pair(*split_row(row), *pair_filter.origin(number))
                self._write_dropped(REASON_OF_FATE[fate], pair)

    def _write_dropped(self, reason: str, pair: Pair) -> None:
        self._dropped_file.write(_dropped_line(reason, pair))


def _validation_names(data: DataSettings) -> list[str]:
    """--valid, or else the validation splits of the Hugging Face data sets that are trained on."""
    if data.valid:
        return [data.valid]
    names = []
    for name in data.train:
        if not name.startswith(huggingface.PREFIX):
            continue
        own = huggingface.own_validation(name, Direction(data.source_lang, data.target_lang))
        if own and own not in names:
            names.append(own)
    return names


def _dropped_line(reason: str, pair: Pair) -> bytes:
    record = {
        "reason": reason,
        "file": pair.file,
        "line": pair.line,
        "source": normalise(pair.source),
        "target": normalise(pair.target),
    }
    text = json.dumps(record, ensure_ascii=False)
    return text.encode(errors="backslashreplace") + b"\n"  # a file's name need not be valid UTF-8
