"""What a run is, by which a later command is known to be the same run or another."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel

from mt.errors import MtError
from mt.files.writing import write_atomic
from mt.settings.budget import Budget
from mt.settings.loading import BUDGETS, dump_settings
from mt.settings.schema import Settings
from mt.storage.description import FORMAT_VERSION
from mt.training.run.state import TrainingState

MANIFEST = "run.json"
SETTINGS = "run.yaml"

DATA_SETTINGS = ("data.train", "data.valid", "data.test", "data.mono", "data.encoding", "data.columns")
# These may change when a run resumes. The data is compared by its content, and the rest suit the machine.
FREE_SETTINGS = (
    *DATA_SETTINGS,
    "training.accumulate",
    "training.save_every",
    "training.cuda_graphs",
    "training.compile",
    "training.tensorboard",
)


class DataRecord(BaseModel):
    """What a run's pairs were made from."""

    reader_version: int
    files_digest: str | None
    """None if a pipe was among the files."""

    def differs_only_in_reader(self, other: Self) -> bool:
        has_same_files = self.files_digest is not None and self.files_digest == other.files_digest
        return has_same_files and self.reader_version != other.reader_version


class RunManifest(BaseModel):
    format_version: int = FORMAT_VERSION
    data_digest: str
    """Of the cleaned pairs."""
    data: DataRecord | None = None
    """The first releases did not keep it."""
    asked: Settings
    """What the first command gave."""
    settings: Settings
    """The same, with the plan's choices, except those that suit one machine."""
    finished: TrainingState | None = None
    """Kept here, so that a finished run is still known when its checkpoints are deleted."""
    extended_from: TrainingState | None = None
    """Where it had finished before it got a larger budget. Without checkpoints, it goes on from there."""

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        path = folder / MANIFEST
        if not path.is_file():
            return None
        unreadable = MtError(f"{path} is damaged, or was not written by this version of mt. Give -o a new folder.")
        try:
            manifest = cls.model_validate_json(path.read_bytes())
        except ValueError:
            raise unreadable from None
        if manifest.format_version > FORMAT_VERSION:
            raise unreadable
        if manifest.format_version == 1:
            settings = _from_format_1(manifest.settings)
            return manifest.model_copy(update={"format_version": FORMAT_VERSION, "settings": settings})
        return manifest

    def save(self, folder: Path) -> None:
        write_atomic(folder / MANIFEST, self.model_dump_json(indent=2) + "\n")
        write_atomic(folder / SETTINGS, dump_settings(self.settings))

    @property
    def budget(self) -> Budget:
        return self.settings.training.budget

    def finished_state(self) -> TrainingState | None:
        """The last state, if the run has finished and has had all that the budget gives."""
        last = self.finished
        if last and (self.budget.is_within(last.budget) or last.share_spent(self.budget) >= 1):
            return last
        return None

    def continued(self, asked: Settings, folder: Path) -> Self:
        """The manifest with which a new command goes on with this run."""
        self._require_same_settings(asked, folder)
        values = asked.flat()
        changes = {key: values[key] for key in FREE_SETTINGS}
        budget = asked.training.budget
        if budget.is_given:
            if not self.finished and budget != self.budget and budget.is_within(self.budget):
                raise MtError(
                    f"{folder} is part-way through training.{self.budget.unit}={self.budget.amount}. "
                    "Give that budget or a larger one."
                )
            changes |= {key: values[key] for key in BUDGETS}
        return self.model_copy(update={"settings": self.settings.changed(changes)})

    def _require_same_settings(self, asked: Settings, folder: Path) -> None:
        """A setting may be as the first command gave it, or as the plan then chose it."""
        first = self.asked.flat()
        planned = self.settings.flat()
        for key, value in asked.flat().items():
            if key in FREE_SETTINGS or key in BUDGETS or value in (first[key], planned[key]):
                continue
            shown = "it left to the plan" if value is None else value
            raise MtError(
                f"{folder} was trained with {key}={planned[key]}, but this command has {shown}. Repeat the first "
                f"command (or use -c {folder / SETTINGS}) to go on with it, or give -o a new folder."
            )


def _from_format_1(settings: Settings) -> Settings:
    """A run goes on as it began: without what format 2 added, and with the rate that was then fixed."""
    values = dict.fromkeys(("copying", "joining", "sampled_pieces", "tuning_pairs", "synthetic_pairs"), 0.0)
    values["embedding_rate"] = 0.1 if settings.training.init_from else 2.0
    return settings.filled({f"training.{key}": value for key, value in values.items()})
