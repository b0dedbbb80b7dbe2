"""The output files that a user names: checking that they replace no input, and writing them."""

import os
import sys
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from xopen import xopen

from mt.errors import MtError
from mt.files.paths import DASH, compression_of, file_identity, is_open_as, is_stdout, refuse_link_loop
from mt.files.writing import atomic_path, named_in_errors

GZIP_LEVEL = 6  # the default of the gzip program. xopen's default favours speed over size.
_DESCRIPTOR_NAMES = ("/dev/std", "/dev/fd/", "/proc/")  # each may lead to a file that the shell has opened


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path] = ()) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or one another.

    Call this before long work. Stdout is always checked too, as the shell may have redirected it to an input.
    """
    files = {identity: path for path in inputs if (identity := file_identity(path))}
    for file in files.values():
        if is_open_as(sys.stdout, file):
            name = "the file on stdin" if file == DASH else file
            raise MtError(f"The output is redirected to {name}, which is also an input. Choose another output file.")
    destinations = set()
    for path in filter(None, outputs):
        refuse_link_loop(path)
        destination = DASH if is_stdout(path) else path.resolve()
        if destination in destinations and not destination.is_char_device():
            name = "stdout" if destination == DASH else path
            raise MtError(f"Two outputs would go to {name}. Give each its own file.")
        destinations.add(destination)
        if destination != DASH:
            _check_file(path, files)


def check_output_folder(path: Path) -> None:
    refuse_link_loop(path)
    if is_stdout(path):
        raise MtError(f"{path} means stdout, and this command writes a folder. Give -o the name of a folder.")


def has_content(path: Path) -> bool:
    """Tell whether writing this output would replace something. Stdout, a device and an empty file lose nothing."""
    file = path.resolve()
    return not is_stdout(path) and not _is_stream(path) and file.is_file() and file.stat().st_size > 0


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """Open a file for writing bytes, compressed if its name says so. The file appears only when it is complete."""
    compression = compression_of(path.name)
    with _open_uncompressed(path) as file:
        if compression is None:
            yield file
            return
        level = GZIP_LEVEL if compression == "gz" else None
        with xopen(file, "wb", level, threads=0, format=compression) as packed:  # threads=0 starts no subprocess
            yield packed


def write_output(path: Path, content: bytes) -> None:
    with open_output(path) as file:
        file.write(content)


def _check_file(path: Path, inputs: Container[tuple[int, int]]) -> None:
    if file_identity(path.resolve()) in inputs:  # `new/../a` must be resolved, as `new` may not exist yet
        raise MtError(f"{path} is also an input, and writing would replace it. Choose another output file.")
    if path.is_dir():
        raise MtError(f"{path} is a folder. Give the name of a file to write.")
    if path.exists() and not os.access(path, os.W_OK):
        raise MtError(f"{path} is read-only. Choose another output file.")
    if _is_stream(path):
        return
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir():
        raise MtError(f"{path} cannot be written: {folder} is a file, not a folder.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise MtError(f"{path} cannot be written: you have no permission to write in {folder}.")


def _is_stream(path: Path) -> bool:
    """Tell whether the path is a device, a pipe or an open descriptor. These are written to, and never replaced."""
    return path.exists() and (not path.is_file() or str(path).startswith(_DESCRIPTOR_NAMES))


@contextmanager
def _open_uncompressed(path: Path) -> Iterator[BinaryIO]:
    if is_stdout(path):
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif _is_stream(path):
        with named_in_errors(path), path.open("ab") as stream:
            yield stream
    else:
        with atomic_path(path) as partial, partial.open("wb") as file:
            yield file
