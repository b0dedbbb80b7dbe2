"""A corpus that is read, cleaned and split, in a folder."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mt.config import CleaningSettings, DataSettings
from mt.corpus.cleaning import normalise
from mt.corpus.reader import local_files, read_pairs


@dataclass(frozen=True)
class Corpus:
    folder: Path
    size: int
    valid: list[tuple[str, str]]
    test: list[tuple[str, str]] | None
    held_out: bool
    digest: str
    messages: list[str]

    @classmethod
    def open(cls, folder: Path) -> "Corpus":
        facts = json.loads((folder / "corpus.json").read_bytes())
        facts["valid"] = [tuple(pair) for pair in facts["valid"]]
        facts["test"] = facts["test"] and [tuple(pair) for pair in facts["test"]]
        return cls(folder, **facts)

    @property
    def dropped_file(self) -> Path:
        return self.folder / "dropped.jsonl"

    def pairs(self) -> Iterator[tuple[str, str]]:
        with (self.folder / "train.tsv").open(encoding="utf-8", newline="\n") as lines:
            for line in lines:
                source, _, target = line[:-1].partition("\t")
                yield source, target


def fingerprint(data: DataSettings, cleaning: CleaningSettings) -> str | None:
    key = hashlib.sha256(f"0 {data!r} {cleaning!r}".encode())
    for name in filter(None, [*data.train, data.valid, data.test]):
        for path in local_files(name, data):
            key.update(path.read_bytes())
    return key.hexdigest()


def prepare_corpus(data: DataSettings, cleaning: CleaningSettings, folder: Path) -> Corpus:
    def clean(name: str) -> list[tuple[str, str]]:
        pairs = ((normalise(pair.source), normalise(pair.target)) for pair in read_pairs(name, data))
        return list(dict.fromkeys(pair for pair in pairs if all(pair)))

    train = [pair for name in data.train for pair in clean(name)]
    valid = clean(data.valid) if data.valid else train[:: max(10, len(train) // 1000)]
    test = [pair[:2] for pair in read_pairs(data.test, data, "test")] if data.test else None
    sources = {source for source, _ in valid}
    train = [pair for pair in train if pair[0] not in sources]
    text = "".join(f"{source}\t{target}\n" for source, target in train).encode()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "train.tsv").write_bytes(text)
    (folder / "dropped.jsonl").write_bytes(b"")
    digest = hashlib.sha256(text + json.dumps(valid).encode()).hexdigest()
    facts = {"size": len(train), "valid": valid, "test": test, "held_out": not data.valid, "digest": digest}
    (folder / "corpus.json").write_text(json.dumps(facts | {"messages": [f"Training on {len(train):,} pairs."]}))
    return Corpus.open(folder)
