"""A run in memory: its manifest, its model's description and its state, all kept in step with its folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from mt.console import say, warn
from mt.errors import MtError
from mt.settings.schema import Settings
from mt.storage.description import ModelDescription, load_described_tokenizer, save_described_tokenizer
from mt.storage.folder import WEIGHTS, load_folder, load_network
from mt.storage.model import Model
from mt.storage.reading import CONFIG
from mt.storage.weights import Weights, stored_weights, write_tensors
from mt.text.direction import codes_of
from mt.tokenizers.base import Tokenizer
from mt.training.fine_tuning import GivenModels
from mt.training.run.checkpoint import (
    BASE_WEIGHTS,
    TrainingState,
    ValidationResult,
    checkpoints,
    load_checkpoint,
    newest_step,
    save_checkpoint,
)
from mt.training.run.manifest import RunManifest
from mt.training.update.update import WeightUpdate
from mt.training.vocabulary import weights_with_vocabulary


@dataclass
class Run:
    folder: Path
    manifest: RunManifest
    description: ModelDescription
    tokenizer: Tokenizer
    state: TrainingState = field(default_factory=TrainingState)

    @classmethod
    def create(cls, folder: Path, manifest: RunManifest, description: ModelDescription, tokenizer: Tokenizer) -> Self:
        (folder / BASE_WEIGHTS).unlink(missing_ok=True)  # left by a run that ended before it had any result
        manifest.save(folder)
        save_described_tokenizer(folder / CONFIG, description, tokenizer)
        return cls(folder, manifest, description, tokenizer)

    @classmethod
    def open(cls, folder: Path, manifest: RunManifest) -> Self:
        description, tokenizer = load_described_tokenizer(folder / CONFIG)
        return cls(folder, manifest, description, tokenizer)

    @property
    def settings(self) -> Settings:
        return self.manifest.settings

    @property
    def best(self) -> ValidationResult:
        """Return the best validation so far. Every finished run has one."""
        assert self.state.best is not None
        return self.state.best

    def restore(self, update: WeightUpdate, models: GivenModels) -> None:
        """Set `state` and the weights to the point where training continues."""
        self.state = self._load_state(update, models)
        if self.state.best and not (self.folder / WEIGHTS).exists():
            warn(f"{self.folder / WEIGHTS} is missing. The next validation saves a new model.")
        budget = self.manifest.budget
        if self.state.budget != budget:
            if self.state.share_spent(budget) >= 1:
                raise MtError(
                    f"{self.folder} has already used up this budget. Give its original budget, or a larger budget."
                )
            self.state.change_budget(budget)
        if self.state.step:
            say(f"Resuming from step {self.state.step}")
        if self.manifest.finished:
            self.manifest.extended_from = self.manifest.finished
            self.manifest.finished = None
            self.describe(calibrations={})  # The weights are about to change.
        self.manifest.save(self.folder)

    def load_saved_model(self) -> Model | None:
        """Return the best model so far, if one is saved. An unreadable file is an error, and is never replaced."""
        path = self.folder / WEIGHTS
        try:
            return load_folder(self.folder) if path.exists() else None
        except MtError as error:
            raise MtError(f"{error} Or delete {path}, and the run will save a new model.") from None

    def load_finished_model(self) -> Model:
        if not (self.folder / WEIGHTS).exists():
            further = "give a larger budget to continue from its checkpoint, " if checkpoints(self.folder) else ""
            raise MtError(
                f"{self.folder} has finished, but its {WEIGHTS} is missing. Put the file back, {further}"
                "or give -o a new folder."
            )
        return load_folder(self.folder)

    def save_checkpoint(self, update: WeightUpdate) -> None:
        save_checkpoint(self.folder, update.state(), self.state)

    def describe(self, **fields: object) -> None:
        """Change fields of the model's description, and save it."""
        self.description = self.description.model_copy(update=fields)
        save_described_tokenizer(self.folder / CONFIG, self.description, self.tokenizer)

    def finish(self, elapsed: float) -> None:
        self.state.elapsed = elapsed
        self.manifest.finished = self.state
        self.manifest.extended_from = None
        self.manifest.save(self.folder)

    def base_weights(self, models: GivenModels) -> Weights:
        """Return the weights that a pretrained model's training builds on.

        A checkpoint has only the trained tensors. The rest is saved once beside them, so resuming needs no parent.
        """
        path = self.folder / BASE_WEIGHTS
        finished = self._finished
        if path.is_file() and (not finished or newest_step(self.folder) >= finished.step):
            try:
                return stored_weights(load_network(path, self.description.architecture))
            except MtError:
                warn(f"{path} is damaged, so it is made again.")
        weights = self._first_weights(models)
        assert weights is not None
        for checkpoint in checkpoints(self.folder) if finished else ():  # They were built on another base.
            checkpoint.unlink()
        write_tensors(path, weights)
        return weights

    @property
    def _finished(self) -> TrainingState | None:
        return self.manifest.finished or self.manifest.extended_from

    def _first_weights(self, models: GivenModels) -> Weights | None:
        """Return the weights to start from without a checkpoint, or None for random weights."""
        if self._finished:
            return stored_weights(self.load_finished_model().network)
        if models.parent is None:
            return None
        codes = codes_of(self.description.directions)
        return weights_with_vocabulary(models.parent, self.tokenizer, codes, self.settings.training.related_by_code)

    def _load_state(self, update: WeightUpdate, models: GivenModels) -> TrainingState:
        saved = load_checkpoint(self.folder, update.state())
        finished = self._finished
        if saved and saved.step >= (finished.step if finished else 0):
            return saved
        if not finished and (self.folder / WEIGHTS).exists():
            warn(f"{self.folder} has no checkpoint to resume from, so training starts again. Its best model is kept.")
        if not update.has_base_weights and (weights := self._first_weights(models)):
            update.start_from(weights)
        return finished.model_copy() if finished else TrainingState(budget=self.manifest.budget)
