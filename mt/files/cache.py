"""Folders of derived data that later runs use again. A folder's name is a hash of all that went into it."""

import atexit
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from filelock import FileLock

from mt.console import warn
from mt.files.writing import PARTIAL_SUFFIX

UNUSED_SECONDS = 30 * 24 * 3600  # after which a folder is deleted
SIZES = "sizes.txt"  # lists a folder's files, so that one that is missing or cut short is noticed


def cached_folder(kind: str, key: object, build: Callable[[Path], object]) -> Path:
    """The folder for `key`, which `build` fills unless it is there and whole."""
    root = _writable_root(_home())
    digest = hashlib.sha256(repr(key).encode()).hexdigest()
    folder = root / f"{kind}-{digest[:24]}"
    with FileLock(folder.with_suffix(".lock")):
        if not _is_whole(folder):
            _delete_unused(root)
            _rebuild(folder, build)
        os.utime(folder)  # marks it as used
    return folder


def _home() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.environ.get("MT_CACHE_DIR") or Path(caches, "mt-trainer")).expanduser()


@cache
def _writable_root(home: Path) -> Path:
    root = home / "prepared"
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError as error:
        warn(f"{home} cannot be written ({error.strerror}), so prepared data is not kept. Set MT_CACHE_DIR to keep it.")
        root = Path(tempfile.mkdtemp(prefix="mt-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root


def _is_whole(folder: Path) -> bool:
    return (folder / SIZES).is_file() and (folder / SIZES).read_bytes() == _sizes(folder)


def _sizes(folder: Path) -> bytes:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != SIZES)
    sizes = [(path.relative_to(folder).as_posix(), path.stat().st_size) for path in files]
    return repr(sizes).encode()


def _rebuild(folder: Path, build: Callable[[Path], object]) -> None:
    partial = folder.with_suffix(PARTIAL_SUFFIX)
    shutil.rmtree(folder, ignore_errors=True)
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        build(partial)
        (partial / SIZES).write_bytes(_sizes(partial))
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _delete_unused(root: Path) -> None:
    for sizes in list(root.glob(f"*/{SIZES}")):
        if time.time() - sizes.parent.stat().st_mtime > UNUSED_SECONDS:
            shutil.rmtree(sizes.parent, ignore_errors=True)
