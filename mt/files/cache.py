"""The cache: folders of derived data that later runs use again. A folder's name is a hash of its inputs."""

import atexit
import hashlib
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

from mt.console import warn
from mt.files.writing import PARTIAL_SUFFIX, named_in_errors

UNUSED_SECONDS = 30 * 24 * 3600  # a folder that nothing has used for this long is deleted
CONTENTS = "contents.txt"  # lists a folder's files with their checksums, so that any damage is noticed
OWNER_ONLY = 0o700  # the cache contains copies of people's corpora
BLOCK = 1 << 20  # bytes


def cached_folder(kind: str, key: object, build: Callable[[Path], object]) -> Path:
    """Return the folder for `key`. If it is missing or damaged, call `build` to fill it first."""
    folder = _folder_for(kind, key)
    with _locked(folder):
        if not _is_intact(folder):
            _delete_unused(folder.parent)
            with named_in_errors(f"the cache in {folder.parent} (see MT_CACHE_DIR)"):
                _rebuild(folder, build)
        os.utime(folder)  # marks it as used
    return folder


def is_cached(kind: str, key: object) -> bool:
    return _is_intact(_folder_for(kind, key))


@contextmanager
def _locked(folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Lock a folder against other processes, and delete the lock file when the block succeeds.

    The file is deleted before the lock is released. A process that has opened it already may then lock a deleted
    file, but filelock notices that and starts again. On Windows an open file cannot be deleted, and filelock deletes
    it on release.
    """
    lock_file = folder.with_suffix(".lock")
    with FileLock(lock_file, blocking=wait):
        yield
        with suppress(OSError):
            lock_file.unlink()


def _folder_for(kind: str, key: object) -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = Path(os.environ.get("MT_CACHE_DIR") or Path(caches, "mt-trainer")).expanduser()
    digest = hashlib.sha256(repr(key).encode()).hexdigest()
    return _writable_root(home) / f"{kind}-{digest[:24]}"


@cache
def _writable_root(home: Path) -> Path:
    """Return the folder that contains the cached folders, or a temporary folder if it cannot be written."""
    root = home / "prepared"
    try:
        home.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
        root.mkdir(OWNER_ONLY, exist_ok=True)
        root.chmod(OWNER_ONLY)  # `root` may be older. `home` keeps its mode, as other users may need it.
        tempfile.TemporaryFile(dir=root).close()
    except OSError as error:
        warn(
            f"The cache in {home} cannot be written ({error.strerror}), so data must be prepared again each time. "
            "Set MT_CACHE_DIR to a folder that you can write to."
        )
        root = Path(tempfile.mkdtemp(prefix="mt-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root


def _is_intact(folder: Path) -> bool:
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
    """Delete old folders, and old lock files that a failed or killed process left behind."""
    for path in list(root.iterdir()):
        with suppress(OSError):  # another process has the lock, or has deleted the path
            if _is_unused(path):
                with _locked(path, wait=False):
                    if path.is_dir() and _is_unused(path):  # it may have been used since the first check
                        shutil.rmtree(path)


def _is_unused(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > UNUSED_SECONDS
