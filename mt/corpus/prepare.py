"""Reading, cleaning and splitting the data of a training run."""

import hashlib
import json
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from mt.corpus import huggingface
from mt.corpus.cleaning import HELD_OUT, KEPT, REASON_OF_STATUS
from mt.corpus.cores import in_chunks
from mt.corpus.corpus import (
    DROPPED_FILE,
    INDEX_FILE,
    ORIGINS_FILE,
    PAIRS_FILE,
    Corpora,
    Corpus,
    Pairs,
    SourceSummary,
    dropped_line,
)
from mt.corpus.filtering import CHUNK_PAIRS, PairFilter, hashes_of, split_row
from mt.corpus.finishing import with_finishing_pairs
from mt.corpus.monolingual import monolingual_files, prepare_text
from mt.corpus.reader import local_files, pairs_of
from mt.corpus.survey import SPLITS, survey
from mt.errors import MtError
from mt.files.outputs import open_output
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.settings.schema import CleaningSettings, DataSettings
from mt.text.direction import SOURCE, TARGET, Direction

VERSION = 9  # Raise this when the same input would be read, cleaned or stored differently.
VALID_RULES = CleaningSettings(empty=True, duplicates=False, copies=False, too_long=False, ratio=False, overlap=False)


def fingerprint(data: DataSettings, cleaning: CleaningSettings, mono_side: int = TARGET) -> str | None:
    """Return a key that changes when the prepared corpora would change, or None if an input can be read only once."""
    settings = [VERSION, data.model_dump(exclude={"weights"}), cleaning.model_dump(), mono_side]
    key = hashlib.sha256(json.dumps(settings).encode())
    files = [path for paths in monolingual_files(data, mono_side).values() for path in paths]
    for pair in survey(data):
        for split in SPLITS:
            for name in pair.names(split):
                local = local_files(name, pair, split)
                files += local
                if not local:
                    key.update(json.dumps(huggingface.cached_files(name, _direction_of(pair), split)).encode())
    for path in files:
        if not path.is_file():
            return None
        key.update(json.dumps(str(path)).encode())
        with path.open("rb") as file:
            key.update(hashlib.file_digest(file, "sha256").digest())
    return key.hexdigest()


def prepare_corpora(data: DataSettings, cleaning: CleaningSettings, folder: Path, mono_side: int = TARGET) -> Corpora:
    """Read, clean and split the data into `folder`. The folder can be opened only after all of it is written."""
    if not data.train:
        raise MtError("There is no training data. Give it with --train.")
    (folder / INDEX_FILE).unlink(missing_ok=True)
    mono_files = monolingual_files(data, mono_side)
    with ExitStack() as stack:
        drafts = [_Draft(pair, cleaning, folder / str(number), stack) for number, pair in enumerate(survey(data))]
        # Any sentence may be a source or a target somewhere, unless there is just one direction.
        sides = (SOURCE,) if len(data.directions) == 1 else (SOURCE, TARGET)
        _drop_overlap(drafts, sides)
        _hold_out(drafts)
        _drop_overlap(drafts, sides)
        parallel = [draft.write() for draft in drafts]

    held_out = hashes_of(text for corpus in parallel for pair in corpus.valid + (corpus.test or []) for text in pair)
    monolingual = []
    for number, (language, files) in enumerate(mono_files.items(), len(parallel)):
        monolingual.append(prepare_text(language, files, data.encoding, held_out, folder / str(number)))

    if data.finish_on_valid:
        parallel = with_finishing_pairs(parallel, _shared_sides(drafts))
    found = [corpus.direction for corpus in parallel]
    directions = [direction for direction in data.directions if direction in found or direction.reverse in found]
    corpora = Corpora(parallel, monolingual, directions, mono_side)
    corpora.save(folder)
    return corpora


def _drop_overlap(drafts: list["_Draft"], sides: tuple[int, ...]) -> None:
    """Drop the training pairs that share a sentence with any validation or test pair."""
    held_out = np.concatenate([draft.held_out_hashes(side) for draft in drafts for side in sides])
    for draft in drafts:
        for side in sides:
            draft.train.drop_overlap(side, held_out)
        draft.train.refuse_if_empty(" and ".join(draft.data.train))


def _hold_out(drafts: list["_Draft"]) -> None:
    """Take a validation set from each corpus that was given none."""
    for draft, side in zip(drafts, _shared_sides(drafts), strict=True):
        if not draft.given_valid:
            draft.train.hold_out(side)


def _shared_sides(drafts: list["_Draft"]) -> list[int]:
    """Return the side of each corpus whose language more corpora share.

    Sentences are held out by that side, so that a text in several languages has the same sentences held out in each.
    """
    uses = Counter(code for draft in drafts for code in (draft.data.source_lang, draft.data.target_lang))
    return [TARGET if uses[draft.data.target_lang] > uses[draft.data.source_lang] else SOURCE for draft in drafts]


