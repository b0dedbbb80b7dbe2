"""A DATA argument to pairs, in any format. The text is decoded, and not yet cleaned."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from mt.corpus import huggingface
from mt.corpus.locate import choose_files, locate
from mt.corpus.memories import memory_pairs
from mt.corpus.po import po_pairs
from mt.errors import MtError
from mt.files import limits
from mt.files.inputs import Input, open_input, open_zip
from mt.formats.delimited import delimited_pairs
from mt.formats.parallel import parallel_pairs
from mt.formats.reading import Pair, Reading, describe_counts
from mt.formats.records import json_pairs, parquet_pairs
from mt.formats.sheets import workbook_pairs
from mt.settings.schema import DataSettings

__all__ = ["Pair", "local_files", "pairs_of", "read_pairs"]

ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as xlsx or CSV",
    rb"%PDF-": "a PDF. Align its text with its translation first, and save that as TMX or TSV",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": "an archive that mt does not unpack. Unpack it first",
    rb"\xde\x12\x04\x95|\x95\x04\x12\xde": "a compiled gettext file. Give its PO file, which msgunfmt can write",
}
# The suffixes of each text format, and how it starts when it has some other name.
TEXT_FORMATS = (
    (memory_pairs, {".tmx", ".xlf", ".xliff", ".xml"}, r"\s*<(\?xml|!DOCTYPE|tmx\b|xliff\b)"),
    (json_pairs, {".json", ".jsonl", ".ndjson"}, r'\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^\t\n]*\n)'),
    (po_pairs, {".po", ".pot"}, r'(\s*#.*\n)*+\s*msg(id|ctxt) "'),
    (delimited_pairs, {".tsv", ".csv"}, ""),
)


def local_files(data: str, settings: DataSettings, split: str = "train") -> list[Path]:
    if not data.startswith(huggingface.PREFIX):
        return locate(data, (settings.source_lang, settings.target_lang), split)
    spec = huggingface.Spec.parse(data)
    return sorted(path for path in Path(spec.name).rglob("*") if path.is_file()) if spec.is_local else []


def read_pairs(data: str, settings: DataSettings, split: str = "train") -> Iterator[Pair]:
    """`split` is train, valid or test: the one to take from a data set, a zip or a folder that has several."""
    reading = Reading(data, settings, "valid" if split == "validation" else split)
    yield from pairs_of(reading)
    if reading.skipped:
        reading.say(f"{data}: some entries are skipped ({describe_counts(reading.skipped)}).")


def pairs_of(reading: Reading) -> Iterator[Pair]:
    """At least one pair, or an error. What else was found is left in `reading`."""
    pair = None
    with ExitStack() as stack:
        if reading.data.startswith(huggingface.PREFIX):
            pairs = huggingface.dataset_pairs(reading)
        else:
            paths = locate(reading.data, reading.languages, reading.split)
            pairs = _file_pairs([open_input(path, stack) for path in paths], reading, stack)
        for pair in pairs:
            source, target, file, line = pair
            if len(source) > limits.LINE or len(target) > limits.LINE:
                raise limits.line_too_long(file, line)
            if "\ufeff" in source or "\ufeff" in target:  # in a cell or an escape, where decoding did not see it
                pair = Pair(source.replace("\ufeff", ""), target.replace("\ufeff", ""), file, line)
            yield pair
    if pair is None:
        if reading.skipped:
            raise MtError(f"{reading.data} has no usable translations ({describe_counts(reading.skipped)}).")
        raise MtError(f"{reading.data} is empty: it has no pairs.")


def _file_pairs(files: list[Input], reading: Reading, stack: ExitStack, in_zip: bool = False) -> Iterator[Pair]:
    reading.inputs = files
    if len(files) == 2:
        return parallel_pairs(files[0], files[1], reading)
    file = files[0]
    head = file.head()
    for mark, what in OTHER_FORMATS.items():
        if re.match(mark, head, re.DOTALL):
            raise MtError(f"{file.name} is {what}.")
    if head.startswith(ZIP_MARKS):
        members = open_zip(file, stack)
        if "xl/workbook.xml" in members:
            return workbook_pairs(file, reading)
        if in_zip or "mimetype" in members or "[Content_Types].xml" in members:
            raise MtError(f"{file.name} is not a format that mt reads. Save its table as xlsx or CSV.")
        names = choose_files(members, reading.languages, reading.split, file.name)
        return _file_pairs([members[name] for name in names], reading, stack, in_zip=True)
    if head.startswith(b"PAR1\x15") or (head and file.suffix == ".parquet"):
        return parquet_pairs(file, reading)
    start = head[:8192].replace(b"\0", b"").decode("ascii", "ignore")  # enough to see through any encoding
    if len(head) < 8192 and not head.strip(b"\0 \t\r\n\xef\xbb\xbf\xfe\xff"):
        return iter(())
    named = (read for read, suffixes, _ in TEXT_FORMATS if file.suffix in suffixes)
    recognised = (read for read, _, opening in TEXT_FORMATS if re.match(opening, start))
    return (next(named, None) or next(recognised))(file, reading)
