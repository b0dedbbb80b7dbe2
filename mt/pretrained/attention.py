"""The attention function of every pretrained model. `transformers` calls it between a layer's own projections."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

NAME = "mt"  # under which `transformers` knows this function

# A search's own attention, which also knows the keys and values of earlier steps. It is given the library's module,
# and then the arguments of `attend_plainly`.
SearchAttention = Callable[[Any, Tensor, Tensor, Tensor, Tensor, float], Tensor]


def attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor,
    *,
    scaling: float,
    position_bias: Tensor | None = None,
    search_attention: SearchAttention | None = None,
    **_unused: Any,
) -> tuple[Tensor, None]:
    """Map [rows, heads, queries, d_k] to [rows, queries, heads, d_k]."""
    if search_attention is not None:
        return search_attention(module, query, key, value, mask, scaling).transpose(1, 2), None
    if position_bias is not None:
        mask = (mask + position_bias).contiguous()
    return attend_plainly(query, key, value, mask, scaling).transpose(1, 2), None


def attend_plainly(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float) -> Tensor:
    """Return softmax(scale Q Kᵀ + mask) V: [rows, heads, queries, d_k]."""
    if query.device.type == "cpu":  # On rows as short as sentences, this beats torch's fused kernel.
        return torch.add(mask, query @ key.mT, alpha=scale).softmax(dim=-1) @ value
    return nn.functional.scaled_dot_product_attention(query, key, value, mask.to(query.dtype), scale=scale)
