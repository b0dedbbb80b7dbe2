"""A book of scripture to translate. The translation keeps every marker, and says that it is a machine's draft."""

import re
from collections.abc import Iterator

from mt import console
from mt.files.inputs import ascii_opening
from mt.files.text import decode_document, line_end_of
from mt.formats.passages import Edit, TextDocument
from mt.formats.reading import ReadOptions
from mt.formats.usfm.markers import without_word_alignment
from mt.formats.usfm.parser import Book, parse_books
from mt.text.segment import Conventions

VERSES = Conventions(may_be_heading=True, lines_run_on=True)
DRAFT = r"\rem Machine draft by mt."
DRAFT_REMARK = f"{DRAFT} Delete this line when a person has checked the whole book."

_OPENING = re.compile(r"\s*+\\(?:id \w{3}|c \d++)\b")
_IDENTIFICATION = re.compile(r"(?:\s*+\\(?:id|usfm|ide)\b[^\\\r\n]*+)++")  # These markers must come first.
_OTHER_ENCODING = re.compile(r"\\ide[ \t]++((?i:(?!utf|65001))[^\\\r\n]++)")


def read_usfm(content: bytes, name: str, options: ReadOptions) -> TextDocument:
    original = decode_document(content, name, options.encoding)
    text = without_word_alignment(original)
    if text != original:
        console.say(f"{name} ties its words to another text. Those tags are left out, as they would not fit new words.")
    books = parse_books(text, name)
    passages = [passage for book in books for passage in book.passages]
    edits = [edit for book in books for edit in _header_edits(text, book)]
    return TextDocument(content, text, passages, edits, VERSES)


def starts_as_usfm(head: bytes) -> bool:
    """Tell whether a file's first bytes are those of a book, whatever its name is."""
    return bool(_OPENING.match(ascii_opening(head)))


def is_draft(text: str, book: Book) -> bool:
    return text.find(DRAFT, book.start, book.end) >= 0


def _header_edits(text: str, book: Book) -> Iterator[Edit]:
    r"""Add the remark, and the `\id` that a valid book needs. Correct `\ide`, as the output is in Unicode."""
    line_end = line_end_of(text)
    if book.code and not book.has_id:
        yield Edit(book.start, book.start, [rf"\id {book.code}{line_end}"])
    if encoding := _OTHER_ENCODING.search(text, book.start, book.end):
        yield Edit(*encoding.span(1), ["UTF-8"])
    if is_draft(text, book):
        return
    if identification := _IDENTIFICATION.match(text, book.start, book.end):
        yield Edit(identification.end(), identification.end(), [line_end, DRAFT_REMARK])
    else:
        yield Edit(book.start, book.start, [DRAFT_REMARK, line_end])
