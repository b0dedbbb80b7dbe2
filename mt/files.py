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
    if path.is_dir():
        raise MtError(f"{path} is a folder. Give the name of a file to write.")
    if path.exists() and not path.is_file():  # a device or a pipe, such as /dev/stdout, must not be replaced
        yield path
        return
    path = path.resolve()  # write through a symbolic link
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomic(path: Path, content: str | bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def refuse_to_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    for source in inputs:
        if output.is_file() and source.exists() and output.samefile(source):
            raise MtError(f"{output} is also an input, and writing would replace it. Choose another output file.")
