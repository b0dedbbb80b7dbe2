"""What a path means in every command: how the file is compressed, which file or stream it is, and if it is usable."""

import errno
import os
import re
import stat
import sys
from pathlib import Path, PurePath
from typing import IO, Any

from mt.errors import MtError

DASH = Path("-")  # stdin as an input, and stdout as an output
COMPRESSIONS = ("gz", "bz2", "xz", "zst")  # each is both a suffix and xopen's name for the format
_NO_SUFFIX = re.compile(r"\d\.\d+\Z|\. [^.]*\Z")  # The last dot is in a number, or ends a word.


def compression_of(name: str) -> str | None:
    return next((suffix for suffix in COMPRESSIONS if name.lower().endswith(f".{suffix}")), None)


def plain_name(name: str) -> str:
    """Return the name without its compression suffix: `train.de` for `train.de.gz`."""
    return name.rpartition(".")[0] if compression_of(name) else name


def plain_suffix(name: str) -> str:
    """Return the suffix in lower case, without that of a compression. `notes v1.2` and `Dr. Lee` have none."""
    plain = plain_name(name)
    return "" if _NO_SUFFIX.search(plain) else PurePath(plain).suffix.lower()


def is_hidden(relative_path: Path) -> bool:
    """Tell whether a file is hidden, is in a hidden folder, or is an editor's lock file."""
    return any(part.startswith((".", "~$")) for part in relative_path.parts)


def is_pipe(path: Path) -> bool:
    """Tell whether an input can be read only once."""
    if path == DASH:
        return not sys.stdin.seekable()
    return path.exists() and not path.is_file() and not path.is_dir()


def file_identity(path: Path) -> tuple[int, int] | None:
    """Return the device and inode that all names of a regular file share, or None for anything else. `-` is stdin."""
    try:
        status = _status(path)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def is_stdout(path: Path) -> bool:
    return path in (DASH, Path("/dev/stdout")) or is_open_as(sys.stdout, path)


def is_open_as(stream: IO[Any] | None, path: Path) -> bool:
    """Tell whether a stream reads or writes the file at this path."""
    try:
        return stream is not None and os.path.samestat(os.fstat(stream.fileno()), _status(path))
    except (OSError, ValueError):
        return False


def refuse_link_loop(path: Path) -> None:
    """Refuse a path that leads into a loop of symbolic links. pathlib says only that it does not exist."""
    try:
        path.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise MtError(
                f"{path} leads into a loop of symbolic links. Remove the link, or give another name."
            ) from None


def refuse_non_utf8_name(name: str | Path) -> None:
    """Refuse a name that is not valid UTF-8, as it cannot be stored in a text file."""
    try:
        str(name).encode()
    except UnicodeEncodeError:
        shown = os.fsencode(name).decode(errors="backslashreplace")
        raise MtError(
            f"The name {shown} is not valid UTF-8. Rename it, or make a link to it whose name is valid."
        ) from None


def _status(path: Path) -> os.stat_result:
    return os.fstat(sys.stdin.fileno()) if path == DASH else path.stat()
