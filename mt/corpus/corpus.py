"""The text of a training run after it has been read, cleaned and split. It is stored in a folder."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path

from pydantic import TypeAdapter

from mt.corpus.cleaning import normalise
from mt.corpus.filtering import load_origins, split_row
from mt.corpus.monolingual import MonolingualText
from mt.files.writing import write_atomic
from mt.formats.notices import Notice, count_pairs, describe_counts
from mt.formats.reading import Pair, ReadReport
from mt.text.direction import TARGET, Direction

SPLIT_TITLES = {"train": "Training", "valid": "Validation", "test": "Test"}
FACTS_FILE = "corpus.json"
INDEX_FILE = "corpora.json"
PAIRS_FILE = "train.tsv"
ORIGINS_FILE = "origins.npz"
DROPPED_FILE = "dropped.jsonl"

Pairs = list[tuple[str, str]]


@dataclass(frozen=True)
class SourceSummary:
    """The facts about reading one DATA argument."""

    data: str
    split: str
    pair_count: int
    format: str
    encodings: list[str]
    skipped: dict[str, int]
    notices: list[Notice]

    @classmethod
    def of(cls, data: str, split: str, pair_count: int, report: ReadReport) -> "SourceSummary":
        return cls(data, split, pair_count, report.format, report.encodings, dict(report.skipped), report.notices)

    def lines(self) -> list[str]:
        """Return the notices, and a line that sums up what was read."""
        kind = ", ".join([self.format, *self.encodings])
        line = f"{SPLIT_TITLES[self.split]} data: {count_pairs(self.pair_count)} in {self.data} ({kind})"
        if self.skipped:
            line += f"; others are skipped ({describe_counts(self.skipped)})"
        return [*map(str, self.notices), f"{line}."]


@dataclass(frozen=True)
class Corpus:
    """The training, validation and test pairs of two languages."""

    folder: Path
    direction: Direction
    """The direction in which the pairs are stored. They serve the reverse direction too."""
    sizes: list[int]
    """The number of training pairs that remain from each DATA argument, in the order of `pairs()`."""
    valid: Pairs
    test: Pairs | None
    """The test pairs, which are decoded but not cleaned."""
    held_out: bool
    """Whether the validation set was taken from the training data."""
    digest: str
    """The hash of the cleaned training and validation pairs, whatever files they came from."""
    sources: list[SourceSummary]
    dropped: dict[str, int]
    """The number of dropped training pairs, by reason."""
    finishing: Pairs = field(default_factory=list)
    """The validation pairs that the end of the run trains on. They are not in `valid`."""

    @classmethod
    def open(cls, folder: Path) -> "Corpus":
        facts = json.loads((folder / FACTS_FILE).read_bytes())
        return TypeAdapter(cls).validate_python({"folder": folder, **facts})

    def save(self) -> None:
        facts = asdict(self)
        del facts["folder"]
        write_atomic(self.folder / FACTS_FILE, json.dumps(facts))

    @property
    def size(self) -> int:
        return sum(self.sizes)

    @property
    def train_names(self) -> list[str]:
        return [source.data for source in self.sources if source.split == "train"]

    @property
    def dropped_file(self) -> Path:
        return self.folder / DROPPED_FILE

    @property
    def messages(self) -> list[str]:
        """The lines that tell the user what was read and dropped, with the notices and warnings."""
        lines = self._source_lines("test") + self._source_lines("valid")
        left_out = self._count_read("valid") - len(self.valid) - len(self.finishing)
        if left_out > 0:
            lines.append(f"Validation leaves out {count_pairs(left_out)} with an empty side.")
        lines += self._source_lines("train")
        if dropped := sum(self.dropped.values()):
            reasons = describe_counts(self.dropped)
            lines.append(f"Dropped {dropped:,} of {self._count_read('train'):,} pairs ({reasons}). See {DROPPED_FILE}.")
        origin = " that were held out" if self.held_out else ""
        lines.append(f"Training on {count_pairs(self.size)}, and validating on {len(self.valid):,}{origin}.")
        if self.finishing:
            lines.append(
                f"The end of the run also trains on the other {len(self.finishing):,} of the validation pairs."
            )
        return lines

    def _source_lines(self, split: str) -> list[str]:
        lines = []
        for source in self.sources:
            if source.split == split:
                lines += source.lines()
        return lines

    def _count_read(self, split: str) -> int:
        return sum(source.pair_count for source in self.sources if source.split == split)

    def rows(self) -> Iterator[bytes]:
        with (self.folder / PAIRS_FILE).open("rb") as rows:
            yield from rows

    def pairs(self) -> Iterator[tuple[str, str]]:
        return map(split_row, self.rows())

    def dropped_lines(self, numbers: Sequence[int], reason: str) -> Iterator[bytes]:
        """Yield lines for the file of dropped pairs, for the pairs at these positions in `pairs()`."""
        origins = load_origins(self.folder / ORIGINS_FILE, numbers)
        origin_of = dict(zip(map(int, numbers), origins, strict=True))
        for number, row in enumerate(islice(self.rows(), max(origin_of, default=-1) + 1)):
            if number in origin_of:
                yield dropped_line(reason, origin_of[number].pair(*split_row(row)))


@dataclass(frozen=True)
class Corpora:
    """A corpus for each pair of languages, and the monolingual text."""

    parallel: list[Corpus]
    monolingual: list[MonolingualText]
    directions: list[Direction]
    """The directions that were asked for and have data."""
    mono_side: int
    """SOURCE if a teacher translates the monolingual text, or TARGET if it is back-translated."""

    @classmethod
    def open(cls, folder: Path) -> "Corpora":
        index = json.loads((folder / INDEX_FILE).read_bytes())
        return cls(
            parallel=[Corpus.open(folder / name) for name in index["parallel"]],
            monolingual=[MonolingualText.open(folder / name) for name in index["monolingual"]],
            directions=[Direction(**direction) for direction in index["directions"]],
            mono_side=index["mono_side"],
        )

    def save(self, folder: Path) -> None:
        index = {
            "parallel": [corpus.folder.name for corpus in self.parallel],
            "monolingual": [text.folder.name for text in self.monolingual],
            "directions": [asdict(direction) for direction in self.directions],
            "mono_side": self.mono_side,
        }
        write_atomic(folder / INDEX_FILE, json.dumps(index))

    @property
    def size(self) -> int:
        return sum(corpus.size for corpus in self.parallel)

    @property
    def is_back_translated(self) -> bool:
        return bool(self.monolingual) and self.mono_side == TARGET

    @property
    def digest(self) -> str:
        """The hash of all the text. For a single corpus it is the digest of that corpus, which format 1 stored."""
        digests = [corpus.digest for corpus in self.parallel] + [text.digest for text in self.monolingual]
        return digests[0] if len(digests) == 1 else hashlib.sha256(" ".join(digests).encode()).hexdigest()

    @property
    def messages(self) -> list[str]:
        lines = []
        for corpus in self.parallel:
            if len(self.parallel) == 1:
                lines += corpus.messages
            else:
                lines += [str(corpus.direction), *(f"  {line}" for line in corpus.messages)]
        for direction in self.directions:
            if empty := sum(1 for source, reference in self.test(direction) if source and not reference.strip()):
                lines.append(
                    f"Warning: The test of {direction} has {count_pairs(empty)} with an empty reference, which "
                    "distorts its scores."
                )
        return lines + [text.message for text in self.monolingual]

    def of(self, direction: Direction) -> Corpus:
        """Return the corpus for a direction. It may be stored in the reverse direction."""
        return next(corpus for corpus in self.parallel if corpus.direction in (direction, direction.reverse))

    def pairs(self, direction: Direction) -> Iterator[tuple[str, str]]:
        return self._in_direction(self.of(direction).pairs(), direction)

    def valid(self, direction: Direction) -> Pairs:
        return list(self._in_direction(self.of(direction).valid, direction))

    def finishing(self, direction: Direction) -> Pairs:
        return list(self._in_direction(self.of(direction).finishing, direction))

    def test(self, direction: Direction) -> Pairs:
        return list(self._in_direction(self.of(direction).test or [], direction))

    def _in_direction(self, pairs: Iterable[tuple[str, str]], direction: Direction) -> Iterator[tuple[str, str]]:
        if self.of(direction).direction == direction:
            return iter(pairs)
        return ((target, source) for source, target in pairs)


def dropped_line(reason: str, pair: Pair) -> bytes:
    record = {
        "reason": reason,
        "file": pair.file,
        "line": pair.line,
        **({"verse": pair.verse} if pair.verse else {}),
        "source": normalise(pair.source),
        "target": normalise(pair.target),
    }
    text = json.dumps(record, ensure_ascii=False)
    return text.encode(errors="backslashreplace") + b"\n"  # A file's name might not be valid UTF-8.
