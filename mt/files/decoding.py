"""Blocks of bytes to pieces of text, each as soon as it has arrived. BOMs are dropped, and nothing else is changed."""

import codecs
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from mt import console
from mt.errors import MtError
from mt.files import encodings
from mt.files.encodings import UTF8
from mt.files.inputs import BLOCK

Reread = Callable[[], Iterable[bytes]]

BOM = "\ufeff"
LONGEST_BOM = 4  # bytes
SAMPLE_BYTES = 1 << 16  # of lines outside ASCII, which is more than chardet weighs
END_OF_NON_ASCII_LINE = re.compile(rb"[\x80-\xff][^\r\n\x80-\xff]*[\r\n]")
MAX_ZERO_SHARE = 0.1  # text may hold stray zero bytes, but pictures and programs are full of them

ENCODING_NOTICES = {
    "encoding_detected": "{file} is not UTF-8, and is read as {encoding}. If that is wrong, give --encoding.",
    "encoding_ignored": "{file} is plainly UTF-8, so it is read as that and not as {encoding}.",
    "encoding_doubted": "{file} is read as {encoding}, but some of it may be UTF-8. Check it for garbled letters.",
}


def _say(kind: str, **facts: str) -> None:
    console.say(ENCODING_NOTICES[kind].format(**facts))


@dataclass
class Decoder:
    """Decodes one file."""

    name: str
    given: str | None = None
    """From --encoding, which may be meant for another of the command's files."""
    declared: str | None = None
    """What the file claims to be."""
    regions: Collection[str] = ()
    """The keys of `encodings.CODE_PAGES` that suit its languages. With none, any may be detected."""
    notify: Callable[..., None] = _say
    """Is called with a key of ENCODING_NOTICES and the facts that it needs."""
    encoding: str = UTF8
    """What the file has turned out to be so far."""

    def text(self, blocks: Iterable[bytes], reread: Reread | None = None) -> Iterator[str]:
        """`reread` gives the file from its start again, for a larger sample than one block."""
        line_feeds = 0
        carriage_returns = 0
        try:
            for piece in self._decode(iter(blocks), reread):
                line_feeds += piece.count("\n")
                if not line_feeds:  # so far, this may be a file whose lines end in CR
                    carriage_returns += piece.count("\r")
                piece = piece.replace(BOM, "")
                if piece:
                    yield piece
        except UnicodeDecodeError as error:
            line = (line_feeds or carriage_returns) + 1
            raise MtError(
                f"{self.name}, line {line}: byte 0x{error.object[error.start]:02X} is not valid "
                f"{encodings.familiar_name(self.encoding)}. Repair that line, or if the file is in another "
                "encoding, name it with --encoding (such as cp1252, cp1251, gb18030 or shift_jis)."
            ) from None

    def _decode(self, blocks: Iterator[bytes], reread: Reread | None) -> Iterator[str]:
        named = self.given or self.declared
        if named:
            named = encodings.codec_name(named, self.name)
        start = _read_start(blocks)
        blocks = chain([start], blocks)
        if encodings.is_wide(named) and b"\0" not in start and encodings.as_utf8(start) is not None:
            named = None  # UTF-16 has a zero byte in every line end
        certain = self._encoding_by_start(start, named)
        self.encoding = certain or named or UTF8
        if certain is None:
            # ASCII tells nothing, so it is passed on, and the choice waits for the first other byte.
            ascii_decoder = codecs.getincrementaldecoder(self.encoding)()
            for block in blocks:
                if not block.isascii():
                    block = _read_to_line_end(block, blocks)
                    self.encoding = self._encoding_by_content(block, named, reread)
                    blocks = chain([block], blocks)
                    break
                yield ascii_decoder.decode(block)
        try:
            yield from codecs.iterdecode(blocks, self.encoding)
        except UnicodeDecodeError as error:
            yield error.object[: error.start].decode(self.encoding, "ignore")  # the lines above the fault count too
            raise

    def _encoding_by_start(self, start: bytes, named: str | None) -> str | None:
        """The encoding of a file that has a BOM, or is in UTF-16 or UTF-32."""
        marked = encodings.encoding_of_bom(start)
        if marked:
            return marked
        if b"\0" in start:
            detected = encodings.detect_encoding(start)
            if encodings.is_wide(detected):
                return detected
        if encodings.is_wide(named):
            return named
        strays = max(MAX_ZERO_SHARE * len(start), 2) + start.count(b"\n")
        if start.count(0) > strays:
            raise MtError(
                f"{self.name} is not a text file, nor in any format that mt reads. "
                "If it is UTF-16, give --encoding utf-16-le or utf-16-be."
            )
        return None

    def _encoding_by_content(self, block: bytes, named: str | None, reread: Reread | None) -> str:
        """`block` is the first that is not all ASCII."""
        if named == UTF8 or (named is None and encodings.as_utf8(block) is not None):
            return UTF8
        sample = _non_ascii_lines(reread() if reread else [block])
        if named is None:
            return self._detected(sample)
        if encodings.is_plainly_utf8(sample):
            self.notify("encoding_ignored", file=self.name, encoding=named)
            return UTF8
        if encodings.is_partly_utf8(sample):
            self.notify("encoding_doubted", file=self.name, encoding=named)
        return named

    def _detected(self, sample: bytes) -> str:
        if encodings.is_partly_utf8(sample):
            return UTF8
        detected = encodings.detect_encoding(sample, self.regions)
        if detected != UTF8:
            self.notify("encoding_detected", file=self.name, encoding=encodings.familiar_name(detected))
        return detected


def _read_start(blocks: Iterator[bytes]) -> bytes:
    """Enough bytes to hold a BOM, or else a whole line: a pipe may wait for its answer before it sends more."""
    start = b""
    for block in blocks:
        start += block
        if len(start) >= LONGEST_BOM or b"\n" in start:
            break
    return start


def _read_to_line_end(block: bytes, following: Iterator[bytes]) -> bytes:
    """A pipe may pause in the middle of a line or a character, which is too little to judge."""
    while len(block) < BLOCK and not END_OF_NON_ASCII_LINE.search(block):
        more = next(following, b"")
        if not more:
            break
        block += more
    return block


def _non_ascii_lines(blocks: Iterable[bytes]) -> bytes:
    """The first lines that tell something about the encoding."""
    sample = bytearray()
    unfinished = b""
    for block in blocks:
        lines = (unfinished + block).splitlines(keepends=True)
        unfinished = lines.pop() if len(lines[-1]) < BLOCK else b""
        for line in lines:
            if not line.isascii():
                sample += line
            if len(sample) >= SAMPLE_BYTES:
                return bytes(sample)
    if not unfinished.isascii():
        sample += unfinished
    return bytes(sample)
