"""A pretrained model as a `CpuNetwork`. The library takes each token for a sentence, and we do all of its attention."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import rms_norm

from mt.fast.accelerate import twin
from mt.fast.cpu_network import Step
from mt.fast.indexed_attention import IndexedAttention, Table
from mt.fast.onednn import Products
from mt.fast.vocabulary import in_whole_blocks
from mt.model.attention import KeysValues
from mt.pretrained.network import PretrainedNetwork

# The projections of the encoder's output in a decoder's layer, as T5 and as the other families name them.
MEMORY_KEYS = ("EncDecAttention.k", "encoder_attn.k_proj")
MEMORY_VALUES = ("EncDecAttention.v", "encoder_attn.v_proj")


def with_products(model: PretrainedNetwork, products: Products) -> PretrainedNetwork:
    """Return a twin whose linear layers multiply as `products` says."""
    fast = twin(model)
    for module in fast.modules():
        if type(module) is nn.Linear:
            make_linear = products.logits if module is fast.library.lm_head else products.layers
            module.forward = make_linear(module.weight, module.bias)  # type: ignore[method-assign,assignment]
    return fast


class CpuPretrained:
    """It may copy the weights, so it does not see later changes to them."""

    def __init__(self, model: PretrainedNetwork, products: Products) -> None:
        self._model = with_products(model, products)
        _with_fewer_calls(self._model)
        self.encoder_heads = getattr(model.library.config, "encoder_attention_heads", model.config.heads)
        self._keys = _take_out(self._model.decoder, MEMORY_KEYS)
        self._values = _take_out(self._model.decoder, MEMORY_VALUES)
        self._no_mask = torch.ones(1, 1, 1, dtype=torch.bool)

    def memory(self, ids: Tensor, positions: Tensor, attention: IndexedAttention) -> Iterator[KeysValues]:
        attend = partial(_attend_in_encoder, _SelfAttention(attention, positions))
        encoded = self._model.encode_masked(ids[:, None], positions[:, None], self._no_mask, attend)[:, 0]
        for key, value in zip(self._keys, self._values, strict=True):
            yield key(encoded), value(encoded)

    def logits(self, ids: Tensor, step: Step) -> Tensor:
        attend = partial(_attend_in_decoder, _SelfAttention(step.self_attention, step.position), step)
        config = self._model.config
        unused = torch.empty(len(ids), 1, config.heads * config.d_k)  # The layers only give it a new shape.
        states = self._model.decode(ids[:, None], step.position[:, None], self._no_mask, unused, self._no_mask, attend)
        return in_whole_blocks(self._model.logits(states[:, 0]))


class _SelfAttention:
    """The self-attention of one stack, with T5's bias for the distance to each key."""

    def __init__(self, attention: IndexedAttention, positions: Tensor) -> None:
        self._plain = self._biased = attention
        self._positions = positions

    def of(self, module: Any) -> IndexedAttention:
        if getattr(module, "has_relative_attention_bias", False):  # A layer that has none uses the first layer's.
            first = int(self._positions.min())
            keys = self._plain.keys
            (bias,) = module.compute_bias(keys - first, keys, past_seen_tokens=first)  # [heads, positions, keys]
            self._biased = self._plain.with_bias(bias.transpose(0, 1).contiguous()[self._positions - first])
        return self._biased


def _attend_in_encoder(
    own: _SelfAttention, module: Any, query: Tensor, key: Tensor, value: Tensor, _mask: Tensor, scale: float
) -> Tensor:
    return own.of(module)(query, Table.of(key, value, d_k=key.size(-1)), scale)


def _attend_in_decoder(
    own: _SelfAttention, step: Step, module: Any, query: Tensor, key: Tensor, value: Tensor, _mask: Tensor, scale: float
) -> Tensor:
    state = step.layers[module.layer_idx]
    if module.is_causal:
        return own.of(module)(query, state.extend_cache(key.flatten(1), value.flatten(1)), scale)
    return step.cross_attention(query, state.memory, scale)


def _with_fewer_calls(model: nn.Module) -> None:
    """Give T5's norms one call of torch instead of six, and dropout none."""
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.forward = lambda x: x  # type: ignore[method-assign,assignment]
        elif type(module).__name__.endswith("T5LayerNorm"):
            norm: Any = module
            norm.forward = partial(
                rms_norm, normalized_shape=norm.weight.shape, weight=norm.weight, eps=norm.variance_epsilon
            )


def _take_out(decoder: nn.Module, endings: tuple[str, ...]) -> list[nn.Module]:
    """Return the modules whose names end like this, and have the decoder skip them. They would run in every step."""
    taken = {name: module for name, module in decoder.named_modules() if name.endswith(endings)}
    for name in taken:
        decoder.set_submodule(name, nn.Identity())
    return list(taken.values())
