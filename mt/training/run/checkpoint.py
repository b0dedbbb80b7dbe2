"""The state of a run, and checkpoints: that state and the run's tensors, in one safetensors file with a checksum."""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import safetensors
import safetensors.torch
from pydantic import BaseModel, ConfigDict, Field, field_validator
from torch import Tensor

from mt.console import warn
from mt.settings.schema import Budget
from mt.storage.weights import shapes, write_tensors
from mt.training.batches.loader import DataPosition

LEAST_RELIABLE_BLEU = 10  # below this score, so few word 4-grams match that BLEU is mostly noise
FEWEST_PAIRS_FOR_CHRF = 100  # on fewer, chrF is too noisy to choose a model by

FOLDER = "checkpoints"
BASE_WEIGHTS = f"{FOLDER}/base.safetensors"
KEPT = 2  # the older checkpoint is used if the newer checkpoint is damaged
STATE_KEY = "standing"  # in the file's metadata
CHECKSUM_KEY = "checksum"
DAMAGE = (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError)  # what a damaged file can raise


class DirectionResult(NamedTuple):
    loss: float
    bleu: float
    chrf: float


class ValidationResult(NamedTuple):
    """The scores of one validation. Each score is the mean over the directions."""

    step: int
    loss: float
    bleu: float
    chrf: float
    signatures: dict[str, str]
    calibrated_loss: float
    """The loss at the softmax temperature that suits the model best.

    The plain loss rises when a model becomes overconfident, even while its translations improve, and BLEU is noisy on a
    small set. The calibrated loss suffers less from both.
    """
    directions: dict[str, DirectionResult]

    @property
    def score(self) -> float:
        return self.bleu + self.chrf

    def beats(self, other: "ValidationResult", pairs: int) -> bool:
        """Compare two results on this many pairs: by calibrated loss, or by chrF if both models are weak.

        A weak model's loss rises on the many words that it cannot know, long before its translations stop improving.
        """
        if max(self.bleu, other.bleu) < LEAST_RELIABLE_BLEU and pairs >= FEWEST_PAIRS_FOR_CHRF:
            return self.chrf > other.chrf
        return self.calibrated_loss < other.calibrated_loss


class TrainingState(BaseModel):
    """How far a run has come. Every checkpoint contains this, and so does the manifest of a finished run."""

    # The aliases are the names on disk.
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    step: int = 0
    position: Annotated[DataPosition, Field(alias="place")] = DataPosition()
    target_tokens: int = 0
    seconds: float = 0.0  # spent in training steps
    elapsed: float = 0.0  # seconds in total
    budget: Budget = Budget()
    progress: float = 0.0  # the share of the budget that is spent, from 0 to 1
    restarted_at: Annotated[float, Field(alias="restarted")] = 0.0  # the progress at which the budget last grew
    best: ValidationResult | None = None
    validations_since_best: Annotated[int, Field(alias="stale")] = 0
    least_score: float = 0.0  # the parent's BLEU plus chrF, which a model must reach in order to replace it
    validated_at: float = 0.0  # the progress at the last validation
    rounds: int = 0  # the back-translation rounds that have begun
    round_step: int = 0  # the step whose weights back-translate the latest round
    taught_lines: int | None = None  # the lines that the teacher translated, or None until it has finished
    finishing_epochs: float | None = None
    """The expected length of the run's last part, which has another mixture. It is None until that part starts."""

    @field_validator("best", mode="before")
    @classmethod
    def _from_format_1(cls, best: Any) -> Any:
        """Complete a result of format 1, which has no calibrated loss and no directions.

        The plain loss fills the gap. It is never compared: a resumed run first validates its saved weights again.
        """
        match best:
            case [step, loss, bleu, chrf, signatures] | [step, loss, bleu, chrf, signatures, None, None]:
                return ValidationResult(step, loss, bleu, chrf, signatures, calibrated_loss=loss, directions={})
        return best

    @property
    def is_at_end(self) -> bool:
        return self.progress >= 1

    def share_spent(self, budget: Budget) -> float:
        return budget.share_spent(epochs=self.position.epochs, steps=self.step, seconds=self.elapsed)

    def change_budget(self, budget: Budget) -> None:
        self.budget = budget
        self.progress = self.share_spent(budget)
        self.restarted_at = self.progress
        self.validated_at = self.progress
        self.validations_since_best = 0
        self.finishing_epochs = None

    def adopt_best(self, result: ValidationResult | None) -> None:
        """Make `result` the result to beat, instead of the recorded best result."""
        if result is None or self.best is None or result.step != self.best.step:
            self.validations_since_best = 0
        self.best = result

    def add_validation(self, result: ValidationResult, pairs: int) -> bool:
        """Record a validation on this many pairs, and return whether it is the best so far."""
        self.validated_at = self.progress
        if self.best is not None and not (result.beats(self.best, pairs) and result.score >= self.least_score):
            if result.step > self.best.step:  # a resumed run may repeat the steps that led to the best model
                self.validations_since_best += 1
            return False
        self.best = result
        self.validations_since_best = 0
        return True


