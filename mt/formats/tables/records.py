"""Reading pairs from records with named fields, flat or nested: Parquet files, JSON and Hugging Face data sets."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from mt.errors import MissingLanguageError, MtError
from mt.files import limits
from mt.files.inputs import Input
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.formats.tables.columns import named_columns
from mt.formats.tables.pairs import SAMPLE_ROWS, Row, table_pairs
from mt.text.characters import SURROGATE

Record = tuple[int, Any]  # The record's line or row number, and its value.
Field = tuple[str, ...]  # The keys that lead to a value.

BATCH_ROWS = 128  # This is small, because each row may be as long as the limit for a line.
BUFFER_BYTES = 1 << 20  # Without a buffer, pyarrow reads a whole column of a row group at once.
CORRECTED = "corrected"  # In the file of `mt serve --corrections`, this field names the language that was corrected.
LATEST_FIELD = 100_000  # A language is looked for in this many records, which takes under a second.
MAX_DEPTH = 4  # Nested fields are searched for the languages down to this depth.


def parquet_pairs(file: Input, options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    import pyarrow
    import pyarrow.parquet

    report.format = "Parquet"
    with file.seekable() as stream:
        try:
            table = pyarrow.parquet.ParquetFile(stream, buffer_size=BUFFER_BYTES, pre_buffer=False)
            records = arrow_records(_batches_within_limit(table, file), range(table.metadata.num_rows), report)
            yield from record_pairs(records, file.name, options, report)
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise MtError(f"{file.name} is not readable Parquet ({str(error)[:200].strip()}).") from None


def arrow_records(batches: Iterable[Any], rows: range, report: ReadReport) -> Iterator[Record]:
    """Yield the records in Arrow batches. `rows` says which rows of their table the batches contain."""
    done = 0
    for batch in batches:
        yield from enumerate(batch.to_pylist(), rows.start + done + 1)
        done += batch.num_rows
        report.set_progress(done / max(len(rows), 1))


def record_pairs(
    records: Iterable[Record], name: str, options: ReadOptions, report: ReadReport, *, fields_vary: bool = False
) -> Iterator[Pair]:
    """Yield the pairs of the records. The first record decides whether all are objects, or all are rows of a table.

    If the `fields_vary` between records, a language may first appear far into the file.
    """
    records = iter(records)
    sample = list(islice(records, SAMPLE_ROWS))
    if not sample:
        return
    _, first = sample[0]
    if isinstance(first, list):
        yield from table_pairs(_rows(chain(sample, records), name), name, options, report)
        return
    searched = islice(records, LATEST_FIELD - SAMPLE_ROWS if fields_vary else 0)
    fields: list[Field] = []
    while True:
        fields = _fields_in(sample, name, fields)
        names = [".".join(field) for field in fields]
        try:
            source, target = named_columns(names, name, options)
            break
        except MissingLanguageError:
            sample = list(islice(searched, SAMPLE_ROWS))  # The records so far have no pair, and are left out.
            if not sample:
                raise
    report.columns = [names[source].strip(), names[target].strip()]
    for line, record in chain(sample, records):
        if not isinstance(record, dict):
            raise _not_a_record(name, line)
        source_text = _as_text(_value_of(record, fields[source]), name, line)
        target_text = _as_text(_value_of(record, fields[target]), name, line)
        # The text that a person had translated is not approved as a translation of the correction.
        is_reversed = options.for_memory and record.get(CORRECTED) == names[source]
        yield Pair(source_text, "" if is_reversed else target_text, name, line)


def _batches_within_limit(table: Any, file: Input) -> Iterator[Any]:
    groups = [table.metadata.row_group(number) for number in range(table.num_row_groups)]
    limits.check_unpacked(file.name, file.size, sum(group.total_byte_size for group in groups))
    unpacked_size = 0  # A repeated value is stored once, so the sizes in the index can be too small.
    for batch in table.iter_batches(BATCH_ROWS, use_threads=False):
        unpacked_size += batch.nbytes
        limits.check_unpacked(file.name, file.size, unpacked_size)
        yield batch


def _not_a_record(name: str, line: int) -> MtError:
    return MtError(f'{name}, line {line}: expected a record such as {{"source": "...", "target": "..."}}.')


def _rows(records: Iterable[Record], name: str) -> Iterator[Row]:
    for line, cells in records:
        if not isinstance(cells, list):
            raise _not_a_record(name, line)
        yield line, [_as_text(cell, name, line) for cell in cells]


def _fields_in(sample: Iterable[Record], name: str, known: list[Field]) -> list[Field]:
    """Return the `known` fields and every other that any of the records has, in order of appearance."""
    found = dict.fromkeys(known)
    for line, record in sample:
        if not isinstance(record, dict):
            raise _not_a_record(name, line)
        found.update(dict.fromkeys(_fields_of(record)))
    parents = {field[:-1] for field in found}  # An object looks like a plain field in a record where it is null.
    return [field for field in found if field not in parents]


def _fields_of(record: dict[str, Any], parent: Field = ()) -> Iterator[Field]:
    for key, value in record.items():
        field = (*parent, key)
        if isinstance(value, dict) and len(parent) < MAX_DEPTH:
            yield from _fields_of(value, field)
        else:
            yield field


def _value_of(record: Any, field: Field) -> Any:
    value = record
    for key in field:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def _as_text(value: Any, name: str, line: int) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, str):
        if not value.isascii() and SURROGATE.search(value):
            raise MtError(f"{name}, line {line}: a \\u escape is half of a character. Repair that line.")
        return value
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise MtError(f"{name}, line {line}: the text is not UTF-8. Export the data again as text.") from None
    if isinstance(value, list | dict):
        raise MtError(
            f"{name}, line {line}: there is a list or an object instead of a text. Put one pair in each record."
        )
    if value is None or value != value:  # pandas writes a missing text as NaN, which differs from itself.
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)
