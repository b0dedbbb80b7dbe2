"""`config.json`: all that is known about a model besides its weights and its tokenizer files."""

from typing import Literal, Self

from pydantic import model_validator

from mt.config import Count, DecodingSettings, Section

FORMAT_VERSION = 1


class Architecture(Section):
    vocab_size: Count
    pad_id: int
    encoder_layers: Count
    decoder_layers: Count
    width: Count
    heads: Count
    feed_forward: Count
    norm: Literal["post", "pre"] = "post"
    positions: Literal["sinusoidal", "learned"] = "sinusoidal"
    window: Count | None = None
    max_length: Count = 256
    # The rest differ from the paper only in models that come from MarianMT.
    activation: Literal["relu", "swish", "gelu"] = "relu"
    scale_embeddings: bool = True
    output_bias: bool = False
    tied: bool = True
    """False gives the source, the target and the output a matrix each."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ValueError(f"model.width ({self.width}) must be even, and a multiple of model.heads ({self.heads})")
        if not 0 <= self.pad_id < self.vocab_size:
            raise ValueError("pad_id is outside the vocabulary")
        return self


class TokenizerDescription(Section):
    kind: Literal["joint", "marian"]
    files: list[str]
    eos_id: int
    unk_id: int
    pad_id: int
    decoder_start_id: int


class ModelDescription(Section):
    format_version: int = FORMAT_VERSION
    source_lang: str
    target_lang: str
    architecture: Architecture
    tokenizer: TokenizerDescription
    decoding: DecodingSettings = DecodingSettings()
    source_length: Count | None = None
    """Nearly all training sources had at most this many tokens. None when that is not known."""
