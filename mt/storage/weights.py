"""A network's weights, under the names that model folders and checkpoints give them."""

import errno
import os
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import regex
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from mt.errors import is_out_of_memory
from mt.files.writing import atomic_path
from mt.model.config import TransformerConfig
from mt.model.transformer import Transformer
from mt.pretrained.adapters import merged_weights
from mt.pretrained.config import PretrainedConfig
from mt.pretrained.network import PretrainedNetwork, architecture_of, build_library_model
from mt.settings.schema import MOST_POSITIONS
from mt.storage.description import Architecture

Weights = dict[str, Tensor]
Network = Transformer | PretrainedNetwork

OS_ERROR = regex.compile(r"\(os error (\d+)\)")  # safetensors gives the number of an error only in its message.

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


def stored_weights(model: Network) -> Weights:
    """Return the model's tensors by their stored names. Only those that have an adapter to merge are copied."""
    if isinstance(model, PretrainedNetwork):
        return merged_weights(model.library)
    return {stored_name(name): parameter.detach() for name, parameter in model.named_parameters()}


def write_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    """Write a safetensors file atomically, and without a second copy of the tensors in memory."""
    with atomic_path(path) as partial:
        partial.touch()
        usual_mode = partial.stat().st_mode
        try:
            safetensors.torch.save_file(
                {name: each.cpu().contiguous() for name, each in tensors.items()}, partial, metadata
            )
        except safetensors.SafetensorError as error:  # The library has its own exception, also for a full disk.
            stated = OS_ERROR.search(str(error))
            number = int(stated[1]) if stated else errno.EIO
            raise OSError(number, os.strerror(number)) from None
        partial.chmod(usual_mode)  # The library makes a file that only its owner can read.


def build_network(config: Architecture, weights: Mapping[str, Tensor]) -> Network:
    """Build a model of either kind, in full precision on the CPU and ready to translate."""
    return (
        build_pretrained(config, weights)
        if isinstance(config, PretrainedConfig)
        else build_transformer(config, weights)
    )


def build_pretrained(
    config: PretrainedConfig, weights: Mapping[str, Tensor], dropout: float = 0.0
) -> PretrainedNetwork:
    """Build a frozen model that shares the memory of the weights."""
    library = checked_library_model(config.model_type, config.fields, weights, dropout)
    if architecture_of(library, config.fields, config.max_length) != config:
        raise MisfitError
    return PretrainedNetwork(config, library)


def checked_library_model(
    model_type: str, fields: Mapping[str, Any], weights: Mapping[str, Tensor], dropout: float = 0.0
) -> Any:
    """Return the model of `transformers`. The library itself would fill a missing weight with random numbers."""
    _require_modest_sizes(fields, weights)
    try:
        library, misplaced = build_library_model(model_type, fields, weights, dropout)
    except Exception as error:  # A wrong config.json can raise nearly anything.
        if is_out_of_memory(error):
            raise
        raise MisfitError from error
    if misplaced:
        raise MisfitError(misplaced[0])
    return library


def _require_modest_sizes(fields: Mapping[str, Any], weights: Mapping[str, Tensor]) -> None:
    """Refuse enormous sizes. The library makes the layers and the sinusoids before it looks at any weight."""
    widest = max((size for tensor in weights.values() for size in tensor.shape), default=0)
    limits = {key: len(weights) for key in fields if key.endswith("_layers")}
    limits |= {"d_model": widest, "max_position_embeddings": MOST_POSITIONS}
    for key, limit in limits.items():
        if isinstance(fields.get(key), int) and fields[key] > limit:
            raise MisfitError(f"its {key}")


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


def count_parameters(config: Architecture) -> int:
    if isinstance(config, PretrainedConfig):
        return config.parameters
    return _count_in_transformer(config)


@cache
def _count_in_transformer(config: TransformerConfig) -> int:
    """Count with one layer in each stack. The others are alike, and even an empty layer takes time to build."""
    model = _skeleton(config.model_copy(update={"encoder_layers": 1, "decoder_layers": 1}))
    other_encoder_layers = (config.encoder_layers - 1) * _count_in(model.encoder.layers)
    other_decoder_layers = (config.decoder_layers - 1) * _count_in(model.decoder.layers)
    return _count_in(model) + other_encoder_layers + other_decoder_layers


def _count_in(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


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
