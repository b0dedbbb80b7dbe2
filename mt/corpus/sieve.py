"""Cleaning a corpus of any size. The text waits in a file, and memory holds a few numbers for each pair."""

import hashlib
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from mt.console import Progress
from mt.corpus import checks
from mt.corpus.cleaning import fault, length, normalise
from mt.corpus.reader import pairs_of
from mt.errors import MtError
from mt.formats.reading import Pair, Reading, describe_counts
from mt.settings.schema import CleaningSettings

FATES = ("kept", "held_out", *CleaningSettings.model_fields)
KEPT, HELD_OUT = 0, 1
SAMPLE_SIZE = 1000  # the checks of a corpus see between this many of its pairs and twice as many
VALID_SIZE = 1000
VALID_SHARE = 20  # a small corpus gives up one pair in this many
MOST_TRANSLATIONS = 5  # a source with more would fill the validation set


def _hash(text: bytes) -> bytes:
    return hashlib.blake2b(text, digest_size=8).digest()


def split_row(row: bytes) -> tuple[str, str]:
    """A pair from the line that stores it. Normalised text has no tab or line end."""
    source, _, target = row[:-1].decode().partition("\t")
    return source, target


def load_origins(path: Path, numbers: Sequence[int]) -> list[tuple[str, int]]:
    """The file and line of the kept pairs at some positions."""
    with np.load(path) as saved:
        files = saved["names"][np.searchsorted(saved["starts"], numbers, side="right") - 1]
        return list(zip(files.tolist(), saved["lines"][np.asarray(numbers, int)].tolist(), strict=True))


