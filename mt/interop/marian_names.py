"""What MarianMT calls the weights that our model has."""

from collections.abc import Iterator

from mt.model.description import Architecture

SHARED, OUTPUT_BIAS = "model.shared.weight", "final_logits_bias"
EMBEDDINGS = ("model.encoder.embed_tokens.weight", "model.decoder.embed_tokens.weight", "lm_head.weight")
POSITIONS = {
    "source_positions.table": "model.encoder.embed_positions.weight",
    "target_positions.table": "model.decoder.embed_positions.weight",
}
# Where there are several names, our matrix is theirs stacked.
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


def layer_names(shape: Architecture) -> Iterator[tuple[str, list[str]]]:
    """Our name and theirs, for each weight of each layer."""
    stacks = ("encoder", shape.encoder_layers, ENCODER_LAYER), ("decoder", shape.decoder_layers, DECODER_LAYER)
    for stack, layers, parts in stacks:
        for number in range(layers):
            for ours, theirs in parts.items():
                for kind in ("weight", "bias"):
                    names = [f"model.{stack}.layers.{number}.{name}.{kind}" for name in theirs]
                    yield f"{stack}.{number}.{ours}.{kind}", names
