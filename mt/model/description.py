"""`config.json`: all that is known about a model besides its weights and its tokenizer files."""

from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, model_validator

from mt.settings.schema import Count, DecodingSettings, Section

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
    max_length: Annotated[int, Field(ge=2, le=4096)] = 256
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

    @property
    def parameters(self) -> int:
        width, norm = self.width, 2 * self.width
        attention = 4 * width * (width + 1) + norm
        feed_forward = 2 * width * self.feed_forward + self.feed_forward + width + norm
        return (
            self.vocab_size * (width * (1 if self.tied else 3) + self.output_bias)
            + self.encoder_layers * (attention + feed_forward)
            + self.decoder_layers * (2 * attention + feed_forward)
            + (2 * self.max_length * width if self.positions == "learned" else 0)
            + (2 * norm if self.norm == "pre" else 0)
        )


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


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")
