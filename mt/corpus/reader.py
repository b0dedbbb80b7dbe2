"""Reading the pairs of a DATA argument, in any format. The text is decoded, but not yet cleaned."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from mt import console
from mt.corpus import ebible, huggingface
from mt.corpus.escapes import unescaped_pairs
from mt.corpus.keyed import has_keys, keyed_pairs
from mt.corpus.kinds import ALIGN_COMMAND, ZIP_MAGIC, recognise_format, refuse_other_kinds, require_lines
from mt.corpus.locate import choose_files, locate, split_books
from mt.corpus.scripture import is_scripture, usfm_files, verse_pairs
from mt.errors import MtError
from mt.files import limits
from mt.files.decoding import BOM
from mt.files.inputs import OPENING_BYTES, Input, open_input, open_zip
from mt.formats import wmt
from mt.formats.notices import describe_counts
from mt.formats.reading import Pair, ReadOptions, ReadReport, lines_of
from mt.formats.tables.xlsx import WORKBOOK_MEMBER
from mt.settings.schema import DataSettings
from mt.text.direction import Direction
from mt.text.languages import matching_labels

OFFICE_MEMBERS = ("mimetype", "[Content_Types].xml")  # The zips that LibreOffice and Word save contain these.
BLANK_BYTES = b"\0 \t\r\n\xef\xbb\xbf\xfe\xff"  # Spaces, line ends and BOMs, in UTF-8 or UTF-16.


def local_files(data: str, settings: DataSettings, split: str = "train") -> list[Path]:
    """Return the files that reading `data` would open. A data set on the Hub has none."""
    options = ReadOptions.from_settings(settings, split)
    if data.startswith(huggingface.PREFIX):
        return huggingface.local_files(data, options.direction)
    paths = locate(data, options, ReadReport())
    return [file for path in paths for file in usfm_files(path)] if len(paths) == 2 else paths


def read_pairs(data: str, settings: DataSettings, split: str = "train", *, for_memory: bool = False) -> Iterator[Pair]:
    """Yield the pairs, and print the notices at the end. This is for a caller that needs no report.

    `split` (train, valid or test) is the split to take from a data set, a zip or a folder that has several.
    """
    report = ReadReport()
    try:
        yield from pairs_of(data, replace(ReadOptions.from_settings(settings, split), for_memory=for_memory), report)
    finally:  # A notice may explain an error.
        for notice in report.notices:
            console.say(str(notice))
    if report.skipped:
        console.say(f"{data}: some entries are skipped ({describe_counts(report.skipped)}).")


def pairs_of(data: str, options: ReadOptions, report: ReadReport) -> Generator[Pair, None, None]:
    """Yield at least one pair, or raise an error. Everything else that is found goes into `report`."""
    pair = None
    with ExitStack() as stack:
        for pair in _unchecked_pairs(data, options, report, stack):
            source, target, file, line, key = pair
            if len(source) > limits.LINE or len(target) > limits.LINE:
                raise limits.line_too_long(file, line)
            if BOM in source or BOM in target:  # It was in a cell or an escape, where decoding did not see it.
                pair = Pair(source.replace(BOM, ""), target.replace(BOM, ""), file, line, key)
            yield pair
    if pair is not None:
        return
    if report.skipped:
        raise MtError(f"{data} has no usable translations ({describe_counts(report.skipped)}).")
    raise MtError(f"{data} is empty: it has no pairs.")


def _unchecked_pairs(data: str, options: ReadOptions, report: ReadReport, stack: ExitStack) -> Iterator[Pair]:
    if data.startswith(huggingface.PREFIX):
        return _unescaped(huggingface.dataset_pairs(data, options, report, stack), options, report)
    sides = [[open_input(file, stack) for file in usfm_files(path)] for path in locate(data, options, report)]
    _, books = split_books(data)
    if len(sides) == 2 and all(is_scripture(side[0]) for side in sides):
        return verse_pairs(sides, books, data, options, report)
    files = _corpus_files([side[0] for side in sides], options, report, stack)
    if books:
        return ebible.pairs_of_books(_parallel_pairs(files[0], files[1], options, report), books, data, report)
    if any(wmt.is_wmt(file.head()) for file in files):
        return wmt.wmt_pairs(files, options, report)
    if len(files) == 2 and all(map(has_keys, files)):
        return keyed_pairs(files[0], files[1], options, report)
    if len(files) == 2:
        lines = _parallel_pairs(files[0], files[1], options, report)
        return _unescaped(ebible.with_ranges_joined(lines), options, report)
    file = files[0]
    head = file.head()
    if len(head) < OPENING_BYTES and not head.strip(BLANK_BYTES):
        return iter(())
    file_format = recognise_format(file, head, options.languages)
    pairs = file_format.read(file, options, report)
    return pairs if file_format.has_own_escapes else _unescaped(pairs, options, report)


def _unescaped(pairs: Iterator[Pair], options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    """Undo Moses' escapes, except in a translation memory, whose texts must stay exactly as they were approved."""
    return pairs if options.for_memory else unescaped_pairs(pairs, report)


