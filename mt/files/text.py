"""Reading a file or a pipe as lines, or as one text.

A line ends with LF or CRLF. A lone CR is part of its line, so that a stray one shifts nothing, unless the file uses
the line ends of classic Mac OS: it has no LF at all, or several lone CRs before the first LF.
"""

import re
from collections.abc import Iterable, Iterator
from io import IncrementalNewlineDecoder
from itertools import chain
from pathlib import Path
from typing import IO

from mt.files import limits
from mt.files.decoding import decode
from mt.files.inputs import BLOCK, Input
from mt.files.paths import is_pipe


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yield the lines of a file, or those of a named pipe as they arrive."""
    file = Input.of(path)
    if not is_pipe(path):
        yield from input_lines(file, encoding)
        return
    with file.open() as pipe:
        yield from stream_lines(pipe, file.name, encoding)


def input_lines(file: Input, encoding: str | None = None) -> Iterator[str]:
    return split_lines(decode(file.blocks(), file.name, encoding), file.name)


def stream_lines(stream: IO[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    """Yield each line of a pipe as soon as it has arrived."""
    read = getattr(stream, "read1", stream.read)  # read1 does not wait for a full block.
    return split_lines(decode(iter(lambda: read(BLOCK), b""), name, encoding), name)


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return a whole file, with an LF after each line."""
    return join_text((line + "\n" for line in read_lines(path, encoding)), str(path))


def decode_document(content: bytes, name: str, encoding: str | None = None, declared: str | None = None) -> str:
    """Return a whole file with its line ends unchanged. `declared` is the encoding that the file says it has."""
    return join_text(decode([content], name, encoding or declared), name)


def split_lines(pieces: Iterable[str], name: str) -> Iterator[str]:
    """Yield the lines of a text that comes in pieces, without their line ends."""
    unfinished = ""
    lines_before = 0
    for piece in _with_line_feeds(iter(pieces)):
        text = unfinished + piece
        lines = text.split("\n")
        if len(text) > limits.LINE:
            _check_lengths(lines, name, lines_before + 1)
        unfinished = lines.pop()
        lines_before += len(lines)
        yield from [line.rstrip("\r") for line in lines] if "\r" in text else lines
    if unfinished:
        yield unfinished.rstrip("\r")


def join_text(pieces: Iterable[str], name: str) -> str:
    """Return all the pieces as one text, within the limit for a document."""
    kept = []
    length = 0
    for piece in pieces:
        kept.append(piece)
        length += len(piece)
        if length > limits.DOCUMENT:
            raise limits.document_too_large(name)
    return "".join(kept)


def whole_lines(pieces: Iterable[str], name: str) -> str:
    """Return all the pieces as one text, with an LF after each line."""
    lines = split_lines([join_text(pieces, name)], name)
    return "".join(line + "\n" for line in lines)


def line_end_of(text: str) -> str:
    """Return the line end of a text's first line."""
    if "\r" in text and _ends_lines_with_cr(text):
        return "\r"
    return "\r\n" if re.match(r"[^\n]*\r\n", text) else "\n"


def _with_line_feeds(pieces: Iterator[str]) -> Iterator[str]:
    """Pass a text on, and turn the line ends of classic Mac OS into LF."""
    start = ""
    for piece in pieces:
        start += piece
        if "\n" in start or _has_several_lone_crs(start) or len(start) > limits.LINE:
            break
    pieces = chain([start], pieces)
    if not _ends_lines_with_cr(start):
        yield from pieces
        return
    newlines = IncrementalNewlineDecoder(None, translate=True)
    yield from map(newlines.decode, pieces)
    yield newlines.decode("", final=True)


def _ends_lines_with_cr(start: str) -> bool:
    first_line, line_feed, _ = start.partition("\n")
    return not line_feed or _has_several_lone_crs(first_line)


def _has_several_lone_crs(line: str) -> bool:
    return line.rstrip("\r").count("\r") > 1


def _check_lengths(lines: list[str], name: str, first_number: int) -> None:
    for number, line in enumerate(lines, first_number):
        if len(line.removesuffix("\r")) > limits.LINE:
            raise limits.line_too_long(name, number)
