"""A DATA argument to pairs, in any format. The text is decoded, and not yet cleaned."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from mt import console
from mt.corpus import huggingface
from mt.corpus.file_formats import OPENING_BYTES, ZIP_MAGIC, recognise_format
from mt.corpus.keyed import has_keys, keyed_pairs
from mt.corpus.locate import choose_files, locate
from mt.errors import MtError
from mt.files import limits
from mt.files.decoding import BOM
from mt.files.inputs import Input, open_input, open_zip
from mt.formats import wmt
from mt.formats.notices import describe_counts
from mt.formats.parallel import parallel_pairs
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.formats.xlsx import WORKBOOK_MEMBER
from mt.settings.schema import DataSettings

__all__ = ["Pair", "local_files", "pairs_of", "read_pairs"]

OFFICE_MEMBERS = ("mimetype", "[Content_Types].xml")  # in the zips that LibreOffice and Word save
BLANK_BYTES = b"\0 \t\r\n\xef\xbb\xbf\xfe\xff"  # of spaces, line ends and BOMs, in UTF-8 or UTF-16


def local_files(data: str, settings: DataSettings, split: str = "train") -> list[Path]:
    """The files that reading `data` would open. A data set on the Hub has none."""
    if data.startswith(huggingface.PREFIX):
        return huggingface.local_files(data)
    return locate(data, ReadOptions.from_settings(settings, split), ReadReport())


def read_pairs(data: str, settings: DataSettings, split: str = "train", *, for_memory: bool = False) -> Iterator[Pair]:
    """The pairs, for a caller that needs no report: what there is to say is printed at the end.

    `split` is train, valid or test: the one to take from a data set, a zip or a folder that has several.
    """
    report = ReadReport()
    try:
        yield from pairs_of(data, replace(ReadOptions.from_settings(settings, split), for_memory=for_memory), report)
    finally:  # a notice may explain an error
        for notice in report.notices:
            console.say(str(notice))
    if report.skipped:
        console.say(f"{data}: some entries are skipped ({describe_counts(report.skipped)}).")


def pairs_of(data: str, options: ReadOptions, report: ReadReport) -> Generator[Pair, None, None]:
    """At least one pair, or an error. What else was found is left in `report`."""
    pair = None
    with ExitStack() as stack:
        for pair in _unchecked_pairs(data, options, report, stack):
            source, target, file, line, key = pair
            if len(source) > limits.LINE or len(target) > limits.LINE:
                raise limits.line_too_long(file, line)
            if BOM in source or BOM in target:  # in a cell or an escape, where decoding did not see it
                pair = Pair(source.replace(BOM, ""), target.replace(BOM, ""), file, line, key)
            yield pair
    if pair is not None:
        return
    if report.skipped:
        raise MtError(f"{data} has no usable translations ({describe_counts(report.skipped)}).")
    raise MtError(f"{data} is empty: it has no pairs.")


def _unchecked_pairs(data: str, options: ReadOptions, report: ReadReport, stack: ExitStack) -> Iterator[Pair]:
    if data.startswith(huggingface.PREFIX):
        return huggingface.dataset_pairs(data, options, report)
    files = _open_files(data, options, report, stack)
    if any(wmt.is_wmt(file.head()) for file in files):
        return wmt.wmt_pairs(files, options, report)
    if len(files) == 2 and all(map(has_keys, files)):
        return keyed_pairs(files[0], files[1], options, report)
    if len(files) == 2:
        return parallel_pairs(files[0], files[1], options, report)
    file = files[0]
    head = file.head()
    if len(head) < OPENING_BYTES and not head.strip(BLANK_BYTES):
        return iter(())
    return recognise_format(file, head).read(file, options, report)


def _open_files(data: str, options: ReadOptions, report: ReadReport, stack: ExitStack) -> list[Input]:
    """One file with both languages, or one for each. They may be in a zip."""
    files = [open_input(path, stack) for path in locate(data, options, report)]
    members = _archived_files(files, stack)
    if members is None:
        return files
    names = choose_files(list(members), options, files[0].name, report)
    chosen = [members[name] for name in names]
    if _archived_files(chosen, stack) is not None:
        raise _unknown_format(chosen[0])
    return chosen


def _archived_files(files: list[Input], stack: ExitStack) -> dict[str, Input] | None:
    """If `files` is one zip, and not a workbook, the files in it."""
    if len(files) != 1 or not files[0].head().startswith(ZIP_MAGIC):
        return None
    members = open_zip(files[0], stack)
    if WORKBOOK_MEMBER in members:
        return None
    if any(name in members for name in OFFICE_MEMBERS):
        raise _unknown_format(files[0])
    return members


def _unknown_format(file: Input) -> MtError:
    return MtError(f"{file.name} is not a format that mt reads. Save its table as xlsx or CSV.")
