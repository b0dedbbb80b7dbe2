"""The complete training settings for one machine."""

from typing import Annotated, Literal

from pydantic import Field

from mt.settings.schema import Count, Positive, Share, TrainingSettings, Weight


class Plan(TrainingSettings):
    """The training settings after `mt.training.plan` has chosen every missing value, including the budget.

    A None that remains has a meaning of its own: no parent model, no teacher, no early stopping, a warm-up by share of
    the budget, validation by steps only, or checkpoints by time.
    """

    batch_tokens: Count
    accumulate: Count
    learning_rate: Positive
    embedding_rate: Positive
    weight_decay: Weight
    dropout: Share
    rdrop: Weight
    sampled_pieces: Annotated[int, Field(ge=0)]
    copying: Share
    joining: Share
    subword_sampling: Share
    both_directions: Annotated[int, Field(ge=0)]
    validate_every: Count
    valid_pairs: Count
    tuning_pairs: Annotated[int, Field(ge=0)]
    synthetic_pairs: Annotated[int, Field(ge=0)]
    precision: Literal["fp32", "bf16", "fp16"]
    compile: bool
    compile_in_background: bool = False
    """Whether training starts without waiting for the compiler."""

    @property
    def passes(self) -> int:
        """Return how many times each pair goes through the model in one step."""
        return 2 if self.rdrop else 1
