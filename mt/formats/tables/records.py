"""Records with named fields, flat or nested, to pairs. JSON, Parquet and Hugging Face data sets all give records."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from mt.errors import MtError
from mt.formats.reading import Pair, ReadOptions, ReadReport
from mt.formats.tables.columns import named_columns
from mt.formats.tables.pairs import SAMPLE_ROWS, Row, table_pairs
from mt.text.characters import SURROGATE

Record = tuple[int, Any]  # its line or row, and its value
Field = tuple[str, ...]  # the keys that lead to a value

MAX_DEPTH = 4  # of nested fields that are searched for the languages


def record_pairs(records: Iterable[Record], name: str, options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    """The first record decides whether all are objects, or all are the rows of a table."""
    records = iter(records)
    sample = list(islice(records, SAMPLE_ROWS))
    if not sample:
        return
    records = chain(sample, records)
    _, first = sample[0]
    if isinstance(first, list):
        yield from table_pairs(_rows(records, name), name, options, report)
        return
    fields = _fields_in(sample, name)
    names = [".".join(field) for field in fields]
    source, target = named_columns(names, name, options)
    report.columns = [names[source].strip(), names[target].strip()]
    for line, record in records:
        if not isinstance(record, dict):
            raise _not_a_record(name, line)
        source_text = _as_text(_value_of(record, fields[source]), name, line)
        target_text = _as_text(_value_of(record, fields[target]), name, line)
        yield Pair(source_text, target_text, name, line)


def _not_a_record(name: str, line: int) -> MtError:
    return MtError(f'{name}, line {line}: expected a record such as {{"source": "...", "target": "..."}}.')


def _rows(records: Iterable[Record], name: str) -> Iterator[Row]:
    for line, cells in records:
        if not isinstance(cells, list):
            raise _not_a_record(name, line)
        yield line, [_as_text(cell, name, line) for cell in cells]


def _fields_in(sample: Iterable[Record], name: str) -> list[Field]:
    """Every field that any of the records has, in order of appearance."""
    found: dict[Field, None] = {}
    for line, record in sample:
        if not isinstance(record, dict):
            raise _not_a_record(name, line)
        found.update(dict.fromkeys(_fields_of(record)))
    parents = {field[:-1] for field in found}  # an object looks like a field in a record where it is null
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
        raise MtError(f"{name}, line {line}: a list or an object stands where one text should. Give one pair a record.")
    if value is None or value != value:  # NaN, which differs from itself, is how pandas writes a missing text
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)
