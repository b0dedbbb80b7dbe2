"""Writing a model as `transformers` stores a MarianMT model."""

from pathlib import Path

import safetensors.torch
import torch

from mt import console
from mt.errors import MtError
from mt.interop import folders
from mt.interop.marian_config import MarianConfig
from mt.interop.marian_names import EMBEDDINGS, OUTPUT_BIAS, SHARED, layer_names
from mt.model.description import Architecture
from mt.model.folder import SavedModel
from mt.model.transformer import Transformer
from mt.tokenizers.base import EOS, PAD, UNK


def write_marian(saved: SavedModel, folder: Path, quantize: str) -> None:
    """Everything but the tokenizer's own files."""
    description, tokenizer, model = saved
    shape, decoding = description.architecture, description.decoding
    _require_expressible(shape)
    precision = "float16" if quantize == "float16" else "float32"
    weights = {name: tensor.to("cpu", getattr(torch, precision), copy=True) for name, tensor in _weights(model).items()}
    # Not `save_file`, which makes the file readable by its owner alone.
    (folder / folders.MARIAN_WEIGHTS[0]).write_bytes(safetensors.torch.save(weights, metadata={"format": "pt"}))

    marks = {"pad_token_id": tokenizer.pad, "decoder_start_token_id": tokenizer.pad, "eos_token_id": tokenizer.eos}
    config = MarianConfig(
        vocab_size=shape.vocab_size, decoder_vocab_size=shape.vocab_size, d_model=shape.width,
        encoder_layers=shape.encoder_layers, decoder_layers=shape.decoder_layers,
        encoder_attention_heads=shape.heads, decoder_attention_heads=shape.heads,
        encoder_ffn_dim=shape.feed_forward, decoder_ffn_dim=shape.feed_forward,
        max_position_embeddings=shape.max_length, activation_function=shape.activation,
        scale_embedding=shape.scale_embeddings, share_encoder_decoder_embeddings=shape.tied,
        tie_word_embeddings=shape.tied, **marks,
    )  # fmt: skip
    marks["forced_eos_token_id"] = tokenizer.eos
    kind = {"model_type": "marian", "architectures": ["MarianMTModel"], "is_encoder_decoder": True, "dtype": precision}
    folders.write_json(folder / folders.CONFIG, kind | config.model_dump() | marks)

    generation = {
        "num_beams": decoding.beam,
        "max_length": shape.max_length,
        "suppress_tokens": sorted({*tokenizer.never_emitted, *tokenizer.stand_ins}),
        "begin_suppress_tokens": [tokenizer.eos],  # a translation has at least one token
    }
    penalty = {"length_penalty": decoding.length_penalty} if decoding.beam > 1 else {}  # greedy search warns of one
    folders.write_json(folder / folders.GENERATION_CONFIG, marks | generation | penalty)
    if decoding.length_norm == "gnmt":
        console.warn("transformers has no decoding.length_norm=gnmt. Its beam search divides by length^penalty.")

    settings = {
        "tokenizer_class": "MarianTokenizer",
        "source_lang": description.source_lang or None,
        "target_lang": description.target_lang or None,
        "eos_token": EOS,
        "unk_token": UNK,
        "pad_token": PAD,
        "model_max_length": shape.max_length,
        "separate_vocabs": False,
        "clean_up_tokenization_spaces": False,  # it would take the space out of French "oui !"
    }
    folders.write_json(folder / folders.TOKENIZER_CONFIG, settings)


def _require_expressible(shape: Architecture) -> None:
    differences = [
        ("pre-norm", "model.norm=post", shape.norm == "pre"),
        ("learned positions", "model.positions=sinusoidal", shape.positions == "learned"),
        ("an attention window", "model.window=null", shape.window is not None),
    ]
    if found := [(feature, setting) for feature, setting, present in differences if present]:
        features, settings = zip(*found, strict=True)
        other = "" if shape.window else ", or export --to ctranslate2"
        raise MtError(
            f"The model has {' and '.join(features)}, which MarianMT cannot express. "
            f"Train with --set {' --set '.join(settings)}{other}."
        )


def _weights(model: Transformer) -> dict[str, torch.Tensor]:
    ours, shape = model.state_dict(), model.shape
    theirs = {OUTPUT_BIAS: ours.get("output_bias", torch.zeros(shape.vocab_size))[None]}
    for number, name in enumerate([SHARED] if shape.tied else EMBEDDINGS):
        theirs[name] = ours[f"embeddings.{number}"]
    for our_name, names in layer_names(shape):
        theirs |= zip(names, ours[our_name].chunk(len(names)), strict=True)
    return theirs
