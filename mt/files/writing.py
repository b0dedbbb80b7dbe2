"""Writing files so that a crash leaves the old version or the new one, never a part of either."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL_SUFFIX = ".partial"
_PARTIAL_NAME = re.compile(rf"\.(?P<output>.+)\.\d+{re.escape(PARTIAL_SUFFIX)}")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write. It replaces `path` once the block has finished without an error."""
    path = path.resolve()  # write through a symbolic link
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        with named_in_errors(path):
            yield partial
            flush_to_disk(partial)
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_partial_files(outputs: Iterable[Path]) -> None:
    """Delete what a killed process left behind while it wrote these files."""
    paths = {path.resolve() for path in outputs}
    for folder in {path.parent for path in paths}:
        for partial in folder.glob(f".*{PARTIAL_SUFFIX}"):
            name = _PARTIAL_NAME.fullmatch(partial.name)
            if name and folder / name["output"] in paths and partial.is_file():
                partial.unlink(missing_ok=True)


@contextmanager
def named_in_errors(place: Path | str) -> Iterator[None]:
    """Put `place` into any OSError that names no file, such as that of a write to a full disk."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(place)
        raise


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def write_atomic(path: Path, content: str | bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
