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
SIZES = "sizes.txt"


def cached_folder(kind: str, key: object, build: Callable[[Path], object]) -> Path:
    """The folder for `key`, which `build` fills unless it is there and whole."""
    home = os.environ.get("MT_CACHE_DIR") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "mt-trainer")
    root = _writable(Path(home).expanduser()) / "prepared"
    folder = root / f"{kind}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / SIZES).is_file() or (folder / SIZES).read_bytes() != _sizes(folder):
            partial = folder.with_suffix(PARTIAL_SUFFIX)
            for stale in (folder, partial, *_unused(root)):
                shutil.rmtree(stale, ignore_errors=True)
            partial.mkdir()
            try:
                build(partial)
                (partial / SIZES).write_bytes(_sizes(partial))
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
        os.utime(folder)
    return folder


def _sizes(folder: Path) -> bytes:
    return repr([(path.name, path.stat().st_size) for path in sorted(folder.iterdir()) if path.name != SIZES]).encode()


def _unused(root: Path) -> list[Path]:
    marks = root.glob(f"*/{SIZES}")
    return [mark.parent for mark in marks if time.time() - mark.parent.stat().st_mtime > UNUSED_SECONDS]


@cache
def _writable(home: Path) -> Path:
    try:
        (home / "prepared").mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home / "prepared").close()
    except OSError as error:
        warn(f"{home} cannot be written ({error.strerror}), so prepared data is not kept. Set MT_CACHE_DIR to keep it.")
        home = Path(tempfile.mkdtemp(prefix="mt-"))
        atexit.register(shutil.rmtree, home, ignore_errors=True)
    return home
