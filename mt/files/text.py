"""A file or a pipe as lines, or as one text."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, BinaryIO

from mt.files import limits
from mt.files.decoding import TextDecoder
from mt.files.inputs import BLOCK, Input
from mt.files.paths import is_pipe

CR_LF = re.compile(r"(?<!\r)\r+\n")  # a doubled CR comes from converting a Windows file twice


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    return split_lines(_file_text(path, encoding), Input.of(path).name)


def stream_lines(stream: BinaryIO, name: str, encoding: str | None = None) -> Iterator[str]:
    """The lines of a pipe, each as soon as it has arrived."""
    return split_lines(TextDecoder(name, encoding).text(_arriving_blocks(stream)), name)


def read_text(path: Path, encoding: str | None = None) -> str:
    """A whole file, with an LF after each line."""
    return whole_lines(_file_text(path, encoding), str(path))


def decode_document(content: bytes, name: str, encoding: str | None = None, declared: str | None = None) -> str:
    """A whole file, with its line ends as they are. `declared` is the encoding that its format says it has."""
    return join_text(TextDecoder(name, encoding or declared).text([content]), name)


def _file_text(path: Path, encoding: str | None) -> Iterator[str]:
    file = Input.of(path)
    decoder = TextDecoder(file.name, encoding)
    if not is_pipe(path):
        yield from decoder.text(file.blocks())
        return
    with file.open() as pipe:
        yield from decoder.text(_arriving_blocks(pipe))


def _arriving_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    read = getattr(stream, "read1", stream.read)  # read1 does not wait for a full block
    return iter(lambda: read(BLOCK), b"")


def split_lines(pieces: Iterable[str], name: str) -> Iterator[str]:
    """A CR alone ends a line only in a file that is written that way. Elsewhere it is a stray, and shifts nothing."""
    unfinished = ""
    lines_before = 0
    cr_ends_lines = None  # decided by the first piece that has a line end
    for piece in pieces:
        text = unfinished + piece
        complete = text.rstrip("\r")  # the LF of a CRLF may be yet to come
        trailing_crs = text[len(complete) :]
        complete = _crlf_to_lf(complete)
        if cr_ends_lines is None and ("\n" in complete or "\r" in complete):
            cr_ends_lines = complete.count("\r") > complete.count("\n")
        if cr_ends_lines:
            complete = complete.replace("\r", "\n")
        lines = complete.split("\n")
        unfinished = lines.pop() + trailing_crs
        if len(text) > limits.LINE:
            _check_lengths([*lines, unfinished], name, lines_before + 1)
        lines_before += len(lines)
        yield from lines
    if unfinished:
        yield unfinished.rstrip("\r")


def _crlf_to_lf(text: str) -> str:
    if "\r" not in text:
        return text
    if "\r\r" not in text:
        return text.replace("\r\n", "\n")  # several times faster than the pattern
    return CR_LF.sub("\n", text)


def _check_lengths(lines: list[str], name: str, first_number: int) -> None:
    for number, line in enumerate(lines, first_number):
        if len(line) > limits.LINE:
            raise limits.line_too_long(name, number)


def join_text(pieces: Iterable[str], name: str) -> str:
    """All the pieces as one text, within the limit for a document."""
    kept = []
    length = 0
    for piece in pieces:
        kept.append(piece)
        length += len(piece)
        if length > limits.DOCUMENT:
            raise limits.document_too_large(name)
    return "".join(kept)


def whole_lines(pieces: Iterable[str], name: str) -> str:
    """All the pieces as one text, with an LF after each line."""
    lines = split_lines([join_text(pieces, name)], name)
    return "".join(line + "\n" for line in lines)


def line_end_of(text: str) -> str:
    """The one that most of its lines have."""
    both = text.count("\r\n")
    counts = {"\n": text.count("\n") - both, "\r\n": both, "\r": len(re.findall(r"\r(?![\r\n])", text))}
    return max(counts, key=counts.__getitem__)
