"""Writing a model in CTranslate2's format, by filling in its "specs"."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ctranslate2 import specs
from torch import Tensor, nn

from mt.errors import MtError
from mt.fast.int8 import LARGEST_WEIGHT
from mt.model.config import TransformerConfig
from mt.model.layers import Decoder, DecoderLayer, Encoder
from mt.model.positions import PositionalEncoding
from mt.model.transformer import Transformer
from mt.pretrained.network import PretrainedNetwork
from mt.storage.model import Model
from mt.tokenizers.base import Tokenizer

THEIR_LARGEST_WEIGHT = 127  # CTranslate2's own quantiser goes this far, which costs BLEU on a processor without VNNI.


def write_ctranslate2(model: Model, folder: Path, quantize: str) -> None:
    """Write everything except the tokenizer's files."""
    network = model.network
    spec = _transformer_spec(network) if isinstance(network, Transformer) else _pretrained_spec(network)
    _set_vocabulary(spec, model.tokenizer)
    spec.config.add_source_eos = isinstance(network, Transformer)  # A tokenizer of `transformers` adds EOS itself.
    spec.validate()
    if quantize == "int8":
        _quantize_int8(spec)
    else:
        spec.optimize(quantization=None if quantize == "none" else quantize)
    spec.save(str(folder))


def _transformer_spec(transformer: Transformer) -> Any:
    config = transformer.config
    if config.window is not None:
        raise MtError(
            "The model has an attention window, which CTranslate2 cannot express. Train with --set model.window=null."
        )
    spec = specs.TransformerSpec.from_config(
        (config.encoder_layers, config.decoder_layers),
        config.heads,
        pre_norm=config.norm == "pre",
        activation=specs.Activation[config.activation.upper()],
    )
    embeddings = transformer.embeddings
    spec.encoder.embeddings[0].weight = _array(embeddings.source)
    spec.decoder.embeddings.weight = _array(embeddings.target)
    spec.decoder.projection.weight = _array(embeddings.output)
    if embeddings.output_bias is not None:
        spec.decoder.projection.bias = _array(embeddings.output_bias)
    _set_stack(spec.encoder, transformer.encoder, transformer.source_positions, config)
    _set_stack(spec.decoder, transformer.decoder, transformer.target_positions, config)
    return spec


def _pretrained_spec(network: PretrainedNetwork) -> Any:
    """Let CTranslate2's own converter read the layers. It gets a copy, because converting changes weights in place."""
    from ctranslate2.converters import transformers as converters

    library = copy.deepcopy(network.library)
    config = library.config
    is_even = getattr(config, "encoder_attention_heads", network.config.heads) == network.config.heads
    config.normalize_before = config.normalize_embedding = config.model_type == "mbart"
    try:
        if is_even:
            return getattr(converters, network.config.family.converter)().get_model_spec(library)
        obstacle = "different numbers of attention heads in its encoder and its decoder"
    except KeyError as error:
        obstacle = f"the activation {error.args[0]}"
    raise MtError(f"The model has {obstacle}, which CTranslate2 cannot express. Use the torch engine.")


def _set_vocabulary(spec: Any, tokenizer: Tokenizer) -> None:
    spec.register_source_vocabulary(list(tokenizer.pieces))
    spec.register_target_vocabulary(list(tokenizer.pieces))
    spec.config.eos_token = tokenizer.pieces[tokenizer.eos_id]
    spec.config.unk_token = tokenizer.pieces[tokenizer.unk_id]
    spec.config.bos_token = tokenizer.pieces[tokenizer.pad_id]
    spec.config.decoder_start_token = (
        tokenizer.pieces[tokenizer.decoder_start_id] if tokenizer.has_fixed_start else None
    )


def _quantize_int8(spec: Any) -> None:
    """Quantise the matrices that CTranslate2 chooses, with its scale for each row, but to a narrower range."""
    exact = {name: variable.numpy().copy() for name, variable in spec.variables().items()}
    spec.optimize(quantization="int8")
    variables = spec.variables()
    for name, weight in exact.items():
        if f"{name}_scale" in variables:
            scale = variables[f"{name}_scale"].numpy()
            scale *= LARGEST_WEIGHT / THEIR_LARGEST_WEIGHT
            variables[name].numpy()[:] = np.rint(weight * scale[:, None])


def _set_stack(spec: Any, stack: Encoder | Decoder, positions: PositionalEncoding, config: TransformerConfig) -> None:
    spec.scale_embeddings = config.scale_embeddings
    spec.position_encodings.encodings = _array(positions.table)  # Its own sinusoids are not the paper's.
    if config.norm == "pre":
        _set_norm(spec.layer_norm, stack.norm)
    for layer_spec, layer in zip(spec.layer, stack.layers, strict=True):
        _set_layer(layer_spec, layer)


def _set_layer(spec: Any, layer: Any) -> None:
    attention = layer.self_attention
    _set_linears(spec.self_attention.linear, [attention.query_key_value, attention.output])
    _set_norm(spec.self_attention.layer_norm, layer.self_residual.norm)
    if isinstance(layer, DecoderLayer):
        cross = layer.cross_attention
        _set_linears(spec.attention.linear, [cross.query, cross.key_value, cross.output])
        _set_norm(spec.attention.layer_norm, layer.cross_residual.norm)
    _set_linears([spec.ffn.linear_0, spec.ffn.linear_1], [layer.feed_forward.expand, layer.feed_forward.output])
    _set_norm(spec.ffn.layer_norm, layer.feed_forward_residual.norm)


def _set_linears(linear_specs: list[Any], linears: list[nn.Linear]) -> None:
    for spec, linear in zip(linear_specs, linears, strict=True):
        spec.weight = _array(linear.weight)
        spec.bias = _array(linear.bias)


def _set_norm(spec: Any, norm: Any) -> None:
    spec.gamma = _array(norm.weight)
    spec.beta = _array(norm.bias)


def _array(tensor: Tensor) -> np.ndarray:
    """Copy a tensor into an array, because quantising scales an array in place."""
    return tensor.detach().to("cpu", torch.float32, copy=True).numpy()
