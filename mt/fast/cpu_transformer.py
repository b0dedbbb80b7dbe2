"""Our Transformer as a `CpuNetwork`. It is made of plain functions, as even calling a module takes noticeable time.

It computes what `mt.model.layers` does without dropout.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from mt.fast.cpu_network import LayerState, Step
from mt.fast.indexed_attention import IndexedAttention, Table
from mt.fast.onednn import Linear, MakeLinear, Products
from mt.fast.sizes import round_up
from mt.fast.vocabulary import BLOCK
from mt.model.attention import KeysValues
from mt.model.embeddings import Embeddings
from mt.model.masks import window_mask
from mt.model.transformer import Transformer

Sublayer = Callable[[Tensor], Tensor]


class CpuTransformer:
    """It may copy the weights, so it does not see later changes to them."""

    def __init__(self, model: Transformer, products: Products) -> None:
        self._model = model
        self.encoder_heads = model.config.heads
        self._encoder = [_EncoderLayer(layer, products.layers) for layer in model.encoder.layers]
        self._decoder = [_DecoderLayer(layer, products.layers) for layer in model.decoder.layers]
        self._logits = _padded_logits(model.embeddings, products.logits)

    def memory(self, ids: Tensor, positions: Tensor, attention: IndexedAttention) -> Iterator[KeysValues]:
        attention = self._within_window(attention, positions)
        x = self._model.encoder_input(ids, positions)
        for layer in self._encoder:
            x = layer(x, attention)
        encoded = self._model.encoder.norm(x)
        for decoder_layer in self._decoder:
            key, value = decoder_layer.key_value(encoded).chunk(2, dim=1)
            yield key, value

    def logits(self, ids: Tensor, step: Step) -> Tensor:
        attention = self._within_window(step.self_attention, step.position)
        x = self._model.decoder_input(ids, step.position)
        for layer, state in zip(self._decoder, step.layers, strict=True):
            x = layer(x, attention, step.cross_attention, state)
        return self._logits(self._model.decoder.norm(x))

    def _within_window(self, attention: IndexedAttention, positions: Tensor) -> IndexedAttention:
        window = self._model.config.window
        if not window:
            return attention
        is_near = window_mask(positions[:, None], torch.arange(attention.keys)[None], window)  # [queries, 1, keys]
        return attention.with_bias(torch.where(is_near, 0.0, -torch.inf))


class _Layer:
    """The parts that the layers of the encoder and of the decoder both have."""

    def __init__(self, layer: Any, make_linear: MakeLinear) -> None:
        self.pre_norm = layer.self_residual.pre_norm
        self.d_k = layer.self_attention.output.in_features // layer.self_attention.heads
        self.scale = self.d_k**-0.5
        self.query_key_value = _linear(layer.self_attention.query_key_value, make_linear)
        self.self_output = _linear(layer.self_attention.output, make_linear)
        self.self_norm = _norm(layer.self_residual.norm)
        self.expand = _linear(layer.feed_forward.expand, make_linear)
        activation = layer.feed_forward.activation
        self.activation = torch.relu_ if isinstance(activation, nn.ReLU) else activation.forward
        self.output = _linear(layer.feed_forward.output, make_linear)
        self.feed_forward_norm = _norm(layer.feed_forward_residual.norm)

    def residual(self, x: Tensor, norm: Sublayer, sublayer: Sublayer) -> Tensor:
        if self.pre_norm:
            return sublayer(norm(x)).add_(x)
        return norm(sublayer(x).add_(x))

    def feed_forward(self, x: Tensor) -> Tensor:
        return self.output(self.activation(self.expand(x)))


class _EncoderLayer(_Layer):
    def __call__(self, x: Tensor, attention: IndexedAttention) -> Tensor:
        x = self.residual(x, self.self_norm, partial(self._self_attention, attention))
        return self.residual(x, self.feed_forward_norm, self.feed_forward)

    def _self_attention(self, attention: IndexedAttention, x: Tensor) -> Tensor:
        query, key, value = self.query_key_value(x).chunk(3, dim=1)
        return self.self_output(attention(query, Table.of(key, value, self.d_k), self.scale))


class _DecoderLayer(_Layer):
    def __init__(self, layer: Any, make_linear: MakeLinear) -> None:
        super().__init__(layer, make_linear)
        self.query = _linear(layer.cross_attention.query, make_linear)
        self.key_value = _linear(layer.cross_attention.key_value, make_linear)
        self.cross_output = _linear(layer.cross_attention.output, make_linear)
        self.cross_norm = _norm(layer.cross_residual.norm)

    def __call__(self, x: Tensor, attention: IndexedAttention, cross: IndexedAttention, state: LayerState) -> Tensor:
        x = self.residual(x, self.self_norm, partial(self._self_attention, attention, state))
        x = self.residual(x, self.cross_norm, partial(self._cross_attention, cross, state.memory))
        return self.residual(x, self.feed_forward_norm, self.feed_forward)

    def _self_attention(self, attention: IndexedAttention, state: LayerState, x: Tensor) -> Tensor:
        query, key, value = self.query_key_value(x).chunk(3, dim=1)
        return self.self_output(attention(query, state.extend_cache(key, value), self.scale))

    def _cross_attention(self, attention: IndexedAttention, memory: Table, x: Tensor) -> Tensor:
        return self.cross_output(attention(self.query(x), memory, self.scale))


def _padded_logits(embeddings: Embeddings, make_linear: MakeLinear) -> Linear:
    """Return the output projection, padded to whole blocks with tokens whose logit is -inf."""
    weight = embeddings.output
    bias = weight.new_zeros(len(weight)) if embeddings.output_bias is None else embeddings.output_bias
    padding = round_up(len(weight), BLOCK) - len(weight)
    return make_linear(pad(weight, (0, 0, 0, padding)), pad(bias, (0, padding), value=-torch.inf))


def _linear(linear: nn.Linear, make_linear: MakeLinear) -> Linear:
    return make_linear(linear.weight, linear.bias)


def _norm(norm: nn.LayerNorm) -> Sublayer:
    return partial(torch.layer_norm, normalized_shape=norm.normalized_shape, weight=norm.weight, bias=norm.bias)