class _Draft:
    """A corpus that has been read, and whose training pairs may still be dropped or held out."""

    def __init__(self, data: DataSettings, cleaning: CleaningSettings, folder: Path, stack: ExitStack) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.data = data
        self._folder = folder
        self._dropped_file = stack.enter_context(open_output(folder / DROPPED_FILE))
        self._sources: list[SourceSummary] = []
        self._test = self._read_test()  # The small sets come first, so that an error in them is reported at once.
        self.given_valid = self._read_validation()
        spool = stack.enter_context(tempfile.TemporaryFile(dir=folder))  # noqa: SIM115 (the stack closes it)
        self.train = PairFilter(spool, cleaning)
        self._read_into(self.train, data.train, "train")
        self.train.drop_duplicates()

    def held_out_hashes(self, side: int) -> np.ndarray:
        """Return the hashes of one side of the validation and test pairs that are known so far."""
        given = hashes_of(pair[side] for pair in self.given_valid + self._test)
        return np.concatenate([given, self.train.hashes(side)[self.train.statuses == HELD_OUT]])

    def write(self) -> Corpus:
        digest = hashlib.sha256()
        with open_output(self._folder / PAIRS_FILE) as pairs_file:
            for block in map(b"".join, in_chunks(self.train.rows(self.train.statuses == KEPT), CHUNK_PAIRS)):
                pairs_file.write(block)
                digest.update(block)
        valid = self.given_valid + list(map(split_row, self.train.rows(self.train.statuses == HELD_OUT)))
        self._write_all_dropped(self.train)
        self.train.save_origins(self._folder / ORIGINS_FILE)
        # With the rule `empty` off, a held-out pair may have an empty side.
        valid = [pair for pair in valid if all(pair)]
        digest.update(json.dumps(valid).encode())
        corpus = Corpus(
            folder=self._folder,
            direction=_direction_of(self.data),
            sizes=self._sizes(),
            valid=valid,
            test=self._test or None,
            held_out=not self.given_valid,
            digest=digest.hexdigest(),
            sources=self._sources,
            dropped=self.train.dropped_counts(),
        )
        corpus.save()
        return corpus

    def _sizes(self) -> list[int]:
        """Count the training pairs that remain from each DATA argument."""
        ends = np.cumsum([source.pair_count for source in self._sources if source.split == "train"])
        return np.diff(np.searchsorted(self.train.kept_numbers(), ends), prepend=0).tolist()

    def _read_test(self) -> Pairs:
        options = ReadOptions.from_settings(self.data, "test")
        test: Pairs = []
        for name in self.data.names("test"):
            report = ReadReport(on_skip=self._write_dropped)
            pairs = [(pair.source, pair.target) for pair in pairs_of(name, options, report)]
            self._sources.append(SourceSummary.of(name, "test", len(pairs), report))
            test += pairs
        return test

    def _read_validation(self) -> Pairs:
        """Return the validation pairs, or none if they must be held out from the training data."""
        names = _validation_names(self.data)
        if not names:
            return []
        with tempfile.TemporaryFile(dir=self._folder) as spool:
            valid = PairFilter(spool, VALID_RULES)
            self._read_into(valid, names, "valid")
            pairs = list(map(split_row, valid.rows(valid.statuses == KEPT)))
            self._write_all_dropped(valid)
        if not pairs:
            raise MtError(f"Every pair of the validation set {names[0]} has an empty side.")
        return pairs

    def _read_into(self, pair_filter: PairFilter, names: Iterable[str], split: str) -> None:
        options = ReadOptions.from_settings(self.data, split)
        for name in names:
            report = ReadReport(on_skip=self._write_dropped)
            pair_count = pair_filter.add(name, options, report)
            self._sources.append(SourceSummary.of(name, split, pair_count, report))

    def _write_all_dropped(self, pair_filter: PairFilter) -> None:
        statuses = pair_filter.statuses
        for number, pair in pair_filter.numbered_pairs(~np.isin(statuses, (KEPT, HELD_OUT))):
            self._write_dropped(REASON_OF_STATUS[statuses[number]], pair_filter.origin(number).pair(*pair))

    def _write_dropped(self, reason: str, pair: Pair) -> None:
        self._dropped_file.write(dropped_line(reason, pair))


def _direction_of(data: DataSettings) -> Direction:
    return Direction(data.source_lang, data.target_lang)


def _validation_names(data: DataSettings) -> list[str]:
    """Return --valid, or else the validation splits of the Hugging Face data sets in --train."""
    if data.valid:
        return data.names("valid")
    data_sets = [name for name in data.train if name.startswith(huggingface.PREFIX)]
    own_splits = [huggingface.own_validation(name, _direction_of(data)) for name in data_sets]
    return list(dict.fromkeys(filter(None, own_splits)))
