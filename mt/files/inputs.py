"""Where bytes come from: a file, a member of a zip or a pipe, compressed or not."""

import bz2
import gzip
import io
import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

from mt.errors import MtError
from mt.files import limits
from mt.files.compression import plain_name

BLOCK = 1 << 18
UNPACKERS: dict[tuple[bytes, ...], Callable[[Any], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d%s" % (level, mark) for level in range(1, 10) for mark in (b"1AY&SY", b"\x17rE8P\x90")): bz2.open,
    (b"\xfd7zXZ\0",): lzma.open,
}


class _Counted(io.RawIOBase):
    """Counts the bytes that are read from a stream."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.count = stream, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self.count += len(data)
        return len(data)


@dataclass
class Input:
    """Bytes that can be read more than once."""

    name: str
    open: Callable[[], IO[bytes]]
    size: int
    share_read: float = 0  # how far the latest reading has come

    @classmethod
    def of(cls, path: Path) -> "Input":
        if path.is_dir():
            raise MtError(f"{path} is a folder. Give the name of a file.")
        if not path.exists():
            raise MtError(f"{path} does not exist.")
        return cls(str(path), lambda: path.open("rb"), path.stat().st_size)

    @property
    def suffix(self) -> str:
        return PurePath(plain_name(self.name)).suffix.lower()

    def blocks(self) -> Iterator[bytes]:
        """The unpacked content. Compression is told by the content, because browsers unpack without renaming."""
        try:
            with self.open() as stream:
                counted = _Counted(stream)
                packed = io.BufferedReader(counted)
                head = packed.peek(10)
                unpack = next((unpack for marks, unpack in UNPACKERS.items() if head.startswith(marks)), None)
                content = unpack(packed) if unpack else packed
                held, unpacked = [], 0
                while block := content.read(BLOCK):
                    unpacked += len(block)
                    limits.check_unpacked(self.name, counted.count, unpacked)
                    self.share_read = counted.count / max(self.size, counted.count)
                    held.append(block)
                    if counted.count >= BLOCK:  # looking this far ahead finds a bomb before any of it is parsed
                        yield from held
                        held = []
                yield from held
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            if isinstance(error, OSError) and error.errno:
                raise MtError(f"{self.name} cannot be read: {error.strerror}.") from None
            raise MtError(f"{self.name} is damaged or cut off ({error}). Download or pack it again.") from None

    def head(self) -> bytes:
        return next(self.blocks(), b"")

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The unpacked content, for formats that keep their index at the end."""
        with self.open() as stream:
            if isinstance(stream, io.BufferedReader) and plain_name(self.name) == self.name:
                yield stream
                return
        with tempfile.TemporaryFile() as copy:
            copy.writelines(self.blocks())
            copy.seek(0)
            yield copy


def open_input(path: Path, stack: ExitStack) -> Input:
    """A pipe can be read only once, so it is copied to a file that lasts as long as `stack`."""
    original = Input.of(path)
    if path.is_file():
        return original
    if not path.is_fifo():
        raise MtError(f"{path} is not a file or a pipe.")
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "pipe")
    with original.open() as pipe, copy.open("wb") as file:
        shutil.copyfileobj(pipe, file)
    return Input(str(path), lambda: copy.open("rb"), copy.stat().st_size)


def open_zip(archive: Input, stack: ExitStack) -> dict[str, Input]:
    """The files in a zip, by name. Nothing is extracted."""
    try:
        opened = stack.enter_context(zipfile.ZipFile(stack.enter_context(archive.seekable())))
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise MtError(f"{archive.name} is damaged or cut off ({error}). Download or save it again.") from None
    files = [info for info in opened.infolist() if not info.filename.endswith("/")]
    limits.check_unpacked(archive.name, archive.size, sum(info.file_size for info in files))

    def member(info: zipfile.ZipInfo) -> Input:
        def open_member() -> IO[bytes]:
            try:
                return opened.open(info)
            except (RuntimeError, ValueError):
                raise MtError(
                    f"{archive.name} is encrypted, damaged or packed in an unusual way. Unpack it yourself."
                ) from None

        return Input(f"{archive.name}/{info.filename}", open_member, info.file_size)

    return {info.filename: member(info) for info in files}


def read_document(path: Path) -> bytes:
    """The whole of a file that may be compressed."""
    content = bytearray()
    for block in Input.of(path).blocks():
        content += block
        if len(content) > 4 * limits.DOCUMENT:  # no encoding takes more bytes for a character
            raise limits.document_too_large(str(path))
    return bytes(content)
