"""A run's folder: who may write to it, and whether a command is the one that began it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel

from mt.errors import MtError
from mt.files.writing import PARTIAL_SUFFIX, write_atomic
from mt.settings.loading import BUDGETS, dump_settings
from mt.settings.schema import Settings
from mt.storage.description import FORMAT_VERSION
from mt.storage.folder import WEIGHTS
from mt.training.checkpoint import Standing, checkpoints
from mt.training.schedule import share_spent

RECORD, SETTINGS, LOCK = "run.json", "run.yaml", ".mt-lock"
DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep"}
# These do not change what a run learns. The data is compared by content, so its names may change too.
FREE = {
    "data.train", "data.valid", "data.test", "data.encoding", "data.columns", "training.accumulate",
    "training.save_every", "training.cuda_graphs", "training.compile", "training.tensorboard",
}  # fmt: skip


class Record(BaseModel):
    """`run.json`. It is outside `checkpoints/`, so a finished run is still known when that folder is deleted."""

    format_version: int = FORMAT_VERSION
    data_digest: str
    asked: Settings
    settings: Settings  # with the plan's choices
    finished: Standing | None = None

    def save(self, run: Path) -> None:
        write_atomic(run / RECORD, self.model_dump_json(indent=2) + "\n")
        write_atomic(run / SETTINGS, dump_settings(self.settings))


@contextlib.contextmanager
def claim(run: Path) -> Iterator[Record | None]:
    """Hold the folder for this process. Yields the run that is in it, if that has anything to lose."""
    if run.exists() and not run.is_dir():
        raise MtError(f"{run} is a file. Give -o the name of a folder.")
    created = not run.exists()
    if not created and not (run / RECORD).is_file():
        names = sorted(path.name for path in run.iterdir() if not _is_partial(path))
        if others := [name for name in names if name != LOCK and name not in DESKTOP_LITTER]:
            raise MtError(f"{run} holds files that are not a run of mt, such as {others[0]}. Give -o a new folder.")
    run.mkdir(parents=True, exist_ok=True)
    lock = FileLock(run / LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise MtError(f"Another mt process is training in {run}. Wait for it, or give -o another folder.") from None
    try:
        record = _read(run)
        for path in [*run.glob(".*"), *run.glob("checkpoints/.*")]:
            if _is_partial(path):
                path.unlink()
        yield record if (run / WEIGHTS).exists() or checkpoints(run) else None
    finally:
        lock.release()
        if not (run / RECORD).exists():  # it failed before it began: leave nothing behind
            with contextlib.suppress(OSError):
                (run / LOCK).unlink(missing_ok=True)
                if created:
                    run.rmdir()


def _is_partial(path: Path) -> bool:
    return path.name.startswith(".") and path.suffix == PARTIAL_SUFFIX


def _read(run: Path) -> Record | None:
    if not (run / RECORD).is_file():
        return None
    try:
        record = Record.model_validate_json((run / RECORD).read_bytes())
    except ValueError:
        record = None
    if record is None or record.format_version > FORMAT_VERSION:
        raise MtError(f"{run / RECORD} is damaged, or was not written by this version of mt. Give -o a new folder.")
    return record


def continued(record: Record, asked: Settings, run: Path) -> Settings:
    """The settings with which `asked` goes on with the recorded run."""
    new, old_asked, old = asked.flat(), record.asked.flat(), record.settings.flat()
    for key, value in new.items():
        if key not in FREE and key not in BUDGETS and value not in (old_asked[key], old[key]):
            raise MtError(
                f"{run} was trained with {key}={old[key]}, but this command has {_shown(value)}. Repeat the first "
                f"command (or use -c {run / SETTINGS}) to go on with it, or give -o a new folder."
            )
    changed = {*FREE, *(BUDGETS if any(new[key] for key in BUDGETS) else ())}
    tree = record.settings.model_dump()
    for key in changed:
        section, name = key.split(".")
        tree[section][name] = new[key]
    if not record.finished and any(new[key] and old[key] and new[key] < old[key] for key in BUDGETS):
        unit = next(key for key in BUDGETS if old[key])
        raise MtError(f"{run} is part-way through {unit}={old[unit]}. Give that budget or a larger one.")
    return Settings.model_validate(tree)


def _shown(value: Any) -> str:
    return "it left to the plan" if value is None else str(value)


def budget_of(settings: Settings) -> tuple[int | None, int | None, float | None]:
    return settings.training.epochs, settings.training.steps, settings.training.minutes


def is_spent(standing: Standing, settings: Settings) -> bool:
    """Whether a finished run has had all that this budget gives."""
    within = any(new and old and new <= old for new, old in zip(budget_of(settings), standing.budget, strict=True))
    return within or share_spent(settings.training, standing.step, standing.place.epochs, standing.elapsed) >= 1
