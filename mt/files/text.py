"""Bytes to text and lines. BOMs and line ends are dropped, and nothing else is changed."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from mt import console
from mt.errors import MtError
from mt.files import charsets, limits
from mt.files.inputs import BLOCK, Input

SAMPLE_BYTES = 1 << 16
# No byte below "0" is part of a longer character, in UTF-8 or in any code page.
UP_TO_LAST_BREAK = re.compile(rb".*[\x00-\x2f]", re.DOTALL)
WHOLE_FOREIGN_LINE = re.compile(rb"[\x80-\xff][^\r\n\x80-\xff]*[\r\n]")
CR_LF = re.compile(r"(?<!\r)\r+\n")  # a doubled CR comes from converting a Windows file twice


@dataclass
class Decoder:
    """Decodes one file. It is UTF-8 until a BOM, or the first bytes outside ASCII, say otherwise."""

    name: str
    given: str | None = None
    languages: Sequence[str] = ()
    notify: Callable[[str], None] = console.say
    declared: str | None = None
    """What the file claims to be."""
    encoding: str = "utf-8"
    """What the file turned out to be."""

    def text(self, blocks: Iterable[bytes], again: Callable[[], Iterable[bytes]] | None = None) -> Iterator[str]:
        """Pieces of text. `again` reads the file anew, for more evidence than one block has."""
        decoders = cache(lambda encoding: codecs.getincrementaldecoder(encoding)())
        feeds = returns = 0
        for block in chain(self._settled(iter(blocks), again), [b""]):
            try:
                text, failure = decoders(self.encoding).decode(block, final=not block), None
            except UnicodeDecodeError as error:
                text, failure = error.object[: error.start].decode(self.encoding, "ignore"), error
            feeds += text.count("\n")
            returns += 0 if feeds else text.count("\r")
            if text := text.replace("\ufeff", ""):
                yield text
            if failure:
                raise MtError(
                    f"{self.name}, line {(feeds or returns) + 1}: byte 0x{failure.object[failure.start]:02X} is not "
                    f"valid {charsets.familiar_name(self.encoding)}. Repair that line, or if the file is in another "
                    "encoding, name it with --encoding (such as cp1252, cp1251, gb18030 or shift_jis)."
                )

    def _settled(self, blocks: Iterator[bytes], again: Callable[[], Iterable[bytes]] | None) -> Iterator[bytes]:
        """The same bytes. `self.encoding` is right for each block by the time that it is yielded."""
        named = self.given or self.declared
        given = charsets.checked(named, self.name) if named else None
        head = b""
        while len(head) < 4 and b"\n" not in head and (more := next(blocks, b"")):
            head += more
        marked = charsets.marked_encoding(head)
        wide = given is not None and given.startswith(("utf-16", "utf-32"))
        if wide and not marked and b"\0" not in head and not charsets.broken_share(head):
            given, wide = None, False  # --encoding was meant for another of the command's files
        self.encoding = marked or given or "utf-8"
        if self.encoding in ("utf-16", "utf-32"):
            self.encoding += "-le"
        if not (marked or wide) and head.count(0) > max(len(head) // 10, 2) + head.count(b"\n"):
            raise MtError(f"{self.name} is not a text file, nor in any format that mt reads.")
        rest = chain([head] if head else [], blocks)
        if not (marked or wide):
            for block in rest:
                if block.isascii():
                    yield block
                    continue
                # A pipe may stop in the middle of a character, so wait for the end of the line.
                while len(block) < BLOCK and not WHOLE_FOREIGN_LINE.search(block) and (more := next(rest, b"")):
                    block += more
                self._settle(block, given, again)
                yield block
                break
        yield from rest

    def _settle(self, block: bytes, given: str | None, again: Callable[[], Iterable[bytes]] | None) -> None:
        if (whole := UP_TO_LAST_BREAK.match(block)) and not whole[0].isascii():
            block = whole[0]
        if not charsets.broken_share(block):
            if given not in (None, "utf-8") and charsets.holds_utf8(block, self.encoding):
                self.encoding = "utf-8"
                self.notify(f"{self.name} is plainly UTF-8, so it is read as that and not as {given}.")
        elif not given and (
            guess := charsets.legacy_encoding(_evidence(again() if again else [block]), self.languages)
        ):
            self.encoding = guess
            self.notify(
                f"{self.name} is not UTF-8, and is read as {charsets.familiar_name(guess)}. "
                "If that is wrong, give --encoding."
            )


def _evidence(blocks: Iterable[bytes]) -> bytes:
    """The first lines that are not plain ASCII."""
    sample, tail = bytearray(), b""
    for block in blocks:
        whole = UP_TO_LAST_BREAK.match(block := tail + block)
        end = whole.end() if whole else len(block)
        block, tail = block[:end], block[end:]
        if not block.isascii():
            sample += b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
        if len(sample) >= SAMPLE_BYTES:
            return bytes(sample)
    return bytes(sample + tail)


def split_lines(pieces: Iterable[str], name: str) -> Iterator[str]:
    """A CR alone ends a line only in a file that is written that way. Elsewhere it is a stray, and shifts nothing."""
    tail, count = "", 0
    cr_ends_lines = None
    for piece in pieces:
        text = tail + piece
        whole = text.rstrip("\r")  # the LF of a CRLF may be yet to come
        held = text[len(whole) :]
        if "\r" in whole:
            whole = whole.replace("\r\n", "\n") if "\r\r" not in whole else CR_LF.sub("\n", whole)
        if cr_ends_lines is None and ("\n" in whole or "\r" in whole):
            cr_ends_lines = whole.count("\r") > whole.count("\n")
        *lines, tail = (whole.replace("\r", "\n") if cr_ends_lines else whole).split("\n")
        tail += held
        if len(text) > limits.LINE:
            for number, line in enumerate([*lines, tail], count + 1):
                if len(line) > limits.LINE:
                    raise limits.line_too_long(name, number)
        count += len(lines)
        yield from lines
    if tail:
        yield tail.rstrip("\r")


def join_text(pieces: Iterable[str], name: str) -> str:
    kept, length = [], 0
    for piece in pieces:
        kept.append(piece)
        length += len(piece)
        if length > limits.DOCUMENT:
            raise limits.document_too_large(name)
    return "".join(kept)


def whole_lines(pieces: Iterable[str], name: str) -> str:
    """A whole file, with an LF after each line."""
    return "".join(line + "\n" for line in split_lines([join_text(pieces, name)], name))


def _arriving(stream: BinaryIO) -> Iterator[bytes]:
    read = getattr(stream, "read1", stream.read)  # read1 does not wait for a full block
    return iter(lambda: read(BLOCK), b"")


def _file_text(path: Path, encoding: str | None = None) -> Iterator[str]:
    file, decoder = Input.of(path), Decoder(str(path), encoding)
    if path.is_file():
        yield from decoder.text(file.blocks(), file.blocks)
    else:
        with path.open("rb") as pipe:
            yield from decoder.text(_arriving(pipe))


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    return split_lines(_file_text(path, encoding), str(path))


def stream_lines(stream: BinaryIO, name: str, encoding: str | None = None) -> Iterator[str]:
    """The lines of a pipe, each as soon as it has arrived."""
    return split_lines(Decoder(name, encoding).text(_arriving(stream)), name)


def read_text(path: Path, encoding: str | None = None) -> str:
    return whole_lines(_file_text(path, encoding), str(path))


def decode_document(content: bytes, name: str, encoding: str | None = None, declared: str | None = None) -> str:
    """A whole file, with its line ends as they are. `declared` is the encoding that its format says it has."""
    return join_text(Decoder(name, encoding, declared=declared).text([content] if content else []), name)
