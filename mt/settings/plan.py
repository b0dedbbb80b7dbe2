"""The complete training settings for one machine."""

from typing import Literal

from mt.settings.schema import Count, CountOrZero, Positive, Share, TrainingSettings, Weight


class Plan(TrainingSettings):
    """The training settings after `mt.training.plan` has chosen every missing value, including the budget.

    A None that remains has a meaning of its own: no parent model, no teacher, no early stopping, a warm-up by share of
    the budget, validation by steps only, or checkpoints by time.
    """

    lora: CountOrZero = 0
    checkpointing: bool = False
    batch_tokens: Count
    accumulate: Count
    learning_rate: Positive
    embedding_rate: Positive
    weight_decay: Weight
    dropout: Share
    rdrop: Weight
    sampled_pieces: CountOrZero
    short_text: Share = 0
    copying: Share
    joining: Share
    subword_sampling: Share
    both_directions: CountOrZero
    match_styles: bool = False
    validate_every: Count
    valid_pairs: Count
    tuning_pairs: CountOrZero
    synthetic_pairs: CountOrZero
    precision: Literal["fp32", "bf16", "fp16"]
    compile: bool
    compile_in_background: bool = False
    """Whether training starts without waiting for the compiler."""

    @property
    def passes(self) -> int:
        """Return how many times each pair goes through the model in one step."""
        return 2 if self.rdrop else 1
