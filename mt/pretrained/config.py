"""The families of pretrained models, and the architecture of one such model."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from mt.settings.schema import MOST_POSITIONS, Count, Section

ModelType = Literal["t5", "mt5", "umt5", "m2m_100", "mbart", "marian"]


class Family(NamedTuple):
    name: str
    model_class: str  # in `transformers`
    tokenizer_class: str  # unless the model names another
    converter: str  # the class in CTranslate2 that knows its layers
    is_t5: bool = False
    """Whether it has relative positions, and activations that overflow in fp16."""


FAMILIES: dict[str, Family] = {
    "t5": Family("T5", "T5ForConditionalGeneration", "T5Tokenizer", "T5Loader", is_t5=True),
    "mt5": Family("mT5", "MT5ForConditionalGeneration", "T5Tokenizer", "MT5Loader", is_t5=True),
    "umt5": Family("umT5", "UMT5ForConditionalGeneration", "T5Tokenizer", "UMT5Loader", is_t5=True),
    "m2m_100": Family("NLLB or M2M-100", "M2M100ForConditionalGeneration", "M2M100Tokenizer", "M2M100Loader"),
    "mbart": Family("mBART", "MBartForConditionalGeneration", "MBartTokenizer", "BartLoader"),
    # CTranslate2's own loader for MarianMT assumes that the decoder starts from a zero embedding.
    "marian": Family("MarianMT", "MarianMTModel", "MarianTokenizer", "BartLoader"),
}


class PretrainedConfig(Section):
    """The architecture of a pretrained model. Only `fields` builds the model. The sizes are read from it."""

    model_type: ModelType
    vocab_size: Count
    encoder_layers: Count
    decoder_layers: Count
    d_model: Count
    heads: Count  # in the decoder, like `d_k` and `d_ff`
    d_k: Count
    d_ff: Count
    max_length: Annotated[int, Field(ge=2, le=MOST_POSITIONS)]
    embedding_matrices: Count
    """The number of different matrices among the source's embeddings, the target's and the output layer."""
    layer_parameters: Count
    """The number of all other weights."""
    fields: dict[str, Any]
    """The config.json for `transformers`."""

    @property
    def family(self) -> Family:
        return FAMILIES[self.model_type]

    @property
    def parameters(self) -> int:
        return self.layer_parameters + self.embedding_matrices * self.vocab_size * self.d_model

    def with_vocab_size(self, size: int) -> "PretrainedConfig":
        sizes = {key: size for key in ("vocab_size", "decoder_vocab_size") if key in self.fields}
        return self.model_copy(update={"vocab_size": size, "fields": self.fields | sizes})
