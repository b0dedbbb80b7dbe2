"""Preparing a pretrained model for fine-tuning, and merging what it has learnt back into plain weights.

The layers are trained whole, or through LoRA (Hu et al., 2022). An embedding matrix is never trained whole: it is a
third or more of the model, and one corpus uses few of its rows. Each of those rows gets a trained change instead.
"""

import warnings
from collections.abc import Sequence
from statistics import median
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, linear, pad

ADAPTER = "default"  # peft's name for a model's only adapter
WRAPPED = "base_layer"  # peft keeps a wrapped module under this name, and so do we
SMALLEST_SIZE = 1e-3  # Weights that are all zero must still be able to move. Adafactor has the same floor.
LORA_GAIN = 10  # An adapter can change its matrix in few directions, so it needs larger steps. 4 learnt more slowly.


class RowChanges(nn.Module):
    """Trained changes to some rows of an embedding matrix."""

    ids: Tensor
    places: Tensor

    def __init__(self, matrix: Tensor, ids: Sequence[int]) -> None:
        super().__init__()
        self.changes = nn.Parameter(matrix.new_zeros(len(ids), matrix.size(1)))
        places = torch.full([len(matrix)], len(ids))  # The other pieces point past the end, at a row of zeros.
        places[list(ids)] = torch.arange(len(ids))
        self.register_buffer("ids", torch.tensor(ids), persistent=False)
        self.register_buffer("places", places, persistent=False)

    def forward(self, ids: Tensor) -> Tensor:
        return embedding(self.places[ids], pad(self.changes, (0, 0, 0, 1)))

    def added_to(self, matrix: Tensor) -> Tensor:
        return matrix.index_add(0, self.ids, self.changes)


class AdaptedEmbedding(nn.Module):
    def __init__(self, base_layer: Any, adapter: RowChanges) -> None:
        super().__init__()
        self.base_layer = base_layer
        self.adapter = adapter

    def forward(self, ids: Tensor) -> Tensor:
        return self.base_layer(ids) + self.adapter(ids) * getattr(self.base_layer, "embed_scale", 1)


class AdaptedOutput(nn.Module):
    def __init__(self, base_layer: Any, adapter: RowChanges) -> None:
        super().__init__()
        self.base_layer = base_layer
        self.adapter = adapter

    def forward(self, states: Tensor) -> Tensor:
        return self.base_layer(states).index_add_(-1, self.adapter.ids, linear(states, self.adapter.changes))

    def rows(self, ids: Tensor | None) -> Tensor:
        weight = self.base_layer.weight
        return self.adapter.added_to(weight) if ids is None else weight[ids] + self.adapter(ids)


def adapt(library: Any, *, lora_rank: int, trained_ids: Sequence[int], checkpointing: bool) -> None:
    """Make a frozen model trainable, in place. LoRA's first weights come from torch's global generator."""
    if checkpointing:
        library.config.use_cache = False  # The library would warn of it.
        library.activation_checkpointing_enable({"use_reentrant": False})
    if lora_rank:
        _add_lora(library, lora_rank)
    else:
        for module in library.modules():
            if module is not library.lm_head and not isinstance(module, nn.Embedding):
                for parameter in module.parameters(recurse=False):
                    parameter.requires_grad_(True)
    if trained_ids:
        _add_row_changes(library, trained_ids)


def _add_lora(library: Any, rank: int) -> None:
    import peft

    config = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules=list(_layer_matrices(library)))
    with warnings.catch_warnings(action="ignore"):  # They are about saving adapters, which we merge instead.
        peft.inject_adapter_in_model(config, library, ADAPTER)


def _add_row_changes(library: Any, ids: Sequence[int]) -> None:
    """Wrap each user of an embedding matrix. Those that share a matrix share its changes."""
    stacks = (library.get_encoder(), library.get_decoder())
    matrices = [*(stack.embed_tokens.weight for stack in stacks), library.lm_head.weight]
    changes = {id(matrix): RowChanges(matrix, ids) for matrix in matrices}
    for stack in stacks:
        stack.embed_tokens = AdaptedEmbedding(stack.embed_tokens, changes[id(stack.embed_tokens.weight)])
    library.lm_head = AdaptedOutput(library.lm_head, changes[id(library.lm_head.weight)])


def _layer_matrices(library: Any) -> dict[str, Tensor]:
    """Return the weights of the layers' own linear modules, by the module's name."""
    linears = ((name, module) for name, module in library.named_modules() if isinstance(module, nn.Linear))
    return {name: module.weight for name, module in linears if "lm_head" not in name and "lora_" not in name}


def usual_size(model: nn.Module) -> float:
    """Return the root mean square of a typical matrix in the model's layers."""
    return median(map(_size, _layer_matrices(model).values()))


def rate_factors(model: nn.Module, embedding_rate: float) -> dict[str, float]:
    """Return the factor on the learning rate for each trained parameter: its size, relative to the usual size.

    Within T5, some matrices are twenty times as large as others, and the embeddings are twenty times as large again.
    With one rate, the small weights would be ruined before the large weights had moved.
    """
    names = {parameter: name for name, parameter in model.named_parameters() if parameter.requires_grad}
    sizes = {parameter: _size(parameter) for parameter in names}
    for module in _adapted_modules(model):
        size = _size(module.base_layer.weight)
        if isinstance(module, AdaptedEmbedding | AdaptedOutput):
            sizes[module.adapter.changes] = embedding_rate * size
        else:
            sizes[module.lora_A[ADAPTER].weight] *= LORA_GAIN
            sizes[module.lora_B[ADAPTER].weight] = LORA_GAIN * size
    usual = usual_size(model)
    return {names[parameter]: size / usual for parameter, size in sizes.items()}


def _size(weights: Tensor) -> float:
    """Return the root mean square, rounded so that every machine finds the same value."""
    size = float(torch.linalg.vector_norm(weights.detach(), dim=-1).square().sum() / weights.numel()) ** 0.5
    return max(float(f"{size:.2g}"), SMALLEST_SIZE)


@torch.no_grad()
def merged_weights(library: Any) -> dict[str, Tensor]:
    """Return the weights of a plain model that computes the same. A tied matrix is listed only once."""
    adapted = {id(module.base_layer.weight): module for module in _adapted_modules(library)}
    weights = {}
    seen = set()
    for name, tensor in library.state_dict(keep_vars=True).items():
        if id(tensor) in seen or ".lora_" in name or ".adapter." in name:
            continue
        seen.add(id(tensor))
        merged = _merged(adapted[id(tensor)]) if id(tensor) in adapted else tensor.detach()
        weights[name.replace(f".{WRAPPED}", "")] = merged
    return weights


def _merged(module: Any) -> Tensor:
    if isinstance(module, AdaptedEmbedding | AdaptedOutput):
        return module.adapter.added_to(module.base_layer.weight)
    return module.get_delta_weight(ADAPTER).add_(module.base_layer.weight)


def _adapted_modules(library: Any) -> list[Any]:
    return [module for module in library.modules() if hasattr(module, WRAPPED)]
