"""Writing a model as `transformers` stores a MarianMT model."""

from pathlib import Path
from typing import Any

import torch

from mt.errors import MtError
from mt.model.config import TransformerConfig
from mt.model.transformer import Transformer
from mt.storage.marian import layout
from mt.storage.marian.config import MarianConfig
from mt.storage.model import Model
from mt.storage.publishing import special_ids, write_folder
from mt.storage.weights import Weights, stored_weights
from mt.tokenizers import library
from mt.tokenizers.base import EOS, PAD, UNK


def write_marian(model: Model, network: Transformer, folder: Path, quantize: str) -> None:
    """Write everything except the tokenizer's files."""
    _require_expressible(network.config)
    precision = "float16" if quantize == "float16" else "float32"
    weights = _marian_weights(network, getattr(torch, precision))
    write_folder(model, folder, weights, _config(model, network.config, precision))
    (folder / library.CONFIG).write_bytes(library.as_json(_tokenizer_config(model)))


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


def _config(model: Model, config: TransformerConfig, precision: str) -> dict[str, Any]:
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
    return kind | sizes.model_dump() | special_ids(model.tokenizer)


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
