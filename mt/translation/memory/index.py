"""The index of one translation memory in the cache: its units, and a sorted array that finds units by hash.

Each number in the array, a *posting*, has a hash in its upper half and the number of a unit in its lower half. A unit
has a hash for its source with its id, for its source, for its template (see `slots`), and for each pair of adjacent
words. The files are memory-mapped, so opening a memory only costs the check that they are complete.
"""

import json
import mmap
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import regex

from mt import console
from mt.corpus.cores import in_chunks, map_on_all_cores
from mt.corpus.prepare import fingerprint
from mt.corpus.reader import read_pairs
from mt.files.cache import cached_folder
from mt.settings.schema import CleaningSettings, DataSettings
from mt.text.characters import UNSPACED, is_blank
from mt.translation.memory.slots import template_of, tidy, without_labels

VERSION = 2  # increase it when the same data would give different files
CHUNK_UNITS = 10_000
STEM_LETTERS = 5  # only the start of a word is hashed, so that its inflected forms match
MOST_WORDS = 60  # only this many words of a source are indexed
MOST_POSTINGS = 3000  # read for one text, starting with its rarest pairs of words
NUMBER_BITS = 32

_UNITS = "units.jsonl"
_OFFSETS = "offsets.npy"
_POSTINGS = "postings.npy"
_STEM = regex.compile(
    rf"([[{UNSPACED}]&&\p{{L}}]|[\p{{L}}\p{{M}}]{{1,{STEM_LETTERS}}})[[\p{{L}}\p{{M}}]--[{UNSPACED}]]*+", regex.V1
)
_SEPARATE_CODE = regex.compile(r"<c0-[^<>]*/>")


class Entry(NamedTuple):
    """A unit as the index stores it. Each inline code is written as its label."""

    id: str
    source: str
    target: str


def key_of_id(id: str, tidied: str) -> int:
    return _hash(f"i{id}\0{template_of(tidied)}")


def key_of_text(tidied: str) -> int:
    return _hash(f"s{tidied}")


def key_of_template(tidied: str) -> int:
    return _hash(f"t{template_of(tidied)}")


