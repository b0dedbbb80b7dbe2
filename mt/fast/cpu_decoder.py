"""One step of the decoder on a CPU, where even calls of modules and views of tensors take noticeable time.

It computes what `mt.model.layers.Decoder` does with a cache and without dropout. The hypotheses are the rows of one
matrix, and the heads of all sentences are one batch of matrix products.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from mt.fast.attention import additive_mask
from mt.fast.onednn import LinearFunction, fixed_linear
from mt.fast.sizes import round_up
from mt.fast.vocabulary import BLOCK
from mt.model.embeddings import Embeddings
from mt.model.layers import DecoderLayer
from mt.model.transformer import Transformer


class CpuDecoder:
    """A decoder for fixed weights. It may copy the weights, so it does not see later changes to them."""

    def __init__(self, model: Transformer) -> None:
        self._heads = model.config.heads
        self._layers = [_Layer(layer) for layer in model.decoder.modules() if isinstance(layer, DecoderLayer)]
        self._norm = model.decoder.norm
        self._logits = _padded_logits(model.embeddings)

    def log_probs(self, x: Tensor, mask: Tensor, memory: Tensor, memory_mask: Tensor, cache: Tensor) -> Tensor:
        """Return the log-probabilities of the next token: [sentences * hypotheses, vocabulary padded to whole blocks].

        `x` is [sentences, hypotheses, d_model]. `memory` and `cache` are [layers, 2, sentences, heads, keys, d_k]. The
        new keys and values are written into the cache's last slots.
        """
        mask = self._for_each_head(mask, x)
        memory_mask = self._for_each_head(memory_mask, x)
        x = x.flatten(0, 1)
        for layer, layer_memory, layer_cache in zip(self._layers, memory, cache, strict=True):
            x = layer(x, mask, layer_memory, memory_mask, layer_cache)
        logits = self._logits(self._norm(x))
        return torch.log_softmax(logits, dim=-1, out=logits)

    def _for_each_head(self, mask: Tensor, x: Tensor) -> Tensor:
        """Return the mask as an additive mask for each head: [sentences * heads, hypotheses, keys]."""
        return additive_mask(mask, x.dtype).expand(-1, self._heads, x.size(1), -1).flatten(0, 1)


class _Layer:
    """A `DecoderLayer` as plain functions."""

    def __init__(self, layer: DecoderLayer) -> None:
        self.pre_norm = layer.self_residual.pre_norm
        self.heads = layer.self_attention.heads
        self.query_key_value = _linear(layer.self_attention.query_key_value)
        self.self_output = _linear(layer.self_attention.output)
        self.self_norm = _norm(layer.self_residual.norm)
        self.query = _linear(layer.cross_attention.query)
        self.cross_output = _linear(layer.cross_attention.output)
        self.cross_norm = _norm(layer.cross_residual.norm)
        self.expand = _linear(layer.feed_forward.expand)
        self.activation = layer.feed_forward.activation.forward
        self.output = _linear(layer.feed_forward.output)
        self.feed_forward_norm = _norm(layer.feed_forward_residual.norm)

    def __call__(self, x: Tensor, mask: Tensor, memory: Tensor, memory_mask: Tensor, cache: Tensor) -> Tensor:
        x = self._residual(x, self.self_norm, lambda x: self._self_attention(x, mask, cache))
        x = self._residual(x, self.cross_norm, lambda x: self._cross_attention(x, memory_mask, memory))
        return self._residual(x, self.feed_forward_norm, lambda x: self.output(self.activation(self.expand(x))))

    def _residual(self, x: Tensor, norm: Callable[[Tensor], Tensor], sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        if self.pre_norm:
            return sublayer(norm(x)).add_(x)
        return norm(sublayer(x).add_(x))

    def _self_attention(self, x: Tensor, mask: Tensor, cache: Tensor) -> Tensor:
        _, sentences, heads, _, d_k = cache.shape
        hypotheses = mask.size(1)
        projected = self.query_key_value(x).view(sentences, hypotheses, 3, heads, d_k).permute(2, 0, 3, 1, 4)
        cache[:, :, :, -hypotheses:] = projected[1:]
        return self.self_output(_attend(projected[0], cache, mask))

    def _cross_attention(self, x: Tensor, mask: Tensor, memory: Tensor) -> Tensor:
        _, sentences, heads, _, d_k = memory.shape
        query = self.query(x).view(sentences, -1, heads, d_k).transpose(1, 2)
        return self.cross_output(_attend(query, memory, mask))


def _attend(query: Tensor, keys_and_values: Tensor, mask: Tensor) -> Tensor:
    """Compute attention: [sentences, heads, hypotheses, d_k] -> [sentences * hypotheses, d_model]."""
    sentences, heads, hypotheses, d_k = query.shape
    keys, values = keys_and_values.flatten(1, 2).unbind()
    scores = torch.baddbmm(mask, query.flatten(0, 1), keys.mT, alpha=d_k**-0.5)
    attended = torch.bmm(scores.softmax(dim=-1), values)
    return attended.view(query.shape).transpose(1, 2).reshape(sentences * hypotheses, heads * d_k)


def _padded_logits(embeddings: Embeddings) -> LinearFunction:
    """Return the output projection, padded to whole blocks with tokens whose logit is -inf."""
    weight = embeddings.output
    bias = weight.new_zeros(len(weight)) if embeddings.output_bias is None else embeddings.output_bias
    padding = round_up(len(weight), BLOCK) - len(weight)
    return fixed_linear(pad(weight, (0, 0, 0, padding)), pad(bias, (0, padding), value=-torch.inf))


def _linear(linear: nn.Linear) -> LinearFunction:
    return fixed_linear(linear.weight, linear.bias)


def _norm(norm: nn.LayerNorm) -> Callable[[Tensor], Tensor]:
    return partial(torch.layer_norm, normalized_shape=norm.normalized_shape, weight=norm.weight, bias=norm.bias)
