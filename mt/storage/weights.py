"""A Transformer's weights, under the names that model folders and checkpoints give them."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from mt.model.config import TransformerConfig
from mt.model.transformer import Transformer

Weights = dict[str, Tensor]

# The names on disk are fixed by the format, whatever the modules are called.
STORED_PREFIXES = {
    "embeddings.matrices.": "embeddings.",
    "embeddings.output_bias": "output_bias",
    "encoder.layers.": "encoder.",
    "encoder.norm.": "encoder_norm.",
    "decoder.layers.": "decoder.",
    "decoder.norm.": "decoder_norm.",
}


class MisfitError(Exception):
    """The weights do not fit the architecture that the model's config.json states."""


def stored_name(parameter_name: str) -> str:
    for prefix, stored in STORED_PREFIXES.items():
        if parameter_name.startswith(prefix):
            return stored + parameter_name.removeprefix(prefix)
    return parameter_name


def stored_weights(model: Transformer) -> Weights:
    """Return the model's tensors by their stored names, without copying them."""
    return {stored_name(name): parameter.detach() for name, parameter in model.named_parameters()}


def build_transformer(config: TransformerConfig, weights: Mapping[str, Tensor]) -> Transformer:
    """Build a model with a copy of the weights, in full precision on the CPU and ready to translate."""
    # A wrong config.json must not make us build an enormous model, even an empty one.
    numbers = sum(tensor.numel() for tensor in weights.values())
    if config.vocab_size * config.d_model > numbers or config.encoder_layers + config.decoder_layers > len(weights):
        raise MisfitError
    model = _skeleton(config)
    if shapes(stored_weights(model)) != shapes(weights):
        raise MisfitError
    copies = {name: weights[stored_name(name)].to(torch.float32, copy=True) for name in model.state_dict()}
    model.load_state_dict(copies, assign=True)
    return model.eval()


def count_parameters(config: TransformerConfig) -> int:
    return sum(parameter.numel() for parameter in _skeleton(config).parameters())


def shapes(tensors: Mapping[str, Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in tensors.items()}


def _skeleton(config: TransformerConfig) -> Transformer:
    """Build a model whose parameters have shapes and no memory. This draws no random numbers."""
    with torch.device("meta"), _SkipNormalInit():
        return Transformer(config)


class _SkipNormalInit(TorchFunctionMode):
    """Skips `normal_`. On the meta device it has nothing to fill, but takes a second to import torch's compiler."""

    def __torch_function__(self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is nn.init.normal_:
            return None
        return function(*args, **(kwargs or {}))
