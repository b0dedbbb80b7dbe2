"""Where a run stands. Every checkpoint holds this, and so does the manifest of a finished run."""

from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from mt.settings.budget import Budget
from mt.training.batches.loader import DataPosition


class DirectionResult(NamedTuple):
    loss: float
    bleu: float
    chrf: float


class ValidationResult(NamedTuple):
    """Each figure is the mean over the directions. Runs of format 1 lack the last two fields."""

    step: int
    loss: float
    bleu: float
    chrf: float
    signatures: dict[str, str]
    calibrated_loss: float | None = None
    """At the softmax temperature that suits the model best.

    A model that grows too sure of itself has a rising loss while it still translates better, and BLEU on a small set
    is noisy. This has neither fault.
    """
    directions: dict[str, DirectionResult] | None = None

    def beats(self, other: "ValidationResult") -> bool:
        if self.calibrated_loss is None or other.calibrated_loss is None:
            return (self.chrf, -self.loss) > (other.chrf, -other.loss)
        return self.calibrated_loss < other.calibrated_loss


class TrainingState(BaseModel):
    # The aliases are the names on disk.
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    step: int = 0
    position: Annotated[DataPosition, Field(alias="place")] = DataPosition()
    target_tokens: int = 0
    seconds: float = 0.0
    """Spent in training steps."""
    elapsed: float = 0.0
    """Seconds spent in everything."""
    budget: Budget = Budget()
    progress: float = 0.0
    """Through that budget, from 0 to 1."""
    restarted_at: Annotated[float, Field(alias="restarted")] = 0.0
    """The progress at which the budget last grew."""
    best: ValidationResult | None = None
    validations_since_best: Annotated[int, Field(alias="stale")] = 0
    validated_at: float = 0.0
    """The progress at the last validation."""
    rounds: int = 0
    """Of back-translation, that have begun."""
    round_step: int = 0
    """The step whose weights make the latest round's pairs."""
    taught_lines: int | None = None
    """How many lines the teacher translated. None until it has finished."""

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

    def adopt_best(self, result: ValidationResult | None) -> None:
        """Make this the result to beat, whatever was recorded."""
        if result is None or self.best is None or result.step != self.best.step:
            self.validations_since_best = 0
        self.best = result

    def add_validation(self, result: ValidationResult) -> bool:
        """Returns whether it is the best so far."""
        self.validated_at = self.progress
        if self.best is not None and not result.beats(self.best):
            if result.step > self.best.step:  # a resumed run may do the steps that led to the best one again
                self.validations_since_best += 1
            return False
        self.best = result
        self.validations_since_best = 0
        return True
