"""Blocks of bytes to pieces of text, each as soon as it has arrived. BOMs are dropped, and nothing else is changed."""

import codecs
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from mt import console
from mt.errors import MtError
from mt.files.encodings import LONGEST_CHARACTER, UTF8, choose_encoding, codec_name, familiar_name, is_wide
from mt.files.inputs import BLOCK

BOM = "\ufeff"
SEVEN_BIT_ENCODINGS = ("iso2022", "utf-7", "hz")  # these spell other letters in the bytes of ASCII
MOST_ZERO_SHARE = 0.1  # text may hold stray zero bytes, but pictures and programs are full of them
ENCODING_NOTICES = {
    "encoding_detected": "{file} is not UTF-8, and is read as {encoding}. If that is wrong, give --encoding.",
    "encoding_ignored": "{file} is plainly UTF-8, so it is read as that and not as {encoding}.",
}


def _say(kind: str, **facts: str) -> None:
    console.say(ENCODING_NOTICES[kind].format(**facts))


@dataclass
class TextDecoder:
    """Decodes one file. `open()` would want the encoding first, and a pipe may not show it for many lines."""

    name: str
    named: str | None = None
    """The encoding that the user gave, or else that the file declares."""
    regions: Collection[str] = ()
    """The keys of `encodings.CODE_PAGES` that suit its languages. With none, any may be detected."""
    notify: Callable[..., None] = _say
    """Is called with a key of ENCODING_NOTICES and the facts that it needs."""
    encoding: str = UTF8
    """What the file has turned out to be so far."""

    def text(self, blocks: Iterable[bytes]) -> Iterator[str]:
        line_feeds = 0
        carriage_returns = 0  # which end the lines of a file that has no line feeds
        try:
            for piece in self._decode(iter(blocks)):
                line_feeds += piece.count("\n")
                carriage_returns += 0 if line_feeds else piece.count("\r")
                piece = piece.replace(BOM, "")
                if piece:
                    yield piece
        except UnicodeDecodeError as error:
            raise MtError(
                f"{self.name}, line {(line_feeds or carriage_returns) + 1}: byte 0x{error.object[error.start]:02X} is "
                f"not valid {familiar_name(self.encoding)}. Repair that line, or if the file is in another "
                "encoding, name it with --encoding (such as cp1252, cp1251, gb18030 or shift_jis)."
            ) from None

    def _decode(self, blocks: Iterator[bytes]) -> Iterator[str]:
        named = codec_name(self.named, self.name) if self.named else None
        is_seven_bit = named is not None and named.startswith(SEVEN_BIT_ENCODINGS)
        for block in blocks:
            if _is_plain_ascii(block) and not is_seven_bit:
                yield block.decode("ascii")
                continue
            block = _with_rest_of_line(block, blocks)
            self._choose(block, named)
            try:
                yield from codecs.iterdecode(chain([block], blocks), self.encoding)
            except UnicodeDecodeError as error:
                yield error.object[: error.start].decode(self.encoding, "ignore")  # so that its lines are counted
                raise

    def _choose(self, block: bytes, named: str | None) -> None:
        if b"\0" in block:  # perhaps UTF-16 or UTF-32, which chardet wants in whole characters
            sample = block[: len(block) - len(block) % LONGEST_CHARACTER]
        else:
            sample = b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
        self.encoding = choose_encoding(sample, named, self.regions)
        most_zeros = max(MOST_ZERO_SHARE * len(block), 2) + block.count(b"\n")
        if block.count(0) > most_zeros and not is_wide(self.encoding):
            raise MtError(
                f"{self.name} is not a text file, nor in any format that mt reads. "
                "If it is UTF-16, give --encoding utf-16-le or utf-16-be."
            )
        if named is None and not self.encoding.startswith("utf"):
            self.notify("encoding_detected", file=self.name, encoding=familiar_name(self.encoding))
        elif named and not named.startswith("utf") and self.encoding.startswith(UTF8):
            self.notify("encoding_ignored", file=self.name, encoding=named)


def _is_plain_ascii(block: bytes) -> bool:
    """Such bytes tell nothing about the encoding, and read the same in any."""
    return block.isascii() and b"\0" not in block


def _with_rest_of_line(block: bytes, following: Iterator[bytes]) -> bytes:
    """A pipe may pause in the middle of a line or a character, which is too little to judge."""
    while len(block) <= BLOCK and _is_plain_ascii(block.rpartition(b"\n")[0]):
        more = next(following, b"")
        if not more:
            break
        block += more
    return block
