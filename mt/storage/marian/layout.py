"""The names of a MarianMT model's weights."""

from collections.abc import Iterator
from itertools import product

from mt.model.config import TransformerConfig

SHARED_EMBEDDING = "model.shared.weight"
SOURCE_EMBEDDING = "model.encoder.embed_tokens.weight"
TARGET_EMBEDDING = "model.decoder.embed_tokens.weight"
OUTPUT_EMBEDDING = "lm_head.weight"
EMBEDDINGS = (SOURCE_EMBEDDING, TARGET_EMBEDDING, OUTPUT_EMBEDDING)
OUTPUT_BIAS = "final_logits_bias"
POSITIONS = {
    "source_positions.table": "model.encoder.embed_positions.weight",
    "target_positions.table": "model.decoder.embed_positions.weight",
}
# These map our names to MarianMT's. Where it has several, our matrix is its matrices stacked.
ENCODER_LAYER = {
    "self_attention.query_key_value": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "self_attention.output": ["self_attn.out_proj"],
    "self_residual.norm": ["self_attn_layer_norm"],
    "feed_forward.expand": ["fc1"],
    "feed_forward.output": ["fc2"],
    "feed_forward_residual.norm": ["final_layer_norm"],
}
DECODER_LAYER = ENCODER_LAYER | {
    "cross_attention.query": ["encoder_attn.q_proj"],
    "cross_attention.key_value": ["encoder_attn.k_proj", "encoder_attn.v_proj"],
    "cross_attention.output": ["encoder_attn.out_proj"],
    "cross_residual.norm": ["encoder_attn_layer_norm"],
}


def layer_names(config: TransformerConfig) -> Iterator[tuple[str, list[str]]]:
    """Yield our name and MarianMT's names for each weight of each layer."""
    for number in range(config.encoder_layers):
        yield from _one_layer("encoder", number, ENCODER_LAYER)
    for number in range(config.decoder_layers):
        yield from _one_layer("decoder", number, DECODER_LAYER)


def _one_layer(stack: str, number: int, parts: dict[str, list[str]]) -> Iterator[tuple[str, list[str]]]:
    for part, kind in product(parts, ("weight", "bias")):
        theirs = [f"model.{stack}.layers.{number}.{name}.{kind}" for name in parts[part]]
        yield f"{stack}.{number}.{part}.{kind}", theirs
