"""Filling the empty cells of a CSV or TSV file. Every other byte is copied."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import replace

from mt.errors import MtError
from mt.files.inputs import Input
from mt.files.text import decode_document, whole_lines
from mt.formats.passages import LINE_END, Edit, TextDocument, line_starts
from mt.formats.reading import ReadOptions, ReadReport
from mt.formats.tables.delimited import find_dialect
from mt.formats.tables.formulas import INNER_FORMULA, without_formula
from mt.formats.tables.gaps import Gap, find_gaps, no_header
from mt.formats.unit import Translation


class DelimitedDocument(TextDocument):
    def __init__(self, content: bytes, name: str, options: ReadOptions) -> None:
        text = decode_document(content, name, options.encoding)
        is_converted = b"\0" not in content and text.encode() != content.replace(codecs.BOM_UTF8, b"")
        super().__init__(codecs.BOM_UTF8 if is_converted else content, text, [])  # Excel needs a BOM to read UTF-8.
        plain = Input.of_bytes(name, whole_lines([text], name).replace("\0", " ").encode())
        try:
            self._dialect = find_dialect(plain, replace(options, encoding="utf-8"), ReadReport())
        except MtError:  # The file has no columns at all.
            raise no_header(name, options) from None
        rows = list(self._dialect.rows(LINE_END.split(text), name))
        gaps = find_gaps(rows, name, options, is_delimited=True)
        if gaps is None:
            raise no_header(name, options)
        self._gaps = gaps
        self._starts = line_starts(text)
        bare = rf"(?:(?!{re.escape(self._dialect.separator)})[^\r\n])*+"
        self._cell = re.compile(rf' *"(?:[^"]|"")*+"|{bare}' if self._dialect.has_quoting else bare)
        self.units = [gap.unit for gap in gaps]

    def write(self, translations: Sequence[Translation]) -> bytes:
        filled = zip(self._gaps, translations, strict=True)
        return self.with_edits(self._edit(gap, translation.segment.text) for gap, translation in filled)

    def _edit(self, gap: Gap, translation: str) -> Edit:
        """Return the edit that fills one cell. A row that ends early gets the missing separators."""
        separator = self._dialect.separator
        cell = self._cell_at(self._starts[gap.line - 1])
        for column in range(gap.column):
            if not self._text.startswith(separator, cell.end()):
                return Edit(cell.end(), cell.end(), [separator * (gap.column - column), self._as_cell(translation, "")])
            cell = self._cell_at(cell.end() + len(separator))
        return Edit(*cell.span(), [self._as_cell(translation, cell[0])])

    def _cell_at(self, position: int) -> re.Match[str]:
        cell = self._cell.match(self._text, position)
        assert cell is not None
        return cell

    def _as_cell(self, translation: str, empty_cell: str) -> str:
        """Spell a translation as a cell of this file, with quotes if it needs them."""
        separator = self._dialect.separator
        text = without_formula(translation)
        if not self._dialect.has_quoting:
            return LINE_END.sub(" ", text).replace(separator, " ")
        needs_quotes = '"' in empty_cell or text.startswith(" ") or any(mark in text for mark in (separator, *'"\r\n'))
        return '"' + text.replace('"', '""') + '"' if needs_quotes or INNER_FORMULA.search(text) else text
