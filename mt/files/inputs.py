"""Reading the bytes of a file, a member of a zip or a pipe, which may be compressed."""

import io
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from mt.errors import MtError
from mt.files import limits
from mt.files.paths import DASH, plain_name, plain_suffix, refuse_link_loop

BLOCK = 1 << 18  # bytes that are read at a time
LONGEST_CHARACTER = 4  # bytes, in any encoding
OPENING_BYTES = 8192  # the start of a file from which its kind is recognised
PACKED_BLOCK = 1 << 15  # small, so that the count of packed bytes keeps step with what has been unpacked


class _CountingReader(io.RawIOBase):
    """Counts the bytes that are read. It has no name, so xopen recognises the compression by the content."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.count = 0

    def readable(self) -> bool:
        return True

    def peek(self, size: int) -> bytes:
        return self._stream.peek(size)

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(min(len(buffer), PACKED_BLOCK))
        buffer[: len(data)] = data
        self.count += len(data)
        return len(data)


@dataclass(frozen=True)
class Input:
    """A named source of bytes that can be read more than once."""

    name: str
    open: Callable[[], IO[bytes]]
    size: int

    @classmethod
    def of(cls, path: Path) -> "Input":
        if path == DASH:
            return cls("stdin", lambda: sys.stdin.buffer, 0)
        refuse_link_loop(path)
        if path.is_dir():
            raise MtError(f"{path} is a folder. Give the name of a file.")
        if not path.exists():
            raise MtError(f"{path} does not exist.")
        return cls(str(path), lambda: path.open("rb"), path.stat().st_size)

    @classmethod
    def of_bytes(cls, name: str, content: bytes) -> "Input":
        return cls(name, lambda: io.BufferedReader(io.BytesIO(content)), len(content))

    @property
    def suffix(self) -> str:
        return plain_suffix(self.name)

    def blocks(self, on_progress: Callable[[float], None] | None = None) -> Iterator[bytes]:
        """Yield the unpacked content. `on_progress` is told which share of the file has been read."""
        held = []
        unpacked_size = 0
        for block, packed_size in self._unpack():
            unpacked_size += len(block)
            limits.check_unpacked(self.name, packed_size, unpacked_size)
            if on_progress:
                on_progress(packed_size / max(self.size, packed_size))
            held.append(block)
            if packed_size >= BLOCK:  # looking this far ahead finds a bomb before any of it is parsed
                yield from held
                held = []
        yield from held

    def _unpack(self) -> Iterator[tuple[bytes, int]]:
        """Yield each block, with the number of packed bytes that have been read so far."""
        try:
            with self.open() as stream:
                packed: Any = _CountingReader(stream)  # browsers unpack a download without renaming it
                unpacked: Any = xopen(packed, "rb", threads=0)  # with no threads, it starts no program
                content = io.BufferedReader(unpacked)
                for block in iter(partial(content.read, BLOCK), b""):
                    yield block, packed.count
        except (MtError, MemoryError):
            raise
        except Exception as error:  # each of the libraries behind xopen has an exception of its own
            if isinstance(error, OSError) and error.errno:
                raise MtError(f"{self.name} cannot be read: {error.strerror}.") from None
            raise MtError(f"{self.name} is damaged or cut off ({error}). Download or pack it again.") from None

    def head(self) -> bytes:
        """Return the first block of the unpacked content."""
        return next(self.blocks(), b"")

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Open the unpacked content for random access, for formats that keep their index at the end."""
        with self.open() as stream:
            is_plain_file = isinstance(stream, io.BufferedReader) and plain_name(self.name) == self.name
            if is_plain_file:
                yield stream
                return
        with tempfile.TemporaryFile() as copy:
            copy.writelines(self.blocks())
            copy.seek(0)
            yield copy


def ascii_opening(head: bytes) -> str:
    """Return the ASCII characters at the start of a file, whatever its encoding."""
    return head[:OPENING_BYTES].replace(b"\0", b"").decode("ascii", "ignore")


def open_input(path: Path, stack: ExitStack) -> Input:
    """Open a file or a pipe. A pipe can be read only once, so it is copied to a file that lasts as long as `stack`."""
    original = Input.of(path)
    if path == DASH:
        stream = sys.stdin.buffer
        if stream.seekable():  # it is redirected from a file, which may have been read before
            stream.seek(0)
    elif path.is_file():
        return original
    elif path.is_fifo():
        stream = stack.enter_context(path.open("rb"))
    else:
        raise MtError(f"{path} is not a file or a pipe.")
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "pipe")
    with copy.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return Input(original.name, lambda: copy.open("rb"), copy.stat().st_size)


def open_zip(archive: Input, stack: ExitStack) -> dict[str, Input]:
    """Return the files in a zip, by name. Nothing is extracted."""
    try:
        stream = stack.enter_context(archive.seekable())
        opened = stack.enter_context(zipfile.ZipFile(stream))
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise MtError(f"{archive.name} is damaged or cut off ({error}). Download or save it again.") from None
    files = [info for info in opened.infolist() if not info.filename.endswith("/")]
    limits.check_unpacked(archive.name, archive.size, sum(info.file_size for info in files))
    members = {}
    for info in files:
        open_member = partial(_open_member, opened, info, archive.name)
        members[info.filename] = Input(f"{archive.name}/{info.filename}", open_member, info.file_size)
    return members


def _open_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo, archive_name: str) -> IO[bytes]:
    try:
        return archive.open(info)
    except (RuntimeError, ValueError):
        raise MtError(
            f"{archive_name} is encrypted, damaged or packed in an unusual way. Unpack it yourself."
        ) from None


def read_within(file: Input, most_bytes: int) -> bytes | None:
    """Return the whole unpacked content, or None as soon as it is larger than `most_bytes`."""
    content = bytearray()
    for block in file.blocks():
        content += block
        if len(content) > most_bytes:
            return None
    return bytes(content)


def read_document(file: Input) -> bytes:
    content = read_within(file, LONGEST_CHARACTER * limits.DOCUMENT)
    if content is None:
        raise limits.document_too_large(file.name)
    return content
