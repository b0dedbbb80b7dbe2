"""Checks that a command may train in a folder.

The folder must contain nothing but a run, no other process may be using it, no input may be overwritten, and a run that
resumes must have the same data as before.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from mt.console import warn
from mt.corpus import huggingface
from mt.corpus.monolingual import monolingual_files
from mt.corpus.prepare import VERSION as READER_VERSION
from mt.corpus.reader import local_files
from mt.corpus.survey import SPLITS, survey
from mt.errors import MtError
from mt.files.writing import PARTIAL_SUFFIX
from mt.settings.schema import Settings
from mt.storage.folder import WEIGHTS
from mt.storage.locating import model_files
from mt.training.data import mono_side
from mt.training.run import checkpoint
from mt.training.run.manifest import DATA_SETTINGS, MANIFEST, SETTINGS, DataRecord, RunManifest

LOCK = ".mt-lock"
SYNTHETIC_FOLDER = "synthetic"  # the pairs that back-translation or a teacher has made
SAFETENSORS_PARTIAL = ".tmp??????"  # that library's own name for a file that it is still writing
HARMLESS_FILES = {LOCK, ".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep"}


@contextmanager
def claim(folder: Path) -> Iterator[RunManifest | None]:
    """Lock the folder for this process. Yield the manifest of the run in it, or None if no run has results there."""
    existed = folder.exists()
    if existed:
        _require_usable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise MtError(
            f"Another mt process is training in {folder}. Wait until it ends, or give -o another folder."
        ) from None
    try:
        manifest = RunManifest.read(folder)
        _delete_partial_files(folder)
        yield manifest if _has_results(folder) or (manifest and manifest.finished) else None
    finally:
        lock.release()
        if not (folder / MANIFEST).exists():  # the run failed before it began, so leave nothing behind
            with suppress(OSError):
                (folder / LOCK).unlink(missing_ok=True)
                if not existed:
                    folder.rmdir()


def refuse_replacing_inputs(folder: Path, asked: Settings, config: Path | None) -> None:
    """Refuse a folder in which the run could overwrite one of its own inputs.

    A run writes through links, so files are compared by identity and not by name.
    """
    own = [path for path in model_files(str(folder)) if path.is_file()]
    if not own:
        return
    inputs = _data_files(asked, with_data_sets=False)  # the folder of a data set may contain the run's folder
    for model in filter(None, (asked.training.init_from, asked.training.teacher)):
        inputs += model_files(model)
    if config and config.resolve() != (folder / SETTINGS).resolve():  # a run may resume from its own run.yaml
        inputs.append(config)
    for path in filter(Path.is_file, inputs):
        if any(map(path.samefile, own)):
            raise MtError(f"{path} is an input, and training in {folder} could replace it. Give -o a new folder.")


def record_data(asked: Settings) -> DataRecord:
    """Return a record of the data: a digest of the files' bytes, and of the options that say how they are read."""
    data = asked.data
    data_sets = [name for split in SPLITS for name in data.names(split) if name.startswith(huggingface.PREFIX)]
    digest = hashlib.sha256(json.dumps([data.encoding, data.columns, data_sets]).encode())
    for path in _data_files(asked):
        if not path.is_file():
            return DataRecord(reader_version=READER_VERSION, files_digest=None)
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return DataRecord(reader_version=READER_VERSION, files_digest=digest.hexdigest())


def require_same_data(folder: Path, manifest: RunManifest, asked: Settings, digest: str) -> None:
    """Refuse to resume a run on other pairs than it began with.

    The pairs may differ only if the files are unchanged, and another release of mt read them differently.
    """
    if digest == manifest.data_digest:
        return
    refusal = (
        f"{folder} was trained on other data. To start from its model on this data, give -o a new folder and add "
        f"--init-from {folder}."
    )
    if manifest.data is None:
        _require_untouched_files(folder, manifest, asked, refusal)
    elif not manifest.data.differs_only_in_reader(record_data(asked)):
        raise MtError(refusal)
    warn(
        f"The version of mt that started {folder} read other pairs from these files. "
        "The run continues with the pairs that this version reads."
    )


def _has_results(folder: Path) -> bool:
    return (folder / WEIGHTS).exists() or (folder / SYNTHETIC_FOLDER).exists() or bool(checkpoint.checkpoints(folder))


def _require_usable(folder: Path) -> None:
    if not folder.is_dir():
        raise MtError(f"{folder} is a file. Give -o the name of a folder.")
    if (folder / MANIFEST).is_file():
        return
    for path in sorted(folder.iterdir()):
        if path.name not in HARMLESS_FILES and not _is_partial(path):
            raise MtError(
                f"{folder} contains files that are not a run of mt, such as {path.name}. Give -o a new folder."
            )


def _delete_partial_files(folder: Path) -> None:
    for path in [*folder.glob(".*"), *(folder / checkpoint.FOLDER).glob(".*")]:
        if _is_partial(path) or path.match(SAFETENSORS_PARTIAL):
            path.unlink()


def _is_partial(path: Path) -> bool:
    """Return whether a crash left this file half written."""
    return path.name.startswith(".") and path.suffix == PARTIAL_SUFFIX


def _require_untouched_files(folder: Path, manifest: RunManifest, asked: Settings, refusal: str) -> None:
    """Check the files of a run whose manifest has no digest of them.

    The files must have the same names, and be older than the manifest, which was saved after they were last checked.
    """
    then = manifest.settings.flat()
    now = asked.flat()
    files = _data_files(asked)
    if any(then[key] != now[key] for key in DATA_SETTINGS) or not all(map(Path.is_file, files)):
        raise MtError(refusal)
    checked_at = (folder / MANIFEST).stat().st_mtime
    for path in files:
        if path.stat().st_mtime > checked_at:
            raise MtError(
                f"{refusal} If {path} has not changed, and is newer than the run only because it was copied, "
                f"run `touch {folder / MANIFEST}`, and repeat the command."
            )


def _data_files(asked: Settings, *, with_data_sets: bool = True) -> list[Path]:
    files = [path for paths in monolingual_files(asked.data, mono_side(asked)).values() for path in paths]
    for pair in survey(asked.data):
        for split in SPLITS:
            for name in pair.names(split):
                if with_data_sets or not name.startswith(huggingface.PREFIX):
                    files += local_files(name, pair, split)
    return files
