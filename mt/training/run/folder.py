"""Who may write to a run's folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from mt.errors import MtError
from mt.files.writing import PARTIAL_SUFFIX
from mt.storage.folder import WEIGHTS
from mt.training.run import checkpoint
from mt.training.run.manifest import MANIFEST, RunManifest

LOCK = ".mt-lock"
SYNTHETIC_FOLDER = "synthetic"  # the pairs that back-translation or a teacher has made
HARMLESS_FILES = {LOCK, ".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep"}


@contextmanager
def claim(folder: Path) -> Iterator[RunManifest | None]:
    """Hold the folder for this process. Yields the run that is in it, if that has anything to lose."""
    existed = folder.exists()
    if existed:
        _require_usable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise MtError(f"Another mt process is training in {folder}. Wait for it, or give -o another folder.") from None
    try:
        manifest = RunManifest.read(folder)
        _delete_partial_files(folder)
        yield manifest if _has_results(folder) or (manifest and manifest.finished) else None
    finally:
        lock.release()
        if not (folder / MANIFEST).exists():  # it failed before it began: leave nothing behind
            with suppress(OSError):
                (folder / LOCK).unlink(missing_ok=True)
                if not existed:
                    folder.rmdir()


def _has_results(folder: Path) -> bool:
    return (folder / WEIGHTS).exists() or (folder / SYNTHETIC_FOLDER).exists() or bool(checkpoint.checkpoints(folder))


def _require_usable(folder: Path) -> None:
    if not folder.is_dir():
        raise MtError(f"{folder} is a file. Give -o the name of a folder.")
    if (folder / MANIFEST).is_file():
        return
    for path in sorted(folder.iterdir()):
        if path.name not in HARMLESS_FILES and not _is_partial(path):
            raise MtError(f"{folder} holds files that are not a run of mt, such as {path.name}. Give -o a new folder.")


def _delete_partial_files(folder: Path) -> None:
    for path in [*folder.glob(".*"), *(folder / checkpoint.FOLDER).glob(".*")]:
        if _is_partial(path):
            path.unlink()


def _is_partial(path: Path) -> bool:
    """Whether a crash left it half written."""
    return path.name.startswith(".") and path.suffix == PARTIAL_SUFFIX
