"""How a run trains on this machine, with nothing left to choose."""

from typing import Annotated, Literal

from pydantic import Field

from mt.settings.schema import Count, Positive, Share, TrainingSettings, Weight


class Plan(TrainingSettings):
    """The training settings once `mt.training.plan` has filled them in. They have a budget, too.

    A None that remains is a value: no parent model, no teacher, no early stopping, warming up by share, validating by
    steps alone, or saving by the clock.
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
    compile_beside: bool = False
    """Whether training begins without waiting for the compiler."""

    @property
    def passes(self) -> int:
        """How often each pair goes through the model in a step."""
        return 2 if self.rdrop else 1
