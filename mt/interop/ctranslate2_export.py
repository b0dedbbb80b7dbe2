"""Writing a model in CTranslate2's format."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from ctranslate2 import specs

from mt.errors import MtError
from mt.model.folder import SavedModel
from mt.tokenizers.base import EOS, PAD, UNK

# Without VNNI, an x86 processor adds pairs of 8-bit products in 16 bits, which can overflow once a weight passes
# 32767 / (2 * 255). CTranslate2's own quantiser goes up to 127, and on such a processor that costs BLEU.
LARGEST_INT8 = 64


def write_ctranslate2(saved: SavedModel, folder: Path, quantize: str) -> None:
    """Everything but the tokenizer's own files."""
    model, shape = saved.model, saved.description.architecture
    if shape.window is not None:
        raise MtError(
            "The model has an attention window, which CTranslate2 cannot express. Train with --set model.window=null."
        )
    spec = specs.TransformerSpec.from_config(
        (shape.encoder_layers, shape.decoder_layers),
        shape.heads,
        pre_norm=shape.norm == "pre",
        activation=specs.Activation[shape.activation.upper()],
    )
    spec.encoder.embeddings[0].weight = _array(model.embeddings[0])
    spec.decoder.embeddings.weight = _array(model.embeddings[0 if shape.tied else 1])
    spec.decoder.projection.weight = _array(model.embeddings[-1])
    if model.output_bias is not None:
        spec.decoder.projection.bias = _array(model.output_bias)
    for stack, layers, positions, norm in (
        (spec.encoder, model.encoder, model.source_positions, model.encoder_norm),
        (spec.decoder, model.decoder, model.target_positions, model.decoder_norm),
    ):
        stack.scale_embeddings = shape.scale_embeddings
        stack.position_encodings.encodings = _array(positions.table)  # its own sinusoids are not the paper's
        if shape.norm == "pre":
            _set_norm(stack.layer_norm, norm)
        for theirs, ours in zip(stack.layer, layers, strict=True):
            _set_layer(theirs, ours)

    spec.register_source_vocabulary(saved.tokenizer.pieces)
    spec.register_target_vocabulary(saved.tokenizer.pieces)
    config = spec.config
    config.eos_token, config.unk_token, config.bos_token, config.decoder_start_token = EOS, UNK, PAD, PAD
    config.add_source_eos = True
    spec.validate()
    if quantize == "int8":
        _quantize_int8(spec)
    else:
        spec.optimize(quantization=None if quantize == "none" else quantize)
    spec.save(str(folder))


def _quantize_int8(spec: Any) -> None:
    """CTranslate2 chooses the matrices and gives each row a scale. We then round them again, to a narrower range."""
    exact = {name: variable.numpy().copy() for name, variable in spec.variables().items()}
    spec.optimize(quantization="int8")
    variables = spec.variables()
    for name, weight in exact.items():
        if f"{name}_scale" in variables:
            scale = variables[f"{name}_scale"].numpy()
            scale *= LARGEST_INT8 / 127
            variables[name].numpy()[:] = np.rint(weight * scale[:, None])


def _set_layer(theirs: Any, ours: Any) -> None:
    attention, feed_forward = ours.self_attention, ours.feed_forward
    _set_linears(theirs.self_attention.linear, [attention.query_key_value, attention.output])
    _set_norm(theirs.self_attention.layer_norm, ours.self_residual.norm)
    if cross := getattr(ours, "cross_attention", None):
        _set_linears(theirs.attention.linear, [cross.query, cross.key_value, cross.output])
        _set_norm(theirs.attention.layer_norm, ours.cross_residual.norm)
    _set_linears([theirs.ffn.linear_0, theirs.ffn.linear_1], [feed_forward.expand, feed_forward.output])
    _set_norm(theirs.ffn.layer_norm, ours.feed_forward_residual.norm)


def _set_linears(theirs: list[Any], ours: list[torch.nn.Linear]) -> None:
    for spec, linear in zip(theirs, ours, strict=True):
        spec.weight, spec.bias = _array(linear.weight), _array(linear.bias)


def _set_norm(theirs: Any, ours: Any) -> None:
    theirs.gamma, theirs.beta = _array(ours.weight), _array(ours.bias)


def _array(tensor: torch.Tensor) -> np.ndarray:
    """A copy, because quantising scales an array in place."""
    return tensor.detach().to("cpu", torch.float32, copy=True).numpy()
