"""Bytes to lines of text."""

import bz2
import gzip
import io
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from mt.errors import MtError


def stream_lines(stream: BinaryIO, name: str, encoding: str | None = None) -> Iterator[str]:
    try:
        for line in io.TextIOWrapper(stream, encoding or "utf-8"):
            yield line.rstrip("\n").replace("\ufeff", "")
    except UnicodeError:
        raise MtError(f"{name} is not {encoding or 'UTF-8'}. Give its encoding with --encoding.") from None


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    opener = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}.get(path.suffix, open)
    with opener(path, "rb") as stream:
        yield from stream_lines(stream, str(path), encoding)


def read_text(path: Path, encoding: str | None = None) -> str:
    return "".join(line + "\n" for line in read_lines(path, encoding))
