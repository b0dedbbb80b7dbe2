"""The layout of a MarianMT folder: the names of its files and of its weights."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

from mt.model.config import TransformerConfig
from mt.storage.reading import damaged, read_json

GENERATION_CONFIG = "generation_config.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
SAFETENSORS = "model.safetensors"
PICKLE = "pytorch_model.bin"
INDEX_SUFFIX = ".index.json"  # Such a file lists the shards of a large model.
WEIGHT_FILES = (SAFETENSORS, SAFETENSORS + INDEX_SUFFIX, PICKLE, PICKLE + INDEX_SUFFIX)  # The first is preferred.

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


def weight_files(folder: Path) -> list[str]:
    """List the files that contain the weights. The list is empty if the folder has none."""
    for name in WEIGHT_FILES:
        path = folder / name
        if path.is_file():
            return _shards(path) if name.endswith(INDEX_SUFFIX) else [name]
    return []


def _shards(index: Path) -> list[str]:
    shards = read_json(index).get("weight_map")
    if not isinstance(shards, dict) or any(Path(str(name)).name != name for name in shards.values()):
        raise damaged(index, "weight_map must name files in the folder itself")
    return sorted(set(shards.values()))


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
