"""The files that a user names as outputs: refusing those that would cost an input, and writing them."""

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

GZIP_LEVEL = 6  # as the gzip program has it. xopen's own default favours speed over size.
_DESCRIPTOR_NAMES = ("/dev/std", "/dev/fd/", "/proc/")  # each may lead to a file that the shell has opened


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path] = ()) -> None:
    """Find out before long work that a file cannot be written, or should not be. Stdout counts as one of them."""
    files = {identity: path for path in inputs if (identity := file_identity(path))}
    for file in files.values():
        if is_open_as(sys.stdout, file):
            name = "the file on stdin" if file == DASH else file
            raise MtError(f"The output is redirected to {name}, which is also an input. Choose another output file.")
    taken = set()
    for path in filter(None, outputs):
        refuse_link_loop(path)
        place = DASH if is_stdout(path) else path.resolve()
        if place in taken and not place.is_char_device():
            raise MtError(f"Two outputs would go to {'stdout' if place == DASH else path}. Give each its own file.")
        taken.add(place)
        if place != DASH:
            _check_file(path, files)


def _check_file(path: Path, inputs: Container[tuple[int, int]]) -> None:
    if file_identity(path.resolve()) in inputs:  # unresolved, `new/../a` names nothing while there is no `new`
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
        raise MtError(f"{path} cannot be written: you may not write in {folder}.")


def check_output_folder(path: Path) -> None:
    refuse_link_loop(path)
    if is_stdout(path):
        raise MtError(f"{path} means stdout, and this command writes a folder. Give -o the name of one.")


def has_content(path: Path) -> bool:
    """Whether writing this output would replace something. Stdout, a device and an empty file have nothing to lose."""
    place = path.resolve()
    return not is_stdout(path) and not _is_stream(path) and place.is_file() and place.stat().st_size > 0


def _is_stream(path: Path) -> bool:
    """A device, a pipe or an open descriptor, which is written in place and never replaced."""
    return path.exists() and (not path.is_file() or str(path).startswith(_DESCRIPTOR_NAMES))


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """A file to write bytes to, compressed if its name says so. It appears only once it is complete."""
    compression = compression_of(path.name)
    with _open_plain(path) as file:
        if compression is None:
            yield file
            return
        level = GZIP_LEVEL if compression == "gz" else None
        with xopen(file, "wb", level, threads=0, format=compression) as packed:  # with no threads, it starts no program
            yield packed


def write_output(path: Path, content: bytes) -> None:
    with open_output(path) as file:
        file.write(content)


@contextmanager
def _open_plain(path: Path) -> Iterator[BinaryIO]:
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
