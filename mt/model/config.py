"""The sizes and variants of a Transformer (table 3 of the paper)."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from mt.settings.schema import MOST_POSITIONS, Count, Norm, Positions, Section

Activation = Literal["relu", "swish", "gelu"]


class TransformerConfig(Section):
    # In settings and config.json, d_model is called width, and d_ff is called feed_forward.
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    vocab_size: Count
    pad_id: int
    encoder_layers: Count
    decoder_layers: Count
    d_model: Annotated[Count, Field(alias="width")]
    heads: Count
    d_ff: Annotated[Count, Field(alias="feed_forward")]
    norm: Norm = "post"
    positions: Positions = "sinusoidal"
    window: Count | None = None
    """Restricted self-attention (table 1): a token sees only this many neighbours on each side."""
    max_length: Annotated[int, Field(ge=2, le=MOST_POSITIONS)] = 256

    # The rest differ from the paper only in models that come from MarianMT.
    activation: Activation = "relu"
    scale_embeddings: bool = True
    output_bias: bool = False
    tied: bool = True
    """Whether the source, the target and the output share one embedding matrix."""

    @property
    def d_k(self) -> int:
        return self.d_model // self.heads

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if self.d_model % self.heads or self.d_model % 2:
            raise ValueError(f"model.width ({self.d_model}) must be even, and a multiple of model.heads ({self.heads})")
        if not 0 <= self.pad_id < self.vocab_size:
            raise ValueError("pad_id is outside the vocabulary")
        return self
