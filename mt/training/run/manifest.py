"""`run.json`: a run's settings and data. A later command is compared with it, to tell whether it is the same run."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field

from mt.errors import MtError
from mt.files.writing import write_atomic
from mt.settings.loading import BUDGETS, dump_settings
from mt.settings.schema import Budget, Settings
from mt.storage.description import FORMAT_VERSION
from mt.training.run.checkpoint import TrainingState

MANIFEST = "run.json"
SETTINGS = "run.yaml"

DATA_SETTINGS = ("data.train", "data.valid", "data.test", "data.mono", "data.encoding", "data.columns")
# These may change when a run resumes. The data is compared by its content, and the rest depend on the machine.
FREE_SETTINGS = (
    *DATA_SETTINGS,
    "training.accumulate",
    "training.checkpointing",
    "training.memory",
    "training.save_every",
    "training.cuda_graphs",
    "training.compile",
    "training.tensorboard",
)
# An older run continues as it began, with these turned off.
NEW_IN_FORMAT_3 = ("training.short_text", "training.match_styles")


class DataRecord(BaseModel):
    """A record of the files that a run's pairs were read from."""

    reader_version: int
    files_digest: str | None  # None if one of the files was a pipe

    def differs_only_in_reader(self, other: Self) -> bool:
        has_same_files = self.files_digest is not None and self.files_digest == other.files_digest
        return has_same_files and self.reader_version != other.reader_version


class RunManifest(BaseModel):
    format_version: Annotated[int, Field(le=FORMAT_VERSION)] = FORMAT_VERSION
    data_digest: str  # of the cleaned pairs
    data: DataRecord | None = None  # Runs of the first releases have none.
    model_digests: dict[str, str] = {}
    """The digests of the parent's and the teacher's weights, by name. Runs of earlier releases have none."""
    has_new_language: bool = False
    """Whether the run has a parent, and teaches it a language that it lacks."""
    asked: Settings
    """The settings that the first command gave."""
    settings: Settings
    """Those settings with the plan's choices, except for the choices that depend on the machine."""
    finished: TrainingState | None = None
    """The final state. It is kept here, so that a finished run is still recognised without its checkpoints."""
    extended_from: TrainingState | None = None
    """The final state before the run got a larger budget. Without checkpoints, the run resumes from this state."""

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        path = folder / MANIFEST
        if not path.is_file():
            return None
        try:
            manifest = cls.model_validate_json(path.read_bytes())
        except ValueError:
            raise MtError(
                f"{path} is damaged, or was not written by this version of mt. Give -o a new folder."
            ) from None
        settings = _from_format_1(manifest.settings) if manifest.format_version == 1 else manifest.settings
        settings = settings.filled(dict.fromkeys(NEW_IN_FORMAT_3, 0.0))
        return manifest.model_copy(update={"format_version": FORMAT_VERSION, "settings": settings})

    def save(self, folder: Path) -> None:
        write_atomic(folder / MANIFEST, self.model_dump_json(indent=2) + "\n")
        write_atomic(folder / SETTINGS, dump_settings(self.settings))

    @property
    def budget(self) -> Budget:
        return self.settings.training.budget

    def finished_state(self) -> TrainingState | None:
        """Return the final state, if the run has finished and the current budget allows no more training."""
        last = self.finished
        if last and (self.budget.is_within(last.budget) or last.share_spent(self.budget) >= 1):
            return last
        return None

    def continued(self, asked: Settings, folder: Path) -> Self:
        """Return the manifest with which a new command resumes this run."""
        self._require_same_settings(asked, folder)
        values = asked.flat()
        changes = {key: values[key] for key in FREE_SETTINGS}
        budget = asked.training.budget
        if budget.is_given:
            if not self.finished and budget != self.budget and budget.is_within(self.budget):
                raise MtError(
                    f"{folder} is an unfinished run with training.{self.budget.unit}={self.budget.amount}. "
                    "To resume it, give the same budget or a larger budget."
                )
            changes |= {key: values[key] for key in BUDGETS}
        return self.model_copy(update={"settings": self.settings.changed(changes)})

    def _require_same_settings(self, asked: Settings, folder: Path) -> None:
        """Refuse a setting that has neither the first command's value nor the value that the plan then chose."""
        first = self.asked.flat()
        planned = self.settings.flat()
        for key, value in asked.flat().items():
            if key in FREE_SETTINGS or key in BUDGETS or value in (first[key], planned[key]):
                continue
            difference = "does not set it" if value is None else f"has {value}"
            raise MtError(
                f"{folder} was trained with {key}={planned[key]}, but this command {difference}. To resume the run, "
                f"repeat the first command, or use -c {folder / SETTINGS}. To start a new run, give -o a new folder."
            )


def _from_format_1(settings: Settings) -> Settings:
    """Fill in the settings that format 2 added, with the values that make a run of format 1 continue as it began."""
    values = dict.fromkeys(("copying", "joining", "sampled_pieces", "tuning_pairs", "synthetic_pairs"), 0.0)
    values["embedding_rate"] = 0.1 if settings.training.init_from else 2.0
    return settings.filled({f"training.{key}": value for key, value in values.items()})
