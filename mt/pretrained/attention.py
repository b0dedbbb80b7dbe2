"""The attention function of every pretrained model. `transformers` calls it between a layer's own projections."""

from typing import Any, Protocol

import torch
from torch import Tensor, nn

NAME = "mt"  # under which `transformers` knows this function


class Recall(Protocol):
    """A search's cache. It gives attention the keys and values of earlier steps, and the mask for them."""

    def __call__(self, module: Any, key: Tensor, value: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]: ...


def attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor,
    *,
    scaling: float,
    position_bias: Tensor | None = None,
    recall: Recall | None = None,
    **_unused: Any,
) -> tuple[Tensor, None]:
    """Map [rows, heads, queries, d_k] to [rows, queries, heads, d_k]. `mask` is added to the scores."""
    if recall is not None:
        key, value, mask = recall(module, key, value, mask)
    elif position_bias is not None:
        mask = (mask + position_bias).contiguous()
    if query.device.type == "cpu":  # On rows as short as sentences, this beats torch's fused kernel.
        attended = torch.add(mask, query @ key.mT, alpha=scaling).softmax(dim=-1) @ value
    else:
        attended = nn.functional.scaled_dot_product_attention(query, key, value, mask.to(query.dtype), scale=scaling)
    return attended.transpose(1, 2), None
