"""Parquet files."""

from collections.abc import Iterable, Iterator
from typing import Any

from mt.errors import MtError
from mt.files import limits
from mt.files.inputs import Input
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.formats.tables.records import Record, record_pairs

BATCH_ROWS = 128  # few, because each row may be as long as the limit for a line
BUFFER_BYTES = 1 << 20  # without a buffer, pyarrow reads a whole column of a row group at once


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


def _batches_within_limit(table: Any, file: Input) -> Iterator[Any]:
    groups = [table.metadata.row_group(number) for number in range(table.num_row_groups)]
    limits.check_unpacked(file.name, file.size, sum(group.total_byte_size for group in groups))
    unpacked_size = 0  # a repeated value is stored once, so the sizes in the index do not tell all
    for batch in table.iter_batches(BATCH_ROWS, use_threads=False):
        unpacked_size += batch.nbytes
        limits.check_unpacked(file.name, file.size, unpacked_size)
        yield batch


def arrow_records(batches: Iterable[Any], rows: range, report: ReadReport) -> Iterator[Record]:
    """The records in Arrow batches, which hold those `rows` of their table."""
    done = 0
    for batch in batches:
        yield from enumerate(batch.to_pylist(), rows.start + done + 1)
        done += batch.num_rows
        report.set_progress(done / max(len(rows), 1))
