"""Reading a test set. Its text is decoded but never cleaned, so that the scores equal those of sacreBLEU."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from mt.console import say
from mt.corpus.escapes import unescaped_lines
from mt.corpus.kinds import refuse_other_kinds
from mt.corpus.reader import local_files, read_pairs
from mt.corpus.survey import directions_in
from mt.errors import MtError
from mt.evaluation.named_sets import is_named_set, named_set_direction, named_set_directions, named_set_files
from mt.files.inputs import Input, open_input
from mt.files.text import input_lines, read_lines
from mt.formats import wmt
from mt.formats.reading import ReadOptions, ReadReport
from mt.settings.schema import DataSettings
from mt.text.direction import Direction

# Enough text to recognise a script, however large the test set is.
SAMPLE_LINES = 500
SAMPLE_LINE_LENGTH = 100

# Which texts of a WMT file are read, in order of preference, when it is given as references or as translations.
REFERENCE_ROLES = ("ref", "hyp", "src")
TRANSLATION_ROLES = ("hyp", "ref", "src")
Version = list[str] | wmt.Side  # one translation of the whole set: plain lines, or one side of a WMT file


@dataclass
class TestSet:
    name: str
    direction: Direction
    sources: list[str]  # empty when only references were given
    references: list[list[str]]  # one list of lines for each reference translation
    files: list[Path]  # the files that it was read from, which no output may replace
    keys: list[wmt.Key] = field(default_factory=list)  # each sentence's document and segment, in a WMT set
    verses: list[str] = field(default_factory=list)  # each sentence's reference, in scripture

    def __len__(self) -> int:
        return len(self.references[0])

    def name_of(self, sentence: int) -> str:
        """Name the sentence with this index: `Sentence 4`, or `RUT 1:4`."""
        return self.verses[sentence] if self.verses else f"Sentence {sentence + 1}"

    def empty_references(self, translations: Sequence[Sequence[str]]) -> list[int]:
        """Return the numbers, from 1, of the sentences that have some text but an empty reference.

        A line that is blank in every file changes no score.
        """
        texts = [lines for lines in (self.sources, *translations, *self.references) if lines]
        empty = [index for index in range(len(self)) if not all(lines[index].strip() for lines in self.references)]
        return [index + 1 for index in empty if any(lines[index].strip() for lines in texts)]

    def read_translations(self, path: Path, encoding: str | None) -> list[str]:
        first, *others = _read_versions(path, encoding, self.direction, TRANSLATION_ROLES)
        if others:
            raise MtError(f"{path} has the translations of {len(others) + 1} systems. Give --hyp a file with only one.")
        return self.unescaped(self.aligned(first, path), str(path))

    def add_references(self, path: Path, encoding: str | None) -> None:
        for version in _read_versions(path, encoding, self.direction, REFERENCE_ROLES):
            self.references.append(self.unescaped(self.aligned(version, path), str(path)))
            _refuse_if_blank(self.references[-1], str(path))
        self.files.append(path)

    def unescaped(self, lines: list[str], name: str) -> list[str]:
        """Remove Moses' escapes, such as `&apos;`, if this set is a corpus. Reading a corpus removes them too."""
        if not self.sources:
            return lines
        report = ReadReport()
        lines = list(unescaped_lines(iter(lines), name, report))
        for notice in report.notices:
            say(str(notice))
        return lines

    def aligned(self, version: Version, path: Path) -> list[str]:
        """Return one line for each sentence of this set, or refuse the file. Blank lines at the end are ignored."""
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


def read_test_set(test: str, direction: Direction, reading: DataSettings) -> TestSet:
    settings = reading.for_direction(direction)
    if is_named_set(test) and not _is_local(test, settings):
        test_set = _read_named_set(test, direction)
    else:
        test_set = _read_data(test, direction, settings)
    _refuse_if_blank(test_set.references[0], test)
    return test_set


def read_references(paths: Sequence[Path], direction: Direction, encoding: str | None) -> TestSet:
    first, *others = paths
    test_set = _read_first_references(str(first), first, direction, encoding)
    _refuse_if_blank(test_set.references[0], test_set.name)
    for path in others:
        test_set.add_references(path, encoding)
    return test_set


def directions_tested(test: str, candidates: Sequence[Direction], reading: DataSettings) -> list[Direction]:
    """Return the candidate directions that the test data has. There is at least one."""
    if not is_named_set(test) or any(_is_local(test, reading.for_direction(each)) for each in candidates):
        return directions_in(test, reading, "test", candidates)
    offered = named_set_directions(test)
    found = [direction for direction in candidates if any(map(direction.may_be, offered))]
    return found or [candidates[0]]  # reading it fails with a message that lists the set's directions


def sample_text(lines: Sequence[str]) -> str:
    """Return the starts of lines from all parts of a test set, as one string."""
    stride = len(lines) // SAMPLE_LINES + 1
    return "".join(line[:SAMPLE_LINE_LENGTH] for line in lines[::stride])


def _refuse_if_blank(references: Sequence[str], name: str) -> None:
    if not any(line.strip() for line in references):
        raise MtError(f"{name} has no reference translations to score against.")


def _read_versions(path: Path, encoding: str | None, direction: Direction, roles: Sequence[str]) -> list[Version]:
    """Read a file's translations. Of several in a WMT file, any that lacks a sentence of the first is left out."""
    with ExitStack() as stack:
        file = open_input(path, stack)
        refuse_other_kinds(file.name, file.head(), [direction.source, direction.target])
        lines = list(input_lines(file, encoding))
    if not wmt.is_wmt("\n".join(lines[:SAMPLE_LINES]).encode()):
        return [lines]
    sides = wmt.sides_in(wmt.read_sides("\n".join(lines), str(path)), direction.target, roles, str(path))
    return [side for side in sides if side.texts.keys() >= sides[0].texts.keys()]


def _lines_of(version: Version) -> list[str]:
    return list(version.texts.values()) if isinstance(version, wmt.Side) else version


def _read_first_references(name: str, path: Path, direction: Direction, encoding: str | None) -> TestSet:
    first, *others = _read_versions(path, encoding, direction, REFERENCE_ROLES)
    test_set = TestSet(name, direction, sources=[], references=[_lines_of(first)], files=[path])
    if isinstance(first, wmt.Side):
        test_set.keys = list(first.texts)
        test_set.references += [test_set.aligned(other, path) for other in others]
    return test_set


def _read_named_set(name: str, wanted: Direction) -> TestSet:
    direction = named_set_direction(name, wanted)
    source, references = named_set_files(name, direction)
    test_set = _read_first_references(name, references[0], direction, "utf-8")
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
    test_set.verses = [pair.id for pair in pairs] if pairs[0].verse else []
    files = [Input.of(path) for path in test_set.files[:2] if path.is_file()]
    if files and wmt.is_wmt(files[0].head()):
        _add_wmt_references(test_set, files, settings)
    return test_set


def _add_wmt_references(test_set: TestSet, files: list[Input], settings: DataSettings) -> None:
    """Add the other references of a WMT set. The pairs that were read contain only the first."""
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
