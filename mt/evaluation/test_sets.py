"""Reading a test set. The text is decoded and nothing more, so that the score is sacreBLEU's own."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mt.corpus.reader import local_files, read_pairs
from mt.corpus.survey import directions_in
from mt.errors import MtError
from mt.evaluation.named_sets import is_named_set, named_set_direction, named_set_directions, named_set_files
from mt.files.inputs import Input
from mt.files.text import read_lines
from mt.formats import wmt
from mt.formats.reading import ReadOptions, ReadReport
from mt.settings.schema import DataSettings
from mt.text.direction import Direction

# Enough text to tell a script by, however large the test set is.
SAMPLE_LINES = 500
SAMPLE_LINE_LENGTH = 100

REFERENCE_ROLES = ("ref", "hyp", "src")  # what a WMT file that is given as a reference may call it
Version = list[str] | wmt.Side  # one text of the whole set


@dataclass
class TestSet:
    name: str
    direction: Direction
    sources: list[str]  # empty when only references were given
    references: list[list[str]]  # one list of lines for each reference translation
    files: list[Path]  # what it was read from, which no output may replace
    keys: list[wmt.Key] = field(default_factory=list)  # of each sentence, in one of WMT's sets

    def __len__(self) -> int:
        return len(self.references[0])

    def read_translations(self, path: Path, encoding: str | None) -> list[str]:
        """One system's."""
        first, *others = _read_versions(path, encoding, self.direction, ("hyp", "ref", "src"))
        if others:
            raise MtError(f"{path} holds {len(others) + 1} translations. Give --hyp a file with one system's.")
        return self.aligned(first, path)

    def add_references(self, path: Path, encoding: str | None) -> None:
        for version in _read_versions(path, encoding, self.direction, REFERENCE_ROLES):
            self.references.append(self.aligned(version, path))
        self.files.append(path)

    def aligned(self, version: Version, path: Path) -> list[str]:
        """It must have a line for each sentence. Blank lines at the very end of either shift nothing."""
        if self.keys and isinstance(version, wmt.Side):  # its documents may be in any order
            return version.in_order_of(self.keys, str(path))
        lines = _lines_of(version)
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


def _read_versions(path: Path, encoding: str | None, direction: Direction, roles: Sequence[str]) -> list[Version]:
    """A file of lines is one. Of those in a WMT file, any that covers less than the first is left out."""
    lines = list(read_lines(path, encoding))
    if not wmt.is_wmt("\n".join(lines[:SAMPLE_LINES]).encode()):
        return [lines]
    sides = wmt.sides_in(wmt.read_sides("\n".join(lines), str(path)), direction.target, roles, str(path))
    return [side for side in sides if side.texts.keys() >= sides[0].texts.keys()]


def _lines_of(version: Version) -> list[str]:
    return list(version.texts.values()) if isinstance(version, wmt.Side) else version


def _read_references(name: str, path: Path, direction: Direction, encoding: str | None) -> TestSet:
    first, *others = _read_versions(path, encoding, direction, REFERENCE_ROLES)
    test_set = TestSet(name, direction, sources=[], references=[_lines_of(first)], files=[path])
    if isinstance(first, wmt.Side):
        test_set.keys = list(first.texts)
        test_set.references += [test_set.aligned(other, path) for other in others]
    return test_set


def _read_named_set(name: str, wanted: Direction) -> TestSet:
    direction = named_set_direction(name, wanted)
    source, references = named_set_files(name, direction)
    test_set = _read_references(name, references[0], direction, "utf-8")
    test_set.sources = test_set.aligned(list(read_lines(source, "utf-8")), source)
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
    test_set = TestSet(data, direction, sources, references=[targets], files=local_files(data, settings, "test"))
    files = [Input.of(path) for path in test_set.files[:2] if path.is_file()]
    if files and wmt.is_wmt(files[0].head()):
        _add_wmt_references(test_set, files, settings)
    return test_set


def _add_wmt_references(test_set: TestSet, files: list[Input], settings: DataSettings) -> None:
    """Pairs have room for only the first."""
    source, (first, *others) = wmt.source_and_references(files, ReadOptions.from_settings(settings), ReadReport())
    test_set.keys = [key for key in source.texts if len(files) == 2 or first.texts.get(key)]
    for other in others:
        if other.texts.keys() >= set(test_set.keys):
            test_set.references.append(other.in_order_of(test_set.keys, test_set.name))


def _is_local(data: str, settings: DataSettings) -> bool:
    try:
        return bool(local_files(data, settings, "test"))
    except MtError:
        return False