def checkpoints(folder: Path) -> list[Path]:
    """Return the checkpoints in a run's folder, newest first."""
    return sorted((folder / FOLDER).glob("step-*.safetensors"), reverse=True)


def save_checkpoint(folder: Path, tensors: dict[str, Tensor], state: TrainingState) -> None:
    on_cpu = {name: tensor.cpu() for name, tensor in tensors.items()}
    state_json = state.model_dump_json()
    metadata = {STATE_KEY: state_json, CHECKSUM_KEY: _checksum(on_cpu, state_json)}
    path = folder / FOLDER / f"step-{state.step:09}.safetensors"
    write_tensors(path, on_cpu, metadata)

    found = checkpoints(folder)
    newest = found.index(path)  # a checkpoint with a later step was found to be damaged
    for old in found[:newest] + found[newest + KEPT :]:
        old.unlink()


def load_checkpoint(folder: Path, tensors: dict[str, Tensor]) -> TrainingState | None:
    """Copy the newest valid checkpoint into `tensors`, and return its state. Return None if there is none."""
    for path in checkpoints(folder):
        try:
            saved, state = _read(path)
            saved = _migrate_tensors(saved, tensors)
            if shapes(saved) != shapes(tensors):
                raise ValueError("it belongs to another model")
        except DAMAGE:
            warn(f"{path} is damaged, so it is skipped.")
            continue
        for name, tensor in tensors.items():
            tensor.copy_(saved[name])
        return state
    return None


def newest_step(folder: Path) -> int:
    """Return the step of the newest checkpoint that is whole, or 0 if there is none."""
    for path in checkpoints(folder):
        with suppress(*DAMAGE):
            return _read(path)[1].step
    return 0


def _read(path: Path) -> tuple[dict[str, Tensor], TrainingState]:
    with safetensors.safe_open(path, "pt") as file:
        metadata = file.metadata()
        names = file.keys()
        tensors = {name: file.get_tensor(name) for name in names}
    if metadata[CHECKSUM_KEY] != _checksum(tensors, metadata[STATE_KEY]):
        raise ValueError("its checksum is wrong")
    return tensors, TrainingState.model_validate_json(metadata[STATE_KEY])


def _migrate_tensors(saved: dict[str, Tensor], needed: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the saved tensors without those that are no longer needed, and with a loss scale if one is needed.

    Earlier releases saved an unused variance for Muon's matrices, and saved no loss scale. Only fp16 has a loss scale,
    and a run may resume on a device with another precision.
    """
    optional = ("variance.", "loss_scale")
    migrated = {name: tensor for name, tensor in saved.items() if name in needed or not name.startswith(optional)}
    if "loss_scale" in needed:
        migrated.setdefault("loss_scale", needed["loss_scale"])
    return migrated


def _checksum(tensors: dict[str, Tensor], state_json: str) -> str:
    checksum = zlib.crc32(state_json.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(name.encode(), checksum)
        checksum = zlib.crc32(tensors[name].numpy().data, checksum)
    return str(checksum)
