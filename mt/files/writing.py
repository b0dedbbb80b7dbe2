"""Writing files so that a crash leaves the old version or the new one, never a part of either."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mt.errors import MtError

PARTIAL_SUFFIX = ".partial"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write. It replaces `path` once the block has finished without an error."""
    if path.exists() and not path.is_file():  # a device or a pipe, such as /dev/stdout, must not be replaced
        yield path
        return
    path = path.resolve()  # write through a symbolic link
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        yield partial
        flush_to_disk(partial)
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def write_atomic(path: Path, content: str | bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Find out before long work that a file cannot be written, or should not be."""
    if path.is_file() and any(source.exists() and path.samefile(source) for source in inputs):
        raise MtError(f"{path} is also an input, and writing would replace it. Choose another output file.")
    if path.is_dir():
        raise MtError(f"{path} is a folder. Give the name of a file to write.")
    if path.exists() and not os.access(path, os.W_OK):
        raise MtError(f"{path} is read-only. Choose another output file.")
    if path.exists() and not path.is_file():  # a device or a pipe is written in place
        return
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir():
        raise MtError(f"{path} cannot be written: {folder} is a file, not a folder.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise MtError(f"{path} cannot be written: you may not write in {folder}.")
