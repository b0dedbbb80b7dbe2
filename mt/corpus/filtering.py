"""Cleaning a corpus of any size. The text stays in a temporary file, and memory has a few numbers for each pair."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import compress
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mt.console import Progress
from mt.corpus.checks import check_escapes, check_garbling, check_swapped_sides
from mt.corpus.cleaning import HELD_OUT, KEPT, STATUS_OF_REASON, DropReason, clean_chunk, hash_of, normalise
from mt.corpus.cores import in_chunks, map_on_all_cores
from mt.corpus.reader import pairs_of
from mt.corpus.shifted_lines import MIN_PAIRS, find_drift
from mt.errors import MtError
from mt.formats.notices import Notice, describe_counts
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.settings.schema import CleaningSettings
from mt.text.direction import SOURCE, TARGET

SAMPLE_SIZE = 1000  # The checks of a corpus see between this many pairs and twice as many.
CHUNK_PAIRS = 16_384  # This many pairs are cleaned or written at once.
MAX_VALID_SIZE = 1000
PAIRS_PER_VALID_PAIR = 20  # From a small corpus, one pair in this many is held out.
MIN_SOURCES_FOR_TWO = 10  # With this many different sources, at least two pairs are held out.
MAX_TRANSLATIONS = 5  # A source with more translations would fill the validation set.

HASH_TYPE = np.dtype("<u8")  # The byte order is fixed, so that every machine holds out the same pairs.
ODD_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # This combines two hashes so that their order matters.


class Origin(NamedTuple):
    """Where a pair is from."""

    file: str
    line: int
    verse: str

    def pair(self, source: str, target: str) -> Pair:
        return Pair(source, target, self.file, self.line, self.verse)


def hashes_of(texts: Iterable[str]) -> NDArray[np.uint64]:
    """Return hashes that can be compared with `PairFilter.hashes`."""
    return np.frombuffer(b"".join(hash_of(normalise(text).encode()) for text in texts), HASH_TYPE)


def split_row(row: bytes) -> tuple[str, str]:
    """Return the pair that a stored line contains. Normalised text has no tab or line end."""
    source, _, target = row[:-1].decode().partition("\t")
    return source, target


def load_origins(path: Path, numbers: Sequence[int]) -> list[Origin]:
    """Return the origins of the kept pairs at these positions."""
    with np.load(path) as saved:
        file_numbers = np.searchsorted(saved["starts"], numbers, side="right") - 1
        files = saved["names"][file_numbers]
        lines = saved["lines"][np.asarray(numbers, int)]
        verses = dict(zip(saved["verse_numbers"].tolist(), saved["verses"].tolist(), strict=True))
    places = zip(files.tolist(), lines.tolist(), numbers, strict=True)
    return [Origin(file, line, verses.get(number, "")) for file, line, number in places]


class PairFilter:
    """The pairs of one or more corpora, each with its status: kept, held out or dropped.

    Add the corpora, then apply the rules that compare pairs, and then read the pairs back.
    """

    def __init__(self, spool: IO[bytes], rules: CleaningSettings) -> None:
        self._spool = spool  # An empty file, in which the text is stored.
        self._rules = rules
        self._statuses = bytearray()
        self._lines = array("I")
        self._source_lengths = array("I")
        self._target_lengths = array("I")
        self._source_hashes = bytearray()
        self._target_hashes = bytearray()
        self._file_names: list[str] = []
        self._file_starts: list[int] = []  # The number of each file's first pair.
        self._verses: dict[int, str] = {}  # The reference of each pair that is from scripture, by the pair's number.

    def __len__(self) -> int:
        return len(self._statuses)

    @property
    def statuses(self) -> NDArray[np.uint8]:
        """The status of each pair. This is a view, so writing to it changes the statuses."""
        return np.frombuffer(self._statuses, np.uint8)

    @property
    def source_lengths(self) -> NDArray[np.uint32]:
        return np.frombuffer(self._source_lengths, np.uint32)

    @property
    def target_lengths(self) -> NDArray[np.uint32]:
        return np.frombuffer(self._target_lengths, np.uint32)

    def hashes(self, side: int) -> NDArray[np.uint64]:
        return np.frombuffer(self._source_hashes if side == SOURCE else self._target_hashes, HASH_TYPE)

    def add(self, data: str, options: ReadOptions, report: ReadReport) -> int:
        """Read one corpus, report the problems of the corpus as a whole, and return its number of pairs."""
        first = len(self)
        sample = self._read(data, options, report)
        warnings = (
            check_swapped_sides(sample, data, options.direction),
            check_garbling(sample),
            check_escapes(sample, data),
            self._check_shifted_lines(first),
        )
        report.notices.extend(warning for warning in warnings if warning)
        return len(self) - first

    def _read(self, data: str, options: ReadOptions, report: ReadReport) -> list[Pair]:
        """Store each pair, and return a sample that is spread evenly over them all."""
        first = len(self)
        sample: list[Pair] = []
        chunks = self._chunks(pairs_of(data, options, report), sample)
        with Progress(f"Reading {data}", 1, "%") as progress:
            for cleaned in map_on_all_cores(partial(clean_chunk, rules=self._rules), chunks):
                self._spool.write(cleaned.rows)
                self._statuses += cleaned.statuses
                self._source_lengths += cleaned.source_lengths
                self._target_lengths += cleaned.target_lengths
                self._source_hashes += cleaned.source_hashes
                self._target_hashes += cleaned.target_hashes
                progress.advance(max(report.share_read - progress.done, 0), f"{len(self) - first:,} pairs")
        return [Pair(normalise(source), normalise(target), file, line) for source, target, file, line, _ in sample]

    def _chunks(self, pairs: Iterable[Pair], sample: list[Pair]) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
        """Yield the sources and targets of each chunk. Also record where each pair came from, and fill `sample`."""
        stride = 1
        done = 0
        current_file = None
        for chunk in in_chunks(pairs, CHUNK_PAIRS):
            sources, targets, files, lines, _ = zip(*chunk, strict=True)
            for number, file in enumerate(files, len(self._lines)):
                if file != current_file:
                    current_file = file
                    self._file_names.append(file)
                    self._file_starts.append(number)
            if chunk[0].verse:
                self._verses.update((number, pair.verse) for number, pair in enumerate(chunk, len(self._lines)))
            self._lines.extend(lines)
            sample += chunk[-done % stride :: stride]
            while len(sample) >= 2 * SAMPLE_SIZE:
                del sample[1::2]
                stride *= 2
            done += len(chunk)
            yield sources, targets

    def _check_shifted_lines(self, first: int) -> Notice | None:
        """Warn if lines are shifted, among the pairs from number `first` on."""
        drift = find_drift(self.source_lengths[first:], self.target_lengths[first:])
        if drift is None:
            return None
        file, line, _ = self.origin(first + drift.start)
        last_line = None
        if len(self) - (first + drift.stop) >= MIN_PAIRS:  # Fewer do not show that the sides match again.
            last_line = self.origin(first + drift.stop).line
        return Notice("drift", {"file": file, "line": line, "last_line": last_line, "shift": drift.shift})

    def origin(self, number: int) -> Origin:
        file_number = bisect_right(self._file_starts, number) - 1
        return Origin(self._file_names[file_number], self._lines[number], self._verses.get(number, ""))

    def save_origins(self, path: Path) -> None:
        """Save the origin of each kept pair, for `load_origins`."""
        kept = self.kept_numbers()
        lines = np.frombuffer(self._lines, np.uint32)[kept]
        with_verse = np.flatnonzero(np.isin(kept, list(self._verses)))
        verses = [self._verses[number] for number in kept[with_verse].tolist()]
        starts = np.searchsorted(kept, self._file_starts)
        np.savez(path, lines=lines, starts=starts, names=self._file_names, verse_numbers=with_verse, verses=verses)

    def drop_duplicates(self) -> None:
        if not self._rules.duplicates:
            return
        kept = self.kept_numbers()
        hashes = self.hashes(SOURCE)[kept] * ODD_FACTOR + self.hashes(TARGET)[kept]
        _, firsts = np.unique(hashes, return_index=True)
        repeats = np.delete(kept, firsts)
        self.statuses[repeats] = STATUS_OF_REASON[DropReason.DUPLICATES]

    def drop_overlap(self, side: int, hashes: NDArray[np.uint64]) -> None:
        """Drop the pairs that have one of these sentences on that side."""
        if self._rules.overlap:
            self._set_status(side, hashes, STATUS_OF_REASON[DropReason.OVERLAP])

    def hold_out(self, side: int) -> None:
        """Hold out all pairs of the sentences with the lowest hashes, so that the choice depends only on the text."""
        usable = (self.statuses == KEPT) & (self.source_lengths > 0) & (self.target_lengths > 0)
        hashes = self.hashes(side)[usable]
        sources, translation_counts = np.unique(hashes, return_counts=True)  # sorted by hash
        if len(sources) < 2:
            raise MtError(
                "The training data has too few different sentences to take a validation set from it. "
                "Add more data, or give --valid."
            )
        fewest_pairs = 2 if len(sources) >= MIN_SOURCES_FOR_TWO else 1
        wanted_pairs = max(len(self.kept_numbers()) // PAIRS_PER_VALID_PAIR, fewest_pairs)
        wanted_pairs = min(wanted_pairs, MAX_VALID_SIZE)
        eligible = translation_counts <= max(MAX_TRANSLATIONS, np.median(translation_counts))
        pairs_so_far = np.cumsum(translation_counts[eligible])
        source_count = int(np.searchsorted(pairs_so_far, wanted_pairs)) + 1
        source_count = min(source_count, len(sources) // 2)
        self._set_status(side, sources[eligible][:source_count], HELD_OUT)

    def _set_status(self, side: int, hashes: NDArray[np.uint64], status: int) -> None:
        """Set the status of the pairs that are still kept and have one of the hashes on that side."""
        self.statuses[(self.statuses == KEPT) & np.isin(self.hashes(side), hashes)] = status

    def kept_numbers(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.statuses == KEPT)

    def dropped_counts(self) -> dict[str, int]:
        return {reason.value: self._statuses.count(status) for reason, status in STATUS_OF_REASON.items()}

    def refuse_if_empty(self, name: str) -> None:
        if KEPT in self._statuses:
            return
        dropped = self.dropped_counts()
        commonest = max(dropped, key=lambda reason: dropped[reason])
        raise MtError(
            f"Cleaning left {name} empty ({describe_counts(dropped)}). Check the data, or turn a rule "
            f"off, as in --set cleaning.{commonest}=false."
        )

    def rows(self, is_wanted: NDArray[np.bool_]) -> Iterator[bytes]:
        """Return the stored lines of the wanted pairs, in file order."""
        self._spool.seek(0)
        return compress(self._spool, is_wanted.tobytes())

    def numbered_pairs(self, is_wanted: NDArray[np.bool_]) -> Iterator[tuple[int, tuple[str, str]]]:
        return zip(np.flatnonzero(is_wanted).tolist(), map(split_row, self.rows(is_wanted)), strict=True)
