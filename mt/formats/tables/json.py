"""Reading JSON and JSON Lines.

Values are streamed through the standard parser, because ijson silently turns half of a \\u escape into other text,
refuses the NaN that Python writes for a missing value, and gives no line numbers.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from mt.errors import MtError
from mt.files import limits
from mt.files.inputs import Input
from mt.formats.notices import listed
from mt.formats.reading import Pair, ReadOptions, ReadReport, text_of
from mt.formats.tables.records import Record, record_pairs

ARRAY_OF_RECORDS = re.compile(r"\s*\[(?=\s*[\[{\]])")
VALUE_START = re.compile(r"[^\s,]")
# Only a string can be longer. An error this near the end of the text may only mean that more must be read.
LONGEST_TOKEN = 16


def json_pairs(file: Input, options: ReadOptions, report: ReadReport) -> Iterator[Pair]:
    stream = _ValueStream(text_of(file, options, report), file.name)
    values = iter(stream)
    first_values = list(islice(values, 2))
    is_json_lines = len(first_values) > 1 and not stream.is_array
    report.format = "JSON Lines" if is_json_lines else "JSON"
    records: Iterable[Record] = chain(first_values, values)
    if len(first_values) == 1 and not stream.is_array:
        _, document = first_values[0]
        if isinstance(document, dict):
            records = enumerate(_records_in_object(document, file.name), 1)
    yield from record_pairs(_with_distinct_lines(records), file.name, options, report, fields_vary=True)


def _with_distinct_lines(records: Iterable[Record]) -> Iterator[Record]:
    """Give each record its own number, even where several records share a line."""
    number = 0
    for line, record in records:
        number = max(line, number + 1)
        yield number, record


class _ValueStream:
    """Yields the values of JSON Lines, or the items of one large array, each with its line number."""

    def __init__(self, pieces: Iterator[str], name: str) -> None:
        self._pieces = pieces
        self._name = name
        self._decoder = json.JSONDecoder(parse_int=str, parse_float=str)  # Numbers stay as they are written.
        self._text = ""
        self._position = 0
        self._line = 1
        self._read_more()
        opening = ARRAY_OF_RECORDS.match(self._text)
        self.is_array = opening is not None
        if opening:
            self._move_to(opening.end())

    def __iter__(self) -> Iterator[Record]:
        is_array_open = self.is_array
        while self._find_value():
            if is_array_open and self._text[self._position] == "]":
                is_array_open = False
                self._move_to(self._position + 1)
                continue
            value, end = self._parse_value()
            yield self._line, value
            self._move_to(end)
        if is_array_open:
            raise MtError(f"{self._name} is cut off at line {self._line}: its array never ends.")

    def _find_value(self) -> bool:
        """Move past spaces and commas. Return False at the end of the file."""
        while not (start := VALUE_START.search(self._text, self._position)):
            self._move_to(len(self._text))
            if not self._read_more():
                return False
        self._move_to(start.start())
        return True

    def _parse_value(self) -> tuple[Any, int]:
        """Return the value that starts here, and the position where it ends."""
        while True:
            try:
                return self._decoder.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                line = self._line + self._text.count("\n", self._position, error.pos)
                may_be_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - LONGEST_TOKEN
                if not (may_be_cut and self._read_more()):
                    raise MtError(
                        f"{self._name}, line {line}: not valid JSON ({error.msg.removesuffix(' at')}). "
                        "Repair that line: JSON allows no comments, code fences or commas after a last item."
                    ) from None
            except RecursionError:
                raise MtError(f"{self._name}, line {self._line}: the JSON is nested too deeply.") from None

    def _read_more(self) -> bool:
        """At least double the text, so that a large value is parsed only a few times. Return False at the end."""
        unparsed = self._text[self._position :]
        if len(unparsed) > limits.DOCUMENT:
            raise limits.document_too_large(f"{self._name}, line {self._line}: one JSON value")
        wanted = min(len(unparsed), limits.DOCUMENT - len(unparsed))
        pieces = [unparsed]
        added = 0
        for piece in self._pieces:
            pieces.append(piece)
            added += len(piece)
            if added > wanted:
                break
        self._text = "".join(pieces)
        self._position = 0
        return added > 0

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position


def _records_in_object(document: dict[str, Any], name: str) -> list[Any]:
    """Find the records in a file that is one object. If its shape is unknown, the object is the only record."""
    values = list(document.values())
    tables = [value for value in values if _is_table(value)]
    if len(tables) == 1:  # {"data": [...]}
        header = document.get("columns")  # pandas writes this.
        return [header, *tables[0]] if isinstance(header, list) else tables[0]
    if tables or len(values) < 2:
        return [document]
    if all(isinstance(value, list) for value in values):
        return _records_from_lists(document, name)
    if all(isinstance(value, dict) and value for value in values):
        if all(key.isdecimal() for key in values[0]):
            return _records_from_indexed_columns(document)
        if len(values[0]) > 1 and values[0].keys() == values[1].keys():  # {"id": {"en": ..., "de": ...}}
            return values
    return [document]


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 0 and isinstance(value[0], dict | list)


def _records_from_lists(columns: dict[str, list[Any]], name: str) -> list[dict[str, Any]]:
    """Make records from {"en": [...], "de": [...]}."""
    if len({len(column) for column in columns.values()}) > 1:
        sizes = listed([f"{label} has {len(column)}" for label, column in columns.items()])
        raise MtError(f"{name}: its lists differ in length ({sizes}), so they cannot be paired.")
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _records_from_indexed_columns(columns: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """Make records from {"en": {"0": ...}, "de": {"0": ...}}, which pandas writes."""
    first_column = next(iter(columns.values()))
    records = []
    for index in first_column:
        records.append({label: column.get(index) for label, column in columns.items()})
    return records
