"""Records with named fields, flat or nested: JSON, JSON Lines and Parquet."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from mt.errors import MtError
from mt.files import limits
from mt.files.inputs import Input
from mt.formats.columns import SAMPLE_ROWS, named_columns, table_pairs
from mt.formats.reading import Pair, Reading, listed

Record = tuple[int, Any]  # its line or row, and its value
Keys = tuple[str, ...]

DEPTH = 4  # of nested fields that are searched for the languages
BATCH_ROWS = 128
ARRAY_OF_RECORDS = re.compile(r"\s*\[(?=\s*[\[{\]])")
BETWEEN_VALUES = re.compile(r"[\s,]*")
SURROGATE = re.compile("[\ud800-\udfff]")


def _fields(record: Any, above: Keys = ()) -> Iterator[Keys]:
    for key, value in record.items():
        if isinstance(value, dict) and len(above) < DEPTH:
            yield from _fields(value, (*above, key))
        else:
            yield (*above, key)


def _text(value: Any, name: str, line: int) -> str:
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
    if value is None or value != value:  # NaN is how pandas writes a missing text
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value)


def record_pairs(records: Iterable[Record], name: str, reading: Reading) -> Iterator[Pair]:
    records = iter(records)
    sample = list(islice(records, SAMPLE_ROWS))
    if not sample:
        return
    kind = list if isinstance(sample[0][1], list) else dict

    def checked() -> Iterator[Record]:
        for line, record in chain(sample, records):
            if not isinstance(record, kind):
                raise MtError(f'{name}, line {line}: expected a record such as {{"source": "...", "target": "..."}}.')
            yield line, record

    if kind is list:
        rows = ((line, [_text(cell, name, line) for cell in cells]) for line, cells in checked())
        yield from table_pairs(rows, name, reading)
        return
    found = dict.fromkeys(keys for _, record in islice(checked(), len(sample)) for keys in _fields(record))
    parents = {keys[:-1] for keys in found}  # which are null in some records
    fields = [keys for keys in found if keys not in parents]
    sides = [fields[number] for number in named_columns([".".join(keys) for keys in fields], name, reading)]
    for line, record in checked():
        texts = []
        for keys in sides:
            value = record
            for key in keys:
                value = value.get(key) if isinstance(value, dict) else None
            texts.append(_text(value, name, line))
        yield Pair(texts[0], texts[1], name, line)


class _JsonValues:
    """The values of JSON Lines, or of one large array, one at a time and with their lines."""

    def __init__(self, pieces: Iterator[str], name: str) -> None:
        self.pieces, self.name = pieces, name
        self.text, self.position, self.line = "", 0, 1
        self.decoder = json.JSONDecoder(parse_int=str, parse_float=str)  # numbers stay as written
        self._fill()
        opening = ARRAY_OF_RECORDS.match(self.text)
        self.in_array = self.is_array = bool(opening)
        self._advance(opening.end() if opening else 0)

    def _fill(self) -> bool:
        """Read at least as much again as is held, so that a large value is not parsed too often."""
        held = self.text[self.position :]
        if len(held) > limits.DOCUMENT:
            raise limits.document_too_large(f"{self.name}, line {self.line}: one JSON value")
        more, size = [], 0
        while size <= min(len(held), limits.DOCUMENT - len(held)) and (piece := next(self.pieces, "")):
            more.append(piece)
            size += len(piece)
        self.text, self.position = "".join([held, *more]), 0
        return bool(more)

    def _advance(self, position: int) -> None:
        self.line += self.text.count("\n", self.position, position)
        self.position = position

    def __iter__(self) -> Iterator[Record]:
        while True:
            gap = BETWEEN_VALUES.match(self.text, self.position)
            self._advance(gap.end() if gap else self.position)
            if self.position == len(self.text):
                if self._fill():
                    continue
                if self.in_array:
                    raise MtError(f"{self.name} is cut off at line {self.line}: its array never ends.")
                return
            if self.in_array and self.text[self.position] == "]":
                self.in_array = False
                self._advance(self.position + 1)
                continue
            try:
                value, end = self.decoder.raw_decode(self.text, self.position)
            except json.JSONDecodeError as error:
                line = self.line + self.text.count("\n", self.position, error.pos)
                at_end = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 16
                if at_end and self._fill():
                    continue
                raise MtError(
                    f"{self.name}, line {line}: not valid JSON ({error.msg.removesuffix(' at')}). Repair that line: "
                    "JSON allows no comments, code fences or commas after a last item."
                ) from None
            except RecursionError:
                raise MtError(f"{self.name}, line {self.line}: the JSON is nested too deeply.") from None
            yield self.line, value
            self._advance(end)


def _unwrapped(document: dict[str, Any], name: str) -> list[Any]:
    """The records in a file that is one object."""
    values = list(document.values())
    tables = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict | list)]
    if len(tables) == 1:  # {"data": [...]}, perhaps with "columns" as pandas writes
        return [document["columns"], *tables[0]] if isinstance(document.get("columns"), list) else tables[0]
    if tables or len(values) < 2:
        return [document]
    if all(isinstance(value, list) for value in values):  # {"en": [...], "de": [...]}
        if len(set(map(len, values))) > 1:
            sizes = listed([f"{key} has {len(value)}" for key, value in document.items()])
            raise MtError(f"{name}: its lists differ in length ({sizes}), so they cannot be paired.")
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if all(isinstance(value, dict) and value for value in values):
        if all(key.isdecimal() for key in values[0]):  # {"en": {"0": ...}, "de": {"0": ...}}, as pandas writes
            return [{label: column.get(key) for label, column in document.items()} for key in values[0]]
        if values[0].keys() == values[1].keys() and len(values[0]) > 1:  # {"id": {"en": ..., "de": ...}}
            return values
    return [document]


def json_pairs(file: Input, reading: Reading) -> Iterator[Pair]:
    values = _JsonValues(reading.text(file), file.name)
    records = iter(values)
    first = list(islice(records, 2))
    reading.format = "JSON" if values.is_array or len(first) < 2 else "JSON Lines"
    if len(first) == 1 and not values.is_array and isinstance(document := first[0][1], dict):
        first = list(enumerate(_unwrapped(document, file.name), 1))

    def numbered() -> Iterator[Record]:  # records that share a line are told apart by their place
        number = 0
        for line, record in chain(first, records):
            yield (number := max(line, number + 1)), record

    yield from record_pairs(numbered(), file.name, reading)


def arrow_records(batches: Iterable[Any], total: int, progress: Input) -> Iterator[Record]:
    done = 0
    for batch in batches:
        yield from enumerate(batch.to_pylist(), done + 1)
        done += batch.num_rows
        progress.share_read = done / max(total, 1)


def parquet_pairs(file: Input, reading: Reading) -> Iterator[Pair]:
    import pyarrow
    import pyarrow.parquet

    reading.format = "Parquet"
    with file.seekable() as stream:
        try:
            table = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            groups = (table.metadata.row_group(number) for number in range(table.num_row_groups))
            limits.check_unpacked(file.name, file.size, sum(group.total_byte_size for group in groups))

            def batches() -> Iterator[Any]:
                unpacked = 0  # a repeated value is stored once, so the sizes in the index do not tell
                for batch in table.iter_batches(BATCH_ROWS, use_threads=False):
                    limits.check_unpacked(file.name, file.size, unpacked := unpacked + batch.nbytes)
                    yield batch

            yield from record_pairs(arrow_records(batches(), table.metadata.num_rows, file), file.name, reading)
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise MtError(f"{file.name} is not readable Parquet ({str(error)[:200].strip()}).") from None
