"""Writing a model as `transformers` stores a MarianMT model."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from mt import console
from mt.errors import MtError
from mt.model.config import TransformerConfig
from mt.model.transformer import Transformer
from mt.storage.marian import layout
from mt.storage.marian.config import MarianConfig
from mt.storage.model import Model
from mt.storage.reading import CONFIG
from mt.storage.weights import Weights, stored_weights
from mt.tokenizers.base import EOS, PAD, UNK, Tokenizer


def write_marian(model: Model, folder: Path, quantize: str) -> None:
    """Write everything except the tokenizer's files."""
    _require_expressible(model.description.architecture)
    precision = "float16" if quantize == "float16" else "float32"
    weights = _marian_weights(model.network, getattr(torch, precision))
    # Not `save_file`, which makes the file readable by its owner alone.
    (folder / layout.SAFETENSORS).write_bytes(safetensors.torch.save(weights, metadata={"format": "pt"}))
    _write_json(folder / CONFIG, _config(model, precision))
    _write_json(folder / layout.GENERATION_CONFIG, _generation_config(model))
    _write_json(folder / layout.TOKENIZER_CONFIG, _tokenizer_config(model))
    if model.description.decoding.length_norm == "gnmt":
        console.warn("transformers has no decoding.length_norm=gnmt. Its beam search divides by length^penalty.")


def _require_expressible(config: TransformerConfig) -> None:
    obstacles = {}  # Each has the setting that avoids it.
    if config.norm == "pre":
        obstacles["pre-norm"] = "model.norm=post"
    if config.positions == "learned":
        obstacles["learned positions"] = "model.positions=sinusoidal"
    if config.window:
        obstacles["an attention window"] = "model.window=null"
    if obstacles:
        alternative = "" if config.window else ", or export --to ctranslate2"
        raise MtError(
            f"The model has {' and '.join(obstacles)}, which MarianMT cannot express. "
            f"Train with --set {' --set '.join(obstacles.values())}{alternative}."
        )


def _marian_weights(transformer: Transformer, dtype: torch.dtype) -> Weights:
    config = transformer.config
    ours = stored_weights(transformer)
    theirs = {layout.OUTPUT_BIAS: ours.get("output_bias", torch.zeros(config.vocab_size))[None]}
    embeddings = [layout.SHARED_EMBEDDING] if config.tied else layout.EMBEDDINGS
    for number, name in enumerate(embeddings):
        theirs[name] = ours[f"embeddings.{number}"]
    for our_name, their_names in layout.layer_names(config):
        parts = ours[our_name].chunk(len(their_names))
        theirs.update(zip(their_names, parts, strict=True))
    return {name: tensor.to("cpu", dtype, copy=True) for name, tensor in theirs.items()}


def _special_ids(tokenizer: Tokenizer) -> dict[str, int]:
    return {
        "pad_token_id": tokenizer.pad_id,
        "decoder_start_token_id": tokenizer.decoder_start_id,
        "eos_token_id": tokenizer.eos_id,
        "forced_eos_token_id": tokenizer.eos_id,
    }


def _config(model: Model, precision: str) -> dict[str, Any]:
    config = model.description.architecture
    kind = {"model_type": "marian", "architectures": ["MarianMTModel"], "is_encoder_decoder": True, "dtype": precision}
    sizes = MarianConfig(
        vocab_size=config.vocab_size,
        decoder_vocab_size=config.vocab_size,
        d_model=config.d_model,
        encoder_layers=config.encoder_layers,
        decoder_layers=config.decoder_layers,
        encoder_attention_heads=config.heads,
        decoder_attention_heads=config.heads,
        encoder_ffn_dim=config.d_ff,
        decoder_ffn_dim=config.d_ff,
        max_position_embeddings=config.max_length,
        activation_function=config.activation,
        scale_embedding=config.scale_embeddings,
        share_encoder_decoder_embeddings=config.tied,
        tie_word_embeddings=config.tied,
    )
    return kind | sizes.model_dump() | _special_ids(model.tokenizer)


def _generation_config(model: Model) -> dict[str, Any]:
    tokenizer = model.tokenizer
    decoding = model.description.decoding
    fields: dict[str, Any] = {
        **_special_ids(tokenizer),
        "num_beams": decoding.beam,
        "max_length": model.max_length,
        "suppress_tokens": sorted({*tokenizer.banned_ids, *tokenizer.placeholders.ids}),
        "begin_suppress_tokens": [tokenizer.eos_id],  # a translation has at least one token
    }
    if decoding.beam > 1:  # greedy search warns of a penalty
        fields["length_penalty"] = decoding.length_penalty
    return fields


def _tokenizer_config(model: Model) -> dict[str, Any]:
    description = model.description
    return {
        "tokenizer_class": "MarianTokenizer",
        "source_lang": description.source_lang or None,
        "target_lang": description.target_lang or None,
        "eos_token": EOS,
        "unk_token": UNK,
        "pad_token": PAD,
        "model_max_length": model.max_length,
        "separate_vocabs": False,
        "clean_up_tokenization_spaces": False,  # it would take the space out of French "oui !"
    }


def _write_json(path: Path, fields: dict[str, Any]) -> None:
    path.write_bytes(json.dumps(fields, indent=2).encode() + b"\n")
