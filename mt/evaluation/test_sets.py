"""Reading a test set. The text is decoded and nothing more, so that the score is sacreBLEU's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mt.corpus.reader import local_files, read_pairs
from mt.corpus.survey import directions_in
from mt.errors import MtError
from mt.evaluation.named_sets import is_named_set, named_set_direction, named_set_directions, named_set_files
from mt.files.text import read_lines
from mt.settings.schema import DataSettings
from mt.text.direction import Direction

# Enough text to tell a script by, however large the test set is.
SAMPLE_LINES = 500
SAMPLE_LINE_LENGTH = 100


@dataclass
class TestSet:
    name: str
    direction: Direction
    sources: list[str]  # empty when only references were given
    references: list[list[str]]  # one list of lines for each reference translation
    files: list[Path]  # what it was read from, which no output may replace

    def __len__(self) -> int:
        return len(self.references[0])

    def read_aligned(self, path: Path, encoding: str | None) -> list[str]:
        """A file that must have a line for each sentence. Blank lines at the very end of either shift nothing."""
        lines = list(read_lines(path, encoding))
        unmatched = lines[len(self) :]
        for own_lines in [self.sources, *self.references]:
            unmatched += own_lines[len(lines) :]
        if any(line.strip() for line in unmatched):
            count = "1 line" if len(lines) == 1 else f"{len(lines)} lines"
            raise MtError(
                f"{path} has {count}, but {self.name} has {len(self)}. They must match line by line, "
                "with an empty line where a translation is missing."
            )
        padding = [""] * (len(self) - len(lines))
        return lines[: len(self)] + padding

    def add_references(self, path: Path, encoding: str | None) -> None:
        self.references.append(self.read_aligned(path, encoding))
        self.files.append(path)


def read_test_set(test: str | None, references: Sequence[Path], direction: Direction, reading: DataSettings) -> TestSet:
    """The set that `test` names, with `references` as further references, or else those alone."""
    settings = reading.for_direction(direction)
    encoding = reading.encoding
    if test is None:
        test_set = _read_references(str(references[0]), references[0], direction, encoding)
        references = references[1:]
    elif is_named_set(test) and not _is_local(test, settings):
        test_set = _read_named_set(test, direction)
    else:
        test_set = _read_data(test, direction, settings)
    if not any(line.strip() for line in test_set.references[0]):
        raise MtError(f"{test_set.name} has no reference translations to score against.")
    for path in references:
        test_set.add_references(path, encoding)
    return test_set


def directions_tested(test: str, candidates: Sequence[Direction], reading: DataSettings) -> list[Direction]:
    """Those of the candidates that the test data has. There is at least one."""
    if not is_named_set(test) or any(_is_local(test, reading.for_direction(each)) for each in candidates):
        return directions_in(test, reading, "test", candidates)
    offered = named_set_directions(test)
    found = [direction for direction in candidates if any(map(direction.may_be, offered))]
    return found or [candidates[0]]  # reading it will say what the set has


def sample_text(lines: Sequence[str]) -> str:
    """The beginnings of lines from all over a test set, as one string."""
    stride = len(lines) // SAMPLE_LINES + 1
    return "".join(line[:SAMPLE_LINE_LENGTH] for line in lines[::stride])


def _read_references(name: str, path: Path, direction: Direction, encoding: str | None) -> TestSet:
    lines = list(read_lines(path, encoding))
    return TestSet(name, direction, sources=[], references=[lines], files=[path])


def _read_named_set(name: str, wanted: Direction) -> TestSet:
    direction = named_set_direction(name, wanted)
    source, references = named_set_files(name, direction)
    test_set = _read_references(name, references[0], direction, "utf-8")
    test_set.sources = test_set.read_aligned(source, "utf-8")
    test_set.files.append(source)
    for path in references[1:]:
        test_set.add_references(path, "utf-8")
    return test_set


def _read_data(data: str, direction: Direction, settings: DataSettings) -> TestSet:
    try:
        pairs = list(read_pairs(data, settings, split="test"))
    except MtError as error:
        if direction.source and direction.target:
            raise
        raise MtError(f"{error}\nThe languages are not both known: give them with -s and -t.") from None
    sources = [pair.source for pair in pairs]
    targets = [pair.target for pair in pairs]
    return TestSet(data, direction, sources, references=[targets], files=local_files(data, settings, "test"))


def _is_local(data: str, settings: DataSettings) -> bool:
    try:
        return bool(local_files(data, settings, "test"))
    except MtError:
        return False