def _hash(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def _word_keys(text: str) -> set[int]:
    stems = _STEM.findall(without_labels(text).lower())[:MOST_WORDS]
    return {crc32(f"w{first} {second}".encode()) for first, second in pairwise(["", *stems, ""])} if stems else set()


def _keys_of(entry: Entry) -> set[int]:
    tidied = tidy(entry.source)
    keys = {key_of_text(tidied), key_of_template(tidied), *_word_keys(tidied)}
    if entry.id:
        keys.add(key_of_id(entry.id, tidied))
    return keys


class GrowingIndex:
    """An index with the methods of `Index`, that is kept in RAM. One thread may add units while others look them up."""

    def __init__(self) -> None:
        self._entries_by_key: dict[int, list[Entry]] = {}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def add(self, entry: Entry) -> None:
        for key in _keys_of(entry):
            self._entries_by_key.setdefault(key, []).append(entry)
        self._count += 1

    def has_key(self, key: int) -> bool:
        return key in self._entries_by_key

    def with_key(self, key: int, most: int) -> list[Entry]:
        return self._entries_by_key.get(key, [])[-most:][::-1]

    def sharing_words(self, text: str, most: int) -> list[Entry]:
        shared = Counter(entry for key in _word_keys(text) for entry in self.with_key(key, MOST_POSTINGS // MOST_WORDS))
        return [entry for entry, _ in shared.most_common(most)]


class Index:
    def __init__(self, data: str, settings: DataSettings) -> None:
        digest = fingerprint(settings.model_copy(update={"train": [data]}), CleaningSettings())
        key = (VERSION, digest or uuid.uuid4())  # data from a pipe is never found in the cache again
        folder = cached_folder("memory", key, partial(_build, data, settings))
        with (folder / _UNITS).open("rb") as file:
            self._units = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._offsets = np.asarray(np.load(folder / _OFFSETS, mmap_mode="r"))
        self._postings = np.asarray(np.load(folder / _POSTINGS, mmap_mode="r"))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def has_key(self, key: int) -> bool:
        place = self._postings.searchsorted(np.uint64(key << NUMBER_BITS))
        return bool(place < len(self._postings)) and int(self._postings[place]) >> NUMBER_BITS == key

    def with_key(self, key: int, most: int) -> list[Entry]:
        """Return up to `most` units with this hash. A few may have it only by a hash collision.

        The last unit in the file comes first, because it is probably the newest.
        """
        (start,), (end,) = self._ranges([key])
        return self._entries(self._postings[max(start, end - most) : end][::-1].astype(np.uint32))

    def sharing_words(self, text: str, most: int) -> list[Entry]:
        """Return up to `most` units that have the most pairs of words in common with the text."""
        starts, ends = self._ranges(list(_word_keys(text)))
        found = []
        room = MOST_POSTINGS
        for start, end in sorted(zip(starts, ends, strict=True), key=lambda each: each[1] - each[0]):
            found.append(self._postings[start : min(end, start + room)])
            room -= len(found[-1])
            if room == 0:
                break
        if not found:
            return []
        numbers, counts = np.unique(np.concatenate(found).astype(np.uint32), return_counts=True)
        return self._entries(numbers[np.argsort(-counts, kind="stable")[:most]])

    def _ranges(self, keys: list[int]) -> tuple[list[int], list[int]]:
        """Return where the postings of each key start, and where they end."""
        lowest = np.array(keys, np.uint64) << np.uint64(NUMBER_BITS)
        highest = lowest + np.uint64(2**NUMBER_BITS - 1)
        return self._postings.searchsorted(lowest).tolist(), self._postings.searchsorted(highest, "right").tolist()

    def _entries(self, numbers: np.ndarray) -> list[Entry]:
        places = zip(self._offsets[numbers].tolist(), self._offsets[numbers + 1].tolist(), strict=True)
        rows = b",".join(self._units[start:end] for start, end in places)
        return [Entry(*row) for row in json.loads(b"[" + rows + b"]")]


def _build(data: str, settings: DataSettings, folder: Path) -> None:
    sizes = [np.zeros(1, np.int64)]
    postings = [np.zeros(0, np.uint64)]
    count = 0
    chunks = in_chunks(_read(data, settings), CHUNK_UNITS)
    with (folder / _UNITS).open("wb") as file, console.Progress("Reading the memory", unit="units") as progress:
        for rows, chunk_postings in map_on_all_cores(_indexed, chunks):
            file.writelines(rows)
            sizes.append(np.array([len(row) for row in rows], np.int64))
            postings.append(chunk_postings + np.uint64(count))
            count += len(rows)
            progress.advance(len(rows))
        file.write(b"\n")  # an empty file cannot be mapped
    np.save(folder / _OFFSETS, np.concatenate(sizes).cumsum())
    all_postings = np.concatenate(postings)
    all_postings.sort()
    np.save(folder / _POSTINGS, all_postings)


def _read(data: str, settings: DataSettings) -> Iterator[Entry]:
    """Yield the units. A unit whose inline codes only format its words is also yielded as plain text."""
    for pair in read_pairs(data, settings, for_memory=True):
        if is_blank(pair.source) or is_blank(pair.target):
            continue
        yield Entry(pair.id, pair.source, pair.target)
        if "c0-" in pair.source + pair.target and not _SEPARATE_CODE.search(pair.source + pair.target):
            yield Entry(pair.id, without_labels(pair.source), without_labels(pair.target))


def _indexed(entries: Sequence[Entry]) -> tuple[list[bytes], np.ndarray]:
    """Return the JSON line of each unit, and the postings of all, with units numbered from 0."""
    rows = []
    postings = []
    for number, entry in enumerate(entries):
        rows.append(json.dumps(entry, ensure_ascii=False).encode(errors="replace") + b"\n")
        postings += [key << NUMBER_BITS | number for key in _keys_of(entry)]
    return rows, np.array(postings, np.uint64)