def _corpus_files(files: list[Input], options: ReadOptions, report: ReadReport, stack: ExitStack) -> list[Input]:
    """Return one file with both languages, or one file for each. They are the given files, or else in the given zip."""
    _refuse_documents(files, options)
    members = _archived_files(files, stack)
    if members is None:
        return files
    chosen = [members[name] for name in choose_files(list(members), options, files[0].name, report)]
    _refuse_documents(chosen, options)
    if _archived_files(chosen, stack) is not None:
        raise MtError(f"{chosen[0].name} is a zip in a zip. Unpack it first.")
    return chosen


def _refuse_documents(files: list[Input], options: ReadOptions) -> None:
    for file in files:
        refuse_other_kinds(file.name, file.head(), options.languages)


def _archived_files(files: list[Input], stack: ExitStack) -> dict[str, Input] | None:
    """Return the files in a zip, or None if `files` is not a single zip. A workbook does not count as a zip."""
    if len(files) != 1 or not files[0].head().startswith(ZIP_MAGIC):
        return None
    members = open_zip(files[0], stack)
    if WORKBOOK_MEMBER in members:
        return None
    if any(name in members for name in OFFICE_MEMBERS):
        raise MtError(f"{files[0].name} is an office document that mt does not read. Save its table as xlsx or CSV.")
    return members


def _parallel_pairs(sources: Input, targets: Input, options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    for file in (sources, targets):
        require_lines(file, options.languages)
    report.format = "parallel text"
    direction = options.direction
    name = f"{sources.name}::{targets.name}"
    if _look_swapped(sources, targets, direction):
        report.notify("swapped_files", files=name, source=direction.source)
    source_lines = lines_of(sources, options, report)
    target_lines = lines_of(targets, options, report)
    rows = enumerate(zip_longest(source_lines, target_lines), 1)
    paired = 0
    for line, (source, target) in rows:
        if source is not None and target is not None:
            paired = line
            yield Pair(source, target, name, line)
        elif (source or target or "").strip():  # Blank lines at the end of one file shift nothing.
            longer = line + sum(1 for _ in rows)
            if source is None:
                raise _unequal_lengths(sources, paired, targets, longer)
            raise _unequal_lengths(sources, longer, targets, paired)


def _is_named_after(file: Input, language: str) -> bool:
    return bool(language and matching_labels(language, [file.suffix.removeprefix(".")]))


def _look_swapped(sources: Input, targets: Input, direction: Direction) -> bool:
    if _is_named_after(sources, direction.source):
        return False
    return _is_named_after(sources, direction.target) and _is_named_after(targets, direction.source)


def _unequal_lengths(sources: Input, source_count: int, targets: Input, target_count: int) -> MtError:
    remark = "" if source_count and target_count else ", so one is empty"
    return MtError(
        f"{sources.name} has {source_count} lines, but {targets.name} has {target_count}{remark}. "
        "Each line must be the translation of the same line in the other file: "
        "look for a missing line, or a line break in a sentence. "
        f"If these are two documents, first pair their sentences: {ALIGN_COMMAND}"
    )