class Sieve:
    """Add the corpora, apply the rules that compare pairs, and then read each pair back with its fate."""

    def __init__(self, spool: IO[bytes], rules: CleaningSettings) -> None:
        self._spool, self._rules = spool, rules
        self._fates = bytearray()  # each pair's place in FATES
        self._lines = array("I")
        self._lengths = array("I")  # the source's and the target's, in turn
        self._hashes = bytearray()  # of the source and of the whole pair, in turn
        self._files: list[tuple[int, str]] = []  # the first pair of each file, and its name

    def __len__(self) -> int:
        return len(self._fates)

    @property
    def fates(self) -> NDArray[np.uint8]:
        return np.frombuffer(self._fates, np.uint8)

    @property
    def lengths(self) -> NDArray[np.uint32]:
        return np.frombuffer(self._lengths, np.uint32).reshape(-1, 2)

    def _hashes_of(self, whole_pairs: bool) -> NDArray[np.uint64]:
        return np.frombuffer(self._hashes, "<u8")[int(whole_pairs) :: 2]

    def add(self, reading: Reading) -> int:
        """Read one corpus, warn of what is wrong with it as a whole, and return its number of pairs."""
        first, current, rules = len(self), None, self._rules
        sample: list[Pair] = []
        stride = 1
        with Progress(f"Reading {reading.data}", 1, "%") as progress:
            for number, (source, target, file, line) in enumerate(pairs_of(reading)):
                if file != current:
                    self._files.append((first + number, current := file))
                source, target = normalise(source), normalise(target)
                lengths = length(source), length(target)
                reason = fault(source, target, lengths, rules)
                row = f"{source}\t{target}\n".encode()
                self._spool.write(row)
                self._fates.append(FATES.index(reason) if reason else KEPT)
                self._lines.append(line)
                self._lengths.extend(lengths)
                self._hashes += _hash(row[: row.index(9)]) + _hash(row)
                if number % stride == 0:
                    sample.append(Pair(source, target, file, line))
                    if len(sample) == 2 * SAMPLE_SIZE:
                        sample, stride = sample[::2], 2 * stride
                if number % 1024 == 0:
                    progress.advance(max(reading.share_read - progress.done, 0), f"{number:,} pairs")
        swapped = checks.swap_warning(sample, reading.data, reading.languages)
        for warning in filter(None, (swapped, checks.garbling_warning(sample), self._drift_warning(first))):
            reading.warn(warning)
        return len(self) - first

    def _drift_warning(self, first: int) -> str | None:
        drift = checks.find_drift(*self.lengths[first:].T)
        if drift is None:
            return None
        file, line = self.origin(first + drift.start)
        to_end = first + drift.stop > len(self) - 20
        extent = "to the end" if to_end else f"until near line {self.origin(first + drift.stop)[1]}"
        cause = "Lines may be missing or out of order."
        if drift.shift:
            side, count = "target" if drift.shift < 0 else "source", abs(drift.shift)
            lines = "a line" if count == 1 else f"{count} lines"
            cause = f"The {side} seems to lack {lines} there, or the other side to have {lines} too many."
        return f"the two sides of {file} stop matching near line {line}, {extent}, judging by their lengths. {cause}"

    def origin(self, number: int) -> tuple[str, int]:
        """The file and line of a pair."""
        return self._files[bisect_right(self._files, number, key=lambda file: file[0]) - 1][1], self._lines[number]

    def save_origins(self, path: Path) -> None:
        """Where each kept pair came from, for `load_origins`."""
        kept = np.flatnonzero(self.fates == KEPT)
        starts, names = zip(*self._files, strict=True)
        lines = np.frombuffer(self._lines, np.uint32)[kept]
        np.savez(path, lines=lines, starts=np.searchsorted(kept, starts), names=names)

    def drop_duplicates(self) -> None:
        if self._rules.duplicates:
            kept = np.flatnonzero(self.fates == KEPT)
            firsts = np.unique(self._hashes_of(whole_pairs=True)[kept], return_index=True)[1]
            self.fates[np.delete(kept, firsts)] = FATES.index("duplicates")

    def drop_overlap(self, sources: Iterable[str]) -> None:
        if self._rules.overlap:
            banned = np.frombuffer(b"".join(_hash(normalise(source).encode()) for source in sources), "<u8")
            self.fates[(self.fates == KEPT) & self._has_source(banned)] = FATES.index("overlap")

    def _has_source(self, hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
        return np.isin(self._hashes_of(whole_pairs=False), hashes)

    def hold_out(self) -> None:
        """Set aside all pairs of the sources with the lowest hashes, which depend on nothing but their text."""
        kept = self.fates == KEPT
        usable = kept & self.lengths.all(axis=1)
        sources, counts = np.unique(self._hashes_of(whole_pairs=False)[usable], return_counts=True)
        if len(sources) < 2:
            raise MtError("The training data has too few different sentences to hold some out. Add more, or --valid.")
        wanted = min(VALID_SIZE, max(int(kept.sum()) // VALID_SHARE, 2 if len(sources) >= 10 else 1))
        eligible = counts <= max(MOST_TRANSLATIONS, np.median(counts))
        count = min(int(np.searchsorted(np.cumsum(counts[eligible]), wanted)) + 1, len(sources) // 2)
        self.fates[kept & self._has_source(sources[eligible][:count])] = HELD_OUT

    def counts(self) -> dict[str, int]:
        return dict(zip(FATES, np.bincount(self.fates, minlength=len(FATES)).tolist(), strict=True))

    def dropped(self) -> dict[str, int]:
        return {reason: count for reason, count in self.counts().items() if reason in CleaningSettings.model_fields}

    def refuse_if_empty(self, name: str) -> None:
        if not self.counts()["kept"]:
            dropped = self.dropped()
            raise MtError(
                f"Cleaning left {name} empty ({describe_counts(dropped)}). Check the data, or turn a rule "
                f"off, as in --set cleaning.{max(dropped, key=dropped.__getitem__)}=false."
            )

    def rows(self) -> Iterator[tuple[int, bytes]]:
        """Each pair's fate and the line that stores it, in file order."""
        self._spool.seek(0)
        rows = zip(self._fates, self._spool, strict=True)
        with Progress("Writing", len(self), "pairs") as progress:
            while batch := list(islice(rows, 256)):
                yield from batch
                progress.advance(len(batch))
