"""Where a run stands. Every checkpoint holds this, and so does the manifest of a finished run."""

from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from mt.settings.budget import Budget
from mt.training.batches.loader import DataPosition

LEAST_TELLING_SCORE = 1  # below it, BLEU and chrF are noise


class ValidationResult(NamedTuple):
    step: int
    loss: float
    bleu: float
    chrf: float
    signatures: dict[str, str]

    def rank(self, metric: str) -> tuple[float, float]:
        """Higher is better. The loss decides while the leading metric is noise."""
        score = getattr(self, metric)
        return (score if score >= LEAST_TELLING_SCORE else 0), -self.loss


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

    @property
    def is_at_end(self) -> bool:
        return self.progress >= 1

    def share_spent(self, budget: Budget) -> float:
        return budget.share_spent(epochs=self.position.epochs, steps=self.step, seconds=self.elapsed)

    def change_budget(self, budget: Budget) -> None:
        self.budget = budget
        self.progress = self.share_spent(budget)
        self.restarted_at = self.progress
        self.validations_since_best = 0

    def add_validation(self, result: ValidationResult, metric: str) -> bool:
        """Returns whether it is the best so far."""
        if self.best is not None and result.rank(metric) <= self.best.rank(metric):
            self.validations_since_best += 1
            return False
        self.best = result
        self.validations_since_best = 0
        return True
