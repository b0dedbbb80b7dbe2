"""Folders of derived data that later runs use again. A folder's name is a hash of all that went into it."""

import atexit
import hashlib
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

from mt.console import warn
from mt.files.writing import PARTIAL_SUFFIX, named_in_errors

UNUSED_SECONDS = 30 * 24 * 3600  # after which a folder is deleted
CONTENTS = "contents.txt"  # lists a folder's files with their checksums, so that any damage is noticed
OWNER_ONLY = 0o700  # the cache holds copies of people's corpora
BLOCK = 1 << 20  # bytes


def cached_folder(kind: str, key: object, build: Callable[[Path], object]) -> Path:
    """The folder for `key`, which `build` fills unless it is there and whole."""
    root = _writable_root(_home())
    folder = root / _folder_name(kind, key)
    with FileLock(folder.with_suffix(".lock")):
        if not _is_whole(folder):
            _delete_unused(root)
            with named_in_errors(f"the cache in {root} (see MT_CACHE_DIR)"):
                _rebuild(folder, build)
        os.utime(folder)  # marks it as used
    return folder


def is_cached(kind: str, key: object) -> bool:
    return _is_whole(_writable_root(_home()) / _folder_name(kind, key))


def _folder_name(kind: str, key: object) -> str:
    digest = hashlib.sha256(repr(key).encode()).hexdigest()
    return f"{kind}-{digest[:24]}"


def _home() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.environ.get("MT_CACHE_DIR") or Path(caches, "mt-trainer")).expanduser()


@cache
def _writable_root(home: Path) -> Path:
    root = home / "prepared"
    try:
        home.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
        root.mkdir(OWNER_ONLY, exist_ok=True)
        root.chmod(OWNER_ONLY)  # it may have been there, and `home` may be a folder that others need too
        tempfile.TemporaryFile(dir=root).close()
    except OSError as error:
        warn(f"{home} cannot be written ({error.strerror}), so prepared data is not kept. Set MT_CACHE_DIR to keep it.")
        root = Path(tempfile.mkdtemp(prefix="mt-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / CONTENTS).read_bytes() == _contents(folder)
    except OSError:
        return False


def _contents(folder: Path) -> bytes:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != CONTENTS)
    return repr([(path.relative_to(folder).as_posix(), _checksum(path)) for path in files]).encode()


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _rebuild(folder: Path, build: Callable[[Path], object]) -> None:
    partial = folder.with_suffix(PARTIAL_SUFFIX)
    shutil.rmtree(folder, ignore_errors=True)
    if folder.is_file():
        folder.unlink()
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        build(partial)
        (partial / CONTENTS).write_bytes(_contents(partial))
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _delete_unused(root: Path) -> None:
    for folder in list(root.iterdir()):
        with suppress(OSError):  # another process may be deleting it too
            if folder.is_dir() and time.time() - folder.stat().st_mtime > UNUSED_SECONDS:
                shutil.rmtree(folder)
