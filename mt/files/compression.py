"""Compressed files: what their names mean, and writing one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from xopen import xopen

from mt.files.writing import atomic_path

COMPRESSIONS = ("gz", "bz2", "xz", "zst")  # each is both a suffix and xopen's name for the format
GZIP_LEVEL = 6  # as the gzip program has it. xopen's own default favours speed over size.


def _compression_of(name: str) -> str | None:
    for compression in COMPRESSIONS:
        if name.lower().endswith(f".{compression}"):
            return compression
    return None


def plain_name(name: str) -> str:
    """`train.de` for `train.de.gz`."""
    if _compression_of(name):
        return name.rpartition(".")[0]
    return name


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """A file to write bytes to, compressed if its name says so. It appears only once it is complete."""
    compression = _compression_of(path.name)
    level = GZIP_LEVEL if compression == "gz" else None
    with (
        atomic_path(path) as partial,
        partial.open("wb") as file,
        xopen(file, "wb", level, threads=0, format=compression) as output,  # with no threads, it starts no program
    ):
        yield output
